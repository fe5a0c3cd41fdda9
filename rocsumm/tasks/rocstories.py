"""Read the ROCStories corpus, and divide it into training and held-out stories."""

import hashlib
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from rocsumm.errors import DataError, InputError, quote
from rocsumm.files.bundled import manifest, pinned
from rocsumm.files.locations import Locations
from rocsumm.files.readers.dispatch import open_records
from rocsumm.files.readers.records import Record, Schema, listed, matching
from rocsumm.files.readers.values import as_text
from rocsumm.tasks.documents import Document, fingerprint

CORPUS = "rocstories"
_SENTENCE_COLUMNS = tuple(f"sentence{number}" for number in range(1, 6))
_SCHEMA = Schema(text_names=_SENTENCE_COLUMNS)
_SHARDS = 20


@dataclass(frozen=True)
class StorySplits:
    """A copy of ROCStories, divided into `train`, `valid`, `test` and `train95`."""

    splits: Mapping[str, Sequence[Document]]
    """The stories of each split, sorted by id."""
    stories: int
    """How many different stories were read."""
    removed: int
    """How many stories were kept out of training for copying a ROCSumm valid or test story.

    Only copies with another id are counted.
    """

    @property
    def partial(self) -> bool:
        """Whether this copy has fewer stories than the official corpus."""
        return self.stories < int(manifest(CORPUS)["stories"])

    @property
    def warnings(self) -> tuple[str, ...]:
        """A warning if this copy is not the size of the official corpus."""
        official = manifest(CORPUS)["stories"]
        if self.stories == official:
            return ()
        kind = "partial" if self.partial else "larger than the official one"
        return (
            f"The corpus is {kind}: {self.stories:,} stories where ROCStories has {official:,}. "
            "Say so wherever you report a model trained on it.",
        )

    def describe(self) -> dict[str, object]:
        """Return what `rocsumm data splits` saves as `manifest.json`."""
        splits = {}
        for name, stories in self.splits.items():
            digest = fingerprint([story.id] for story in stories)
            splits[name] = {"n": len(stories), "fingerprint": digest}
        return {
            "format": 1,
            "stories": self.stories,
            "partial": self.partial,
            "removed": self.removed,
            "splits": splits,
            "warnings": list(self.warnings),
        }


def find(locations: Locations) -> list[Path]:
    """Return the ROCStories CSV files that are on disk, if any."""
    return locations.find(CORPUS, "*[Rr][Oo][Cc][Ss]tories*.csv*")


def require(locations: Locations) -> list[Path]:
    """Return the ROCStories CSV files, or raise an error that says how to get them."""
    if files := find(locations):
        return files
    raise DataError(
        f"no ROCStories CSV was found in {locations.describe_search(CORPUS)}. Its owners give "
        f"the two files out through the form at {manifest(CORPUS)['url']}. Save them in a folder "
        "that you name with --data-dir or ROCSUMM_DATA."
    )


def shard(story_id: str) -> int:
    """Hash a story's id to a shard from 0 to 19, as in the code of Liu et al. (2019).

    The corpus's `manifest.toml` says which shards make up each split.
    """
    return int(hashlib.md5(story_id.encode(), usedforsecurity=False).hexdigest(), 16) % _SHARDS


def text_digest(text: str) -> str:
    """Return a story's digest, which ignores case, spacing, punctuation and damaged accents."""
    return hashlib.sha256(re.sub(r"[^a-z0-9]+", "", text.lower()).encode()).hexdigest()[:16]


def split_stories(files: Sequence[str | Path]) -> StorySplits:
    """Read ROCStories files, and assign each story to its splits by a hash of its id (`shard`).

    The stories of ROCSumm's valid and test splits are kept out of the training splits.
    """
    evaluation_ids = {*pinned("rocsumm", "valid.ids"), *pinned("rocsumm", "test.ids")}
    evaluation_digests = set(pinned("rocsumm", "stories.digests"))
    shard_ranges = manifest(CORPUS)["shards"]
    splits: dict[str, list[Document]] = {name: [] for name in shard_ranges}
    stories = _read_files(files)
    removed = 0
    for id, story in sorted(stories.items()):
        number = shard(id)
        names = [name for name, (first, last) in shard_ranges.items() if first <= number <= last]
        if id in evaluation_ids or text_digest(story.text) in evaluation_digests:
            allowed = [name for name in names if not name.startswith("train")]
            if allowed != names and id not in evaluation_ids:
                removed += 1
            names = allowed
        for name in names:
            splits[name].append(story)
    return StorySplits(splits, len(stories), removed)


def _read_files(files: Sequence[str | Path]) -> dict[str, Document]:
    """Return the stories of all the files by id. The same story may be in several."""
    stories: dict[str, Document] = {}
    for file in files:
        with open_records(file, _SCHEMA, "stories") as records:
            for place, story in _stories(records):
                earlier = stories.setdefault(story.id, story)
                if earlier is not story and text_digest(earlier.text) != text_digest(story.text):
                    raise InputError(f"{place}: another story has the id {quote(story.id)} too")
    return stories


def _stories(records: Iterable[Record]) -> Iterator[tuple[str, Document]]:
    """Yield each record's place in its file, such as `line 12`, and the story that it holds."""
    columns_by_header: dict[tuple[str, ...], list[str]] = {}  # a lookup for every row is slow
    for record in records:
        header = tuple(record.fields)
        if header not in columns_by_header:
            columns_by_header[header] = _sentence_columns(header)
        columns = columns_by_header[header]
        id = _SCHEMA.id_of(record)
        if id is None or not columns:
            raise InputError(
                f"{record.place}: ROCStories has the columns storyid and sentence1 to sentence5, "
                f"but these are {listed(header)}"
            )
        sentences = [as_text(record.fields[name], record.place, "sentence") for name in columns]
        if not all(sentences):
            raise InputError(f"{record.place}: sentence {sentences.index('') + 1} is empty")
        # A story's shard is a hash of its id, and the official ids are in lower case.
        yield record.place, Document(id.lower(), " ".join(sentences), sentences)
    if not columns_by_header:
        raise InputError("it holds no stories")


def _sentence_columns(header: Sequence[str]) -> list[str]:
    """Return the names of the five sentence columns, as the header spells them.

    The list is empty if a column is missing or appears twice.
    """
    if matching(header, ("InputSentence1",)):
        raise InputError(
            "it is the Story Cloze Test, whose stories have four sentences and two "
            "endings. Give the ROCStories files, which the same form gives out"
        )
    columns = []
    for name in _SENTENCE_COLUMNS:
        spellings = matching(header, (name,))
        if len(spellings) != 1:
            return []
        columns.append(spellings[0])
    return columns
