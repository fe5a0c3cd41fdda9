"""The base class of a model's training and validation data, and how validation data is chosen.

This module does not import PyTorch.
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, ClassVar, Protocol

from rocsumm.errors import InputError
from rocsumm.files.locations import DataDir, Locations
from rocsumm.scoring.benchmark import Benchmark
from rocsumm.scoring.options import Options
from rocsumm.tasks import Task
from rocsumm.tasks.budgets import seeded_order
from rocsumm.tasks.documents import Document, fingerprint
from rocsumm.tasks.own.read_options import ReadOptions
from rocsumm_baselines.shared.recipe import Recipe
from rocsumm_baselines.shared.settings import Training

if TYPE_CHECKING:
    from rocsumm_baselines.shared.tokenization import Vocabulary


class Corpus(Protocol):
    """Tokenised training data. Each kind of model has its own class, and makes batches from it."""

    train: Training
    """The recipe's `[train]`, with `steps` raised to cover its `epochs` of this data."""


class Summarizing(Protocol):
    """The methods that a `DataModule` calls on a `Model` or on a `SentenceRanker`."""

    def summarize(self, documents: Sequence[Document], decoding: Any) -> list[str]:
        """Return one summary for each document, in order."""

    def length_warnings(self, documents: Sequence[Document], decoding: Any) -> list[str]:
        """Return a warning for each document that is longer than the model reads."""


@dataclass(frozen=True)
class Validation:
    """How a model did on the validation data at one step."""

    score: float
    """The score by which the run's best weights are chosen. Higher is better."""
    figures: Mapping[str, float]
    """All the figures to log, by name."""
    sample: str
    """One text that the model wrote, for the log."""

    @classmethod
    def of_summaries(cls, model: Summarizing, recipe: Recipe, valid: Benchmark) -> "Validation":
        """Summarize the validation documents, and score the summaries."""
        summaries = model.summarize(valid.split.documents, recipe.decode)
        # `evaluate` might refuse an untrained model's summaries as out of order. `score` does not.
        result = replace(valid, novelty=False).score(valid.predictions(summaries))
        figures = {name: result.score(name) for name in result.shown_columns} | result.length
        return cls(result.score(recipe.valid_metric), figures, summaries[0])


class DataModule(ABC):
    """A recipe's training and validation data.

    A subclass reads the data in its constructor, so that a fault shows before a run is created.
    """

    unit: ClassVar[str]
    """The key of `describe()` that counts the training data, such as "stories"."""
    warnings: tuple[str, ...] = ()
    """What the user should know of the data, such as that it is a partial copy."""

    def __init__(self, recipe: Recipe, data_dir: DataDir) -> None:
        self.recipe = recipe

    @abstractmethod
    def describe(self) -> dict[str, object]:
        """Return the data's size, fingerprints and warnings, which `run.json` stores.

        A run resumes only if the fingerprints are the same as when it began.
        """

    def length_warnings(self, model: Summarizing) -> list[str]:
        """Warn if the model reads only the start of some training texts of a user's own task."""
        return []

    @abstractmethod
    def new_vocabulary(self) -> "Vocabulary":
        """Make a new run's vocabulary: learn it from the data, or take the base model's."""

    @abstractmethod
    def corpus(self, vocabulary: Any) -> Corpus:
        """Tokenise the training data with the run's vocabulary."""

    @abstractmethod
    def validate(self, model: Any) -> Validation | None:
        """Score the model on the validation data, or return None if there is none."""


def check_training_split(task: Task) -> None:
    """Raise an `InputError` if the task has no split to train on."""
    if task.supervised_split not in task.splits + task.training_splits:
        raise InputError(f"{task.name} has no training split; `rocsumm task init --train` adds one")


def open_validation(task: Task, seed: int, most: int, data_dir: DataDir) -> Benchmark | None:
    """Open the task's validation split, or else hold out some of its training examples.

    A tenth of the examples that have a summary are held out, up to a limit of `most`. Return None
    if no example can be held out.
    """
    if task.validation_split:
        return Benchmark.open(Options(task=task, split=task.validation_split, data_dir=data_dir))
    training = task.load("train", Locations.from_environment(data_dir))
    labelled = {example.id: example for example in training.examples if example.references}
    size = min(most, math.ceil(len(labelled) / 10), len(training.ids) - 1)
    # A training subset takes the first ids of this order, so holding out the last ids takes
    # examples away only from the largest subsets.
    last_ids = seeded_order(labelled, seed)[::-1][:size]
    if not last_ids:
        return None
    split = replace(training, examples=tuple(labelled[id] for id in last_ids))
    return Benchmark(task, split, task.protocol, ReadOptions())


def valid_fingerprint(valid: Benchmark | None) -> str:
    """Return a digest of the validation examples' ids, texts and references."""
    examples = valid.split.examples if valid else ()
    return fingerprint([example.id, example.text, *example.references] for example in examples)


def held_out_ids(valid: Benchmark | None, training_split: str) -> set[str]:
    """Return the ids in the training split that are validated on, and so must not be trained on."""
    if valid is None or valid.split.name != training_split:
        return set()
    if training_split == "test":  # the sample task has only this split, to show that a recipe runs
        return set()
    return set(valid.split.ids)
