"""Whether one system is really better than another on the same documents."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from itertools import combinations
from typing import Any

import numpy as np

from rocsumm.errors import InputError, blame
from rocsumm.evaluation.result import AS_GIVEN, Result, heading, signature_notes
from rocsumm.reporting.formatting import shorten
from rocsumm.reporting.tables import Cell, Formatted, Table, interval_cell, p_cell
from rocsumm.stats.intervals import Floats, bootstrap_intervals
from rocsumm.stats.paired import PERMUTATIONS, TIE, binomial_p, holm, outcomes, permutation_p
from rocsumm.tasks.protocol import find_columns


@dataclass(frozen=True)
class Gap:
    """One document on which two systems differ."""

    id: str
    difference: float
    a: str
    b: str


@dataclass(frozen=True)
class Comparison:
    a: str
    b: str
    metric: str
    score_a: float
    score_b: float
    difference: float
    """a minus b."""
    interval: tuple[float, float]
    p_permutation: float
    wins: int
    ties: int
    losses: int
    p_binomial: float
    p_permutation_holm: float
    """Corrected over all the comparisons on this metric, as is the next."""
    p_binomial_holm: float
    examples: tuple[Gap, ...]

    def to_dict(self) -> dict[str, Any]:
        lists = {"interval": list(self.interval), "examples": list(map(asdict, self.examples))}
        return asdict(self) | lists


def compare(
    results: Mapping[str, Result],
    *,
    metrics: Sequence[str] = (),
    all_pairs: bool = False,
    examples: int = 3,
    seed: int = 0,
) -> list[Comparison]:
    """Test the first system against each other one, or with `all_pairs` every two.

    `metrics` defaults to the task's headline, and every added metric. `examples` is how many of
    the documents that differ most to keep.
    """
    if len(results) < 2:
        raise InputError("a comparison needs two systems or more")
    first, *others = results
    shared = [
        name for name in results[first].added if all(name in r.added for r in results.values())
    ]
    headline, columns = (*results[first].protocol.headline, *shared), results[first].columns
    wanted = [metrics] if isinstance(metrics, str) else metrics or headline
    tested = dict.fromkeys(one for name in wanted for one in find_columns(name, columns))
    for name in others:
        if not all(comparable(results[first], results[name], metric) for metric in tested):
            raise InputError(
                f"{first} and {name} were not scored alike:\n"
                f"  {results[first].signature}\n  {results[name].signature}"
            )
    pairs = list(combinations(results, 2)) if all_pairs else [(first, name) for name in others]
    comparisons = []
    for metric in tested:
        family = [_compare(results, a, b, metric, examples, seed) for a, b in pairs]
        permutation = holm([one.p_permutation for one in family]).tolist()
        binomial = holm([one.p_binomial for one in family]).tolist()
        comparisons += [
            replace(one, p_permutation_holm=p, p_binomial_holm=q)
            for one, p, q in zip(family, permutation, binomial, strict=True)
        ]
    return comparisons


def comparable(a: Result, b: Result, metric: str) -> bool:
    """ROUGE's own settings, which set human rows apart, do not matter to another metric."""
    if metric in a.added:
        texts = {(r.signature.partition("|stem:")[0], AS_GIVEN in r.signature) for r in (a, b)}
        return len(texts) == 1
    return a.signature == b.signature


def paired_differences(a: Result, b: Result, metric: str) -> Floats:
    """a minus b on each document, in the order of their ids."""
    if metric in a.added and a.added[metric] != b.added.get(metric):
        raise InputError(f"they were not both scored by {a.added[metric].signature}")
    return a.per_example(metric)[a.by_id] - b.per_example(metric)[b.by_id]


def _compare(
    results: Mapping[str, Result], a: str, b: str, metric: str, examples: int, seed: int
) -> Comparison:
    left, right = results[a], results[b]
    with blame(f"{a} and {b}"):
        differences = paired_differences(left, right, metric)
    [[low, high]] = bootstrap_intervals(differences[:, None], seed=seed).tolist()
    wins, ties, losses = outcomes(differences)
    permutation, binomial = permutation_p(differences, seed=seed), binomial_p(wins, losses)
    gaps = tuple(
        Gap(
            left.ids[left.by_id[row]],
            float(differences[row]),
            left.clipped[left.by_id[row]],
            right.clipped[right.by_id[row]],
        )
        for row in np.argsort(-np.abs(differences), kind="stable")[:examples]
        if abs(differences[row]) > TIE
    )
    return Comparison(
        a=a,
        b=b,
        metric=metric,
        score_a=left.score(metric),
        score_b=right.score(metric),
        difference=float(differences.mean()),
        interval=(low, high),
        p_permutation=permutation,
        wins=wins,
        ties=ties,
        losses=losses,
        p_binomial=binomial,
        p_permutation_holm=permutation,
        p_binomial_holm=binomial,
        examples=gaps,
    )


def comparison_table(comparisons: Sequence[Comparison], result: Result) -> Table:
    several = len({(one.a, one.b) for one in comparisons}) > 1
    rows: list[list[Cell]] = [
        [
            *(
                one.a,
                one.b,
                result.label(one.metric, short=True),
                Formatted(f"{one.difference:+z.2f}"),
            ),
            *(interval_cell(one.interval), p_cell(one.p_permutation_holm)),
            *(one.wins, one.ties, one.losses, p_cell(one.p_binomial_holm)),
            *(one.score_a, one.score_b),
        ]
        for one in comparisons
    ]
    holm_mark = ", Holm" if several else ""
    columns = ["A", "B", "Metric", "A - B", "95% interval", f"p (permutation{holm_mark})"]
    notes = [f"The permutation test cannot go below {1 / (PERMUTATIONS + 1):g} before correction."]
    if any(
        not result.added[c.metric].higher_is_better for c in comparisons if c.metric in result.added
    ):
        notes.append("A win is a higher value, whether or not that is better.")
    if several:
        notes.append("Holm's correction is over the pairs of each metric.")
    return Table(
        [*columns, "Wins", "Ties", "Losses", f"p (binomial{holm_mark})", "Score A", "Score B"],
        rows,
        heading(result),
        [*notes, *signature_notes(result)],
    )


def gap_table(comparison: Comparison, result: Result) -> Table:
    rows: list[list[Cell]] = []
    for gap in comparison.examples:
        rows.append(
            [gap.id, Formatted(f"{gap.difference:+.2f}"), comparison.a, shorten(gap.a, 140)]
        )
        rows.append(["", Formatted(""), comparison.b, shorten(gap.b, 140)])
    title = (
        f"Where {comparison.a} and {comparison.b} differ most in {result.label(comparison.metric)}"
    )
    return Table(["Id", "A - B", "System", "Summary"], rows, title)
