"""One split's leaderboard: groups of ranked systems, and unranked rows to compare them with."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import groupby

import numpy as np

from rocsumm.board.eligibility import exclusion_reason, with_leak_flag
from rocsumm.board.names import skeleton
from rocsumm.board.stored_scores import StoredScores
from rocsumm.metrics.metric import Metric, headline_columns
from rocsumm.metrics.neural.fluency import MIN_FLUENT_PERCENT
from rocsumm.scoring.baselines.registry import listed_baselines
from rocsumm.scoring.benchmark import Benchmark
from rocsumm.scoring.leaks import LeakCheck
from rocsumm.scoring.scores import Scores
from rocsumm.scoring.system import System
from rocsumm.stats.arrays import Floats
from rocsumm.stats.paired import ALPHA, adjusted_p, holm, outcomes, paired_t, rank_ranges
from rocsumm.tasks.documents import Split
from rocsumm.tasks.task import LOW_RESOURCE, Task

SECOND_RANKING = "bertscore.f1"
"""The column of a board's second ranking, which is shown if any row has a score in it."""
FLUENT_SHARE = "fluency.score"
"""The column with the percentage of a system's summaries that are fluent."""
METRIC_COMMAND = "rocsumm leaderboard build --metric"
"""Followed by a metric's name, this command computes the scores that are not stored."""
_SAMPLED_DOCUMENTS = 20  # enough to tell what kind of text a split has

Rank = tuple[int, int]
"""The best and the worst place that a system may have, given the significance tests."""


@dataclass(frozen=True)
class Group:
    """Systems that are ranked against each other, all from one track.

    The low-resource track has a group for each budget (amount of training data). In that track,
    systems that were trained on a partial copy of the corpus form groups of their own.
    """

    title: str
    entries: tuple[System, ...]
    """The systems, best first."""
    p_values: Floats
    """Holm-corrected p-values as (system, system), in the order of `entries`."""
    ranks: dict[System, Rank]


@dataclass(frozen=True)
class PairwiseResult:
    """How one system fares against another."""

    other: System
    difference: float
    """The system's score minus the other's."""
    outcomes: tuple[int, int, int]
    """On how many documents the system wins, ties and loses."""
    p: float

    @property
    def verdict(self) -> str:
        """The outcome in a word: better, worse, or level if the difference is not significant."""
        if self.p >= ALPHA:
            return "level"
        return "better" if self.difference > 0 else "worse"


@dataclass(frozen=True, eq=False)
class Board:
    """The submitted and built-in systems on one split, ranked by one column.

    An `entry` here is any row of the board, whether it was submitted or not.
    """

    benchmark: Benchmark
    scores: Scores
    excluded: Mapping[System, str]
    """The entries that are barred from the ranking, each with the reason.

    They leak the references, or mostly match a control: a built-in rule that games the score.
    """
    metric: str
    """The column that the board is ranked by, such as `rouge1.recall`."""
    metrics: Sequence[Metric] = ()
    """The metrics other than ROUGE for which some row has scores."""
    expected: Sequence[Metric] = ()
    """The metrics that this task's boards usually show, whether or not any row has their scores."""

    def with_metrics(self, asked: Sequence[Metric] = ()) -> "Board":
        """Return a copy with the columns of the metrics in `StoredScores`, and of those in `asked`.

        A score that is not stored is computed only if its metric is in `asked`.
        """
        stored = StoredScores.read()
        metrics = {metric.name: metric for metric in (*stored.metrics(self.task), *asked)}
        scores = self.scores
        for metric in metrics.values():
            find = stored.find_or_compute if metric in asked else stored.find
            scores = scores.with_metrics([metric], self.benchmark, find)
        shown = [
            metric for metric in metrics.values() if scores.having(headline_columns(metric)[0])
        ]
        return replace(self, scores=scores, metrics=shown, expected=list(metrics.values()))

    @property
    def task(self) -> Task:
        """The task that the board belongs to."""
        return self.benchmark.task

    @property
    def split(self) -> Split:
        """The split that every row is scored on."""
        return self.benchmark.split

    @cached_property
    def is_tokenised_copy(self) -> bool:
        """Whether a built-in task's texts are lower-cased and tokenised, and not as published."""
        sample = self.split.examples[:_SAMPLED_DOCUMENTS]
        tokenised = all(example.text.islower() and " ." in example.text for example in sample)
        return tokenised and not self.task.folder

    # Columns

    @cached_property
    def length_unit(self) -> str:
        """The unit to show lengths in: `words`, or `characters` for a script like Chinese."""
        tokenize = self.benchmark.protocol.tokenizer.tokens
        tokens = []
        for example in self.split.examples[:_SAMPLED_DOCUMENTS]:
            tokens += tokenize(" ".join(example.references) or example.text)
        # Doubling a word gives one longer token. Doubling a Chinese character gives two tokens.
        characters = [token for token in tokens if len(tokenize(token + token)) > 1]
        return "characters" if 2 * len(characters) > len(tokens) else "words"

    @cached_property
    def rankings(self) -> tuple["Board", ...]:
        """This board, and the same rows ranked by BERTScore if it has those scores."""
        if SECOND_RANKING in self.added_columns and self.metric != SECOND_RANKING:
            return self, replace(self, metric=SECOND_RANKING)
        return (self,)

    @property
    def added_columns(self) -> list[str]:
        """The columns that a row shows after ROUGE's."""
        return [column for metric in self.metrics for column in headline_columns(metric)]

    def documents(self, column: str) -> int:
        """Count the documents that have a score in this column."""
        return int(np.isfinite(self.scores.having(column).first.per_example(column)).sum())

    @property
    def sample_notes(self) -> list[str]:
        """A note for each metric that was run on only a sample of the split."""
        total = len(self.split.ids)
        notes = []
        for metric in self.metrics:
            column = headline_columns(metric)[0]
            sample = self.documents(column)
            if sample < total:
                part = f"{sample:,} of the {total:,} {self.task.units}"
                notes.append(f"{self.label(column)} is on a fixed {part}.")
        return notes

    def score(self, entry: System, column: str = "") -> float:
        """Return an entry's score in a column, by default the ranking's. NaN if it has none."""
        column = column or self.metric
        result = self.scores[entry]
        return result.score(column) if column in result.columns else math.nan

    def label(self, column: str = "", short: bool = False) -> str:
        """Return the heading of a column, by default the ranking's."""
        column = column or self.metric
        return self.scores.having(column).first.label(column, short)

    # Who gets a rank

    @cached_property
    def scored(self) -> Scores:
        """The systems that have a score in the ranking's column."""
        return self.scores.having(self.metric)

    def is_fluent(self, entry: System) -> bool | None:
        """Whether at least `MIN_FLUENT_PERCENT` percent of an entry's summaries are fluent.

        None if the entry has no fluency score.
        """
        share = self.score(entry, FLUENT_SHARE)
        return None if math.isnan(share) else share >= MIN_FLUENT_PERCENT

    def is_provisional(self, entry: System) -> bool:
        """Whether an entry is ranked although the task's fluency check has not been run on it."""
        unchecked = self.task.ranks_only_fluent and self.is_fluent(entry) is None
        return unchecked and self.group(entry) is not None

    def may_lead(self, entry: System) -> bool:
        """Whether a ranked entry may be named as its group's leader.

        It may not if it is known not to be fluent, or if it awaits a required fluency check.
        """
        return self.is_fluent(entry) is not False and not self.is_provisional(entry)

    @cached_property
    def unranked(self) -> dict[System, str]:
        """The systems that are in a track but get no rank, each with the reason."""
        reasons = {entry: self._why_unranked(entry) for entry in self.scores if entry.track}
        return {entry: reason for entry, reason in reasons.items() if reason}

    def _why_unranked(self, entry: System) -> str:
        if entry in self.excluded:
            return self.excluded[entry]
        if self.task.ranks_only_fluent and self.is_fluent(entry) is False:
            share = math.floor(self.score(entry, FLUENT_SHARE))
            needed = MIN_FLUENT_PERCENT
            return f"Only {share}% of its summaries are fluent, and a rank needs {needed}%."
        if entry not in self.scored:
            metric = self.metric.partition(".")[0]
            return f"Its {self.label()} is not stored. `{METRIC_COMMAND} {metric}` computes it."
        return ""

    # Rows

    @cached_property
    def best_first(self) -> list[System]:
        """All systems by falling score, and then those that have none."""
        scored = sorted(self.scored, key=lambda entry: (-self.score(entry), entry.key))
        unscored = sorted(self.scores.keys() - self.scored, key=lambda entry: entry.key)
        return scored + unscored

    @cached_property
    def best_submitted(self) -> list[System]:
        """The submitted systems that are not excluded, best first."""
        submitted = (entry for entry in self.best_first if entry.submission)
        return [entry for entry in submitted if entry not in self.excluded]

    @cached_property
    def groups(self) -> tuple[Group, ...]:
        """The ranked groups, by track and then by budget.

        Within the low-resource track, groups that trained on a partial corpus come last.
        """

        def group_key(entry: System) -> tuple[int, bool, int]:
            size = self.task.budget_size(entry.budget) if entry.track == LOW_RESOURCE else 0
            return self.task.tracks.index(entry.track), _ranks_apart(entry), size

        ranked = [entry for entry in self.best_first if entry.track and entry not in self.unranked]
        ranked.sort(key=group_key)  # stable, so each group stays best first
        return tuple(self._rank_group(tuple(members)) for _, members in groupby(ranked, group_key))

    def _rank_group(self, entries: tuple[System, ...]) -> Group:
        results = [self.scores[entry] for entry in entries]
        scores = np.array([result.by_id(self.metric) for result in results])  # (system, document)
        scores = scores[:, ~np.isnan(scores).any(axis=0)]
        p_values = adjusted_p(scores, [result.seed_error(self.metric) for result in results])
        ranks = dict(zip(entries, rank_ranges(scores.mean(axis=1), p_values), strict=True))
        return Group(_group_title(entries[0]), entries, p_values, ranks)

    @cached_property
    def context(self) -> tuple[System, ...]:
        """The rows that have no rank, such as people, oracles and barred entries, best first."""
        return tuple(entry for entry in self.best_first if not self.group(entry))

    @cached_property
    def entries(self) -> tuple[System, ...]:
        """All rows in the board's order: each ranked group in turn, and then the unranked rows."""
        return (*(entry for group in self.groups for entry in group.entries), *self.context)

    def group(self, entry: System) -> Group | None:
        """Return the group that an entry is ranked in, if any."""
        return next((group for group in self.groups if entry in group.ranks), None)

    def rank(self, entry: System) -> Rank | None:
        """Return an entry's rank within its group, if it has one."""
        group = self.group(entry)
        return group.ranks[entry] if group else None

    # Comparisons

    def head_to_head(self, entry: System) -> list[PairwiseResult]:
        """Test an entry against each other system of its group, and against the built-in systems.

        The strongest opponent comes first. Within the group, the p-values are the ones that decide
        the ranks. The other tests get a Holm correction of their own.
        """
        if entry not in self.scored:
            return []
        p_values: dict[System, float] = {}
        if group := self.group(entry):
            row = group.p_values[group.entries.index(entry)].tolist()
            p_values = dict(zip(group.entries, row, strict=True))
            del p_values[entry]
        outside = [other for other in self._built_in_rivals(entry) if other not in p_values]
        differences = {
            other: self.scores.differences(entry, other, self.metric)
            for other in (*p_values, *outside)
        }
        if outside:
            errors = [self.scores.seed_error(entry, other, self.metric) for other in outside]
            uncorrected = paired_t(np.array([differences[other] for other in outside]), errors)
            p_values.update(zip(outside, holm(uncorrected).tolist(), strict=True))
        results = [
            PairwiseResult(other, float(values.mean()), outcomes(values), p_values[other])
            for other, values in differences.items()
        ]
        return sorted(results, key=lambda result: result.difference)

    def against(self, entry: System, other: System) -> PairwiseResult | None:
        """Return the test of `entry` against `other`, or None if `head_to_head` has none."""
        return next((pair for pair in self.head_to_head(entry) if pair.other is other), None)

    def _built_in_rivals(self, entry: System) -> list[System]:
        """The built-in systems that an entry can be tested against in the ranking's column."""
        rivals = []
        for other in self.entries:
            if other is entry or other.submission or other not in self.scored:
                continue
            both_people = entry.kind == other.kind == "human"
            if not both_people and self.scores.comparable(other, entry, self.metric):
                rivals.append(other)
        return rivals


def make_board(benchmark: Benchmark, submitted: Scores, *, only_ranks: bool = False) -> Board:
    """Make the benchmark's board from the built-in systems and the `submitted` ones on its split.

    `only_ranks` leaves out the oracle and human rows, which are slow to score and change no rank.
    """
    split = benchmark.split
    listed = listed_baselines(benchmark)
    skipped_kinds = ("oracle", "human") if only_ranks else ()
    built_in = Scores.of([row for row in listed if row.kind not in skipped_kinds], benchmark)
    on_split = [
        entry
        for entry, result in submitted.items()
        if (result.task, result.split) == (split.task, split.name)
    ]
    # An entry with several budgets is several systems, which may share its name.
    holders = {(skeleton(row.name), row.folder, row.kind) for row in (*on_split, *listed)}
    name_counts = Counter(name for name, _, _ in holders)
    leaks = LeakCheck(split, benchmark.rouge)
    scores = Scores()
    excluded = {}
    for entry in on_split:
        result = with_leak_flag(submitted[entry], leaks)
        if name_counts[skeleton(entry.name)] > 1:  # its name is, or looks like, another row's
            entry = replace(entry, name=f"{entry.name} (submitted as {entry.folder})")
        scores[entry] = result
        if reason := exclusion_reason(result, built_in):
            excluded[entry] = reason
    return Board(benchmark, Scores(scores | built_in), excluded, benchmark.task.rank_by)


def rank_text(rank: Rank | None, dash: str = "-") -> str:
    """Format a rank as `2` or `1-3`, and None as ""."""
    if rank is None:
        return ""
    best, worst = rank
    return str(best) if best == worst else f"{best}{dash}{worst}"


def _group_title(entry: System) -> str:
    title = entry.track
    if entry.track == LOW_RESOURCE:
        title += f", budget {entry.budget}"
    if _ranks_apart(entry):
        title += ", partial copy"
    return title


def _ranks_apart(entry: System) -> bool:
    """Whether a low-resource entry is ranked separately, because it used a partial corpus.

    A subset of a partial copy has other articles than the official subset. In other tracks a
    partial copy only means less training data, so the entry competes as usual.
    """
    return entry.partial and entry.track == LOW_RESOURCE
