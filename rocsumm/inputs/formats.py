"""Choose a reader by what a source holds, never by what it is called."""

import json
import os
from collections.abc import Iterator
from contextlib import contextmanager

from rocsumm.errors import blame
from rocsumm.inputs.delimited import delimited_records, find_layout
from rocsumm.inputs.json_files import json_records, looks_like_json
from rocsumm.inputs.records import Record, Schema
from rocsumm.inputs.structures import python_records
from rocsumm.inputs.text import TextFile
from rocsumm.inputs.unpacking import open_unpacked, starts_with


def is_standard_input(source: object) -> bool:
    return isinstance(source, str) and source == "-"


def source_name(source: object, otherwise: str) -> str:
    """What to call a path, or an object in memory, in a message."""
    if not isinstance(source, str | os.PathLike):
        return otherwise
    return "standard input" if is_standard_input(source) else str(source)[:300]


@contextmanager
def open_records(source: object, schema: Schema, what: str) -> Iterator[Iterator[Record]]:
    """The records of a path or a Python object. Input errors inside the block name the source."""
    with blame(source_name(source, what)):
        if not isinstance(source, str | os.PathLike):
            yield python_records(source, schema)
            return
        with open_unpacked(source) as stream:
            if starts_with(stream, b"PAR1"):
                from rocsumm.inputs.parquet import parquet_records

                yield parquet_records(stream)
            else:
                yield _text_records(TextFile(stream), schema)


def _text_records(file: TextFile, schema: Schema) -> Iterator[Record]:
    if looks_like_json(file.head):
        return json_records(file, schema)
    if layout := find_layout(file, schema):
        return delimited_records(file, layout, schema)
    # JSON Lines may hold bare strings, whose escapes must not be scored as words.
    quoted = all(_json_string(line) is not None for _, line in file.lines() if line.strip())
    return (
        Record(f"line {number}", value=(_json_string(line) or "") if quoted else line)
        for number, line in file.lines()
    )


def _json_string(line: str) -> str | None:
    try:
        return str(json.loads(line)) if line.lstrip().startswith('"') else None
    except ValueError:
        return None
