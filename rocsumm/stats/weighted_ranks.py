"""Spearman's rho and Kendall's tau-b of one set of points under many weightings.

A bootstrap resample is the original points, each repeated some number of times. scipy takes no
weights, so it would sort the points again for each of a thousand resamples. Here they are sorted
once, and a resample then costs O(n log k) for n points with k distinct values of y.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from rocsumm.stats.arrays import Floats, Integers


class WeightedRanks:
    """Points (x, y), sorted and ready to be correlated under any weights of their groups.

    Equal points are merged into one cell, as in a contingency table. A level is one distinct
    value of x, or of y. Inside this class, an array's last axis is the weighting.
    """

    def __init__(self, x: Floats, y: Floats, groups: Integers) -> None:
        """`groups` has each point's group, numbered from 0."""
        x_levels = np.unique(x, return_inverse=True)[1]
        y_levels = np.unique(y, return_inverse=True)[1]
        y_count = y_levels.max() + 1
        keys, cells = np.unique(x_levels * y_count + y_levels, return_inverse=True)
        self._x, self._y = np.divmod(keys, y_count)  # each cell's levels, sorted by x and then y
        # These matrices sum weights: of groups into cells, and of cells into levels.
        self._cells_of_groups = _count_matrix(cells, groups)
        self._x_of_cells = _count_matrix(self._x, np.arange(len(keys)))
        self._y_of_cells = _count_matrix(self._y, np.arange(len(keys)))
        self._splits = list(_splits_by_bit(self._y))

    def correlate(self, weights: Floats) -> Floats:
        """Compute rho and tau for each row of weights: (weighting, group) -> (weighting, 2).

        A weight says how often the group's points are repeated. Both coefficients are NaN where
        the repeated points are constant in x or in y.
        """
        cells = self._cells_of_groups @ weights.T  # (cell, weighting)
        x_levels = self._x_of_cells @ cells  # (level, weighting)
        y_levels = self._y_of_cells @ cells
        with np.errstate(invalid="ignore"):
            spearman = self._spearman(cells, x_levels, y_levels)
            kendall = self._kendall(cells, x_levels, y_levels)
        return np.clip(np.stack([spearman, kendall], axis=1), -1, 1)

    def _spearman(self, cells: Floats, x_levels: Floats, y_levels: Floats) -> Floats:
        """Compute rho, which is Pearson's correlation of the ranks."""
        x_ranks = _centred_ranks(x_levels)
        y_ranks = _centred_ranks(y_levels)
        covariance = _dot(cells * x_ranks.take(self._x, axis=0), y_ranks.take(self._y, axis=0))
        x_variance = _dot(x_levels * x_ranks, x_ranks)
        y_variance = _dot(y_levels * y_ranks, y_ranks)
        rho: Floats = covariance / np.sqrt(x_variance * y_variance)
        return rho

    def _kendall(self, cells: Floats, x_levels: Floats, y_levels: Floats) -> Floats:
        """Compute tau-b: (concordant - discordant) / sqrt(untied in x * untied in y)."""
        # Of t points in classes of the sizes s, (t^2 - sum of s^2) / 2 pairs span two classes.
        squared_total = y_levels.sum(axis=0) ** 2
        untied_in_x = (squared_total - _dot(x_levels, x_levels)) / 2
        untied_in_y = (squared_total - _dot(y_levels, y_levels)) / 2
        untied_in_either = (squared_total - _dot(cells, cells)) / 2
        # A pair that is tied in neither x nor y is concordant or discordant.
        untied_in_both = untied_in_x + untied_in_y - untied_in_either
        discordant = sum(split.discordant_pairs(cells) for split in self._splits)
        tau: Floats = (untied_in_both - 2 * discordant) / np.sqrt(untied_in_x * untied_in_y)
        return tau


@dataclass(frozen=True)
class _Split:
    """Counts the discordant pairs among the cells whose y levels first differ in one given bit.

    A cell is a distinct (x, y) point, and its y level is the index of its y among the sorted
    distinct values. Cells whose levels agree in all higher bits form a bucket. In a bucket, each
    cell that has the bit is high, and has a larger y than each low cell. So a low cell is
    discordant with exactly those high cells of its bucket that have a smaller x, which are a run of
    `high`.
    """

    high: Integers
    """The cells whose y level has the bit set, sorted by bucket and then by x."""
    low: Integers
    """The cells whose y level does not have the bit set."""
    run_starts: Integers
    """For each cell in `low`, where the cells that are discordant with it start in `high`."""
    run_ends: Integers
    """For each cell in `low`, the index in `high` just past the cells discordant with it."""

    def discordant_pairs(self, cells: Floats) -> Floats:
        """Count the discordant pairs of points, given the weights (cell, weighting)."""
        running = np.zeros((len(self.high) + 1, cells.shape[1]))
        np.cumsum(cells.take(self.high, axis=0), axis=0, out=running[1:])
        in_run = running.take(self.run_ends, axis=0) - running.take(self.run_starts, axis=0)
        return _dot(cells.take(self.low, axis=0), in_run)


def _splits_by_bit(y: Integers) -> Iterator[_Split]:
    """Yield a `_Split` for each bit of `y`, the y levels of cells sorted by x and then by y."""
    for bit in range(int(y.max()).bit_length()):
        buckets = y >> (bit + 1)
        order = buckets.argsort(kind="stable")
        buckets = buckets[order]
        is_high = ((y[order] >> bit) & 1).astype(bool)
        # Of two cells with one x, the low one comes first, so a tie in x is never counted.
        highs_before = np.cumsum(is_high) - is_high
        bucket_starts = buckets.searchsorted(buckets)
        yield _Split(
            high=order[is_high],
            low=order[~is_high],
            run_starts=highs_before[bucket_starts[~is_high]],
            run_ends=highs_before[~is_high],
        )


def _centred_ranks(levels: Floats) -> Floats:
    """Give each distinct value its points' mean rank, minus the mean rank of all the points.

    `levels` counts the points that have each value, in ascending order: (value, weighting).
    """
    running = levels.cumsum(axis=0)
    total = running[-1]
    ranks: Floats = running - (levels + total) / 2
    return ranks


def _count_matrix(rows: Integers, columns: Integers) -> csr_array:
    """Make a sparse matrix that counts how often each (row, column) is listed."""
    return csr_array((np.ones(len(rows)), (rows, columns)))


def _dot(a: Floats, b: Floats) -> Floats:
    """Take the dot product of each column of `a` with the same column of `b`."""
    products: Floats = np.einsum("iw,iw->w", a, b)
    return products
