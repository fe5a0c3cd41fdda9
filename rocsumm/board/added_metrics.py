"""The metrics beside ROUGE on a board, each on a fixed part of the split."""

from dataclasses import dataclass, field, replace
from functools import cached_property

from rocsumm.data.subsets import seeded_order
from rocsumm.evaluation.benchmark import Benchmark
from rocsumm.inputs.predictions import Predictions
from rocsumm.metrics.metric import Metric, describe, headline_columns
from rocsumm.systems.baselines import BASELINES
from rocsumm.systems.human import human_result
from rocsumm.systems.system import System

MOST_DOCUMENTS = 500
"""For a metric that runs a model, unless the task sets fewer."""


@dataclass(frozen=True, eq=False)
class AddedMetric:
    """It scores an entry when that is first asked for, so a short table costs little."""

    metric: Metric
    whole: Benchmark
    _scored: dict[str, System] = field(default_factory=dict)

    @cached_property
    def benchmark(self) -> Benchmark:
        """On the first documents in seed 0's order: of CNN/DailyMail's test split, `test-500`."""
        ids, part = self.whole.split.ids, self.whole
        most = self.whole.task.metric_documents.get(self.metric.name, MOST_DOCUMENTS)
        if self.metric.takes_model and len(ids) > most:
            part = self.whole.only(seeded_order(ids, 0)[:most])
        return replace(part, metrics=(self.metric,), novelty=False)

    @property
    def n(self) -> int:
        return len(self.benchmark.split.ids)

    @property
    def columns(self) -> list[str]:
        return list(describe(self.metric))

    @property
    def shown(self) -> list[str]:
        return headline_columns(self.metric)

    def scored(self, entry: System) -> System:
        """The entry on these documents, with this metric's columns."""
        if entry.key not in self._scored:
            if entry.kind == "human":
                results = [human_result(self.benchmark, BASELINES[entry.folder].best_from)[0]]
            else:
                seeds = (dict(zip(r.ids, r.predictions, strict=True)) for r in entry.results)
                ids = self.benchmark.split.ids
                results = [self.benchmark.score(Predictions({i: s[i] for i in ids})) for s in seeds]
            self._scored[entry.key] = replace(entry, results=tuple(results))
        return self._scored[entry.key]
