"""Seeded confidence intervals for means over documents."""

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
RESAMPLES = 1000
SEED = 0


def bootstrap_intervals(values: Floats, *, seed: int = SEED, resamples: int = RESAMPLES) -> Floats:
    """95% percentile intervals for each column's mean: (document, column) -> (column, 2)."""
    size = len(values)
    columns = np.ascontiguousarray(values.T)
    # numpy promises never to change RandomState's stream, and makes no such promise of Generator.
    random = np.random.RandomState(seed)
    means = np.empty((resamples, len(columns)))
    for row in means:
        drawn = np.bincount(random.randint(size, size=size, dtype=np.int32), minlength=size)
        # einsum and not `@`: BLAS would make the last digits depend on the number of threads.
        row[:] = np.einsum("cd,d->c", columns, drawn.astype(np.float64)) / size
    low, high = np.percentile(means, [2.5, 97.5], axis=0)
    # With equal values, rounding alone could leave the mean outside its interval.
    mean = values.mean(axis=0)
    return np.stack([np.minimum(low, mean), np.maximum(high, mean)], axis=1)
