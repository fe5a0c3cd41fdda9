"""How large an input may be. Each limit is checked before the memory it guards is spent."""

from rocsumm.errors import InputError

MAX_BYTES = 256 * 2**20
MAX_LINE_BYTES = 2**20
MAX_LINES = 2_000_000
MAX_WORDS = 10_000
MAX_DEPTH = 50
MAX_JSON_VALUES = 5_000_000


def check_size(size: int) -> None:
    if size > MAX_BYTES:
        raise InputError(f"it is over the limit of {MAX_BYTES >> 20} MB unpacked")


def check_line(text: str, place: str) -> None:
    # A character takes four bytes at most, so short text need not be encoded to be measured.
    if len(text) * 4 > MAX_LINE_BYTES and len(text.encode("utf-8", "replace")) > MAX_LINE_BYTES:
        raise InputError(
            f"{place} is over the limit of {MAX_LINE_BYTES >> 20} MB for one line or value"
        )


def check_line_count(number: int) -> None:
    if number > MAX_LINES:
        raise InputError(f"it is over the limit of {MAX_LINES:,} lines or rows")


def check_summary(text: str, place: str) -> None:
    check_line(text, place)
    if len(text) > 2 * MAX_WORDS and len(text.split(maxsplit=MAX_WORDS)) > MAX_WORDS:
        raise InputError(f"{place}: the summary is over the limit of {MAX_WORDS:,} words")
