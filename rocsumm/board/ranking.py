"""Rank ranges, so that systems which the data cannot tell apart read as tied."""

import numpy as np
from scipy.special import stdtr

from rocsumm.scoring.rouge import Floats
from rocsumm.scoring.significance import TIE, holm

ALPHA = 0.05


def paired_t(differences: Floats) -> Floats:
    """Two-sided p-values: (comparison, document) -> (comparison,).

    Not the permutation test, whose smallest p is too large to survive Holm on a big board.
    """
    size = differences.shape[1]
    if size < 2:
        return np.ones(len(differences))
    means = np.abs(differences.mean(axis=1))
    errors = np.maximum(differences.std(axis=1, ddof=1) / np.sqrt(size), TIE**2)
    return np.where(means > TIE, 2 * stdtr(size - 1, -means / errors), 1.0)


def adjusted_p(scores: Floats) -> Floats:
    """Holm-corrected over all pairs: (system, document) -> (system, system)."""
    raw = np.array([paired_t(row - scores) for row in scores])
    pairs = np.triu_indices(len(scores), 1)
    adjusted = np.ones_like(raw)
    adjusted[pairs] = adjusted.T[pairs] = holm(raw[pairs])
    return adjusted


def rank_ranges(means: Floats, p_values: Floats) -> list[tuple[int, int]]:
    """From just below those that are surely better, to just above those that are surely worse."""
    beats = (p_values < ALPHA) & (means[:, None] > means)
    return [
        (1 + int(beats[:, system].sum()), len(means) - int(beats[system].sum()))
        for system in range(len(means))
    ]
