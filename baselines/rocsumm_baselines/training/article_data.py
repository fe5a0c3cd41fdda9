"""Sources with summaries: a subset of a training split, or ROCSumm's validation pairs."""

import hashlib
import json
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any, ClassVar

from rocsumm.api import load, subset
from rocsumm.data.locations import DataDir
from rocsumm.data.subsets import seeded_order
from rocsumm.documents import Example
from rocsumm.errors import InputError
from rocsumm.evaluation.benchmark import Benchmark
from rocsumm_baselines.config.recipe import ArticleRecipe
from rocsumm_baselines.data.pairs import Framer, Pairs, Seq2SeqFramer
from rocsumm_baselines.models.hub.search import check_coverage
from rocsumm_baselines.models.hub.spec import ModelSpec, load_base
from rocsumm_baselines.models.hub.summarizer import HubSummarizer
from rocsumm_baselines.training.data_module import DataModule, Validation


class ArticleDataModule(DataModule):
    """Validates on a fixed sample of the valid split."""

    recipe: ArticleRecipe
    unit = "articles"
    framer: ClassVar[type[Framer]] = Framer

    def __init__(self, recipe: ArticleRecipe, data_dir: DataDir) -> None:
        super().__init__(recipe, data_dir)
        check_coverage(recipe.decode, copies=getattr(recipe.model, "copy", False))
        data = recipe.data
        news = data.task == "cnndm"
        self._subset = subset(data.budget, recipe.train.seed, data_dir=data_dir) if news else None
        self.warnings = self._subset.warnings if self._subset else ()
        split = "test" if data.task == "sample" else "valid"
        self.whole_valid = Benchmark.open(task=data.task, split=split, data_dir=data_dir)
        self.valid_ids = seeded_order(self.whole_valid.split.ids, 0)[: data.valid_articles]

    def describe(self) -> dict[str, object]:
        digest, count = hashlib.sha256(), 0
        for example in self.examples():
            digest.update(json.dumps([example.id, example.text, *example.references]).encode())
            count += 1
        drawn = self._subset.describe() if self._subset else {}
        return {
            self.unit: count,
            "fingerprint": digest.hexdigest()[:12],
            "subset": {k: drawn[k] for k in ("budget", "seed", "fingerprint", "partial") if drawn},
            "valid_articles": len(self.valid_ids),
            "warnings": list(self.warnings),
        }

    def new_vocabulary(self) -> ModelSpec:
        texts = (text for e in self.examples() for text in (e.text, e.references[0]))
        return self.fitting_spec(self.recipe, texts)

    @classmethod
    def fitting_spec(cls, recipe: ArticleRecipe, texts: Iterable[str]) -> ModelSpec:
        """The recipe's spec, or an error if its context leaves no room for a source."""
        spec, data = cls.spec(recipe.model, texts), recipe.data
        cls.framer(spec.tokenizer, spec.context, data).room(
            max(data.target_tokens, recipe.decode.max_tokens)
        )
        return spec

    @staticmethod
    def spec(settings: Any, texts: Iterable[str]) -> ModelSpec:
        return ModelSpec.of(settings, texts)

    def corpus(self, vocabulary: ModelSpec) -> Pairs:
        pairs = self.framer(vocabulary.tokenizer, vocabulary.context, self.recipe.data).pairs(
            self.examples()
        )
        return Pairs(pairs, self.recipe.train)

    def validate(self, model: HubSummarizer) -> Validation | None:
        if not self.valid_ids:
            return None
        valid = replace(self.whole_valid.only(self.valid_ids), novelty=False)
        found = Validation.of_summaries(model, self.recipe, valid)
        pairs = list(model.framer.pairs(valid.split.examples))
        loss = model.mean_loss(pairs, self.recipe.train.batch_size)
        return replace(found, figures={"loss": loss, **found.figures})

    def examples(self) -> Iterator[Example]:
        return self._subset.examples() if self._subset else iter(load("sample"))


class Seq2SeqDataModule(ArticleDataModule):
    framer = Seq2SeqFramer

    @staticmethod
    def spec(settings: Any, texts: Iterable[str]) -> ModelSpec:
        base = load_base(settings.base, settings.revision, encoder_decoder=True)
        return base.for_training(settings.dropout)

    def examples(self) -> Iterator[Example]:
        if self.recipe.data.task != "rocsumm":
            return super().examples()
        held_out = set(self.valid_ids)
        stories = [e for e in self.whole_valid.split.examples if e.id not in held_out]
        if not stories:
            raise InputError(
                "on ROCSumm the validation stories are the training data, and data.valid_articles "
                f"holds out all {len(held_out)} of them: lower it"
            )
        return (Example(e.document, (summary,)) for e in stories for summary in e.references)
