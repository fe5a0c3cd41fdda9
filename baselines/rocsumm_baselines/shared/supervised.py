"""The data of the supervised models: a task's sources with their summaries.

This module does not import PyTorch.
"""

import hashlib
import json
from collections.abc import Iterable, Iterator

from rocsumm.errors import InputError, count
from rocsumm.files.locations import DataDir, Locations
from rocsumm.tasks import get_task
from rocsumm.tasks.budgets import seeded_order
from rocsumm.tasks.documents import Example
from rocsumm.tasks.subsets import draw
from rocsumm_baselines.shared.data_module import (
    DataModule,
    Summarizing,
    check_training_split,
    held_out_ids,
    open_validation,
    valid_fingerprint,
)
from rocsumm_baselines.shared.recipe import Recipe
from rocsumm_baselines.shared.settings import SupervisedData


class SupervisedDataModule(DataModule):
    """Source texts with their summaries, to train and to validate on.

    The training examples are the subset that `data.budget` asks for. Validation uses
    `data.valid_articles` documents. ROCSumm has no summaries in its training split, so there the
    model trains on the rest of the validation split.
    """

    recipe: Recipe[SupervisedData]
    unit = "articles"

    def __init__(self, recipe: Recipe, data_dir: DataDir) -> None:
        super().__init__(recipe, data_dir)
        data = self.recipe.data
        seed = recipe.train.seed
        task = get_task(data.task)
        check_training_split(task)
        self._task = task
        self._locations = Locations.from_environment(data_dir)

        self._subset = None
        if task.training_size:
            self._subset = draw(task, data.budget, seed, self._locations)
            self.warnings = self._subset.warnings

        # `valid_order` uses the seed 0, so all runs take the same documents from a validation
        # split.
        all_valid = open_validation(task, seed, data.valid_articles, data_dir)
        valid_order = seeded_order(all_valid.split.ids, 0) if all_valid else []
        self.valid_ids = valid_order[: data.valid_articles]
        self._valid = all_valid.only(self.valid_ids) if all_valid and self.valid_ids else None
        self._held_out = held_out_ids(self._valid, task.supervised_split)
        if next(self.examples(), None) is None:
            raise InputError(
                f"no document with a summary is left to train on in {task.name} "
                f"{task.supervised_split}. Raise data.budget, or lower data.valid_articles"
            )

    def examples(self) -> Iterator[Example]:
        """Yield the training examples. A document comes once for each of its summaries."""
        examples: Iterable[Example]
        if self._subset:
            examples = self._subset.examples()
        else:
            examples = self._task.load(self._task.supervised_split, self._locations).examples
        for example in examples:
            if example.id not in self._held_out:
                for summary in example.references:
                    yield Example(example.document, (summary,))

    def describe(self) -> dict[str, object]:
        digest = hashlib.sha256()
        size = 0
        for example in self.examples():
            digest.update(json.dumps([example.id, example.text, *example.references]).encode())
            size += 1
        subset = {}
        if self._subset:
            described = self._subset.describe()
            subset = {key: described[key] for key in ("budget", "seed", "fingerprint", "partial")}
        return {
            self.unit: size,
            "fingerprint": digest.hexdigest()[:12],
            "subset": subset,
            "valid_articles": len(self.valid_ids),
            "valid_fingerprint": valid_fingerprint(self._valid),
            "warnings": list(self.warnings),
            "left_out": len(self._task.left_out),
        }

    def length_warnings(self, model: Summarizing) -> list[str]:
        if not self._task.folder:  # the recipes cut the built-in tasks' articles on purpose
            return []
        distinct = {example.document for example in self.examples()}
        documents = sorted(distinct, key=lambda document: document.id)
        cut = model.length_warnings(documents, self.recipe.decode)
        if not cut:
            return []
        return [f"{count(len(cut), 'source')} of {len(documents):,} will be cut. {cut[0]}"]
