"""Any split of any task, by name."""

import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from rocsumm.data import annotated, cnndm, rocstories, sample
from rocsumm.data.articles import read_examples
from rocsumm.data.locations import Locations
from rocsumm.data.manifests import pinned
from rocsumm.documents import Example, Split
from rocsumm.tasks import Task


def load_split(task: Task, name: str, locations: Locations, *, sources: bool = True) -> Split:
    """Without `sources`, the documents' texts may be left empty where that saves time."""
    name = task.split(name)
    if task.name == "cnndm":
        examples = cnndm.read(name, locations, sources=sources)
        return Split(task, name, examples, cnndm.copy_warnings(name, len(examples)))
    if task.name == "sample":
        return Split(task, name, sample.read())
    if name in task.splits:
        return Split(task, name, annotated.read(name, locations))
    corpus = rocstories.split_stories(rocstories.require(locations))
    return Split(task, name, tuple(Example(s, ()) for s in corpus.splits[name]), corpus.warnings)


def stream_split(
    task: Task, name: str, locations: Locations
) -> tuple[Iterable[Example], tuple[str, ...]]:
    """A split's examples and warnings, without holding a large corpus in memory."""
    if (task.name, task.split(name)) == ("cnndm", "train"):
        warnings = cnndm.copy_warnings("train", cnndm.size("train", locations))
        return read_examples(cnndm.fetch("train", locations)), warnings
    split = load_split(task, name, locations)
    return split.examples, split.warnings


def count_examples(task: Task, name: str, locations: Locations) -> tuple[int, bool]:
    """How many examples this copy of a split has, and whether it is only a part of the split."""
    if task.name == "cnndm":
        size = cnndm.size(name, locations)
        return size, size != cnndm.official_size(name)
    split = load_split(task, name, locations)
    return len(split.examples), bool(split.warnings)


def find_files(task: Task, name: str, locations: Locations) -> list[Path]:
    """The files of a split that are on disk. Downloads nothing."""
    if task.name == "cnndm":
        return cnndm.find(name, locations)
    if task.name == "sample":
        return [sample.PATH]
    return annotated.find(name, locations) if name in task.splits else rocstories.find(locations)


def fetch_files(task: Task, name: str, locations: Locations) -> list[Path]:
    """The files of a split, downloaded if they can be and need to be."""
    if task.name == "cnndm":
        return cnndm.fetch(name, locations)
    if task.name == "sample":
        return [sample.PATH]
    if name not in task.splits:
        return rocstories.require(locations)
    annotated.read(name, locations)  # converts it, so that the first evaluation is fast too
    return annotated.find(name, locations)


def origin_of(ids: Sequence[str], scored: Split) -> str:
    """Say which split holds these ids. Needs no data on disk."""
    wanted = {id.lower() for id in ids}
    homes = {
        ("rocsumm", "test"): pinned("rocsumm", "test.ids"),
        ("rocsumm", "valid"): pinned("rocsumm", "valid.ids"),
        ("cnndm", "test-500"): pinned("cnndm", "test-500.ids"),  # before test, to win a tie
        ("cnndm", "test"): pinned("cnndm", "test.ids"),
        ("sample", "test"): tuple(example.id for example in sample.read()),
    }
    (task, split), members = max(homes.items(), key=lambda home: len(wanted.intersection(home[1])))
    if found := len(wanted.intersection(members)):
        share = "They belong" if found == len(wanted) else f"{found:,} of them belong"
        if task == scored.task.name and split.startswith(scored.name):
            return f"{share} to {scored}, but the copy of it on this machine lacks them."
        return f"{share} to {task} {split}: use --task {task} --split {split}."
    if all(re.fullmatch("[0-9a-f]{40}", id) for id in wanted):
        return "They look like cnndm ids of another split: try --task cnndm --split valid."
    if all(id.isdigit() for id in wanted):
        return "They look like row numbers: use the ids that `rocsumm data export` gives."
    return ""
