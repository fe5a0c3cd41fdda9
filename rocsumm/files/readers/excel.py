"""Read an Excel workbook (.xlsx) as the table on its one sheet with data.

A workbook is a zip archive of XML, so a small file can unpack to gigabytes. Its size is checked
before openpyxl sees it. That library streams a sheet's rows, so a far-off cell costs no memory.
"""

import warnings
from collections.abc import Iterable, Iterator
from contextlib import closing
from typing import IO
from zipfile import ZipFile

import openpyxl
from openpyxl.cell.cell import ERROR_CODES
from openpyxl.utils.escape import unescape

from rocsumm.errors import InputError
from rocsumm.files import limits
from rocsumm.files.readers.records import Record, Records, Schema, listed
from rocsumm.files.readers.structures import distinct_names
from rocsumm.files.readers.table_layout import Layout, LayoutSearch
from rocsumm.files.readers.unpacking import CHUNK_BYTES
from rocsumm.files.readers.values import CellText

KIND = "Excel"

_Sheet = dict[int, dict[int, str]]
"""The text of each cell that is not blank, by its row's number and then its column's."""


def excel_records(stream: IO[bytes], schema: Schema) -> Records:
    """Return a record for each row of a workbook's table. The header is found as in a CSV file."""
    try:
        _check_archive(stream)
        sheets = _sheets_with_data(stream)
    except InputError:
        raise
    except Exception as error:  # zipfile, zlib, the XML parsers and openpyxl share no base error
        raise InputError(
            f"it is a zip archive, but not an Excel workbook that can be read ({error}). It may be "
            "damaged or cut short"
        ) from None
    if len(sheets) > 1:
        raise InputError(
            f"it has {len(sheets)} sheets with data: {listed(sheets)}. Save the one that you mean "
            "as a file of its own"
        )
    if not sheets:
        return Records(KIND, iter(()))
    [sheet] = sheets.values()
    return _table_records(sheet, schema)


def _check_archive(stream: IO[bytes]) -> None:
    """Refuse an archive that is no workbook, or that is too large to parse."""
    with ZipFile(stream) as archive:
        if "xl/workbook.xml" not in archive.namelist():
            raise InputError(
                "it is a zip archive, but not an Excel workbook (.xlsx). Unpack it, or save a "
                "spreadsheet as .xlsx. For Inspect's .eval log, give what `inspect log dump` prints"
            )
        limits.check_size(sum(member.file_size for member in archive.infolist()))
        tags = 0
        for member in archive.infolist():
            with archive.open(member) as content:
                while chunk := content.read(CHUNK_BYTES):
                    tags += chunk.count(b"<")
                    limits.check_workbook(tags)


def _sheets_with_data(stream: IO[bytes]) -> dict[str, _Sheet]:
    """Read the sheets that are neither hidden nor blank. A formula gives its saved value."""
    sheets = {}
    with warnings.catch_warnings(action="ignore"):  # openpyxl warns of the styles that it drops
        workbook = openpyxl.load_workbook(stream, read_only=True, data_only=True, keep_links=False)
        with closing(workbook):
            for sheet in workbook.worksheets:
                if sheet.sheet_state == "visible":
                    sheet.reset_dimensions()  # some programs record too few rows
                    sheets[sheet.title] = _filled_cells(sheet.iter_rows(values_only=True))
    return {name: cells for name, cells in sheets.items() if cells}


def _filled_cells(rows: Iterable[tuple[object, ...]]) -> _Sheet:
    sheet: _Sheet = {}
    cells = size = 0
    for number, row in enumerate(rows, 1):
        cells += len(row)
        limits.check_line_count(number)
        limits.check_table(columns=0, cells=cells)
        for column, value in enumerate(row):
            if value is None:
                continue
            text = unescape(str(value))  # Excel writes a carriage return as _x000D_
            size += len(text)  # the archive's size misses a text that many cells share
            limits.check_line(text, f"row {number}")
            limits.check_size(size)
            if text.strip():
                sheet.setdefault(number, {})[column] = text
    return sheet


def _table_records(sheet: _Sheet, schema: Schema) -> Records:
    columns = sorted({column for row in sheet.values() for column in row})
    limits.check_table(columns=len(columns), cells=len(columns) * len(sheet))
    rows = {number: [row.get(column, "") for column in columns] for number, row in sheet.items()}
    layout = _layout(rows, schema)
    numbers = range(layout.first_line if layout else 1, max(rows) + 1)
    if len(columns) == 1:
        return Records(KIND, _single_column(rows, numbers, layout))
    names = distinct_names(layout.header if layout else [""] * len(columns))
    records = (
        Record(f"row {number}", dict(zip(names, map(_value, rows[number]), strict=False)))
        for number in numbers
        if number in rows and [cell.strip() for cell in rows[number]] != names
    )
    blank_rows = [number for number in numbers if number not in rows]
    return Records(KIND, records, skipped_blank_lines=blank_rows)


def _layout(rows: dict[int, list[str]], schema: Schema) -> Layout | None:
    """Find a sheet's header and first data row, or return None if it does not look like a table.

    `LayoutSearch` reads lines of text, so each row is given to it as tab-separated cells.
    """
    lines = (
        (number, "\t".join(" ".join(cell.replace('"', "'").split()) for cell in cells))
        for number, cells in rows.items()
    )
    search = LayoutSearch(lines, schema, delimiters=("\t",))
    return search.by_schema() or search.by_shape()


def _single_column(
    rows: dict[int, list[str]], numbers: range, layout: Layout | None
) -> Iterator[Record]:
    """Yield a record for each row of a one-column sheet. A blank row gives an empty text."""
    for number in numbers:
        [cell] = rows.get(number, [""])
        if layout:
            yield Record(f"row {number}", {layout.header[0]: _value(cell)})
        else:
            yield Record(f"row {number}", value=_value(cell))


def _value(cell: str) -> CellText | None:
    """Return a cell's text, or None for an error such as `#NAME?`, which must not be scored."""
    return None if cell in ERROR_CODES else CellText(cell)
