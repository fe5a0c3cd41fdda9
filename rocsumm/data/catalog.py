"""Any split of any task, by name."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from rocsumm.data import annotated, cnndm, rocstories, sample
from rocsumm.data.articles import read_examples
from rocsumm.data.locations import Locations
from rocsumm.documents import Example, Split
from rocsumm.tasks import Task

__all__ = ["count_examples", "fetch_files", "find_files", "load_split", "stream_split"]


@dataclass(frozen=True)
class _Source(ABC):
    """Where one split comes from."""

    task: Task
    name: str
    locations: Locations

    @abstractmethod
    def find(self) -> list[Path]: ...

    @abstractmethod
    def load(self, sources: bool = True) -> Split: ...

    def fetch(self) -> list[Path]:
        self.load()  # this converts it too, so that the first evaluation is fast
        return self.find()

    def stream(self) -> tuple[Iterable[Example], tuple[str, ...]]:
        split = self.load()
        return split.examples, split.warnings

    def count(self) -> tuple[int, bool]:
        split = self.load()
        return len(split.examples), bool(split.warnings)


class _Sample(_Source):
    def find(self) -> list[Path]:
        return [sample.PATH]

    def load(self, sources: bool = True) -> Split:
        return Split(self.task, self.name, sample.read())


class _Annotated(_Source):
    def find(self) -> list[Path]:
        return annotated.find(self.name, self.locations)

    def load(self, sources: bool = True) -> Split:
        return Split(self.task, self.name, annotated.read(self.name, self.locations))


class _Stories(_Source):
    def find(self) -> list[Path]:
        return rocstories.find(self.locations)

    def fetch(self) -> list[Path]:
        return rocstories.require(self.locations)

    def load(self, sources: bool = True) -> Split:
        corpus = rocstories.split_stories(self.fetch())
        examples = tuple(Example(story, ()) for story in corpus.splits[self.name])
        return Split(self.task, self.name, examples, corpus.warnings)


class _News(_Source):
    def find(self) -> list[Path]:
        return cnndm.find(self.name, self.locations)

    def fetch(self) -> list[Path]:
        return cnndm.fetch(self.name, self.locations)

    def load(self, sources: bool = True) -> Split:
        examples = cnndm.read(self.name, self.locations, sources=sources)
        return Split(self.task, self.name, examples, cnndm.copy_warnings(self.name, len(examples)))

    def count(self) -> tuple[int, bool]:
        size = cnndm.size(self.name, self.locations)
        return size, size != cnndm.official_size(self.name)


class _TrainingNews(_News):
    def stream(self) -> tuple[Iterable[Example], tuple[str, ...]]:
        return read_examples(self.fetch()), cnndm.copy_warnings(self.name, self.count()[0])


# For each task, the source of its scored splits and that of its training splits.
_SOURCES: dict[str, tuple[type[_Source], type[_Source]]] = {
    "rocsumm": (_Annotated, _Stories),
    "cnndm": (_News, _TrainingNews),
    "sample": (_Sample, _Sample),
}


def _source(task: Task, name: str, locations: Locations) -> _Source:
    name = task.split(name)
    return _SOURCES[task.name][name in task.training_splits](task, name, locations)


def load_split(task: Task, name: str, locations: Locations, *, sources: bool = True) -> Split:
    """Without `sources`, the documents' texts may be left empty where that saves time."""
    return _source(task, name, locations).load(sources)


def stream_split(
    task: Task, name: str, locations: Locations
) -> tuple[Iterable[Example], tuple[str, ...]]:
    """A split's examples and warnings, without holding a large corpus in memory."""
    return _source(task, name, locations).stream()


def count_examples(task: Task, name: str, locations: Locations) -> tuple[int, bool]:
    """How many examples this copy of a split has, and whether it is only a part of the split."""
    return _source(task, name, locations).count()


def find_files(task: Task, name: str, locations: Locations) -> list[Path]:
    """The files of a split that are on disk. Downloads nothing."""
    return _source(task, name, locations).find()


def fetch_files(task: Task, name: str, locations: Locations) -> list[Path]:
    """The files of a split, downloaded if they can be and need to be."""
    return _source(task, name, locations).fetch()
