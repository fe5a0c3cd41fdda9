"""Seeded confidence intervals for means over documents."""

import math
import threading
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import lru_cache

import numpy as np
from numpy.random import RandomState
from numpy.typing import NDArray

Floats = NDArray[np.float64]
RESAMPLES = 1000
SEED = 0
_BLOCK = 2**18  # draws at a time
_KEPT = 2**24  # draws that are worth keeping for the next system, at a byte each
_lock = threading.Lock()


def bootstrap_intervals(values: Floats, *, seed: int = SEED, resamples: int = RESAMPLES) -> Floats:
    """95% percentile intervals for each column's mean: (document, column) -> (column, 2)."""
    size, columns = len(values), np.ascontiguousarray(values.T)
    blocks = _resamples(size, seed, resamples)

    def summed(block: NDArray[np.uint8]) -> Floats:
        # einsum and not `@`: BLAS would make the last digits depend on the number of threads.
        sums: Floats = np.einsum("cd,rd->rc", columns, block.astype(np.float64))
        return sums

    with ThreadPoolExecutor(2) as pool:
        # A pool takes all of its work at once, so it gets only blocks that are in memory anyway.
        sums = list(pool.map(summed, blocks) if isinstance(blocks, list) else map(summed, blocks))
    means = np.sort(np.concatenate(sums) / size, axis=0)
    # With equal values, rounding alone could leave the mean outside its interval.
    low, high, mean = _percentile(means, 2.5), _percentile(means, 97.5), values.mean(axis=0)
    return np.stack([np.minimum(low, mean), np.maximum(high, mean)], axis=1)


def resamples_of(size: int) -> Iterable[NDArray[np.uint8]]:
    """Blocks of (resample, document): how often each document is drawn."""
    return _resamples(size, SEED, RESAMPLES)


def draw_ahead(size: int) -> None:
    """Start drawing the resamples for this many documents, on another core."""
    threading.Thread(target=_resamples, args=(size, SEED, RESAMPLES)).start()


def _resamples(size: int, seed: int, resamples: int) -> Iterable[NDArray[np.uint8]]:
    if size * resamples > _KEPT:
        return _draw(size, seed, resamples)
    with _lock:
        return _kept(size, seed, resamples)


@lru_cache(maxsize=1)
def _kept(size: int, seed: int, resamples: int) -> list[NDArray[np.uint8]]:
    return list(_draw(size, seed, resamples))


def _draw(size: int, seed: int, resamples: int) -> Iterator[NDArray[np.uint8]]:
    # numpy promises never to change RandomState's stream, and makes no such promise of Generator.
    random, step = RandomState(seed), max(1, _BLOCK // size)
    for start in range(0, resamples, step):
        rows = min(step, resamples - start)
        drawn = random.randint(size, size=(rows, size), dtype=np.int64)
        drawn += size * np.arange(rows)[:, None]
        yield np.bincount(drawn.ravel(), minlength=drawn.size).astype(np.uint8).reshape(rows, size)


def _percentile(ordered: Floats, percent: float) -> Floats:
    """`np.percentile` of sorted rows, which would itself import `numpy.ma` on every run."""
    place = (len(ordered) - 1) * (percent / 100)
    below, above, part = ordered[math.floor(place)], ordered[math.ceil(place)], place % 1
    gap = above - below
    found: Floats = below + gap * part if part < 0.5 else above - gap * (1 - part)
    return found
