"""Parquet files."""

from collections.abc import Iterator
from typing import IO

import pyarrow
import pyarrow.parquet

from rocsumm.errors import InputError
from rocsumm.inputs import limits
from rocsumm.inputs.records import Record
from rocsumm.inputs.structures import distinct_names

# Few rows at a time: one stored value may stand for a million long cells.
_BATCH_ROWS = 64


def parquet_records(stream: IO[bytes]) -> Iterator[Record]:
    try:
        file = pyarrow.parquet.ParquetFile(stream)
        groups = map(file.metadata.row_group, range(file.num_row_groups))
        limits.check_size(sum(group.total_byte_size for group in groups))
        limits.check_line_count(file.metadata.num_rows)
        size = 0
        for batch in file.iter_batches(_BATCH_ROWS, use_threads=False):
            size += batch.nbytes
            limits.check_size(size)
        number = 0
        for batch in file.iter_batches(_BATCH_ROWS, use_threads=False):
            names = distinct_names(batch.schema.names)
            for row in zip(*(column.to_pylist() for column in batch.columns), strict=True):
                number += 1
                yield Record(f"row {number}", dict(zip(names, row, strict=True)))
    except (pyarrow.ArrowException, OSError, UnicodeDecodeError) as error:
        raise InputError(f"the Parquet data is damaged or cut short ({error})") from None
