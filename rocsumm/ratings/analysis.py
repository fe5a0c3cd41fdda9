"""Test which of a study's two systems people prefer, as in Table 2 of the SummAE paper."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from rocsumm.errors import InputError, count
from rocsumm.ratings.answers import Answers, Rating
from rocsumm.ratings.study import DIMENSIONS, Key
from rocsumm.report.table import Cell, Table, p_cell
from rocsumm.stats.agreement import krippendorff_alpha, pairwise_agreement
from rocsumm.stats.paired import binomial_p, outcomes


@dataclass(frozen=True)
class Preference:
    """How people rated system A against system B in one of `DIMENSIONS`, such as fluency.

    Each summary's ratings are first averaged over its raters. The fields are the keys of a
    comparison in the JSON of `human-eval analyze`.
    """

    a: str
    """The name of system A."""
    b: str
    """The name of system B."""
    dimension: str
    n: int
    """The number of documents that were rated."""
    mean_a: float
    mean_b: float
    a_at_least_b: float
    """The percentage of documents on which A wins or ties. The paper reports this figure."""
    wins: int
    """The number of documents on which A has the higher mean rating."""
    ties: int
    losses: int
    p_binomial: float
    """The p-value of the two-sided sign test of wins against losses."""
    alpha: float | None
    """Krippendorff's alpha of the raters, with each summary as a unit, or None if undefined."""
    same_preference: float | None
    """The percentage of pairs of raters who agree on A, B or a tie, or None if there is no pair."""


def preferences(key: Key, answers: Answers) -> list[Preference]:
    """Compare a study's two systems in each of `DIMENSIONS`, on the documents that were rated."""
    rated = [answers.ratings[item.item] for item in key.items if item.item in answers.ratings]
    if not rated:
        cause = " ".join(answers.warnings)
        raise InputError(f"the results hold no rating of {key.a} against {key.b}. {cause}".strip())
    return [_preference(key, dimension, rated) for dimension in DIMENSIONS]


def _preference(key: Key, dimension: str, rated: Sequence[Mapping[str, Rating]]) -> Preference:
    """Compare the systems in one dimension. `rated` has each document's ratings by rater."""
    index = list(DIMENSIONS).index(dimension)
    means = []
    by_summary = []  # for each summary, its raters' values
    verdicts = []  # for each document, each rater's 1 (for A), 0 or -1 (for B)
    for by_rater in rated:
        a, b = np.array([rating[index] for rating in by_rater.values()]).T
        means.append((a.mean(), b.mean()))
        by_summary += [a.tolist(), b.tolist()]
        verdicts.append(np.sign(a - b).tolist())
    means_a, means_b = np.array(means).T
    wins, ties, losses = outcomes(means_a - means_b)
    return Preference(
        a=key.a,
        b=key.b,
        dimension=dimension,
        n=len(rated),
        mean_a=float(means_a.mean()),
        mean_b=float(means_b.mean()),
        a_at_least_b=100 * (wins + ties) / len(rated),
        wins=wins,
        ties=ties,
        losses=losses,
        p_binomial=binomial_p(wins, losses),
        alpha=krippendorff_alpha(by_summary),
        same_preference=pairwise_agreement(verdicts),
    )


def coverage_warnings(key: Key, answers: Answers) -> list[str]:
    """Return warnings that count a study's items with no rating, or fewer raters than planned."""
    rater_counts = [len(answers.ratings.get(item.item, ())) for item in key.items]
    items_by_problem = {
        "no rating (left out)": rater_counts.count(0),
        f"fewer than {key.raters} raters": sum(0 < n < key.raters for n in rater_counts),
    }
    return [
        f"{key.a} against {key.b}: {count(items, 'item')} of {len(key.items):,} with {problem}."
        for problem, items in items_by_problem.items()
        if items
    ]


def preference_table(comparisons: Sequence[Preference]) -> Table:
    """Make the table that `human-eval analyze` prints, with a row for each comparison."""
    rows = [_cells(comparison) for comparison in comparisons]
    notes = [
        "A >= B counts ties for A, as the SummAE paper does. The test leaves ties out.",
        "Alpha is Krippendorff's, for interval data. Agree: pairs of raters with one preference.",
    ]
    return Table(list(rows[0]), [list(row.values()) for row in rows], notes=notes)


def _cells(preference: Preference) -> dict[str, Cell]:
    """Make a comparison's row, as cells under their columns' headings."""
    return {
        "A": preference.a,
        "B": preference.b,
        "Dimension": preference.dimension,
        "A >= B (%)": preference.a_at_least_b,
        "Wins": preference.wins,
        "Ties": preference.ties,
        "Losses": preference.losses,
        "p (binomial)": p_cell(preference.p_binomial),
        "Mean A": preference.mean_a,
        "Mean B": preference.mean_b,
        "Alpha": preference.alpha,
        "Agree (%)": preference.same_preference,
    }
