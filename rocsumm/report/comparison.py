"""Paired tests of whether one system really differs from another on the same documents."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from itertools import combinations
from typing import Any, Literal

import numpy as np

from rocsumm.errors import CheckFailed, InputError, shorten
from rocsumm.report.table import Cell, Formatted, Table, interval_cell, p_cell
from rocsumm.scoring.gates import unrated_faults
from rocsumm.scoring.result import Result
from rocsumm.scoring.scores import Scores
from rocsumm.scoring.system import System
from rocsumm.stats.intervals import bootstrap_intervals
from rocsumm.stats.paired import (
    ALPHA,
    PERMUTATIONS,
    TIE,
    holm,
    outcomes,
    permutation_p,
    sign_test_p,
)
from rocsumm.text.protocol import find_columns

_SHOWN_CHARACTERS = 140  # of a summary in a table

Verdict = Literal["better", "worse", "level", "higher", "lower"]
"""The outcome of testing system A against B. `level` means no significant difference.

`higher` and `lower` are for a metric, such as length, in which neither is better.
"""


@dataclass(frozen=True)
class DifferingExample:
    """One document on which two systems' scores differ."""

    id: str
    difference: float
    """The score of system A on this document minus that of system B."""
    a: str
    """System A's summary, as it was scored. With several seeds, it is the first seed's."""
    b: str
    """System B's summary, likewise."""


@dataclass(frozen=True)
class Comparison:
    """The paired tests of two systems, A and B, on one metric, as `compare` returns them."""

    a: str
    """The name of system A."""
    b: str
    """The name of system B."""
    metric: str
    """The column that was tested, such as `rouge1.f1`."""
    score_a: float
    """The mean score of A."""
    score_b: float
    """The mean score of B."""
    difference: float
    """The mean of A's score minus B's, over the documents that both have a score for."""
    interval: tuple[float, float]
    """The 95% bootstrap interval of the difference."""
    p_permutation: float
    """The p-value of a two-sided paired permutation test of the difference, uncorrected."""
    wins: int
    """The number of documents on which A's score is the higher, whether or not higher is better."""
    ties: int
    """The number of documents on which the two scores are equal."""
    losses: int
    """The number of documents on which A's score is the lower."""
    p_binomial: float
    """The p-value of a two-sided binomial test of wins against losses, uncorrected."""
    p_permutation_holm: float
    """`p_permutation` after Holm's correction, over all the pairs tested on this metric."""
    p_binomial_holm: float
    """`p_binomial` after Holm's correction, over all the pairs tested on this metric."""
    examples: tuple[DifferingExample, ...]
    """The documents that differ most, each with its `id`, `difference` and summaries `a`, `b`."""

    @property
    def p(self) -> float:
        """The p-value to report, and the one that tables use. It is `p_permutation_holm`."""
        return self.p_permutation_holm

    def to_dict(self) -> dict[str, Any]:
        """The comparison as JSON values, as `rocsumm compare --json` lists it."""
        return {
            **asdict(self),
            "interval": list(self.interval),
            "examples": [asdict(example) for example in self.examples],
            "p": self.p,
        }


def comparisons_of(
    scores: Scores, metrics: Sequence[str], all_pairs: bool, examples: int, seed: int
) -> list[Comparison]:
    """Test pairs of systems on each metric. `rocsumm.compare` explains the arguments."""
    if len(scores) < 2:
        raise InputError("a comparison needs two systems or more")
    columns = _columns_to_test(scores, metrics)
    first, *others = scores
    for other in others:
        if not all(scores.comparable(first, other, column) for column in columns):
            raise InputError(
                f"{first.label} and {other.label} were not scored alike:",
                scores[first].signature,
                scores[other].signature,
            )
    pairs = list(combinations(scores, 2)) if all_pairs else [(first, other) for other in others]
    comparisons = []
    for column in columns:
        family = [_compare(scores, a, b, column, examples, seed) for a, b in pairs]
        comparisons += _with_holm_correction(family)
    return comparisons


def _columns_to_test(scores: Scores, metrics: Sequence[str]) -> list[str]:
    """Return the columns that `metrics` name.

    The default is the protocol's headline columns, and each non-ROUGE column that every system has.
    """
    first = scores.first
    if not metrics:
        shared = [name for name in first.added if len(scores.having(name)) == len(scores)]
        metrics = [*first.protocol.headline, *shared]
    columns = [column for name in metrics for column in find_columns(name, first.columns)]
    return list(dict.fromkeys(columns))


def _compare(
    scores: Scores, a: System, b: System, metric: str, examples: int, seed: int
) -> Comparison:
    """Test one pair of systems. The Holm fields hold the uncorrected p-values at this stage."""
    differences = scores.differences(a, b, metric)
    error = scores.seed_error(a, b, metric)
    [[low, high]] = bootstrap_intervals(differences[:, None], [error], seed=seed).tolist()
    wins, ties, losses = outcomes(differences)
    p_permutation = permutation_p(differences, error, seed=seed)
    p_binomial = sign_test_p(differences, error)
    return Comparison(
        a=a.label,
        b=b.label,
        metric=metric,
        score_a=scores[a].score(metric),
        score_b=scores[b].score(metric),
        difference=float(differences.mean()),
        interval=(low, high),
        p_permutation=p_permutation,
        wins=wins,
        ties=ties,
        losses=losses,
        p_binomial=p_binomial,
        p_permutation_holm=p_permutation,
        p_binomial_holm=p_binomial,
        examples=_differing_most(scores[a], scores[b], metric, examples),
    )


def _differing_most(a: Result, b: Result, metric: str, most: int) -> tuple[DifferingExample, ...]:
    """The documents with the largest differences either way, largest first."""
    ids = sorted(a.ids)
    differences = a.by_id(metric) - b.by_id(metric)
    texts_a = dict(zip(a.ids, a.clipped, strict=True))
    texts_b = dict(zip(b.ids, b.clipped, strict=True))
    examples = []
    # If either system has no score, the difference is NaN, which sorts last and fails the test.
    for row in np.argsort(-np.abs(differences), kind="stable")[:most]:
        if abs(differences[row]) > TIE:
            id = ids[row]
            examples.append(DifferingExample(id, float(differences[row]), texts_a[id], texts_b[id]))
    return tuple(examples)


def _with_holm_correction(family: Sequence[Comparison]) -> list[Comparison]:
    permutation = holm([comparison.p_permutation for comparison in family]).tolist()
    binomial = holm([comparison.p_binomial for comparison in family]).tolist()
    return [
        replace(comparison, p_permutation_holm=permutation[at], p_binomial_holm=binomial[at])
        for at, comparison in enumerate(family)
    ]


def verdict(comparison: Comparison, result: Result) -> Verdict:
    """Say whether system A is `better` or `worse` than system B, or `level` if p >= `ALPHA`.

    `result` tells whether a higher score is better. If neither is, return `higher` or `lower`.
    """
    if comparison.p >= ALPHA:
        return "level"
    is_higher = comparison.difference > 0
    direction = result.higher_is_better(comparison.metric)
    if direction is None:
        return "higher" if is_higher else "lower"
    return "better" if is_higher == direction else "worse"


def enforce_not_worse(comparisons: Sequence[Comparison], scores: Scores) -> None:
    """Raise an error that lists each test in which the first system is significantly worse.

    This is `--fail-if-worse`. Like `--fail-under`, it also fails if a tested metric gave that
    system no score on some document.
    """
    system, result = next(iter(scores.items()))
    tested = dict.fromkeys(comparison.metric for comparison in comparisons)
    guarded = [column for column in tested if result.higher_is_better(column) is not None]
    if not guarded:
        raise InputError(
            f"--fail-if-worse could never fail, since neither way is better in {', '.join(tested)}"
        )
    faults = [
        f"{comparison.metric} is {comparison.score_a:.2f}, significantly worse than the "
        f"{comparison.score_b:.2f} of {comparison.b} (p = {comparison.p:.3g})"
        for comparison in comparisons
        if comparison.a == system.label and verdict(comparison, result) == "worse"
    ]
    for column in guarded:
        faults += unrated_faults(result, column)
    if faults:
        raise CheckFailed(f"{system.label} fails --fail-if-worse:", *faults)


def comparison_table(comparisons: Sequence[Comparison], result: Result) -> Table:
    """The main table of `rocsumm compare`. `result` gives it its title, labels and signature."""
    several_pairs = len({(comparison.a, comparison.b) for comparison in comparisons}) > 1
    correction = ", Holm" if several_pairs else ""
    headings = [
        "A",
        "B",
        "Metric",
        "A - B",
        "95% interval",
        f"p (permutation{correction})",
        "Wins",
        "Ties",
        "Losses",
        f"p (binomial{correction})",
        "Score A",
        "Score B",
    ]
    rows: list[list[Cell]] = [
        [
            comparison.a,
            comparison.b,
            result.label(comparison.metric, short=True),
            Formatted(f"{comparison.difference:+z.2f}"),
            interval_cell(comparison.interval),
            p_cell(comparison.p),
            comparison.wins,
            comparison.ties,
            comparison.losses,
            p_cell(comparison.p_binomial_holm),
            comparison.score_a,
            comparison.score_b,
        ]
        for comparison in comparisons
    ]
    notes = [f"The permutation test cannot go below {1 / (PERMUTATIONS + 1):g} before correction."]
    tested = {comparison.metric for comparison in comparisons}
    if any(name in tested and not added.higher_is_better for name, added in result.added.items()):
        notes.append("A win is a higher value, whether or not that is better.")
    if several_pairs:
        notes.append("Holm's correction is over the pairs of each metric.")
    return Table(headings, rows, result.title, [*notes, *result.signature_notes])


def examples_table(comparison: Comparison, result: Result) -> Table:
    """The table of the documents on which two systems differ most, with both summaries."""
    rows: list[list[Cell]] = []
    for example in comparison.examples:
        difference = Formatted(f"{example.difference:+.2f}")
        rows.append([example.id, difference, comparison.a, shorten(example.a, _SHOWN_CHARACTERS)])
        rows.append(["", Formatted(""), comparison.b, shorten(example.b, _SHOWN_CHARACTERS)])
    title = (
        f"Where {comparison.a} and {comparison.b} differ most in {result.label(comparison.metric)}"
    )
    return Table(["Id", "A - B", "System", "Summary"], rows, title)
