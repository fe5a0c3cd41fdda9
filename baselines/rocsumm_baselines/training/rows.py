"""Token sequences as padded numpy rows. The last axis is time, and PAD fills its end."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rocsumm_baselines.training.vocabulary import END, MASK, PAD

Rows = NDArray[np.integer]
Arrays = dict[str, NDArray[Any]]


def padded(sequences: Sequence[Sequence[int]], most: int) -> Rows:
    lengths = np.array([min(len(sequence), most) for sequence in sequences])
    rows = np.zeros((len(sequences), max(1, lengths.max())), np.int32)
    rows[np.arange(rows.shape[1]) < lengths[:, None]] = list(chain(*(s[:most] for s in sequences)))
    return rows


def closed(parts: Rows, limit: int) -> Rows:
    """Squeeze the padding out of each row, cut it to fit `limit`, and end it with END."""
    flat = parts.reshape(-1, parts.shape[-1])
    real = flat != PAD
    lengths = real.sum(axis=1)
    if lengths.max() >= limit:
        real &= real.cumsum(axis=1) < limit
        lengths = np.minimum(lengths, limit - 1)
    rows = np.zeros((len(flat), lengths.max() + 1), np.int64)
    rows[np.arange(rows.shape[1]) < lengths[:, None]] = flat[real]
    rows[np.arange(len(rows)), lengths] = END
    return rows.reshape(*parts.shape[:-1], -1)


def masked(rows: Rows, sequences: float, tokens: float, random: np.random.Generator) -> Rows:
    """Pick a share of the sequences, and hide a share of their tokens, but never END."""
    picked = random.random(rows.shape[:-1])[..., None] < sequences
    hidden = picked & (random.random(rows.shape) < tokens) & (rows > END)
    return np.where(hidden, MASK, rows)


@dataclass(frozen=True)
class Share:
    """One process's part of each batch. Every process builds the same whole batch, then cuts it."""

    rank: int = 0
    processes: int = 1
    few_shapes: bool = False
    """Pad to round sizes, so that a few recorded CUDA graphs serve every batch."""

    def examples(self, values: NDArray[Any]) -> NDArray[Any]:
        return values[self.rank :: self.processes]

    def rows(self, rows: Rows) -> Rows:
        """(story, ..., time) -> (sequence, time)"""
        return self._rounded(self.examples(rows).reshape(-1, rows.shape[-1]), 8)

    def targets(self, name: str, rows: Rows) -> Arrays:
        """Where the real tokens are, and weights that make the loss a mean over the whole batch."""
        own = self.rows(rows)
        index = np.flatnonzero(own)
        weight = np.full(len(index), self.processes / np.count_nonzero(rows), np.float32)
        return {
            f"{name}.target": own,
            f"{name}.index": self._rounded(index, 512),
            f"{name}.weight": self._rounded(weight, 512),
        }

    def _rounded(self, values: NDArray[Any], multiple: int) -> NDArray[Any]:
        if not self.few_shapes:
            return values
        *others, size = values.shape
        grown = np.zeros((*others, size + -size % multiple), values.dtype)
        grown[..., :size] = values
        return grown
