"""Open a path or a Python object as records. A file's reader is chosen by content, not by name.

Most readers are imported only when a file needs them, which keeps a command's start fast.
"""

import json
import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from pathlib import Path
from typing import IO

from rocsumm.errors import InputError, naming_source
from rocsumm.files.readers.field_paths import with_paths
from rocsumm.files.readers.json_files import json_records, looks_like_json
from rocsumm.files.readers.records import Record, Records, Schema
from rocsumm.files.readers.structures import python_records
from rocsumm.files.readers.text_file import TextFile
from rocsumm.files.readers.unpacking import open_unpacked, starts_with

# The bytes that each binary format starts with.
_PARQUET = b"PAR1"
_ARROW_FILE = b"ARROW1"
_ARROW_STREAM = b"\xff\xff\xff\xff"
_ZIP = b"PK\x03\x04"

_MAX_NAME_LENGTH = 300  # a user may pass a whole text where a path is expected


class Files(tuple[object, ...]):
    """The paths from a repeated option such as `--references`.

    They need a type of their own, because a plain tuple of strings is read as a list of texts.
    """

    __slots__ = ()


def is_standard_input(source: object) -> bool:
    """Whether the user gave `-` as an input, which stands for standard input."""
    return isinstance(source, str) and source == "-"


def is_same_source(a: object, b: object) -> bool:
    """Whether two inputs are the same file or folder, or the same object in memory."""
    if isinstance(a, str | os.PathLike) and isinstance(b, str | os.PathLike):
        return Path(a).expanduser().resolve() == Path(b).expanduser().resolve()
    return a is b


def source_name(source: object, otherwise: str) -> str:
    """Return what messages call an input: its path, or `otherwise` for an object in memory."""
    if not isinstance(source, str | os.PathLike):
        return otherwise
    return "standard input" if is_standard_input(source) else str(source)[:_MAX_NAME_LENGTH]


@contextmanager
def open_records(source: object, schema: Schema, what: str) -> Iterator[Records]:
    """Open a file, a folder, `-` or a Python object as records, to be read inside the block.

    The message of any `InputError` in the block is prefixed with the path, or with `what` if the
    input is a Python object.
    """
    with naming_source(source_name(source, what)), ExitStack() as stack:
        if not isinstance(source, str | os.PathLike):
            records = Records(f"a {type(source).__name__}", python_records(source, schema))
        elif _is_folder(source):
            records = _folder_records(Path(source).expanduser(), schema)
        else:
            records = _file_records(stack.enter_context(open_unpacked(source)), schema)
        if paths := schema.paths:
            records = replace(records, rows=(with_paths(record, paths) for record in records))
        yield records


def _is_folder(path: str | os.PathLike[str]) -> bool:
    if path in ("-", ""):  # Path("") would be the current folder
        return False
    # Unlike `Path.is_dir`, this does not raise for a name that is too long.
    return os.path.isdir(Path(path).expanduser())  # noqa: PTH112


def _folder_records(folder: Path, schema: Schema) -> Records:
    from rocsumm.files.readers.folders import dataset_records, folder_records, is_saved_dataset

    if is_saved_dataset(folder):
        return Records("a saved data set", dataset_records(folder))
    return folder_records(folder, schema)


def _file_records(stream: IO[bytes], schema: Schema) -> Records:
    if starts_with(stream, _PARQUET):
        from rocsumm.files.readers.arrow import parquet_records

        return Records("Parquet", parquet_records(stream))
    if starts_with(stream, _ARROW_FILE) or starts_with(stream, _ARROW_STREAM):
        from rocsumm.files.readers.arrow import arrow_records

        return Records("Arrow", arrow_records(stream))
    if starts_with(stream, _ZIP):
        from rocsumm.files.readers.excel import excel_records

        return excel_records(stream, schema)
    file = TextFile(stream, schema.encoding)
    return replace(_text_records(file, schema), encodings=[file.encoding])


def _text_records(file: TextFile, schema: Schema) -> Records:
    """Read a text file as the first format that fits it: JSON, a table, fairseq, or plain text."""
    if looks_like_json(file.head):
        return json_records(file, schema)
    if file.head.startswith("{\\rtf"):
        raise InputError("it is rich text; save it as plain text")
    from rocsumm.files.readers.delimited import delimited_records
    from rocsumm.files.readers.fairseq import fairseq_records, looks_like_fairseq
    from rocsumm.files.readers.table_layout import LayoutSearch

    search = LayoutSearch(file.lines(), schema)
    if layout := search.by_schema():
        return delimited_records(file, layout, schema)
    if looks_like_fairseq(file, schema):  # before `by_shape`, which would take it for TSV
        return Records("fairseq's output", fairseq_records(file))
    if layout := search.by_shape():
        return delimited_records(file, layout, schema)
    return _line_records(file)


def _line_records(file: TextFile) -> Records:
    """Return a record for each line of plain text, or of JSON Lines that holds bare strings."""
    lines: Iterator[tuple[int, str]]
    # If every line is a JSON string, decode them, or their escapes would be scored as words.
    if all(_json_string(line) is not None for _, line in file.lines() if line.strip()):
        kind = "JSON Lines"
        lines = ((number, _json_string(line) or "") for number, line in file.lines())
    else:
        kind = "plain text"
        lines = file.lines()
    return Records(kind, (Record(f"line {number}", value=line) for number, line in lines))


def _json_string(line: str) -> str | None:
    """Decode a line that is one JSON string. Return None for any other line."""
    if not line.lstrip().startswith('"'):
        return None
    try:
        return str(json.loads(line))
    except ValueError:
        return None
