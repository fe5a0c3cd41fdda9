"""One split's board: groups that are ranked, and rows that give them context."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import groupby

import numpy as np

from rocsumm.benchmark import Benchmark
from rocsumm.board.entries import Entry, builtin_entries
from rocsumm.board.names import skeleton
from rocsumm.board.ranking import ALPHA, adjusted_p, paired_t, rank_ranges
from rocsumm.board.settings import rank_metric
from rocsumm.board.submission import LOW_RESOURCE
from rocsumm.data.subsets import Budget
from rocsumm.documents import Split
from rocsumm.scoring.rouge import Floats
from rocsumm.scoring.signature import signature
from rocsumm.scoring.significance import holm, outcomes


@dataclass(frozen=True)
class Group:
    """Entries that compete: one signature, track and budget, and one kind of training copy."""

    title: str
    entries: tuple[Entry, ...]
    """Best first."""
    p_values: Floats
    ranks: dict[Entry, tuple[int, int]]


@dataclass(frozen=True)
class Duel:
    other: Entry
    difference: float
    outcomes: tuple[int, int, int]
    p: float

    @property
    def verdict(self) -> str:
        return "tied" if self.p >= ALPHA else "better" if self.difference > 0 else "worse"


@dataclass(frozen=True, eq=False)
class Board:
    split: Split
    signature: str
    metric: str
    groups: tuple[Group, ...]
    context: tuple[Entry, ...]

    @cached_property
    def entries(self) -> tuple[Entry, ...]:
        return (*(entry for group in self.groups for entry in group.entries), *self.context)

    @cached_property
    def best_submitted(self) -> list[Entry]:
        submitted = [entry for entry in self.entries if entry.submission]
        return sorted(submitted, key=lambda entry: -entry.result.score(self.metric))

    def group(self, entry: Entry) -> Group | None:
        return next((group for group in self.groups if entry in group.ranks), None)

    def rank(self, entry: Entry) -> tuple[int, int] | None:
        group = self.group(entry)
        return group.ranks[entry] if group else None

    def duels(self, entry: Entry) -> list[Duel]:
        """Against its own group, by the tests behind the ranks, and against built-in systems."""
        group, own = self.group(entry), entry.result.per_example(self.metric)
        p: dict[Entry, float] = {}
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
        duels = [
            Duel(other, float(gap.mean()), outcomes(gap), p[other]) for other, gap in gaps.items()
        ]
        return sorted(duels, key=lambda duel: duel.difference)


def make_board(benchmark: Benchmark, submitted: Iterable[Entry]) -> Board:
    """`submitted` may hold entries of other splits too."""
    split, metric = benchmark.split, rank_metric(benchmark.split.task)
    own = [e for e in submitted if (e.result.task, e.result.split) == (split.task.name, split.name)]
    entries = _told_apart([*own, *builtin_entries(benchmark)])
    entries.sort(key=lambda entry: (-entry.result.score(metric), entry.key))

    def place(entry: Entry) -> tuple[int, bool, int, str]:
        size = Budget.parse(entry.budget).size if entry.track == LOW_RESOURCE else 0
        return split.task.tracks.index(entry.track), _apart(entry), size, entry.result.signature

    ranked = sorted((entry for entry in entries if entry.track), key=place)
    groups = tuple(_group(tuple(members), metric) for _, members in groupby(ranked, place))
    context = tuple(entry for entry in entries if not entry.track)
    return Board(split, signature(split, benchmark.protocol), metric, groups, context)


def rank_text(rank: tuple[int, int] | None, dash: str = "-") -> str:
    return dash.join(map(str, dict.fromkeys(rank or ())))


def _apart(entry: Entry) -> bool:
    """A subset of a partial copy is other articles. Fewer stories is only a handicap."""
    return entry.partial and entry.track == LOW_RESOURCE


def _group(entries: tuple[Entry, ...], metric: str) -> Group:
    first, scores = entries[0], _scores(entries, metric)
    title = first.track + (f", budget {first.budget}" if first.track == LOW_RESOURCE else "")
    p_values = adjusted_p(scores)
    ranks = dict(zip(entries, rank_ranges(scores.mean(axis=1), p_values), strict=True))
    return Group(title + ", partial copy" * _apart(first), entries, p_values, ranks)


def _scores(entries: Sequence[Entry], metric: str) -> Floats:
    return np.array([entry.result.per_example(metric) for entry in entries])


def _told_apart(entries: list[Entry]) -> list[Entry]:
    """Add the folder to a submission's name that is, or looks like, another row's."""
    owners = Counter(look for look, *_ in {(skeleton(e.name), e.folder, e.kind) for e in entries})
    return [
        replace(e, name=f"{e.name} (submitted as {e.folder})")
        if e.submission and owners[skeleton(e.name)] > 1
        else e
        for e in entries
    ]
