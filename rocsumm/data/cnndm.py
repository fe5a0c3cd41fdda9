"""CNN/DailyMail, from a folder of Parquet files or from the hub."""

import shutil
from pathlib import Path

from rocsumm.atomic import atomic_file
from rocsumm.data import articles
from rocsumm.data.bundled import manifest, pinned
from rocsumm.data.locations import Locations
from rocsumm.documents import Example
from rocsumm.errors import DataError, RocsummError
from rocsumm.reporting.formatting import count

CORPUS = "cnndm"
SMALL_TEST = "test-500"


def official_size(split: str) -> int:
    if split == SMALL_TEST:
        return len(pinned(CORPUS, f"{SMALL_TEST}.ids"))
    return int(manifest(CORPUS)["splits"][split]["examples"])


def find(split: str, locations: Locations) -> list[Path]:
    names = _file_names(split)
    stem = names[0].partition("-")[0]
    files = locations.find(
        CORPUS, f"{stem}-*.parquet", f"{stem}.parquet", f"3.0.0/{stem}-*.parquet"
    )
    if files and files[0].parent == locations.cache / CORPUS and len(files) < len(names):
        return []  # an interrupted download, and not a partial copy
    return files


def fetch(split: str, locations: Locations) -> list[Path]:
    if files := find(split, locations):
        return files
    source = manifest(CORPUS)
    by_hand = (
        f"To supply it by hand, save {', '.join(_file_names(split))} from "
        f"https://huggingface.co/datasets/{source['repository']}/tree/{source['revision']}/"
        f"{source['config']} in a folder that you name with --data-dir or ROCSUMM_DATA."
    )
    if locations.offline:
        raise DataError(
            f"cnndm {split} was not found, and ROCSUMM_OFFLINE forbids a download. "
            f"Looked in {locations.searched(CORPUS)}.\n{by_hand}"
        )
    locations.note_source(CORPUS, locations.cache / CORPUS, _file_names(split)[0])
    try:
        return download_split(_stored_split(split), locations.cache / CORPUS)
    except RocsummError as error:
        raise DataError(f"{error}\n{by_hand}") from error


def read(split: str, locations: Locations) -> tuple[Example, ...]:
    files = fetch(split, locations)
    if split != SMALL_TEST:
        examples = tuple(articles.read_examples(files))
        if not examples:
            raise DataError(f"{files[0]} holds no articles")
        return examples
    ids = pinned(CORPUS, f"{SMALL_TEST}.ids")
    found = {e.id: e for e in articles.read_examples(files, only=set(ids))}
    if len(found) < len(ids):
        raise DataError(
            f"the copy in {files[0].parent} lacks {count(len(ids) - len(found), 'article')} of "
            f"{SMALL_TEST}, so it cannot score that split; use the whole test split's file"
        )
    return tuple(found[id] for id in ids)


def size(split: str, locations: Locations) -> int:
    """How many of the split's articles this copy has."""
    files = fetch(split, locations)
    if split == SMALL_TEST:
        return len(set(articles.read_ids(files)) & set(pinned(CORPUS, f"{SMALL_TEST}.ids")))
    return articles.count_rows(files)


def _stored_split(split: str) -> str:
    return "test" if split == SMALL_TEST else split


def _file_names(split: str) -> list[str]:
    return list(manifest(CORPUS)["splits"][_stored_split(split)]["files"])


def download_split(split: str, folder: Path) -> list[Path]:
    """Download from the hub. Nothing reaches `folder` until the whole split is there."""
    source = manifest(CORPUS)
    names, expected = source["splits"][split]["files"], source["splits"][split]["examples"]
    root = f"hf://datasets/{source['repository']}@{source['revision']}/{source['config']}"
    try:
        import datasets

        # `load_dataset` would fetch and unpack the training split as well, whichever is asked for.
        manager = datasets.DownloadManager(record_checksums=False)
        files = [Path(str(manager.download(f"{root}/{name}"))) for name in names]
    except Exception as error:  # the hub's client, its HTTP library and fsspec each have their own
        reason = str(error).strip().partition("\n")[0] or type(error).__name__
        raise DataError(f"could not download cnndm {split}: {reason}") from error
    if (found := articles.count_rows(files)) != expected:
        raise DataError(f"the download of cnndm {split} has {found:,} rows, not {expected:,}")
    for file, name in zip(files, names, strict=True):
        with file.open("rb") as content, atomic_file(folder / name, state=True) as copy:
            shutil.copyfileobj(content, copy)
    return [folder / name for name in names]
