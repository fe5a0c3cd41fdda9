"""The data of the supervised networks: pairs of a source and its summary, as subwords."""

from abc import abstractmethod
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any

from rocsumm.files.locations import DataDir
from rocsumm_baselines.shared.data_module import Validation
from rocsumm_baselines.shared.lm.pairs import Framer, PairCorpus
from rocsumm_baselines.shared.lm.spec import ModelSpec
from rocsumm_baselines.shared.lm.summarizer import HubSummarizer
from rocsumm_baselines.shared.recipe import ArticleRecipe
from rocsumm_baselines.shared.supervised import SupervisedDataModule


class ArticleDataModule(SupervisedDataModule):
    """Tokenises source texts and their summaries for a `transformers` network.

    Each kind of model has a subclass, which defines `spec` and `framer`.
    """

    recipe: ArticleRecipe

    def __init__(self, recipe: ArticleRecipe, data_dir: DataDir) -> None:
        recipe.decode.check_coverage(recipe.model.has_copy_mechanism)
        super().__init__(recipe, data_dir)

    @staticmethod
    @abstractmethod
    def spec(recipe: Any, texts: Iterable[str]) -> ModelSpec:
        """Make the model's `ModelSpec`. With no base model, learn a tokenizer from `texts`."""

    @staticmethod
    @abstractmethod
    def framer(spec: Any, data: Any) -> Framer:
        """Make the `Framer` that builds the model's prompts, from its `ModelSpec` and `[data]`."""

    @classmethod
    def checked_spec(cls, recipe: ArticleRecipe, texts: Iterable[str]) -> ModelSpec:
        """Make the recipe's `ModelSpec`, and check that a source fits the network's context.

        Raise an `InputError` if the rest of the prompt and the longest summary would fill it.
        """
        spec = cls.spec(recipe, texts)
        longest_summary = max(recipe.data.target_tokens, recipe.decode.max_tokens)
        cls.framer(spec, recipe.data).source_room(longest_summary)
        return spec

    def new_vocabulary(self) -> ModelSpec:
        return self.checked_spec(self.recipe, self._training_texts())

    def _training_texts(self) -> Iterator[str]:
        for example in self.examples():
            yield example.text
            yield example.references[0]

    def corpus(self, vocabulary: ModelSpec) -> PairCorpus:
        pairs = self.framer(vocabulary, self.recipe.data).pairs(self.examples())
        return PairCorpus(pairs, self.recipe.train)

    def validate(self, model: HubSummarizer) -> Validation | None:
        if self._valid is None:
            return None
        validation = Validation.of_summaries(model, self.recipe, self._valid)
        pairs = list(model.framer.pairs(self._valid.split.examples))
        train = self.recipe.train
        loss = model.mean_loss(pairs, train.batch_size // train.accumulate)
        return replace(validation, figures={"loss": loss, **validation.figures})
