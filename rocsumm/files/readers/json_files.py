"""Read JSON Lines, and files that are one JSON document."""

import json
import re
from collections import Counter
from collections.abc import Iterator
from typing import Any

from rocsumm.errors import InputError, quote
from rocsumm.files import limits
from rocsumm.files.readers.records import Record, Records, Schema
from rocsumm.files.readers.structures import KeyedItem, item_record, mapping_records
from rocsumm.files.readers.text_file import TextFile

# How JSON starts, or text that was meant to be JSON. The patterns are strict enough that a summary
# such as "[CLS] Ann won." is left to the plain text reader.
_OBJECT_START = r"""\{\s*(?:["'}\u201c]|\w+\s*:|$)"""
_LIST_START = r"""\[\s*(?:[\[\]{"']|(?:null|NaN|[-\d.]+)\s*,|$)"""
_JSON_START = re.compile(rf"\s*(?:{_OBJECT_START}|{_LIST_START})")
_FILLER = re.compile(r"(?:[\s\ufeff\x1a]++|(?:#|//|```)[^\r\n]*+)*+")
"""What may stand between values: spaces, a BOM, DOS's end mark, comments and Markdown fences."""
_QUOTED_LENGTH = 24
"""How many characters an error shows from where the JSON went wrong."""

_Pairs = list[tuple[str, object]]


def looks_like_json(head: str) -> bool:
    """Whether the start of a file opens a JSON object or list."""
    return _JSON_START.match(head, _skip_filler(head, 0)) is not None


def json_records(file: TextFile, schema: Schema) -> Records:
    """Return the records of a JSON or JSON Lines file."""
    if _is_json_lines(file):
        return Records("JSON Lines", _line_records(file, schema))
    return Records("JSON", _document_records(file, schema))


def _skip_filler(text: str, position: int) -> int:
    """Return the position of the next value, or the text's length if there is none."""
    filler = _FILLER.match(text, position)
    return filler.end() if filler else position


def _is_json_lines(file: TextFile) -> bool:
    """Whether the first line is a whole JSON value, and more lines follow."""
    head = file.head[_skip_filler(file.head, 0) :].rstrip()
    first_line, _, rest = head.partition(file.newline)
    try:
        json.loads(first_line, strict=False)
    except RecursionError:
        raise _nesting_error(1) from None
    except ValueError:
        return False
    return bool(rest)


def _line_records(file: TextFile, schema: Schema) -> Iterator[Record]:
    decoder = _Decoder()
    for number, line in file.lines():
        for _, value in decoder.values(line, number):
            decoder.refuse_repeated_keys(number)
            yield item_record(f"line {number}", value, schema)


def _document_records(file: TextFile, schema: Schema) -> Iterator[Record]:
    """Read one JSON value, or several in a row, as in JSON Lines written with an indent."""
    _check_document_size(file)
    text = "".join(file.chunks()).replace(file.newline, "\n")
    decoder = _Decoder()
    for line, value in decoder.values(text, 1):
        if isinstance(value, dict):
            # These keys may be ids. A repeated id is kept, to be reported as a duplicate later.
            pairs = decoder.take_pairs(value)
            decoder.refuse_repeated_keys(line)
            entries = [
                KeyedItem(f"entry {number}", key, item)
                for number, (key, item) in enumerate(pairs, 1)
            ]
            yield from mapping_records(entries, schema, f"line {line}")
        elif isinstance(value, list):
            decoder.refuse_repeated_keys(line)
            for number, item in enumerate(value, 1):
                yield item_record(f"entry {number}", item, schema)
        else:
            raise InputError(f"line {line} is {quote(value)}, not a JSON object or list")


def _check_document_size(file: TextFile) -> None:
    """Refuse a JSON document with too many values, or too long a value, before it is parsed."""
    values = 0
    value_length = 0  # the length of the latest run of chunks in which no value starts
    for chunk in file.chunks():
        value_starts = chunk.count(",") + chunk.count("[") + chunk.count("{")
        values += value_starts
        value_length = 0 if value_starts else value_length + len(chunk)
        limits.check_value_size(value_length, "a value")
        if values > limits.MAX_JSON_VALUES:
            raise InputError(
                f"it is over the limit of {limits.MAX_JSON_VALUES:,} values in one JSON "
                "document, counted by its commas and brackets; use JSON Lines"
            )


class _Decoder:
    """A JSON decoder that notices repeated keys, which `json` would drop silently."""

    def __init__(self) -> None:
        self._json = json.JSONDecoder(object_pairs_hook=self._make_object, strict=False)
        # Each object with a repeated key, and all of its pairs. Inner objects come first.
        self._with_repeats: list[tuple[object, _Pairs]] = []

    def values(self, text: str, line: int) -> Iterator[tuple[int, Any]]:
        """Yield each top-level value with the line it starts on. The text starts on `line`."""
        previous_start = 0
        start = _skip_filler(text, 0)
        while start < len(text):
            line += text.count("\n", previous_start, start)
            try:
                value, end = self._json.raw_decode(text, start)
            except RecursionError:
                raise _nesting_error(line) from None
            except json.JSONDecodeError as error:
                raise _syntax_error(error, line + text.count("\n", start, error.pos)) from None
            except ValueError as error:  # a number of thousands of digits
                raise InputError(f"line {line}: {error}") from None
            # Counting brackets is quick, and nearly always spares the walk through the value.
            brackets = text.count("[", start, end) + text.count("{", start, end)
            if brackets > limits.MAX_DEPTH and _depth(value) > limits.MAX_DEPTH:
                raise _nesting_error(line)
            yield line, value
            previous_start = start
            start = _skip_filler(text, end)

    def take_pairs(self, outermost: dict[str, object]) -> _Pairs:
        """Return the outermost object's (key, value) pairs, including any with repeated keys.

        `refuse_repeated_keys` then ignores this object.
        """
        if self._with_repeats and self._with_repeats[-1][0] is outermost:
            _, pairs = self._with_repeats.pop()
            return pairs
        return list(outermost.items())

    def refuse_repeated_keys(self, line: int) -> None:
        """Raise an error if any object decoded so far has a key twice."""
        if self._with_repeats:
            _, pairs = self._with_repeats[0]
            [(key, _)] = Counter(key for key, _ in pairs).most_common(1)
            raise InputError(f"line {line}: the key {quote(key)} appears twice in one object")

    def _make_object(self, pairs: _Pairs) -> dict[str, object]:
        result = dict(pairs)
        if len(result) < len(pairs):
            self._with_repeats.append((result, pairs))
        return result


def _depth(value: object) -> int:
    """Count a value's levels of lists and objects, one level at a time and without recursion."""
    depth = 0
    level = [value]
    while containers := [item for item in level if isinstance(item, list | dict)]:
        depth += 1
        level = []
        for container in containers:
            level += container.values() if isinstance(container, dict) else container
    return depth


def _nesting_error(line: int) -> InputError:
    return InputError(f"line {line}: nesting is over the limit of {limits.MAX_DEPTH} levels")


def _syntax_error(error: json.JSONDecodeError, line: int) -> InputError:
    found = error.doc[error.pos : error.pos + _QUOTED_LENGTH]
    where = f"at {quote(found)}" if found else "at the end; is it cut short?"
    hint = ". Write it with json.dumps, not str() or print()" if found.startswith("'") else ""
    return InputError(
        f"line {line} is not valid JSON: {error.msg.removesuffix(' at')} {where}{hint}"
    )
