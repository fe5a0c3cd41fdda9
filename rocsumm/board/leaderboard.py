"""One split's board: groups that are ranked, and rows that give them context."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import groupby

import numpy as np

from rocsumm.board.added_metrics import AddedMetric
from rocsumm.board.eligibility import judged
from rocsumm.board.names import skeleton
from rocsumm.documents import Split
from rocsumm.evaluation.benchmark import Benchmark
from rocsumm.evaluation.comparison import comparable
from rocsumm.evaluation.leaks import LeakCheck
from rocsumm.metrics.metric import Metric, describe
from rocsumm.metrics.neural.fluency import GATE
from rocsumm.metrics.rouge import label
from rocsumm.stats.intervals import Floats
from rocsumm.stats.paired import ALPHA, adjusted_p, holm, outcomes, paired_t, rank_ranges
from rocsumm.systems.baselines import listed_baselines
from rocsumm.systems.system import System
from rocsumm.tasks.task import LOW_RESOURCE, Task

SECOND_RANKING, FLUENT_SHARE = "bertscore.f1", "fluency.score"


@dataclass(frozen=True)
class Group:
    """Entries that compete: one signature, track and budget, and one kind of training copy."""

    title: str
    entries: tuple[System, ...]
    """Best first."""
    p_values: Floats
    ranks: dict[System, tuple[int, int]]


@dataclass(frozen=True)
class PairwiseResult:
    other: System
    difference: float
    outcomes: tuple[int, int, int]
    p: float

    @property
    def verdict(self) -> str:
        return "tied" if self.p >= ALPHA else "better" if self.difference > 0 else "worse"


@dataclass(frozen=True, eq=False)
class Board:
    task: Task
    split: Split
    signature: str
    systems: tuple[System, ...]
    metric: str
    """The column that it is ranked by."""
    added: tuple[AddedMetric, ...] = ()

    @cached_property
    def rankings(self) -> tuple["Board", ...]:
        """This board, and the same by BERTScore if it has that."""
        second = self._source(SECOND_RANKING) and self.metric != SECOND_RANKING
        return (self, replace(self, metric=SECOND_RANKING)) if second else (self,)

    @property
    def added_columns(self) -> list[str]:
        """Those that a row shows."""
        return [column for added in self.added for column in added.shown]

    @property
    def sample_notes(self) -> list[str]:
        """For each metric that is not on the whole split."""
        return [
            f"{self.label(added.shown[0])} is on a fixed {added.n:,} of the "
            f"{len(self.split.ids):,} {self.task.units}."
            for added in self.added
            if added.n < len(self.split.ids)
        ]

    def scored(self, entry: System, column: str = "") -> System:
        """The entry with the results that hold a column, by default the one behind the ranks."""
        added = self._source(column or self.metric)
        return added.scored(entry) if added else entry

    def score(self, entry: System, column: str = "") -> float:
        return self.scored(entry, column).result.score(column or self.metric)

    def label(self, column: str = "", short: bool = False) -> str:
        name = column or self.metric
        added = self._source(name)
        return describe(added.metric)[name].label if added else label(name, short)

    def is_fluent(self, entry: System) -> bool | None:
        """None if the board was built without that metric."""
        return self.score(entry, FLUENT_SHARE) >= GATE if self._source(FLUENT_SHARE) else None

    @cached_property
    def groups(self) -> tuple[Group, ...]:
        def place(entry: System) -> tuple[int, bool, int, str]:
            size = self.task.budget(entry.budget).size if entry.track == LOW_RESOURCE else 0
            return self.task.tracks.index(entry.track), _apart(entry), size, entry.result.signature

        ranked = sorted((e for e in self._best_first if e.track and not e.unranked), key=place)
        return tuple(self._group(tuple(members)) for _, members in groupby(ranked, place))

    @cached_property
    def context(self) -> tuple[System, ...]:
        return tuple(entry for entry in self._best_first if not self.group(entry))

    @cached_property
    def entries(self) -> tuple[System, ...]:
        return (*(entry for group in self.groups for entry in group.entries), *self.context)

    @cached_property
    def best_submitted(self) -> list[System]:
        return [entry for entry in self._best_first if entry.submission and not entry.unranked]

    def group(self, entry: System) -> Group | None:
        return next((group for group in self.groups if entry in group.ranks), None)

    def rank(self, entry: System) -> tuple[int, int] | None:
        group = self.group(entry)
        return group.ranks[entry] if group else None

    def head_to_head(self, entry: System) -> list[PairwiseResult]:
        """Against its own group, by the tests behind the ranks, and against built-in systems."""
        group, [own] = self.group(entry), self._scores([entry])
        p: dict[System, float] = {}
        if group:
            row = group.p_values[group.entries.index(entry)].tolist()
            p = dict(zip(group.entries, row, strict=True))
        outside = [
            other
            for other in self.entries
            if other.submission is None and other not in p and other is not entry
            if not (entry.kind == other.kind == "human")
            if comparable(self.scored(other).result, self.scored(entry).result, self.metric)
        ]
        if outside:
            corrected = holm(paired_t(own - self._scores(outside))).tolist()
            p |= dict(zip(outside, corrected, strict=True))
        gaps = {other: own - self._scores([other])[0] for other in p if other != entry}
        head_to_head = [
            PairwiseResult(other, float(gap.mean()), outcomes(gap), p[other])
            for other, gap in gaps.items()
        ]
        return sorted(head_to_head, key=lambda pairwise: pairwise.difference)

    @cached_property
    def _best_first(self) -> list[System]:
        return sorted(self.systems, key=lambda entry: (-self.score(entry), entry.key))

    def _source(self, column: str) -> AddedMetric | None:
        return next((added for added in self.added if column in added.columns), None)

    def _scores(self, entries: Sequence[System]) -> Floats:
        return np.array([self.scored(entry).result.per_example(self.metric) for entry in entries])

    def _group(self, entries: tuple[System, ...]) -> Group:
        first, scores = entries[0], self._scores(entries)
        title = first.track + (f", budget {first.budget}" if first.track == LOW_RESOURCE else "")
        p_values = adjusted_p(scores)
        ranks = dict(zip(entries, rank_ranges(scores.mean(axis=1), p_values), strict=True))
        return Group(f"{title}, partial copy" if _apart(first) else title, entries, p_values, ranks)


def make_board(
    benchmark: Benchmark, submitted: Iterable[System], metrics: Sequence[Metric] = ()
) -> Board:
    """`submitted` may hold entries of other splits too. `metrics` are shown beside ROUGE."""
    task, split, built_in = benchmark.task, benchmark.split, listed_baselines(benchmark)
    controls, leaks = (
        [one for one in built_in if one.kind == "control"],
        LeakCheck(split, benchmark.rouge),
    )
    own = [
        judged(entry, controls, leaks)
        for entry in submitted
        if (entry.result.task, entry.result.split) == (split.task, split.name)
    ]
    systems = tuple(_told_apart([*own, *built_in]))
    added = tuple(AddedMetric(metric, benchmark) for metric in metrics)
    return Board(task, split, benchmark.signature, systems, task.rank_by, added)


def rank_text(rank: tuple[int, int] | None, dash: str = "-") -> str:
    return dash.join(map(str, dict.fromkeys(rank or ())))


def _apart(entry: System) -> bool:
    """Whether it ranks apart: a subset of a partial copy holds other articles than the official.

    In other tracks a partial copy only means less training data, so the entry competes.
    """
    return entry.partial and entry.track == LOW_RESOURCE


def _told_apart(entries: list[System]) -> list[System]:
    """Add the folder to a submission's name that is, or looks like, another row's."""
    owners = Counter(look for look, *_ in {(skeleton(e.name), e.folder, e.kind) for e in entries})
    return [
        replace(e, name=f"{e.name} (submitted as {e.folder})")
        if e.submission and owners[skeleton(e.name)] > 1
        else e
        for e in entries
    ]
