"""Draw a part of a task's training split, for training on little data.

The choice depends only on the documents' ids and a seed, so anyone can repeat it. With the same
seed, a smaller subset lies inside a larger one.
"""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryFile
from typing import Any

from rocsumm.errors import InputError
from rocsumm.files.locations import Locations
from rocsumm.tasks.budgets import Budget, seeded_order
from rocsumm.tasks.documents import Document, Example, fingerprint
from rocsumm.tasks.export import as_dataset, example_rows
from rocsumm.tasks.task import Task


@dataclass(frozen=True)
class Subset:
    """The part of the training split that was drawn for a budget, such as 1%, and a seed.

    The documents' texts are read only on demand.
    """

    budget: Budget
    seed: int
    ids: tuple[str, ...]
    """The ids of the chosen documents, in the order in which they were drawn."""
    task: Task
    files: Sequence[Path]
    """The files of the training split that the subset was drawn from."""
    copy_size: int
    """How many documents `files` hold. A partial copy holds fewer than the official split."""

    @property
    def fingerprint(self) -> str:
        """A digest of the ids alone, so that a cased and a tokenised copy of a corpus agree."""
        return fingerprint([id] for id in self.ids)

    @property
    def partial(self) -> bool:
        """Whether the subset was drawn from a copy that is not the size of the official split."""
        return self.copy_size != self.task.training_size

    @property
    def warnings(self) -> tuple[str, ...]:
        """The warnings about the copy of the data that the subset was drawn from."""
        return self.task.copy_warnings("train", self.copy_size)

    def describe(self) -> dict[str, object]:
        """Return what `rocsumm data subset --json` prints."""
        return {
            "format": 1,
            "task": self.task.name,
            "budget": self.budget.name,
            "seed": self.seed,
            "n": len(self.ids),
            "fingerprint": self.fingerprint,
            "partial": self.partial,
            "drawn_from": self.copy_size,
            "warnings": list(self.warnings),
            "ids": list(self.ids),
        }

    def examples(self) -> Iterator[Example]:
        """Yield the examples in the order of `ids`."""
        # The corpus is in another order. All of CNN/DailyMail would take a gigabyte of memory, so
        # the examples are reordered through a temporary file.
        with TemporaryFile() as spool:
            offsets = {}
            for example in self.task.read_examples(self.files, set(self.ids)):
                offsets[example.id] = spool.tell()
                spool.write(json.dumps([example.text, *example.references]).encode() + b"\n")
            for id in self.ids:
                spool.seek(offsets[id])
                text, *references = json.loads(spool.readline())
                document = Document(id, text, splitter=self.task.protocol.splitter)
                yield Example(document, tuple(references))

    def rows(self, with_references: bool = True) -> Iterator[dict[str, object]]:
        """Yield the examples as `rocsumm data subset` writes them."""
        for row in example_rows(self.examples(), sentences=False, references=with_references):
            yield {**row, "partial": True} if self.partial else row

    def to_dataset(self) -> Any:
        """Return the examples, with their references, as a `datasets.Dataset`."""
        title = f"{self.task.title} subset {self.budget.name}, seed {self.seed}: {self.fingerprint}"
        return as_dataset(self.rows(), title, self.warnings)

    def __repr__(self) -> str:
        return (
            f"Subset({self.budget.name}, seed={self.seed}, n={len(self.ids)}, "
            f"fingerprint={self.fingerprint}, partial={self.partial})"
        )


def draw(task: Task, budget: str | int, seed: int, locations: Locations) -> Subset:
    """Choose as many training documents as the budget (such as `1%`) allows, at random by `seed`.

    Documents that are in the test split too are skipped. The data is downloaded if need be.
    """
    wanted = task.budget(budget)
    files = task.fetch("train", locations)
    ids = task.read_ids(files)
    if wanted.size > len(ids):
        raise InputError(
            f"the budget {wanted.name} is {wanted.size:,} {task.units}, but the partial copy in "
            f"{files[0].parent} has only {len(ids):,}"
        )
    kept = [id for id in seeded_order(ids, seed) if id not in task.left_out]
    if not kept:
        raise InputError(f"every training document of {task.name} is in its test split too")
    return Subset(wanted, seed, tuple(kept[: wanted.size]), task, files, len(ids))
