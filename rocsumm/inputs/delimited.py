"""CSV and TSV, with any common delimiter and anything above the header."""

import csv
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

from rocsumm.errors import InputError
from rocsumm.inputs import limits
from rocsumm.inputs.records import Record, Schema
from rocsumm.inputs.structures import distinct_names
from rocsumm.inputs.text import TextFile
from rocsumm.inputs.values import Cell

_DELIMITERS = ("\t", ",", ";", "|")
_SEARCHED_LINES = 40


@dataclass(frozen=True)
class Layout:
    delimiter: str
    header: list[str]
    first_line: int
    """Where the rows start."""


def find_layout(file: TextFile, schema: Schema) -> Layout | None:
    """How the file is laid out as a table, or None if it is no table."""
    lines = list(islice(((n, text) for n, text in file.lines() if text.strip()), _SEARCHED_LINES))
    grids = {d: [(n, _cells(text, d)) for n, text in lines] for d in _DELIMITERS}
    best, layout = 0, None
    for index in range(len(lines)):
        for delimiter, grid in grids.items():
            number, cells = grid[index]
            ids, texts = schema.id_fields(cells), schema.text_fields(cells)
            # One familiar word is weak evidence: it may be a title, or part of a summary.
            rank = 3 if ids and texts else 2 if ids and len(cells) > 1 else bool(texts) > index
            if rank > best:
                best, layout = rank, Layout(delimiter, cells, number + 1)
    if best > 1:
        return layout
    by_ids = (_layout_by_ids(delimiter, grid, schema) for delimiter, grid in grids.items())
    return next(filter(None, by_ids), layout and _widest(grids))


def delimited_records(file: TextFile, layout: Layout, schema: Schema) -> Iterator[Record]:
    names = distinct_names(layout.header)
    needed = [names.index(name) for name in (*schema.id_fields(names), *schema.text_fields(names))]
    for number, cells in _rows(file, layout):
        stripped = [cell.strip() for cell in cells]
        if len(names) == 1:  # a blank line is an empty summary, and a comma is only a comma
            yield Record(f"line {number}", value=Cell(layout.delimiter.join(cells)))
        # Joined files repeat their header, and a pasted one may end in a Markdown fence.
        elif any(stripped) and stripped not in (layout.header, ["```"]):
            _check_width(stripped, layout, max(needed, default=0) + 1, number)
            yield Record(f"line {number}", dict(zip(names, map(Cell, cells), strict=False)))


def _cells(line: str, delimiter: str) -> list[str]:
    csv.field_size_limit(max(csv.field_size_limit(), limits.MAX_LINE_BYTES))
    row = next(csv.reader([line.replace("\r", " ")], delimiter=delimiter, skipinitialspace=True))
    return [cell.strip() for cell in row]


def _widest(grids: dict[str, list[tuple[int, list[str]]]]) -> Layout:
    """The first line as the header, by the delimiter that finds the most columns in it."""
    delimiter = max(grids, key=lambda delimiter: (len(grids[delimiter][0][1]), delimiter == ","))
    number, cells = grids[delimiter][0]
    return Layout(delimiter, cells, number + 1)


def _layout_by_ids(
    delimiter: str, grid: list[tuple[int, list[str]]], schema: Schema
) -> Layout | None:
    """A table with no familiar header, known by a column of ids."""
    for column in (0, 1):
        is_id = [len(cells) > 1 and schema.is_id(cells[column]) for _, cells in grid]
        if sum(is_id) * 2 <= len(is_id):
            continue
        number, cells = grid[0]
        if not is_id[0]:
            return Layout(delimiter, cells, number + 1)
        header = [schema.id_names[0], schema.text_names[0]]
        return Layout(delimiter, header[::-1] if column else header, number)
    return None


def _rows(file: TextFile, layout: Layout) -> Iterator[tuple[int, list[str]]]:
    if layout.delimiter == "\t":
        # Tab-separated files are often written with no quoting, and a summary may open a quote.
        try:
            for _ in _quoted_rows(file, layout):
                pass
        except InputError:
            return ((n, line.split("\t")) for n, line in file.lines() if n >= layout.first_line)
    return _quoted_rows(file, layout)


def _quoted_rows(file: TextFile, layout: Layout) -> Iterator[tuple[int, list[str]]]:
    # The csv module ends a row at a lone \r. NUL stands in for it: TextFile lets none through.
    lines = (
        line.replace("\r", "\0").rstrip(" ") + "\n"
        for number, line in file.lines()
        if number >= layout.first_line
    )
    spaced = len(layout.header) > 1
    reader = csv.reader(lines, delimiter=layout.delimiter, skipinitialspace=spaced, strict=True)
    start = layout.first_line
    try:
        for cells in reader:
            yield start, [cell.replace("\0", "\r") for cell in cells]
            start = layout.first_line + reader.line_num
    except csv.Error as error:
        if "field limit" in str(error):
            raise InputError(
                f"line {start}: a quoted cell is never closed, or is over the limit of "
                f"{limits.MAX_LINE_BYTES >> 20} MB for one line or value"
            ) from None
        raise InputError(
            f"line {start}: the quotes do not pair up ({error}). Put the whole cell in double "
            'quotes, and write "" for a quote inside it'
        ) from None


def _check_width(cells: list[str], layout: Layout, needed: int, line: int) -> None:
    named = max(i for i, name in enumerate(layout.header, 1) if name or i == 1)
    if any(cells[named:]):
        raise InputError(
            f"line {line} has {len(cells)} cells but the table has {named} columns. "
            f"Put double quotes around text that holds {layout.delimiter!r}"
        )
    if len(cells) < needed:
        raise InputError(
            f"line {line} has only {len(cells)} of the table's {named} cells. If it continues "
            "the line above, put double quotes around that text; if it is a note, remove it"
        )
