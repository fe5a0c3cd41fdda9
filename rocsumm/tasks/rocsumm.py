"""The ROCSumm task: sum up a five-sentence story in one sentence.

`valid` and `test` are two released TFRecord files, with three human summaries for each story. The
training splits have no summaries, and come from ROCStories, which `rocstories` reads.
"""

import json
import os
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from rocsumm.errors import DataError, InputError
from rocsumm.files.atomic import sha256_of, write_text
from rocsumm.files.bundled import manifest, pinned
from rocsumm.files.download import download
from rocsumm.files.locations import Locations
from rocsumm.tasks.documents import Document, Example, Split, fingerprint
from rocsumm.tasks.prompts import PROMPTS
from rocsumm.tasks.task import Task
from rocsumm.tasks.tfrecord import sequence_examples
from rocsumm.text.protocol import ONE_SENTENCE

_CORPUS = "rocsumm"
_CACHE_FORMAT = 1
_STORY_SENTENCES = 5

_Rows = list[list[str]]
"""A split as it is cached: for each story its id, its five sentences, and then its summaries."""


class ROCSumm(Task):
    """The one-sentence story summarization task of Liu, Chung and Ren (2019)."""

    name = _CORPUS
    title = "ROCSumm"
    about = (
        "Sum up a five-sentence story in one sentence. The first sentence of each prediction, up "
        "to 20 words, is scored against three human summaries."
    )
    credit = (
        "Stories: ROCStories (Mostafazadeh et al., 2016). Summaries: written by Mechanical Turk "
        "workers for Liu, Chung and Ren (2019), CC BY 4.0."
    )
    units = "stories"
    splits: tuple[str, ...] = ("test", "valid")
    training_splits: tuple[str, ...] = ("train", "train95")
    protocol = ONE_SENTENCE
    prompt = PROMPTS["story-1"]
    rank_by = "rouge1.recall"
    ranks_only_fluent = True
    tracks = ("zero-shot", "pretrained", "supervised")
    supervised_split = "valid"
    has_sentences = True
    publish_texts = True

    @property
    def baselines(self) -> Mapping[str, tuple[str, ...]]:
        """The names of ROCSumm's baselines, by family.

        `extract` picks a sentence of the story, `human` scores the references against each other,
        and `controls` are rules that only game the score.
        """
        each_sentence = [f"extract_{number}" for number in range(1, _STORY_SENTENCES + 1)]
        return {
            "extract": (*each_sentence, "textrank", "extract_oracle"),
            "human": ("human_average", "human_max", "human_max_all_pairs"),
            "controls": (
                "first_20_words",
                "first_and_last",
                "common_words",
                "distinct_words",
                "hyphenated_story",
            ),
        }

    def find(self, split: str, locations: Locations) -> list[Path]:
        """Return the split's TFRecord file or the ROCStories files, if they are on disk."""
        if split in self.training_splits:
            from rocsumm.tasks import rocstories

            return rocstories.find(locations)
        path = _find_tfrecord(split, locations)
        return [path] if path else []

    def read(self, split: str, locations: Locations) -> Split:
        """Read a split. `valid` and `test` are downloaded if need be, but ROCStories never is."""
        if split in self.training_splits:
            from rocsumm.tasks import rocstories

            corpus = rocstories.split_stories(rocstories.require(locations))
            examples = tuple(Example(story, ()) for story in corpus.splits[split])
            return Split(self.name, split, examples, corpus.warnings)
        examples = tuple(
            story_example(id, texts[:_STORY_SENTENCES], texts[_STORY_SENTENCES:])
            for id, *texts in _evaluation_rows(split, locations)
        )
        return Split(self.name, split, examples)

    def pinned_ids(self) -> Mapping[str, Sequence[str]]:
        """Return the ids of `test` and `valid`, which ship with the package."""
        return {split: pinned(self.name, f"{split}.ids") for split in self.splits}


def story_example(id: str, sentences: Sequence[str], summaries: Sequence[str]) -> Example:
    """Make an example of a story whose sentences are known."""
    return Example(Document(id, " ".join(sentences), sentences), tuple(summaries))


def _evaluation_rows(split: str, locations: Locations) -> _Rows:
    """Read `valid` or `test`. Parsing TFRecord in Python is slow, so the rows are cached."""
    path = _find_tfrecord(split, locations) or _download_tfrecord(split, locations)
    cache = locations.cache / _CORPUS / f"{split}.v{_CACHE_FORMAT}.json"
    rows = _read_cache(cache, _release(split)["content"])
    if rows is None:
        rows = _parse_tfrecord(path)
        with suppress(InputError):  # a cache that cannot be written only costs time
            write_text(cache, json.dumps({"format": _CACHE_FORMAT, "stories": rows}))
    return rows


def _parse_tfrecord(path: Path) -> _Rows:
    return [
        [*record["storyid"], *record["untokenized_sentences"], *record["summaries"]]
        for record in sequence_examples(path.read_bytes())
    ]


def _read_cache(path: Path, digest: str) -> _Rows | None:
    """Return the cached rows, or None if they are absent or do not have the right digest."""
    with suppress(OSError, ValueError, LookupError, TypeError):
        rows: _Rows = json.loads(path.read_bytes())["stories"]
        if content_digest(rows) == digest:
            return rows
    return None


def content_digest(rows: _Rows) -> str:
    """Return a digest of the rows that also depends on their order.

    The order matters because predictions without ids are matched by position.
    """
    return fingerprint([str(number), *row] for number, row in enumerate(rows))


def _find_tfrecord(split: str, locations: Locations) -> Path | None:
    """Return the split's TFRecord file, or None if it must be downloaded.

    A wrong checksum gives None for a file in the cache, and an error for a file of the user's.
    """
    release = _release(split)
    files = locations.find(_CORPUS, release["file"])
    if not files:
        return None
    path = files[0]
    if sha256_of(path) == release["sha256"]:
        return path
    if path.parent == locations.cache / _CORPUS:
        return None  # a damaged file in our own cache is downloaded again
    raise DataError(
        f"{path} is not the released file: its checksum is wrong, so it is damaged or "
        f"edited.\n{_manual_download_advice(split, path.parent)}"
    )


def _download_tfrecord(split: str, locations: Locations) -> Path:
    """Download the split's file into the cache."""
    release = _release(split)
    target: Path = locations.cache / _CORPUS / release["file"]
    advice = _manual_download_advice(split, target.parent)
    if locations.offline:
        state = "is damaged" if target.exists() else "was not found"
        raise DataError(
            f"{release['file']} {state}, and ROCSUMM_OFFLINE forbids a download. "
            f"Looked in {locations.describe_search(_CORPUS)}.\n{advice}"
        )
    locations.warn_if_outside_data_dir(_CORPUS, target.parent, target.name)
    try:
        download(_urls(split), target, release["sha256"])
    except DataError as error:
        raise DataError(f"{error}\n{advice}") from None
    return target


def _release(split: str) -> dict[str, Any]:
    """Return a split's table in the corpus's `manifest.toml`: its file, size and checksums."""
    release: dict[str, Any] = manifest(_CORPUS)["splits"][split]
    return release


def _urls(split: str) -> list[str]:
    """List a split's URLs: at ROCSUMM_MIRROR if set, or else a GitHub commit and then master."""
    release = _release(split)
    if mirror := os.environ.get("ROCSUMM_MIRROR"):
        return [f"{mirror.rstrip('/')}/{release['file']}"]
    template = manifest(_CORPUS)["url"]
    commits = (release["commit"], "master")
    return [template.format(commit=commit, file=release["file"]) for commit in commits]


def _manual_download_advice(split: str, folder: Path) -> str:
    release = _release(split)
    return (
        f"To supply it by hand, save {_urls(split)[0]} ({release['bytes']:,} bytes, SHA-256 "
        f"{release['sha256']}) in {folder}, or in a folder that you name with --data-dir or "
        "ROCSUMM_DATA."
    )
