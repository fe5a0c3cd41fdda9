"""JSON Lines and JSON documents."""

import json
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import accumulate

from rocsumm.errors import InputError
from rocsumm.inputs import limits
from rocsumm.inputs.records import Record, Schema
from rocsumm.inputs.structures import Entry, item_record, mapping_records
from rocsumm.inputs.text import TextFile
from rocsumm.phrases import quote

# Strict enough that a summary such as "[CLS] Ann won." is left to the plain text reader.
_OPENING = re.compile(
    r"""\s*(?:\{\s*(?:["'}\u201c]|\w+\s*:|$)|\[\s*(?:[\[\]{"']|(?:null|NaN|[-\d.]+)\s*,|$))"""
)
_STRING = re.compile(r'"(?:[^"\\]++|\\.)*+"', re.DOTALL)
_WHOLE_TOKENS = re.compile(rf'(?:[^"]++|{_STRING.pattern})*+', re.DOTALL)
_BRACKET = re.compile(r"[\[\]{}]")
# Between entries there may be comments, and the fence of a Markdown code block.
_SPACE = re.compile(r"(?:[\s\ufeff\x1a]++|(?:#|//|```)[^\r\n]*+)*+")


def looks_like_json(head: str) -> bool:
    return _OPENING.match(_content(head)) is not None


def _content(text: str) -> str:
    return _SPACE.sub("", text, count=1)


def json_records(file: TextFile, schema: Schema) -> Iterator[Record]:
    if _is_json_lines(file):
        for number, line in file.lines():
            if _content(line):
                yield item_record(f"line {number}", _parse_line(line, number), schema)
    else:
        # json.dump puts a whole corpus on one line, so here the line limit applies to each value.
        _check_limits(file.chunks(), 1)
        yield from _Document("".join(file.chunks()).replace(file.newline, "\n")).records(schema)


def _is_json_lines(file: TextFile) -> bool:
    first, _, rest = _content(file.head).rstrip().partition(file.newline)
    if not rest:
        return False
    try:
        _parse_line(first, 1)
    except InputError:
        return False
    return True


def _parse_line(line: str, number: int) -> object:
    if line.count("[") + line.count("{") > limits.MAX_DEPTH:
        _check_limits([line], number)
    try:
        return _DECODER.decode(line.strip())
    except ValueError as error:
        raise _invalid(error, number) from None


def _object(pairs: list[tuple[str, object]]) -> dict[str, object]:
    result = dict(pairs)
    if len(result) < len(pairs):
        [(key, _)] = Counter(key for key, _ in pairs).most_common(1)
        raise ValueError(f"the key {quote(key)} appears twice in one object")
    return result


_DECODER = json.JSONDecoder(object_pairs_hook=_object, strict=False)


def _invalid(error: ValueError, line: int) -> InputError:
    if not isinstance(error, json.JSONDecodeError):
        return InputError(f"line {line}: {error}")
    found = error.doc[error.pos : error.pos + 24]
    where = f"at {quote(found)}" if found else "at the end; is it cut short?"
    hint = ". Write it with json.dumps, not str() or print()" if found.startswith("'") else ""
    return InputError(
        f"line {line} is not valid JSON: {error.msg.removesuffix(' at')} {where}{hint}"
    )


def _check_limits(chunks: Iterable[str], line: int) -> None:
    """Refuse deep nesting, huge strings and countless values before the parser builds them."""
    depth, values, pending = 0, 0, ""
    for chunk in chunks:
        text = pending + chunk
        whole = _WHOLE_TOKENS.match(text)
        end = whole.end() if whole else 0
        if pending and (string := _STRING.match(text)):  # only these outgrow a chunk
            limits.check_line(string[0], f"line {line}")
        skeleton = _STRING.sub("", text[:end])
        steps = (1 if bracket in "[{" else -1 for bracket in _BRACKET.findall(skeleton))
        depths = list(accumulate(steps, initial=depth))
        if max(depths) > limits.MAX_DEPTH:
            index = next(i for i, reached in enumerate(depths) if reached > limits.MAX_DEPTH)
            line += "".join(_BRACKET.split(skeleton, index)[:index]).count("\n")
            raise InputError(f"line {line}: nesting is over the limit of {limits.MAX_DEPTH} levels")
        values += skeleton.count(",") + len(depths) // 2
        if values > limits.MAX_JSON_VALUES:
            raise InputError(
                f"it is over the limit of {limits.MAX_JSON_VALUES:,} values in one JSON "
                "document; use JSON Lines"
            )
        depth, pending, line = depths[-1], text[end:], line + text.count("\n", 0, end)
        limits.check_line(pending, f"line {line}")


class _Document:
    """Steps through the outermost list or object, to know each entry's line and keep repeats."""

    def __init__(self, text: str) -> None:
        self._text = text
        self._at = 0
        self._line = 1

    def records(self, schema: Schema) -> Iterator[Record]:
        while opening := self._peek():  # several in a row: JSON Lines written with an indent
            start = self._at
            if opening == "[":
                for entry in self._entries("]"):
                    yield item_record(entry.place, entry.value, schema)
            elif opening == "{":
                line, entries = self._line, list(self._entries("}"))
                if schema.id_fields(str(e.key) for e in entries if isinstance(e.value, str | int)):
                    entries = [entry._replace(place=f"line {line}") for entry in entries]
                    if self._peek():
                        limits.check_line(self._text[start : self._at], f"line {line}")
                yield from mapping_records(entries, schema)
            else:
                raise self._error("Expecting an object or a list")

    def _entries(self, closing: str) -> Iterator[Entry]:
        self._advance(self._at + 1)
        number = 0
        while self._peek() != closing:
            number += 1
            place, key = f"line {self._line} (entry {number})", None
            if closing == "}":
                if self._peek() != '"':
                    raise self._error("Expecting a name in double quotes")
                key = self._value()
                self._expect(":")
            yield Entry(place, key, self._value())
            if self._peek() != closing:
                self._expect(",")
        self._advance(self._at + 1)

    def _value(self) -> object:
        self._peek()
        try:
            value, end = _DECODER.raw_decode(self._text, self._at)
        except ValueError as error:
            raise _invalid(error, getattr(error, "lineno", self._line)) from None
        self._advance(end)
        return value

    def _expect(self, mark: str) -> None:
        if self._peek() != mark:
            raise self._error(f"Expecting '{mark}'")
        self._advance(self._at + 1)

    def _peek(self) -> str:
        if space := _SPACE.match(self._text, self._at):
            self._advance(space.end())
        return self._text[self._at : self._at + 1]

    def _advance(self, to: int) -> None:
        self._line += self._text.count("\n", self._at, to)
        self._at = to

    def _error(self, message: str) -> InputError:
        return _invalid(json.JSONDecodeError(message, self._text, self._at), self._line)
