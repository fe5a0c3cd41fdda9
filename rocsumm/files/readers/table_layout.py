"""Decide whether a text file is a table, and find its delimiter and its header.

Prose is full of commas, so `csv.Sniffer` could take plain text for a table. Here a file is a
table only on evidence: expected column names, a column of ids, or a very regular shape.
"""

import csv
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from enum import IntEnum
from itertools import islice

from rocsumm.files import limits
from rocsumm.files.readers.column_names import could_be_name, names_text_column
from rocsumm.files.readers.records import Schema
from rocsumm.text.answers.markers import SPECIAL_TOKEN

_DELIMITERS = ("\t", ",", ";", "|")
_SEARCHED_LINES = 40
_MAX_TITLE_LINES = 4
"""How many lines may stand above a header that is recognised only by the table's shape."""
# A table with neither a header nor ids needs this many rows, and at most this many columns.
_MIN_HEADERLESS_ROWS = 3
_MAX_HEADERLESS_COLUMNS = 20


@dataclass(frozen=True)
class Layout:
    """How to read a file as a table."""

    delimiter: str
    header: list[str]
    """The names of the columns. They are made up if the file has no header."""
    first_line: int
    """The number of the line on which the rows start."""


@dataclass(frozen=True)
class _Line:
    """A line of the file, split into cells at one of the possible delimiters."""

    number: int
    text: str
    delimiter: str
    cells: list[str]

    def as_header(self) -> Layout:
        """Return the layout of a table that has this line as its header."""
        return Layout(self.delimiter, self.cells, self.number + 1)

    @property
    def filled_cells(self) -> list[str]:
        """The cells that are not empty."""
        return [cell for cell in self.cells if cell]

    @property
    def is_delimited(self) -> bool:
        """Whether the delimiter separates cells here, and is not punctuation as in `a, b`."""
        if self.delimiter == "\t":
            return len(self.filled_cells) > 1
        mark = re.escape(self.delimiter)
        text = re.sub(SPECIAL_TOKEN, " ", self.text)  # the bars of <|im_end|> are no delimiters
        with_no_space_around = rf"(?<![\d ]){mark}[^\s\"'\u201d]"
        before_letter_or_quoted_cell = rf"{mark}(?:[^\W\d]|\"\S)"
        return re.search(f"{with_no_space_around}|{before_letter_or_quoted_cell}", text) is not None


class _Evidence(IntEnum):
    """Which of the expected column names a line has, from the weakest evidence to the strongest."""

    NONE = 0
    TEXT_NAME = 1
    ID_NAME = 2
    BOTH_NAMES = 3


class LayoutSearch:
    """Finds a table's delimiter and header, by trying each delimiter on a file's first lines.

    Call `by_schema`, and then `by_shape`. Each returns a `Layout`, or None if it finds no table.
    """

    def __init__(
        self,
        numbered_lines: Iterable[tuple[int, str]],
        schema: Schema,
        delimiters: tuple[str, ...] = _DELIMITERS,
    ) -> None:
        csv.field_size_limit(max(csv.field_size_limit(), limits.MAX_LINE_BYTES))
        filled_lines = ((number, text) for number, text in numbered_lines if text.strip())
        lines = list(islice(filled_lines, _SEARCHED_LINES))
        self._schema = schema
        # For each delimiter, the same lines as that delimiter splits them.
        self._grids: dict[str, list[_Line]] = {}
        for delimiter in delimiters:
            self._grids[delimiter] = [
                _Line(number, text, delimiter, _split(text, delimiter)) for number, text in lines
            ]

    def by_schema(self) -> Layout | None:
        """Find a table by a header with the expected names, or else by a column of expected ids."""
        best = max(self._lines(), key=self._header_evidence, default=None)
        if best and self._header_evidence(best) > _Evidence.NONE:
            return best.as_header()
        for grid in self._grids.values():
            if layout := self._layout_by_ids(grid):
                return layout
        return None

    def by_shape(self) -> Layout | None:
        """Find a table that lacks the expected names and ids, by a likely header or even columns.

        The user may then have to say which column holds the text.
        """
        first_lines = [grid[0] for grid in self._grids.values() if grid]
        if not first_lines:
            return None
        for line in self._lines():
            if self._looks_like_header(line):
                return line.as_header()
        # A first line such as `summary` is a header, even of a single column. Commas win a tie.
        widest = max(first_lines, key=lambda line: (len(line.cells), line.delimiter == ","))
        has_text_name = any(self._schema.text_fields(line.cells) for line in first_lines)
        if has_text_name or names_text_column(widest.text):
            return widest.as_header()
        for grid in self._grids.values():
            if layout := _headerless_layout(grid):
                return layout
        return None

    def _lines(self) -> Iterator[_Line]:
        """Yield the first line split by each candidate delimiter, then the second, and so on."""
        for versions in zip(*self._grids.values(), strict=True):
            yield from versions

    def _header_evidence(self, line: _Line) -> _Evidence:
        if not 1 < len(line.cells) <= limits.MAX_COLUMNS:
            return _Evidence.NONE
        has_text_name = bool(self._schema.text_fields(line.cells))
        if self._schema.id_fields(line.cells):
            return _Evidence.BOTH_NAMES if has_text_name else _Evidence.ID_NAME
        # "summary" may also be a title or part of a text, so the other cells must look like names.
        if has_text_name and len(line.filled_cells) > 1 and all(map(could_be_name, line.cells)):
            return _Evidence.TEXT_NAME
        return _Evidence.NONE

    def _layout_by_ids(self, grid: list[_Line]) -> Layout | None:
        """Recognise a table by the expected ids in its first or second column, or return None.

        A first line with no id is the header. Otherwise the table is taken for ids and texts.
        """
        schema = self._schema
        for column in (0, 1):
            with_id = [
                line for line in grid if len(line.cells) > 1 and schema.is_id(line.cells[column])
            ]
            if len(with_id) <= len(grid) / 2:
                continue
            first = grid[0]
            if first is not with_id[0]:
                return first.as_header()
            header = [schema.text_names[0]]
            header.insert(column, schema.id_names[0])
            return Layout(first.delimiter, header, first.number)
        return None

    def _looks_like_header(self, line: _Line) -> bool:
        """Whether a line holds distinct names, and stands above rows with as many cells."""
        names = line.filled_cells
        if len(line.cells) < 2 or not names:
            return False
        if len(set(names)) < len(names) or not all(map(could_be_name, names)):
            return False
        if len(names) > 1 and all(map(names_text_column, names)):
            return True
        grid = self._grids[line.delimiter]
        lines_above = grid.index(line)
        rows = grid[lines_above + 1 :]
        if not rows or not _fits_under(line, rows[0]):
            return False
        if any(map(names_text_column, names)):
            return lines_above == 0 or (len(names) > 1 and lines_above <= _MAX_TITLE_LINES)
        # With no name like `summary`, every row must fit, and the line must not read like prose.
        reads_like_prose = f"{line.delimiter} " in line.text
        all_fit = all(_fits_under(line, row) for row in rows)
        return lines_above == 0 and all_fit and not reads_like_prose


def _split(line: str, delimiter: str) -> list[str]:
    """Split one line into stripped cells, by CSV's rules for quotes."""
    if line.count(delimiter) > 2 * limits.MAX_COLUMNS:  # it is no header, and slow to look at
        return [line]
    row = next(csv.reader([line.replace("\r", " ")], delimiter=delimiter, skipinitialspace=True))
    return [cell.strip() for cell in row]


def _fits_under(header: _Line, row: _Line) -> bool:
    """Whether a row is as wide as the header, or has a quoted cell that runs over a line end."""
    return len(row.cells) == len(header.cells) or row.text.count('"') % 2 == 1


def _headerless_layout(grid: list[_Line]) -> Layout | None:
    """Recognise a table with no header, by every line having the same number of cells.

    Its columns are called `column 1` and so on. Return None if the lines are not such a table.
    """
    width = len(grid[0].cells)
    if len(grid) < _MIN_HEADERLESS_ROWS or not 1 < width <= _MAX_HEADERLESS_COLUMNS:
        return None
    if not all(len(line.cells) == width and line.is_delimited for line in grid):
        return None
    header = [f"column {number}" for number in range(1, width + 1)]
    return Layout(grid[0].delimiter, header, grid[0].number)
