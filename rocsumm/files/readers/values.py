"""Turn a field's value into text, or into a list if it is one."""

import ast
import json
import math
import re
import warnings
from typing import Any

from rocsumm.errors import InputError, quote
from rocsumm.files import limits

_QUOTED_STRING = r"""(?:"(?:[^"\\]|\\.)*+"|'(?:[^'\\]|\\.)*+')"""
_LIST_OF_STRINGS = rf"\[\s*{_QUOTED_STRING}(?:\s*,\s*{_QUOTED_STRING})*+\s*\]"
# JSON has two escapes that Python lacks: a slash, and a surrogate pair. An escaped backslash is
# matched too, so that its second half does not start an escape.
_JSON_ESCAPE = r"(?i)(?P<backslash>\\\\)|\\/|\\ud[89ab][\da-f]{2}\\ud[c-f][\da-f]{2}"


class CellText(str):
    """The text of a CSV, TSV or Excel cell, where `['a', 'b']` may stand for a list."""

    __slots__ = ()


def as_list(value: object) -> list[object] | None:
    """Return the items of a list, or of a cell such as `['a', 'b']`. Anything else gives None."""
    if isinstance(value, list | tuple):
        return list(value)
    if isinstance(value, CellText) and re.fullmatch(_LIST_OF_STRINGS, value.strip()):
        items: list[object] | None = literal(value)
        return items
    return None


def literal(cell: str) -> Any:
    """Parse a cell that holds a Python or JSON literal, such as a list. Return None if invalid."""
    python = re.sub(_JSON_ESCAPE, _decode_json_escape, cell)
    try:
        with warnings.catch_warnings(action="ignore"):  # Python warns of unknown escapes
            return ast.literal_eval(python.strip())
    except (ValueError, SyntaxError, TypeError, MemoryError, RecursionError):
        return None


def _decode_json_escape(escape: re.Match[str]) -> str:
    return escape["backslash"] or str(json.loads(f'"{escape[0]}"'))


def as_text(value: object, place: str, what: str = "summary") -> str:
    """Return a value as stripped text. A list of sentences gives one sentence on each line.

    Any other value is refused, with an error that names its `place` and calls it `what`.
    """
    if type(value) is str:  # not a CellText, which may be a list
        limits.check_line(value, place)
        return value.strip().replace("\r\n", "\n")
    parts = as_list(value)
    if parts is None:
        parts = [value]
    texts = []
    for part in parts:
        if not isinstance(part, str):
            advice = '; write "" for an empty one' if what == "summary" else ""
            raise InputError(f"{place}: the {what} is {_describe(part)}, not text{advice}")
        texts.append(part.strip())
    return as_text("\n".join(texts), place)


def is_null(value: object) -> bool:
    """Whether a value is missing: None, or the NaN, NA or NaT of an empty cell in pandas."""
    if isinstance(value, float):
        return math.isnan(value)
    return value is None or type(value).__name__ in ("NAType", "NaTType")  # pandas is not imported


def _describe(value: object) -> str:
    """Say what a value is, for the error that it is not text."""
    if value is None:
        return "null"
    if isinstance(value, float) and math.isnan(value):
        return "NaN"
    if isinstance(value, int | float) and not isinstance(value, bool):
        return f"the number {quote(value)}"
    kinds: dict[type, str] = {dict: "an object", list: "a list of lists", bytes: "bytes"}
    return kinds.get(type(value), quote(value))
