"""Learn from a subset of CNN/DailyMail, and validate on a fixed sample of its valid split."""

import hashlib
import json
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any, ClassVar

from rocsumm.api import load, subset
from rocsumm.benchmark import Benchmark
from rocsumm.data.locations import DataDir
from rocsumm.data.subsets import seeded_order
from rocsumm.documents import Example
from rocsumm_baselines.training.material import Material, Validation
from rocsumm_baselines.training.recipe import Recipe
from rocsumm_baselines.transformer_lm.blueprint import Blueprint
from rocsumm_baselines.transformer_lm.pairs import Framer, Pairs
from rocsumm_baselines.transformer_lm.search import check_coverage
from rocsumm_baselines.transformer_lm.writer import Writer


class Articles(Material):
    unit = "articles"
    framer: ClassVar[type[Framer]] = Framer

    def __init__(self, recipe: Recipe, data_dir: DataDir) -> None:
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

    def new_vocabulary(self) -> Blueprint:
        texts = (text for e in self.examples() for text in (e.text, e.references[0]))
        return self.fitting_blueprint(self.recipe, texts)

    @classmethod
    def fitting_blueprint(cls, recipe: Recipe, texts: Iterable[str]) -> Blueprint:
        """The recipe's blueprint, or an error if its context leaves no room for a source."""
        blueprint, data = cls.blueprint(recipe.model, texts), recipe.data
        cls.framer(blueprint, data).room(max(data.target_tokens, recipe.decode.max_tokens))
        return blueprint

    @staticmethod
    def blueprint(settings: Any, texts: Iterable[str]) -> Blueprint:
        return Blueprint.of(settings, texts)

    def corpus(self, vocabulary: Blueprint) -> Pairs:
        pairs = self.framer(vocabulary, self.recipe.data).pairs(self.examples())
        return Pairs(pairs, self.recipe.train)

    def validate(self, model: Writer) -> Validation | None:
        if not self.valid_ids:
            return None
        valid = replace(self.whole_valid.only(self.valid_ids), novelty=False)
        found = Validation.of_summaries(model, self.recipe, valid)
        pairs = list(model.framer.pairs(valid.split.examples))
        loss = model.mean_loss(pairs, self.recipe.train.batch_size)
        return replace(found, figures={"loss": loss, **found.figures})

    def examples(self) -> Iterator[Example]:
        return self._subset.examples() if self._subset else iter(load("sample"))
