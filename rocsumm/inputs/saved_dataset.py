"""A folder from `Dataset.save_to_disk`, read without importing `datasets`."""

import json
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from rocsumm.errors import InputError, blame
from rocsumm.inputs import limits
from rocsumm.inputs.records import Record
from rocsumm.inputs.text import read_text
from rocsumm.inputs.unpacking import open_unpacked, unpacked_size

_STATE, _SPLITS = "state.json", "dataset_dict.json"


def is_saved_dataset(folder: Path) -> bool:
    return (folder / _STATE).is_file() or (folder / _SPLITS).is_file()


def dataset_records(folder: Path) -> Iterator[Record]:
    from rocsumm.inputs.arrow import arrow_records

    number = size = 0
    for shard in _shards(folder):
        with blame(shard.name), open_unpacked(shard) as stream:
            size += unpacked_size(stream)
            limits.check_size(size)
            for record in arrow_records(stream):
                number += 1
                yield replace(record, place=f"row {number}")


def _shards(folder: Path) -> list[Path]:
    if not (folder / _STATE).is_file():
        splits = ", ".join(str(path.parent) for path in sorted(folder.glob(f"*/{_STATE}")))
        raise InputError(f"it is a DatasetDict; name one of its splits: {splits}")
    try:
        listed = json.loads(read_text(folder / _STATE))["_data_files"]
        return [folder / Path(shard["filename"]).name for shard in listed]
    except (ValueError, LookupError, TypeError, RecursionError):
        raise InputError(f"its {_STATE} is not one that `Dataset.save_to_disk` wrote") from None
