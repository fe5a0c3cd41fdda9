"""Read a folder of one text file per example, or a data set saved by `datasets`.

`seed_files` recognises a third kind of folder, with one file of predictions per training seed.
"""

import json
import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from rocsumm.errors import InputError, naming_source
from rocsumm.files import limits
from rocsumm.files.readers.json_files import looks_like_json
from rocsumm.files.readers.records import Record, Records, Schema
from rocsumm.files.readers.text_file import TextFile, read_text
from rocsumm.files.readers.unpacking import open_unpacked, unpacked_size

_LABEL = (
    "(?:ref|reference|gold|model|target|tgt|dec|decoded|pred|prediction|hyp|hypo|hypothesis"
    "|sys|system|cand|candidate|out|output|summary|txt|gz)"
)
_AROUND_ID = re.compile(rf"^{_LABEL}[._-]|(?:[._-]{_LABEL})+$|(?-i:\.[A-Z])(?=\.)", re.IGNORECASE)
"""The parts of a file's name that are not its id: labels, as in `ref_7.txt` and `7_decoded.txt`,
and the capital that pyrouge gives each reference of a document, as in `7.A.txt`."""
_STRUCTURED_FILE = re.compile(r"(?i)\.(?:jsonl?|[ct]sv|xlsx|parquet|arrow|toml)(?:\.gz)?$")
_HIDDEN_PREFIXES = (".", "~$")  # Excel keeps a file `~$NAME` beside a workbook that is open
_SYSTEM_FILES = ("Thumbs.db", "desktop.ini", "__MACOSX")
_NOT_SEED_SUFFIXES = (".md", ".partial", ".toml")
_MAX_NUMBERED_SEEDS = 10
"""A folder of at most this many numbered files, such as `0.txt`, is taken for one file per seed."""

# `save_to_disk` writes the first of these for a `Dataset`, and the second for a `DatasetDict`.
_DATASET_FILE = "state.json"
_DATASET_DICT_FILE = "dataset_dict.json"


def folder_records(folder: Path, schema: Schema) -> Records:
    """Return a record for each text file in a folder, with the id that the file's name holds.

    If the names are consecutive numbers and not the expected ids, the records get no ids, and so
    are matched by position.
    """
    files = _text_files(folder)
    ids = [path.stem if schema.is_id(path.stem) else _id_in_name(path) for path in files]
    has_other_ids = bool(schema.known_ids) and not all(map(schema.is_id, ids))
    by_position = has_other_ids and _are_consecutive(ids)
    records = []
    encodings = set()
    size = 0
    for path, id in zip(files, ids, strict=True):
        with naming_source(path.name), open_unpacked(path) as stream:
            size += unpacked_size(stream)
            file = TextFile(stream, schema.encoding)
            if looks_like_json(file.head):
                raise InputError("it is JSON, but each file in a folder must be one plain text")
            text = file.text()
        limits.check_size(size)
        records.append(Record(path.name, key=None if by_position else id, value=text))
        encodings.add(file.encoding)
    return Records("a folder with a file for each example", iter(records), encodings)


def seed_files(folder: Path, ids: Collection[str]) -> list[Path]:
    """List a folder's files if each is a whole set of predictions, from one training seed.

    Return an empty list if the folder itself is one set of predictions: a saved data set, or a text
    file for each of the documents `ids`.
    """
    if is_saved_dataset(folder):
        return []
    paths = _visible_paths(folder)
    if _are_one_per_document(paths, ids):
        return []
    seeds = [path for path in paths if path.suffix.lower() not in _NOT_SEED_SUFFIXES]
    unexpected = [path for path in seeds if path.is_dir()] if seeds else paths
    if unexpected:
        raise InputError(
            f"cannot read it: it holds {unexpected[0].name}. A folder must be an entry, a saved "
            f"data set, one text file for each of the {len(ids):,} documents, or one file for "
            "each seed"
        )
    return seeds


def _are_one_per_document(paths: Sequence[Path], ids: Collection[str]) -> bool:
    """Whether the files seem to be one per document, judging by their count or their names."""
    if all(_STRUCTURED_FILE.search(path.name) for path in paths):
        return False
    if len(paths) == len(ids):
        return True
    if len(paths) <= _MAX_NUMBERED_SEEDS and all(path.stem.isdigit() for path in paths):
        return False
    known = {id.lower() for id in ids}
    named_by_id = [
        path for path in paths if path.stem.lower() in known or _id_in_name(path).lower() in known
    ]
    return len(named_by_id) > len(paths) / 2


def _id_in_name(path: Path) -> str:
    return _AROUND_ID.sub("", path.name)


def _visible_paths(folder: Path) -> list[Path]:
    """List a folder without its hidden files, sorted so that 2 comes before 10.

    An empty folder is an error.
    """
    paths = [
        path
        for path in folder.iterdir()
        if not path.name.startswith(_HIDDEN_PREFIXES) and path.name not in _SYSTEM_FILES
    ]
    if not paths:
        raise InputError("cannot read it: the folder is empty")
    return sorted(paths, key=_natural_sort_key)


def _natural_sort_key(path: Path) -> str:
    """Pad each number in a file's name with zeros, so that names sort by their numbers' values."""
    return re.sub(r"\d+", lambda digits: digits[0].zfill(20), path.name)


def _text_files(folder: Path) -> list[Path]:
    """List a folder's files, and refuse it if it holds anything but plain text files."""
    paths = _visible_paths(folder)
    for path in sorted(paths):
        if not path.is_file() or _STRUCTURED_FILE.search(path.name):
            raise InputError(
                f"cannot read it: a folder must hold one plain text file for each example, or be "
                f"saved by `datasets`, and this one holds {path.name}. Name the file that you mean"
            )
    return paths


def _are_consecutive(names: Sequence[str]) -> bool:
    """Whether the names differ only in a number that counts up from 0 or 1, with no gap."""
    numbers = []
    affixes = set()
    for name in names:
        match = re.fullmatch(r"(\D*)(\d{1,9})(\D*)", name)
        if not match:
            return False
        prefix, number, suffix = match.groups()
        numbers.append(int(number))
        affixes.add((prefix, suffix))
    first = numbers[0]
    counts_up = numbers == list(range(first, first + len(numbers)))
    return len(affixes) == 1 and first in (0, 1) and counts_up


def is_saved_dataset(folder: Path) -> bool:
    """Whether a folder was written by `save_to_disk` of the `datasets` library."""
    return (folder / _DATASET_FILE).is_file() or (folder / _DATASET_DICT_FILE).is_file()


def dataset_records(folder: Path) -> Iterator[Record]:
    """Yield a record for each row of a saved `Dataset`, numbered across its shards."""
    from rocsumm.files.readers.arrow import arrow_records  # pyarrow is slow to import

    number = size = 0
    for shard in _shards(folder):
        with naming_source(shard.name), open_unpacked(shard) as stream:
            size += unpacked_size(stream)
            limits.check_size(size)
            for record in arrow_records(stream):
                number += 1
                yield replace(record, place=f"row {number}")


def _shards(folder: Path) -> list[Path]:
    if not (folder / _DATASET_FILE).is_file():
        splits = ", ".join(str(path.parent) for path in sorted(folder.glob(f"*/{_DATASET_FILE}")))
        raise InputError(f"it is a DatasetDict; name one of its splits: {splits}")
    try:
        shards = json.loads(read_text(folder / _DATASET_FILE))["_data_files"]
        # Only the last part of each path is used, so that no shard lies outside the folder.
        return [folder / Path(shard["filename"]).name for shard in shards]
    except (ValueError, LookupError, TypeError, RecursionError):
        raise InputError(
            f"its {_DATASET_FILE} is not one that `Dataset.save_to_disk` wrote"
        ) from None
