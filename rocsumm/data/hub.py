"""Download the files of one CNN/DailyMail split from the Hugging Face hub."""

import shutil
from pathlib import Path

from rocsumm.atomic import atomic_file
from rocsumm.data.articles import count_rows
from rocsumm.data.manifests import manifest
from rocsumm.errors import DataError


def download_split(split: str, folder: Path) -> list[Path]:
    """Nothing reaches `folder` until every file of the split is there and whole."""
    source = manifest("cnndm")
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
    if (found := count_rows(files)) != expected:
        raise DataError(f"the download of cnndm {split} has {found:,} rows, not {expected:,}")
    for file, name in zip(files, names, strict=True):
        with file.open("rb") as content, atomic_file(folder / name, state=True) as copy:
            shutil.copyfileobj(content, copy)
    return [folder / name for name in names]
