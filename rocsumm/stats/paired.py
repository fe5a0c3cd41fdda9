"""Paired significance tests on two systems' scores, and the ranges of ranks that follow from them.

In this module, `differences` holds one system's score minus the other's, for each document.
"""

from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from rocsumm.stats.arrays import Floats
from rocsumm.stats.intervals import RESAMPLES
from rocsumm.stats.seeds import NO_SEED_ERROR, SeedError

PERMUTATIONS = 9999
"""How many random permutations the permutation test tries."""
TIE = 1e-9
"""The largest difference that is a tie. Equal scores differ a little if summed in another order."""
ALPHA = 0.05
"""The significance level."""
_SWAPS_PER_BLOCK = 2**21  # bounds the permutation test's memory
_SMALLEST_VARIANCE = TIE**4  # keeps t finite when every document has the same difference


def outcomes(differences: Floats) -> tuple[int, int, int]:
    """Count the documents on which the first system wins, ties and loses."""
    wins = int((differences > TIE).sum())
    losses = int((differences < -TIE).sum())
    return wins, len(differences) - wins - losses, losses


def binomial_p(wins: int, losses: int) -> float:
    """Compute the p-value of the exact two-sided sign test from counts of wins and losses."""
    return sign_test_p(np.repeat([1.0, -1.0], [wins, losses]))


def permutation_p(
    differences: Floats,
    seed_error: SeedError = NO_SEED_ERROR,
    *,
    seed: int = 0,
    resamples: int = PERMUTATIONS,
) -> float:
    """Compute the two-sided p-value of the mean difference by the paired permutation test.

    Each resample swaps the two systems' scores on a random set of documents, and adds a draw of
    `seed_error`. With no seed error, the test is exact if there are no more such sets than
    `resamples`. Otherwise the observed scores count as one more resample, so p is never below
    1 / (resamples + 1).
    """
    untied = differences[np.abs(differences) > TIE]
    size = len(untied)
    if size == 0:
        return 1.0
    if untied.sum() < 0:  # so that `seed_error` gives the same p whichever system comes first
        untied = -untied
    observed_sum = untied.sum()

    def sums_after(swaps: NDArray[np.integer]) -> Floats:
        """Sum the differences in each resample. A swap negates its document's difference."""
        sums: Floats = observed_sum - 2 * (swaps.astype(np.float64) @ untied)
        return sums

    def count_as_extreme(sums: Floats) -> int:
        """Count the sums that are at least as far from zero as the observed one."""
        return int((np.abs(sums) >= abs(observed_sum) - TIE * size).sum())

    if 2**size <= resamples and not seed_error:
        swaps = _all_swaps(size)
        return count_as_extreme(sums_after(swaps)) / len(swaps)
    sums = np.concatenate([sums_after(swaps) for swaps in _random_swaps(size, resamples, seed)])
    # The seeds' error is that of a mean over all documents, and these are sums.
    sums += len(differences) * seed_error.draws(resamples, seed)
    return (count_as_extreme(sums) + 1) / (resamples + 1)


def _all_swaps(size: int) -> NDArray[np.integer]:
    """List every set of documents as a row of 0s and 1s. Row n holds the binary digits of n."""
    return (np.arange(2**size)[:, None] >> np.arange(size)) & 1


def _random_swaps(size: int, resamples: int, seed: int) -> Iterator[NDArray[np.integer]]:
    """Yield random 0s and 1s, in blocks of the shape (resample, document)."""
    random = np.random.RandomState(seed)
    per_block = max(1, _SWAPS_PER_BLOCK // size)
    bytes_per_row = (size + 7) // 8  # one random byte serves eight documents
    for start in range(0, resamples, per_block):
        rows = min(per_block, resamples - start)
        random_bytes = random.randint(256, size=(rows, bytes_per_row), dtype=np.uint8)
        yield np.unpackbits(random_bytes, axis=1, count=size)


def sign_test_p(differences: Floats, seed_error: SeedError = NO_SEED_ERROR) -> float:
    """Compute the two-sided p-value of wins against losses, by the exact binomial test.

    Ties are left out. Training with other seeds might have shifted all the differences. So if
    `seed_error` is given, random shifts are drawn from it, and each tail's probability is averaged
    over the shifts.
    """
    from scipy.special import bdtr  # the binomial distribution function

    untied = np.sort(differences[np.abs(differences) > TIE])
    size = len(untied)
    if size == 0:
        return 1.0
    shifts = seed_error.draws(RESAMPLES if seed_error else 1, seed=0)
    losses = untied.searchsorted(shifts)  # for each shift, the differences that lie below it
    so_few_losses = bdtr(losses, size, 0.5).mean()
    so_few_wins = bdtr(size - losses, size, 0.5).mean()
    return min(1.0, 2 * float(min(so_few_losses, so_few_wins)))


def holm(p_values: Sequence[float] | Floats) -> Floats:
    """Adjust p-values for multiple comparisons by Holm's method, returned in the order given."""
    values = np.asarray(p_values, np.float64)
    order = values.argsort(kind="stable")
    # Of m values, the smallest is multiplied by m, the next by m - 1, and so on. The running
    # maximum keeps a larger value from overtaking a smaller one.
    multipliers = np.arange(len(values), 0, -1)
    adjusted = np.empty_like(values)
    adjusted[order] = np.maximum.accumulate(values[order] * multipliers)
    return np.minimum(adjusted, 1.0)


def paired_t(differences: Floats, seed_errors: Sequence[SeedError] = ()) -> Floats:
    """Compute the two-sided p-value of the paired t-test for each row of (comparison, document).

    `seed_errors` has, for each comparison, the error from the choice of training seeds, which is
    added to the error from the documents. The leaderboard's ranks use this test: with many systems,
    even the permutation test's smallest p would not be significant after Holm's correction.
    """
    from scipy.special import stdtr  # the distribution function of Student's t

    comparisons, size = differences.shape
    if size < 2:
        return np.ones(comparisons)
    gaps = np.abs(differences.mean(axis=1))
    variances = np.maximum(differences.var(axis=1, ddof=1) / size, _SMALLEST_VARIANCE)
    deviations = np.sqrt(variances)
    p_values = 2 * stdtr(size - 1, -gaps / deviations)
    for row, error in enumerate(seed_errors):
        if error:
            p_values[row] = _p_with_seeds(gaps[row], deviations[row], error)
    return np.where(gaps > TIE, p_values, 1.0)


def _p_with_seeds(gap: float, deviation: float, error: SeedError) -> float:
    """Compute the two-sided p-value of a mean difference `gap`, given two sources of error.

    The documents' error is normal, with the standard deviation `deviation`. The training seeds'
    `error` follows Student's t.
    """
    from scipy.special import stdtr

    # Average the tail of the seeds' t distribution over a grid of the documents' errors.
    z = np.linspace(-8, 8, 641)
    tails = stdtr(error.degrees_of_freedom, (deviation * z - gap) / np.sqrt(error.variance))
    return min(1.0, 2 * float(np.average(tails, weights=np.exp(-(z**2) / 2))))


def adjusted_p(scores: Floats, seed_errors: Sequence[SeedError] = ()) -> Floats:
    """Test every pair of systems by `paired_t`, and adjust the p-values by Holm's method.

    `scores` has the shape (system, document), and the result (system, system). `seed_errors` has
    one error for each system.
    """
    errors = seed_errors or [NO_SEED_ERROR] * len(scores)
    rows = []
    for system_scores, error in zip(scores, errors, strict=True):
        rows.append(paired_t(system_scores - scores, [error + other for other in errors]))
    unadjusted = np.array(rows)
    pairs = np.triu_indices(len(scores), 1)  # each pair once
    adjusted = np.ones_like(unadjusted)
    adjusted[pairs] = holm(unadjusted[pairs])
    adjusted.T[pairs] = adjusted[pairs]
    return adjusted


def rank_ranges(means: Floats, p_values: Floats) -> list[tuple[int, int]]:
    """Give each system the best and the worst rank that the significance tests allow.

    A system ranks below all that are significantly better, and above all that are significantly
    worse. `p_values` comes from `adjusted_p`.
    """
    beats = (p_values < ALPHA) & (means[:, None] > means)  # (winner, loser)
    best = 1 + beats.sum(axis=0)
    worst = len(means) - beats.sum(axis=1)
    return list(zip(best.tolist(), worst.tolist(), strict=True))
