"""Read the rows of a CSV or TSV file, once `table_layout` has found its delimiter and header."""

import csv
from collections.abc import Iterator

from rocsumm.errors import InputError
from rocsumm.files import limits
from rocsumm.files.readers.records import Record, Records, Schema, plain_name
from rocsumm.files.readers.structures import distinct_names
from rocsumm.files.readers.table_layout import Layout
from rocsumm.files.readers.text_file import TextFile
from rocsumm.files.readers.values import CellText

_MARKDOWN_FENCE = ["```"]  # the last row of a table that was pasted from a chat
_COMPARED_CELL_LENGTH = 200  # cells are cut to this length, since `plain_name` caches its input


def delimited_records(file: TextFile, layout: Layout, schema: Schema) -> Records:
    """Return a record for each row of a table. Blank rows and repeated headers are skipped."""
    blank_lines: list[int] = []
    return Records(
        "TSV" if layout.delimiter == "\t" else "CSV",
        _records(file, layout, schema, blank_lines),
        skipped_blank_lines=blank_lines,
    )


def _records(
    file: TextFile, layout: Layout, schema: Schema, blank_lines: list[int]
) -> Iterator[Record]:
    """Yield the records, and append the line number of each blank row to `blank_lines`."""
    names = distinct_names(layout.header)
    # A row may leave out its last cells, but not its id or its text.
    needed = schema.id_fields(names) + schema.text_fields(names)
    min_width = 1 + max(map(names.index, needed), default=0)
    # Spreadsheets add columns with no name at the right. Those must stay empty.
    max_width = 1 + max((i for i, name in enumerate(layout.header) if name), default=0)
    total_cells = 0
    for number, cells in _rows(file, layout):
        total_cells += len(cells)
        limits.check_table(columns=len(names), cells=total_cells)
        stripped = [cell.strip() for cell in cells]
        if len(names) == 1:
            # With one column, a blank line is an empty summary, and a comma is part of the text.
            if stripped != layout.header:
                yield Record(f"line {number}", {names[0]: CellText(layout.delimiter.join(cells))})
        elif not any(stripped):
            blank_lines.append(number)
        elif stripped != _MARKDOWN_FENCE and not _repeats_header(stripped, layout.header):
            _check_width(stripped, layout.delimiter, min_width, max_width, number)
            yield Record(f"line {number}", dict(zip(names, map(CellText, cells), strict=False)))


def _repeats_header(cells: list[str], header: list[str]) -> bool:
    """Whether a row is the header again, as in concatenated files. It may start with a BOM."""
    if cells[1:] != header[1:]:
        return False
    return plain_name(cells[0][:_COMPARED_CELL_LENGTH]).endswith(plain_name(header[0]))


def _rows(file: TextFile, layout: Layout) -> Iterator[tuple[int, list[str]]]:
    """Yield each row's cells, with the number of the line that the row starts on."""
    # TSV is often written with no quoting, and then a summary may open a quote that never closes.
    if layout.delimiter == "\t" and not _has_valid_quoting(file, layout):
        return (
            (number, line.split("\t"))
            for number, line in file.lines()
            if number >= layout.first_line
        )
    return _quoted_rows(file, layout)


def _has_valid_quoting(file: TextFile, layout: Layout) -> bool:
    """Whether the whole file can be read by CSV's rules for double quotes."""
    try:
        if any('"' in chunk for chunk in file.chunks()):
            for _ in _quoted_rows(file, layout):
                pass
    except InputError:
        return False
    return True


def _quoted_rows(file: TextFile, layout: Layout) -> Iterator[tuple[int, list[str]]]:
    # The csv module would end a row at a lone \r, so NUL stands in for it. TextFile refuses files
    # that hold a real NUL.
    lines = (
        line.replace("\r", "\0").rstrip(" ") + "\n"
        for number, line in file.lines()
        if number >= layout.first_line
    )
    has_columns = len(layout.header) > 1
    reader = csv.reader(
        lines, delimiter=layout.delimiter, skipinitialspace=has_columns, strict=True
    )
    start = layout.first_line
    try:
        for cells in reader:
            yield start, [cell.replace("\0", "\r") for cell in cells]
            start = layout.first_line + reader.line_num
    except csv.Error as error:
        if "field limit" in str(error):
            raise InputError(
                f"line {start}: a quoted cell is never closed, or is over the limit of "
                f"{limits.MAX_LINE_BYTES // limits.MEGABYTE} MB for one line or value"
            ) from None
        raise InputError(
            f"line {start}: the quotes do not pair up ({error}). Put the whole cell in double "
            'quotes, and write "" for a quote inside it'
        ) from None


def _check_width(
    cells: list[str], delimiter: str, min_width: int, max_width: int, line: int
) -> None:
    if any(cells[max_width:]):
        raise InputError(
            f"line {line} has {len(cells)} cells but the table has {max_width} columns. "
            f"Put double quotes around text that holds {delimiter!r}"
        )
    if len(cells) < min_width:
        raise InputError(
            f"line {line} has only {len(cells)} of the table's {max_width} cells. If it continues "
            "the line above, put double quotes around that text; if it is a note, remove it"
        )
