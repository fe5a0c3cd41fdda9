"""Spearman's rho and Kendall's tau-b between a metric's scores and people's ratings.

They are computed at three levels: `by_summary`, `by_system` and `pooled`. The arguments have one
entry for each summary: `x` is its score, `y` its rating, and `documents` and `systems` are numbers
from 0. Each function returns None if there are too few values, or they do not vary. The intervals
come from a bootstrap over documents.
"""

from dataclasses import dataclass

import numpy as np

from rocsumm.stats.arrays import Floats, Integers
from rocsumm.stats.intervals import bootstrap_intervals, resamples_of
from rocsumm.stats.weighted_ranks import WeightedRanks

_DECIMALS = 9  # equal scores can differ beyond this, having been summed in another order
_FEWEST_VALUES = 3  # any two points correlate perfectly
_SHORT_ROW = 200  # up to this many values, comparing every pair is faster than a call to scipy
_VALUES_PER_BLOCK = 2**14  # few enough to stay in the processor's cache


@dataclass(frozen=True)
class Correlation:
    """Spearman's rho and Kendall's tau-b, each with its 95% interval."""

    spearman: float
    kendall: float
    spearman_interval: tuple[float, float]
    kendall_interval: tuple[float, float]
    n: int
    """The number of documents (summary level), systems (system level) or summaries (pooled)."""


def by_summary(x: Floats, y: Floats, documents: Integers) -> Correlation | None:
    """Correlate scores with ratings within each document, and average over the documents.

    A document is left out if all its scores are equal, or all its ratings.
    """
    order = documents.argsort(kind="stable")
    sizes = np.bincount(documents)
    starts = sizes.cumsum() - sizes
    coefficients = np.full((len(sizes), 2), np.nan)  # (document, rho and tau)
    for size in np.unique(sizes[sizes > 1]):  # documents of one size make one table
        chosen = np.flatnonzero(sizes == size)
        rows = order[starts[chosen, None] + np.arange(size)]  # (document, summary)
        coefficients[chosen] = _correlate_rows(x[rows], y[rows])
    defined = coefficients[~np.isnan(coefficients[:, 0])]
    if len(defined) == 0:
        return None
    return _correlation(defined.mean(axis=0), bootstrap_intervals(defined), len(defined))


def by_system(x: Floats, y: Floats, documents: Integers, systems: Integers) -> Correlation | None:
    """Correlate the systems' mean scores with their mean ratings. It takes three or more systems.

    The means are over the documents for which every system has a summary.
    """
    system_numbers = np.unique(systems)
    shared = np.flatnonzero(np.bincount(documents) == len(system_numbers))
    if len(system_numbers) < _FEWEST_VALUES or len(shared) < 2:
        return None
    rows = np.flatnonzero(np.isin(documents, shared))
    places = system_numbers.searchsorted(systems[rows]), shared.searchsorted(documents[rows])
    times_drawn = np.concatenate(list(resamples_of(len(shared))))  # (resample, document)

    def system_means(values: Floats) -> Floats:
        """Average each system's values: first over all documents, then in each resample."""
        table = np.zeros((len(system_numbers), len(shared)))
        table[places] = values[rows]
        resampled = np.einsum("sd,rd->rs", table, times_drawn) / len(shared)
        return np.vstack([table.mean(axis=1), resampled])

    coefficients = _correlate_rows(system_means(x), system_means(y))
    return _with_intervals(coefficients[0], coefficients[1:], len(system_numbers))


def pooled(x: Floats, y: Floats, documents: Integers) -> Correlation | None:
    """Correlate all summaries at once, whichever document and system they belong to."""
    if len(x) < _FEWEST_VALUES:
        return None
    # A summary's weight in a resample is how often its document was drawn.
    numbers, documents = np.unique(documents, return_inverse=True)
    ranks = WeightedRanks(x.round(_DECIMALS), y.round(_DECIMALS), groups=documents)
    [observed] = ranks.correlate(np.ones((1, len(numbers))))
    blocks = resamples_of(len(numbers), per_block=max(1, _VALUES_PER_BLOCK // len(x)))
    resampled = np.concatenate([ranks.correlate(times_drawn) for times_drawn in blocks])
    return _with_intervals(observed, resampled, len(x))


def _with_intervals(observed: Floats, resampled: Floats, n: int) -> Correlation | None:
    """Add percentile intervals to the observed rho and tau, or return None if either is NaN.

    `resampled` has the shape (resample, 2).
    """
    if np.isnan(observed).any():
        return None
    # A resample in which one side is constant has NaN. The observed row is never NaN.
    low, high = np.nanpercentile(np.vstack([observed, resampled]), [2.5, 97.5], axis=0)
    intervals = np.stack([np.minimum(low, observed), np.maximum(high, observed)], axis=1)
    return _correlation(observed, intervals, n)


def _correlation(coefficients: Floats, intervals: Floats, n: int) -> Correlation:
    """Make a `Correlation` of plain floats from arrays that have rho first and tau second."""
    spearman, kendall = coefficients.tolist()
    spearman_interval, kendall_interval = map(tuple, intervals.tolist())
    return Correlation(spearman, kendall, spearman_interval, kendall_interval, n)


def _correlate_rows(x: Floats, y: Floats) -> Floats:
    """Correlate each row of `x` with the same row of `y`: (row, value) -> (row, rho and tau)."""
    rows, size = x.shape
    if size > _SHORT_ROW:
        return np.array([_correlate_by_scipy(x[row], y[row]) for row in range(rows)])
    step = max(1, _VALUES_PER_BLOCK // size**2)
    blocks = (slice(start, start + step) for start in range(0, rows, step))
    return np.concatenate([_correlate_by_pairs(x[block], y[block]) for block in blocks])


def _correlate_by_scipy(x: Floats, y: Floats) -> Floats:
    """Compute rho and tau of two vectors. Both are NaN if either vector is constant."""
    from scipy.stats import kendalltau, spearmanr  # slow to import

    x = x.round(_DECIMALS)
    y = y.round(_DECIMALS)
    if np.ptp(x) == 0 or np.ptp(y) == 0:  # scipy would warn
        return np.full(2, np.nan)
    return np.array([spearmanr(x, y).statistic, kendalltau(x, y).statistic])


def _correlate_by_pairs(x: Floats, y: Floats) -> Floats:
    """Compute rho and tau of many short rows at once, by comparing every two values of a row."""
    x_signs = np.sign((x[:, :, None] - x[:, None, :]).round(_DECIMALS))  # (row, value, value)
    y_signs = np.sign((y[:, :, None] - y[:, None, :]).round(_DECIMALS))
    # The sum of a value's signs is twice its centred rank, and rho is the cosine of those ranks.
    spearman = _cosine(x_signs.sum(axis=2), y_signs.sum(axis=2))
    # Tau-b is the cosine of the signs themselves.
    kendall = _cosine(x_signs.reshape(len(x), -1), y_signs.reshape(len(y), -1))
    return np.stack([spearman, kendall], axis=1)


def _cosine(a: Floats, b: Floats) -> Floats:
    """Compute the cosine of each row of `a` with the same row of `b`, or NaN if one is all 0."""
    norms = np.sqrt((a * a).sum(axis=1) * (b * b).sum(axis=1))
    with np.errstate(invalid="ignore"):
        cosines: Floats = np.clip((a * b).sum(axis=1) / norms, -1, 1)
    return cosines
