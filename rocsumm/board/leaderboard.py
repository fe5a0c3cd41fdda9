"""One split's board: groups that are ranked, and rows that give them context."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import groupby

import numpy as np

from rocsumm.board.names import skeleton
from rocsumm.documents import Split
from rocsumm.evaluation.benchmark import Benchmark
from rocsumm.stats.intervals import Floats
from rocsumm.stats.paired import ALPHA, adjusted_p, holm, outcomes, paired_t, rank_ranges
from rocsumm.systems.baselines import listed_baselines
from rocsumm.systems.system import System
from rocsumm.tasks.task import LOW_RESOURCE, Task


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
    groups: tuple[Group, ...]
    context: tuple[System, ...]

    @property
    def metric(self) -> str:
        return self.task.rank_by

    @cached_property
    def entries(self) -> tuple[System, ...]:
        return (*(entry for group in self.groups for entry in group.entries), *self.context)

    @cached_property
    def best_submitted(self) -> list[System]:
        submitted = [entry for entry in self.entries if entry.submission]
        return sorted(submitted, key=lambda entry: -entry.result.score(self.metric))

    def group(self, entry: System) -> Group | None:
        return next((group for group in self.groups if entry in group.ranks), None)

    def rank(self, entry: System) -> tuple[int, int] | None:
        group = self.group(entry)
        return group.ranks[entry] if group else None

    def head_to_head(self, entry: System) -> list[PairwiseResult]:
        """Against its own group, by the tests behind the ranks, and against built-in systems."""
        group, own = self.group(entry), entry.result.per_example(self.metric)
        p: dict[System, float] = {}
        if group:
            row = group.p_values[group.entries.index(entry)].tolist()
            p = dict(zip(group.entries, row, strict=True))
        outside = [
            other
            for other in self.entries
            if other.submission is None and other not in p and other is not entry
            if other.result.signature == entry.result.signature
        ]
        if outside and entry.kind != "human":
            corrected = holm(paired_t(own - _scores(outside, self.metric))).tolist()
            p |= dict(zip(outside, corrected, strict=True))
        gaps = {other: own - other.result.per_example(self.metric) for other in p if other != entry}
        head_to_head = [
            PairwiseResult(other, float(gap.mean()), outcomes(gap), p[other])
            for other, gap in gaps.items()
        ]
        return sorted(head_to_head, key=lambda pairwise: pairwise.difference)


def make_board(benchmark: Benchmark, submitted: Iterable[System]) -> Board:
    """`submitted` may hold entries of other splits too."""
    task, split, metric = benchmark.task, benchmark.split, benchmark.task.rank_by
    own = [e for e in submitted if (e.result.task, e.result.split) == (split.task, split.name)]
    entries = _told_apart([*own, *listed_baselines(benchmark)])
    entries.sort(key=lambda entry: (-entry.result.score(metric), entry.key))

    def place(entry: System) -> tuple[int, bool, int, str]:
        size = task.budget(entry.budget).size if entry.track == LOW_RESOURCE else 0
        return task.tracks.index(entry.track), _apart(entry), size, entry.result.signature

    ranked = sorted((entry for entry in entries if entry.track), key=place)
    groups = tuple(_group(tuple(members), metric) for _, members in groupby(ranked, place))
    context = tuple(entry for entry in entries if not entry.track)
    return Board(task, split, benchmark.signature, groups, context)


def rank_text(rank: tuple[int, int] | None, dash: str = "-") -> str:
    return dash.join(map(str, dict.fromkeys(rank or ())))


def _apart(entry: System) -> bool:
    """Whether it ranks apart: a subset of a partial copy holds other articles than the official.

    In other tracks a partial copy only means less training data, so the entry competes.
    """
    return entry.partial and entry.track == LOW_RESOURCE


def _group(entries: tuple[System, ...], metric: str) -> Group:
    first, scores = entries[0], _scores(entries, metric)
    title = first.track + (f", budget {first.budget}" if first.track == LOW_RESOURCE else "")
    p_values = adjusted_p(scores)
    ranks = dict(zip(entries, rank_ranges(scores.mean(axis=1), p_values), strict=True))
    return Group(f"{title}, partial copy" if _apart(first) else title, entries, p_values, ranks)


def _scores(entries: Sequence[System], metric: str) -> Floats:
    return np.array([entry.result.per_example(metric) for entry in entries])


def _told_apart(entries: list[System]) -> list[System]:
    """Add the folder to a submission's name that is, or looks like, another row's."""
    owners = Counter(look for look, *_ in {(skeleton(e.name), e.folder, e.kind) for e in entries})
    return [
        replace(e, name=f"{e.name} (submitted as {e.folder})")
        if e.submission and owners[skeleton(e.name)] > 1
        else e
        for e in entries
    ]
