"""What the engine needs of the data: something to learn from, and a way to judge the result."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, ClassVar, Protocol

from rocsumm.benchmark import Benchmark
from rocsumm.data.locations import DataDir
from rocsumm.scoring.report import shown_metrics
from rocsumm_baselines.training.model import Model
from rocsumm_baselines.training.recipe import Recipe
from rocsumm_baselines.training.settings import Training


class Stored(Protocol):
    """A vocabulary, as the texts of the files that keep it in a run folder."""

    @property
    def files(self) -> Mapping[str, str]: ...


class Tokenised(Protocol):
    train: Training
    """The schedule, with its epochs counted in steps."""


@dataclass(frozen=True)
class Validation:
    score: float
    """Higher is better."""
    figures: Mapping[str, float]
    sample: str

    @classmethod
    def of_summaries(cls, model: Model, recipe: Recipe, valid: Benchmark) -> "Validation":
        texts = model.summarize(
            [example.document for example in valid.split.examples], recipe.decode
        )
        result = valid.evaluate(dict(zip(valid.split.ids, texts, strict=True)))
        figures = {name: result.score(name) for name in shown_metrics(result)} | result.length
        return cls(result.score(recipe.valid_metric), figures, texts[0])


class Material(ABC):
    """Making one reads the data, so that a fault in it shows before the run has a folder."""

    unit: ClassVar[str]
    """The key of `describe()` that counts the data."""
    warnings: tuple[str, ...] = ()

    def __init__(self, recipe: Recipe, data_dir: DataDir) -> None:
        self.recipe = recipe

    @abstractmethod
    def describe(self) -> dict[str, object]:
        """For `run.json`. A run resumes only on data with the same `fingerprint`."""

    @abstractmethod
    def new_vocabulary(self) -> Stored: ...

    @abstractmethod
    def corpus(self, vocabulary: Any) -> Tokenised: ...

    @abstractmethod
    def validate(self, model: Any) -> Validation | None:
        """None if the recipe keeps nothing to validate on."""
