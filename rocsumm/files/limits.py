"""Limits on the size of an input, so that a huge file is refused before it uses up the memory."""

from rocsumm.errors import InputError
from rocsumm.text.tokens import ASCII

MEGABYTE = 2**20

MAX_BYTES = 256 * MEGABYTE
"""The largest file, folder or leaderboard entry that is read, after unpacking."""
MAX_LINE_BYTES = MEGABYTE
"""The longest line of a file, or cell of a table, in UTF-8."""
SAFE_LINE_LENGTH = MAX_LINE_BYTES // 4
"""A line of this many characters is within `MAX_LINE_BYTES`, as none takes more than 4 bytes."""
MAX_LINES = 2_000_000
MAX_COLUMNS = 10_000
MAX_CELLS = 10_000_000
MAX_STRAY_ROWS = 20_000
"""How many predictions may match no document before the rest of their file goes unread."""
MAX_DEPTH = 50
"""How deeply JSON lists and objects may be nested."""
MAX_JSON_VALUES = 5_000_000
"""How many values one JSON document may hold. Unlike JSON Lines, it is parsed all at once."""
MAX_WORKBOOK_TAGS = 5_000_000
"""How many XML tags an Excel workbook may hold. A cell of text takes about eight."""

# The limits on one summary or reference. ROUGE-L's work grows with the product of their lengths.
MAX_WORDS = 10_000
MAX_TOKENS = 15_000
MAX_CHARACTERS = 200_000


def check_size(size: int) -> None:
    """Refuse a file or folder whose `size` in bytes is over `MAX_BYTES`."""
    if size > MAX_BYTES:
        raise InputError(f"it is over the limit of {MAX_BYTES // MEGABYTE} MB unpacked")


def check_value_size(size: float, place: str) -> None:
    """Refuse a line or value whose `size` is over `MAX_LINE_BYTES`. The error calls it `place`."""
    if size > MAX_LINE_BYTES:
        raise InputError(
            f"{place} is over the limit of {MAX_LINE_BYTES // MEGABYTE} MB for one line or value"
        )


def check_line(text: str, place: str) -> None:
    """Refuse a line or value that is over `MAX_LINE_BYTES` in UTF-8. The error calls it `place`."""
    if len(text) > SAFE_LINE_LENGTH:
        check_value_size(len(text.encode("utf-8", "replace")), place)


def check_line_count(number: int) -> None:
    """Refuse a file with too many lines or rows."""
    if number > MAX_LINES:
        raise InputError(f"it is over the limit of {MAX_LINES:,} lines or rows")


def check_table(*, columns: int, cells: int) -> None:
    """Refuse a table with too many columns or cells."""
    if columns > MAX_COLUMNS:
        raise InputError(f"it is over the limit of {MAX_COLUMNS:,} columns in a table")
    if cells > MAX_CELLS:
        raise InputError(f"it is over the limit of {MAX_CELLS:,} cells in a table")


def check_workbook(tags: int) -> None:
    """Refuse an Excel workbook with too many XML tags."""
    if tags > MAX_WORKBOOK_TAGS:
        raise InputError(
            f"it is over the limit of {MAX_WORKBOOK_TAGS:,} XML tags in a workbook; save it as CSV"
        )


def check_summary(text: str, place: str, what: str = "summary") -> None:
    """Refuse a text that is too long to score. The error calls it `what`."""
    # A word and its space take two characters, so a text this short is within all three limits.
    if len(text) <= 2 * MAX_WORDS:
        return
    if len(text.split(maxsplit=MAX_WORDS)) > MAX_WORDS:
        limit = f"{MAX_WORDS:,} words"
    elif len(ASCII.spaced(text).split(maxsplit=MAX_TOKENS)) > MAX_TOKENS:
        limit = f"{MAX_TOKENS:,} tokens (runs of letters and digits)"
    elif len(text) > MAX_CHARACTERS:
        limit = f"{MAX_CHARACTERS:,} characters"
    else:
        return
    raise InputError(f"{place}: the {what} is over the limit of {limit}")
