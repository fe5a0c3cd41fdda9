"""Read Parquet files, and the Arrow files that the `datasets` library saves.

A small file of either kind can unpack to gigabytes. So sizes are checked in Parquet's metadata
before anything is read, and in each Arrow batch before it becomes Python objects.
"""

from collections.abc import Iterable, Iterator
from typing import IO, Any

import pyarrow
import pyarrow.compute
import pyarrow.ipc
import pyarrow.parquet

from rocsumm.errors import InputError
from rocsumm.files import limits
from rocsumm.files.readers.records import Record
from rocsumm.files.readers.structures import distinct_names
from rocsumm.files.readers.unpacking import starts_with

_ROWS_AT_ONCE = 256
"""How many rows of a batch are turned into Python objects together."""


def parquet_records(stream: IO[bytes]) -> Iterator[Record]:
    """Yield a record for each row of a Parquet file."""
    return _records(_parquet_batches(stream), "Parquet")


def arrow_records(stream: IO[bytes]) -> Iterator[Record]:
    """Yield a record for each row of an Arrow file, in either its file or its stream format."""
    return _records(_arrow_batches(stream), "Arrow")


def _arrow_batches(stream: IO[bytes]) -> Iterator[Any]:
    if starts_with(stream, b"ARROW1"):
        file = pyarrow.ipc.open_file(stream)
        yield from map(file.get_batch, range(file.num_record_batches))
    else:
        yield from pyarrow.ipc.open_stream(stream)


def _parquet_batches(stream: IO[bytes]) -> Iterator[Any]:
    """Yield a Parquet file's rows as Arrow batches, after checking its size.

    Texts stay dictionary-encoded, so that one text in a million cells is held only once.
    """
    metadata = pyarrow.parquet.read_metadata(stream)
    chunks = _checked_column_chunks(metadata)
    # pyarrow cannot read the DELTA_BYTE_ARRAY and DELTA_LENGTH_BYTE_ARRAY encodings as a
    # dictionary. One cell may be as large as its whole chunk, so read few enough rows at a time.
    delta_chunks = [
        chunk for chunk in chunks if any("BYTE_ARRAY" in name for name in chunk.encodings)
    ]
    max_row_bytes = sum(chunk.total_uncompressed_size for chunk in delta_chunks)
    batch_rows = max(1, limits.MAX_BYTES // max_row_bytes) if max_row_bytes else limits.MAX_LINES
    columns = {chunk.path_in_schema for chunk in chunks}
    delta_columns = {chunk.path_in_schema for chunk in delta_chunks}
    file = pyarrow.parquet.ParquetFile(
        stream, metadata=metadata, read_dictionary=list(columns - delta_columns)
    )
    for group in range(metadata.num_row_groups):
        yield from file.iter_batches(batch_rows, [group], use_threads=False)


def _checked_column_chunks(metadata: Any) -> list[Any]:
    """Return the metadata of each column in each row group, or refuse a file that is too large."""
    limits.check_line_count(metadata.num_rows)
    chunks = []
    size = 0
    for group in map(metadata.row_group, range(metadata.num_row_groups)):
        for column in range(metadata.num_columns):
            chunk = group.column(column)
            chunks.append(chunk)
            # A fixed-width column takes its full width for every cell, however well it is packed.
            width = metadata.schema.column(column).length
            size += max(chunk.total_uncompressed_size, chunk.num_values * width)
    cells = sum(chunk.num_values for chunk in chunks)
    limits.check_table(columns=metadata.num_columns, cells=cells)
    limits.check_size(size)
    for chunk in chunks:
        mean_cell_size = chunk.total_uncompressed_size / max(chunk.num_values, 1)
        limits.check_value_size(mean_cell_size, f"a cell of {chunk.path_in_schema!r}")
    return chunks


def _records(batches: Iterable[Any], format_name: str) -> Iterator[Record]:
    number = size = cells = 0
    try:
        for batch in batches:
            names = distinct_names(batch.schema.names)
            for name, column in zip(names, batch.columns, strict=True):
                for array in _flat_arrays(column):
                    size += _checked_size(array, name)
                    cells += len(array)
            limits.check_size(size)
            limits.check_table(columns=len(names), cells=cells)
            limits.check_line_count(number + len(batch))
            for row in _python_rows(batch):
                number += 1
                yield Record(f"row {number}", dict(zip(names, row, strict=True)))
    except (pyarrow.ArrowException, OSError, UnicodeDecodeError) as error:
        raise InputError(f"the {format_name} data is damaged or cut short ({error})") from None


def _python_rows(batch: Any) -> Iterator[tuple[object, ...]]:
    """Yield each row as a tuple. `batch.to_pylist` would lose a column whose name is repeated."""
    for start in range(0, len(batch), _ROWS_AT_ONCE):
        columns = [column.to_pylist() for column in batch.slice(start, _ROWS_AT_ONCE).columns]
        yield from zip(*columns, strict=True)


def _flat_arrays(array: Any) -> Iterator[Any]:
    """Yield the arrays of plain values that make up a column of structs, maps or lists."""
    if pyarrow.types.is_struct(array.type):
        for child in array.flatten():
            yield from _flat_arrays(child)
    elif pyarrow.types.is_map(array.type):
        yield from _flat_arrays(array.values)
    elif pyarrow.types.is_nested(array.type) and hasattr(array, "flatten"):
        yield from _flat_arrays(array.flatten())
    else:
        yield array


def _checked_size(array: Any, column_name: str) -> int:
    """Return an array's size in bytes once decoded. Refuse a cell that is too long."""
    is_dictionary = pyarrow.types.is_dictionary(array.type)
    values = array.dictionary if is_dictionary else array
    if str(values.type).removeprefix("large_") not in ("string", "binary"):
        return int(array.nbytes)
    lengths = pyarrow.compute.binary_length(values)
    longest = pyarrow.compute.max(lengths).as_py() or 0
    limits.check_value_size(longest, f"a cell of {column_name!r}")
    if is_dictionary:
        lengths = lengths.take(array.indices)
    return int(pyarrow.compute.sum(lengths).as_py() or 0)
