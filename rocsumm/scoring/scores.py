"""Several systems' results on one split. Every table, comparison and board is made from these."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from rocsumm.errors import InputError
from rocsumm.metrics.metric import Metric
from rocsumm.scoring.benchmark import Benchmark
from rocsumm.scoring.result import Result
from rocsumm.scoring.system import System
from rocsumm.stats.arrays import Floats
from rocsumm.stats.seeds import SeedError
from rocsumm.tasks.budgets import seeded_order

MOST_DOCUMENTS = 500
"""How many documents a neural metric scores on the board. A task may set fewer."""


class Scores(dict[System, Result]):
    """A dictionary from each system to its result, in the order in which a table shows them."""

    @classmethod
    def of(cls, systems: Iterable[System], benchmark: Benchmark) -> "Scores":
        """Read and score each system on a benchmark."""
        return cls({system: system.score(benchmark) for system in systems})

    @classmethod
    def named(cls, results: Mapping[str, Result]) -> "Scores":
        """Build `Scores` from results by name, with a `System` that has only a name and a kind."""
        return cls({System(name, result.kind): result for name, result in results.items()})

    @property
    def first(self) -> Result:
        """The first system's result, which gives a table its title and its headings."""
        return next(iter(self.values()))

    def select(self, systems: Iterable[System]) -> "Scores":
        """The results of these systems alone, in this order."""
        return Scores({system: self[system] for system in systems})

    def having(self, column: str) -> "Scores":
        """The results of the systems that have this column."""
        return self.select(system for system in self if column in self[system].columns)

    def only(self, rows: Sequence[int]) -> "Scores":
        """Every system's result on the documents at these positions alone."""
        return Scores({system: result.only(rows) for system, result in self.items()})

    def with_metrics(
        self,
        metrics: Iterable[Metric],
        benchmark: Benchmark,
        find: Callable[[System, Result, Benchmark], Floats | None],
    ) -> "Scores":
        """A copy with the columns of more metrics.

        `find(system, seed, part)` looks up or computes one seed's scores as (document, column).
        `part` is a copy of the benchmark with one metric, and only the documents that it scores. If
        `find` returns None for any of a system's seeds, that system does not get the metric.
        """
        scores = Scores(self)
        for metric in metrics:
            part = _benchmark_for(metric, benchmark)
            for system, result in scores.items():
                answers = [find(system, seed, part) for seed in result.seeds]
                seeds = [values for values in answers if values is not None]
                if len(seeds) == len(answers):
                    scores[system] = result.with_columns(part.added_columns, part.split.ids, seeds)
        return scores

    def comparable(self, a: System, b: System, column: str) -> bool:
        """Whether two systems can be tested against each other in a column.

        ROUGE needs equal signatures. Another metric needs only the same data and `text_rules`, so
        it can also compare a system with the human baselines, whose signature differs.
        """

        def data_and_text_rules(result: Result) -> tuple[object, ...]:
            return result.task, result.split, result.data, result.protocol.text_rules

        if column in self[a].added:
            return data_and_text_rules(self[a]) == data_and_text_rules(self[b])
        return self[a].benchmark_signature == self[b].benchmark_signature

    def differences(self, a: System, b: System, column: str) -> Floats:
        """The score of `a` minus that of `b`, for each document that both have, sorted by id."""
        if column in self[a].added and self[a].added[column] != self[b].added.get(column):
            signature = self[a].added[column].signature
            raise InputError(f"{a.label} and {b.label}: they were not both scored by {signature}")
        differences = self[a].by_id(column) - self[b].by_id(column)
        if np.isnan(differences).all():
            raise InputError(f"no document has {column} for both {a.label} and {b.label}")
        return differences[~np.isnan(differences)]

    def seed_error(self, a: System, b: System, column: str) -> SeedError:
        """The error that the choice of seeds adds to two systems' difference."""
        return self[a].seed_error(column) + self[b].seed_error(column)

    def row(self, system: System) -> dict[str, Any]:
        """A system's row in the JSON of a table or a board: what it is, and then its result."""
        result = self[system]
        return {
            "name": system.label,
            "folder": system.folder or None,
            "kind": system.kind,
            "track": system.track or None,
            "budget": system.budget or None,
            "partial": system.partial,
            "seeds": result.seed_count,
            "spread": result.spreads,
            **result.to_dict(),
            "metadata": system.submission.model_dump(mode="json") if system.submission else None,
        }

    def to_dict(self) -> dict[str, Any]:
        """The JSON that `evaluate` prints for several systems."""
        return {"systems": {system.label: result.to_dict() for system, result in self.items()}}

    def describe(self) -> dict[str, Any]:
        """Return the header of a table's or a comparison's JSON, with the task and signature."""
        return {
            "format": 1,
            "task": self.first.task,
            "split": self.first.split,
            "n": self.first.n,
            "signature": self.signature,
        }

    @property
    def signature(self) -> str:
        """The first system's signature, plus `|answers:N` if any system had answers extracted."""
        endings = (result.extracted.signature for result in self.values())
        return self.first.benchmark_signature + max(endings)  # the empty ending is the least

    @property
    def signature_notes(self) -> list[str]:
        """A line for each different signature among the results, to print under a table."""
        notes = (note for result in self.values() for note in result.signature_notes)
        return list(dict.fromkeys(notes))

    def reading_notes(self, already_shown: Collection[str] = ()) -> list[str]:
        """Lines that say for each system how many answers were extracted, and give its warnings."""
        return [
            f"{system.label}: {text}"
            for system, result in self.items()
            for text in (*result.extracted.notes()[:1], *result.warnings)
            if text not in already_shown
        ]


def _benchmark_for(metric: Metric, benchmark: Benchmark) -> Benchmark:
    """Return a copy of the benchmark whose only added metric is `metric`.

    If the metric runs a model and the split is large, the copy has a fixed sample of the documents.
    """
    part = replace(benchmark, metrics=(metric,), novelty=False)
    ids = benchmark.split.ids
    most = benchmark.task.metric_documents.get(metric.name, MOST_DOCUMENTS)
    if metric.takes_model and len(ids) > most:
        return part.only(seeded_order(ids, 0)[:most])
    return part
