"""What the engine needs of the data, and the data of the models that learn from stories."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, ClassVar

from rocsumm.data.locations import DataDir, Locations
from rocsumm.evaluation.benchmark import Benchmark
from rocsumm.evaluation.result import shown_metrics
from rocsumm_baselines.config.recipe import Recipe
from rocsumm_baselines.config.sections import Data
from rocsumm_baselines.data.pairs import Pairs
from rocsumm_baselines.data.stories import Corpus, Stories
from rocsumm_baselines.data.tokenization import StoryTokenizer
from rocsumm_baselines.models.hub.spec import ModelSpec
from rocsumm_baselines.models.model import Model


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


class DataModule(ABC):
    """Training and validation data. It is read at once, so a fault shows before a run starts."""

    unit: ClassVar[str]
    """The key of `describe()` that counts the data."""
    warnings: tuple[str, ...] = ()

    def __init__(self, recipe: Recipe, data_dir: DataDir) -> None:
        self.recipe = recipe

    @abstractmethod
    def describe(self) -> dict[str, object]:
        """For `run.json`. A run resumes only on data with the same `fingerprint`."""

    @abstractmethod
    def new_vocabulary(self) -> StoryTokenizer | ModelSpec: ...

    @abstractmethod
    def corpus(self, vocabulary: Any) -> Corpus | Pairs: ...

    @abstractmethod
    def validate(self, model: Any) -> Validation | None:
        """None if the recipe keeps nothing to validate on."""


class StoryDataModule(DataModule):
    """Learns from stories without summaries, and validates on the annotated ones."""

    recipe: Recipe[Data]
    unit = "stories"

    def __init__(self, recipe: Recipe[Data], data_dir: DataDir) -> None:
        super().__init__(recipe, data_dir)
        data = recipe.data
        self._stories = Stories.load(data, Locations.from_environment(data_dir))
        self._valid = Benchmark.open(
            task=data.task, split=data.validation_split, data_dir=data_dir, novelty=False
        )
        self.warnings = self._stories.warnings

    def describe(self) -> dict[str, object]:
        return self._stories.describe()

    def new_vocabulary(self) -> StoryTokenizer:
        texts = (story.text for story in self._stories.documents)
        return StoryTokenizer.learn(texts, self.recipe.data.vocabulary)

    def corpus(self, vocabulary: StoryTokenizer) -> Corpus:
        return Corpus(self._stories.documents, vocabulary, self.recipe.data, self.recipe.train)

    def validate(self, model: Model) -> Validation:
        return Validation.of_summaries(model, self.recipe, self._valid)
