"""The low-resource CNN/DailyMail task, read from Parquet files on disk or from the hub.

The files have the hub's columns: `id`, `article` and `highlights`. pyarrow and `datasets` are slow
to import, so they are imported only when a file is opened or downloaded.
"""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from types import MappingProxyType
from typing import Any

from rocsumm.errors import DataError, RocsummError, count, quote
from rocsumm.files.atomic import write_files
from rocsumm.files.bundled import manifest, pinned
from rocsumm.files.locations import Locations
from rocsumm.tasks.documents import Document, Example, Split
from rocsumm.tasks.prompts import PROMPTS
from rocsumm.tasks.task import LOW_RESOURCE, Task
from rocsumm.text.protocol import FULL_LENGTH

NAME = "cnndm"
SMALL_TEST = "test-500"
"""A fixed sample of 500 test articles, for systems that are slow or costly to run."""

_COLUMNS = ("id", "highlights", "article")
_BATCH_ROWS = 64
_BUFFER_BYTES = 2**20


class CnnDailyMail(Task):
    """News summarization, with a limited number of articles to train on.

    A copy of the data with too few articles can be used, but gives a warning.
    """

    name = NAME
    title = "CNN/DailyMail"
    about = (
        "Learn to summarize news from as little as 1% of the training data. Subsets follow from "
        "the article ids, so everyone trains on the same ones."
    )
    credit = (
        "Articles and highlights belong to CNN and the Daily Mail. Data set: Hermann et al. "
        "(2015); See, Liu and Manning (2017)."
    )
    units = "articles"
    splits = ("test", SMALL_TEST, "valid")
    training_splits = ("train",)
    protocol = FULL_LENGTH
    prompt = PROMPTS["news-1"]
    rank_by = "rouge2.f1"
    tracks = (LOW_RESOURCE, "open")
    metric_documents = MappingProxyType({"faithfulness": 100})

    def find(self, split: str, locations: Locations) -> list[Path]:
        """Return the split's Parquet files that are on disk, however many shards they are in."""
        names = _release(split)["files"]
        stem = names[0].partition("-")[0]  # the hub's name for the split, such as `validation`
        patterns = (f"{stem}-*.parquet", f"{stem}.parquet", f"3.0.0/{stem}-*.parquet")
        files = locations.find(NAME, *patterns)
        if files and files[0].parent == locations.cache / NAME and len(files) < len(names):
            return []  # an interrupted download, and not a partial copy
        return files

    def fetch(self, split: str, locations: Locations) -> list[Path]:
        """Return the split's files, and download them from the hub if they are not on disk."""
        if files := self.find(split, locations):
            return files
        hub = manifest(NAME)
        names = _release(split)["files"]
        advice = (
            f"To supply it by hand, save {', '.join(names)} from "
            f"https://huggingface.co/datasets/{hub['repository']}/tree/{hub['revision']}/"
            f"{hub['config']} in a folder that you name with --data-dir or ROCSUMM_DATA."
        )
        if locations.offline:
            raise DataError(
                f"cnndm {split} was not found, and ROCSUMM_OFFLINE forbids a download. "
                f"Looked in {locations.describe_search(NAME)}.\n{advice}"
            )
        locations.warn_if_outside_data_dir(NAME, locations.cache / NAME, names[0])
        try:
            return _download(split, locations.cache / NAME)
        except RocsummError as error:
            raise DataError(f"{error}\n{advice}") from error

    def read(self, split: str, locations: Locations) -> Split:
        """Read a split into memory, and download it if need be."""
        files = self.fetch(split, locations)
        examples = _small_test(files) if split == SMALL_TEST else tuple(_examples(files))
        if not examples:
            raise DataError(f"{files[0]} holds no articles")
        return Split(NAME, split, examples, self.copy_warnings(split, len(examples)))

    def stream(self, split: str, locations: Locations) -> tuple[Iterable[Example], tuple[str, ...]]:
        """Return a split's examples and warnings. The training split is read as it is used."""
        if split not in self.training_splits:
            return super().stream(split, locations)
        files = self.fetch(split, locations)
        return _examples(files), self.copy_warnings(split, _count_rows(files))

    def count(self, split: str, locations: Locations) -> tuple[int, bool]:
        """Return how many articles a split has on disk, and whether that is not the official size.

        The articles' texts are not read.
        """
        files = self.fetch(split, locations)
        if split == SMALL_TEST:
            size = len(set(self.read_ids(files)) & set(pinned(NAME, f"{split}.ids")))
        else:
            size = _count_rows(files)
        return size, size != _official_size(split)

    def pinned_ids(self) -> Mapping[str, Sequence[str]]:
        """Return the ids of the two test splits, which ship with the package."""
        # The smaller split comes first, so that an error names it for ids that are in both.
        return {split: pinned(NAME, f"{split}.ids") for split in (SMALL_TEST, "test")}

    @property
    def training_size(self) -> int:
        """The size of the official training split, whichever copy is on disk."""
        return _official_size("train")

    def read_ids(self, files: Sequence[Path]) -> list[str]:
        """Return the ids in any split's files, without reading the articles."""
        return [id for (id,) in _rows(files, ["id"])]

    def read_examples(self, files: Sequence[Path], only: Collection[str]) -> Iterable[Example]:
        """Yield the examples whose ids are in `only`, in the files' order."""
        return _examples(files, only)

    def copy_warnings(self, split: str, size: int) -> tuple[str, ...]:
        """Warn if a copy of the split does not have the official number of articles."""
        official = _official_size(split)
        if size == official:
            return ()
        kind = "a partial copy" if size < official else "not the official copy"
        return (
            f"This is {kind} of cnndm {split}: {size:,} articles where the official split has "
            f"{official:,}. What comes from it is not comparable with other work.",
        )


def _release(split: str) -> Any:
    """Return a split's table in the corpus's `manifest.toml`: its `files` and its `examples`.

    `test-500` has no files of its own, so it gets the table of `test`.
    """
    return manifest(NAME)["splits"]["test" if split == SMALL_TEST else split]


def _official_size(split: str) -> int:
    if split == SMALL_TEST:
        return len(pinned(NAME, f"{split}.ids"))
    return int(_release(split)["examples"])


def _download(split: str, folder: Path) -> list[Path]:
    """Download a split. Nothing reaches `folder` until all of it is there."""
    hub = manifest(NAME)
    names = _release(split)["files"]
    root = f"hf://datasets/{hub['repository']}@{hub['revision']}/{hub['config']}"
    try:
        import datasets

        # `load_dataset` would fetch and unpack the training split as well, whichever is asked for.
        manager = datasets.DownloadManager(record_checksums=False)
        files = {folder / name: Path(str(manager.download(f"{root}/{name}"))) for name in names}
    except Exception as error:  # the hub's client, its HTTP library and fsspec share no base error
        reason = str(error).strip().partition("\n")[0] or type(error).__name__
        raise DataError(f"could not download cnndm {split}: {reason}") from error
    found = _count_rows(list(files.values()))
    expected = _release(split)["examples"]
    if found != expected:
        raise DataError(f"the download of cnndm {split} has {found:,} rows, not {expected:,}")
    write_files(files, state=True)
    return list(files)


def _small_test(files: Sequence[Path]) -> tuple[Example, ...]:
    """Pick the articles of `test-500` out of the test split's files, in `test-500.ids`'s order."""
    ids = pinned(NAME, f"{SMALL_TEST}.ids")
    found = {example.id: example for example in _examples(files, only=set(ids))}
    if len(found) < len(ids):
        raise DataError(
            f"the copy in {files[0].parent} lacks {count(len(ids) - len(found), 'article')} of "
            f"{SMALL_TEST}, so it cannot score that split; use the whole test split's file"
        )
    return tuple(found[id] for id in ids)


def _examples(files: Sequence[Path], only: Collection[str] | None = None) -> Iterator[Example]:
    """Yield the files' examples in order: all of them, or those whose ids are in `only`."""
    for id, highlights, article in _rows(files, _COLUMNS):
        if only is None or id in only:
            yield Example(Document(id, article), (highlights,))


def _count_rows(files: Sequence[Path]) -> int:
    total = 0
    for path in files:
        with _open_parquet(path) as file:
            total += file.metadata.num_rows
    return total


def _rows(files: Sequence[Path], columns: Sequence[str]) -> Iterator[tuple[str, ...]]:
    """Yield each row's values in `columns`, which start with `id`. Few rows are held at a time."""
    seen: set[str] = set()
    for path in files:
        with _open_parquet(path) as file:
            for batch in file.iter_batches(_BATCH_ROWS, columns=columns, use_threads=False):
                values = [batch[name].to_pylist() for name in columns]
                for row in zip(*values, strict=True):
                    id = row[0]
                    if set(map(type, row)) != {str}:
                        raise DataError(f"{path}: a value of {quote(id)} is null or not text")
                    if id in seen:
                        raise DataError(f"{path}: the id {quote(id)} is in this split twice")
                    seen.add(id)
                    yield row


@contextmanager
def _open_parquet(path: Path) -> Iterator[Any]:
    """Open one of the corpus's files. Any error of pyarrow's in the block becomes a `DataError`."""
    import pyarrow
    import pyarrow.parquet

    try:
        # With a buffer, a column is read piece by piece however large its row group is.
        with pyarrow.parquet.ParquetFile(path, buffer_size=_BUFFER_BYTES, pre_buffer=False) as file:
            for name in _COLUMNS:
                if name not in file.schema_arrow.names:
                    raise DataError(f"{path} is not CNN/DailyMail: it has no column {name!r}")
            yield file
    except (pyarrow.ArrowException, OSError) as error:
        raise DataError(f"{path} is damaged or is not Parquet ({error})") from None
