"""Which examples are in each step's batch, and which part of a batch each process takes.

Batches are built in numpy. In an array of token ids the last axis is time, and 0 pads its end.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rocsumm_baselines.shared.settings import Training

Rows = NDArray[np.integer]
"""An array of token ids, or of other whole numbers."""
Arrays = dict[str, NDArray[Any]]
"""One training step's inputs and targets by name, before they become tensors."""

_POOL_BATCHES = 32  # this many batches are sorted by length together, to save padding
# With `few_shapes`, sequence lengths and counts of targets are rounded up to multiples of these.
_TIME_MULTIPLE = 8
_TARGET_MULTIPLE = 512


class Sampler:
    """Chooses each step's examples from the seed and the step alone, so it has no state to save."""

    def __init__(self, lengths: Rows, train: Training) -> None:
        """`lengths` holds each example's number of tokens."""
        self._lengths = lengths
        self._train = train
        self._batches_in_epoch = train.steps_in_epoch(len(lengths))
        self._cached: tuple[int, Rows] | None = None  # an epoch's number and its batches

    def __call__(self, step: int) -> Rows:
        """Return the indices of the examples in this step's batch."""
        epoch, batch_number = divmod(step, self._batches_in_epoch)
        if self._cached is None or self._cached[0] != epoch:
            self._cached = (epoch, self._batches_of(epoch))
        indices: Rows = self._cached[1][batch_number]
        return indices

    def _batches_of(self, epoch: int) -> Rows:
        """Shuffle the examples into batches of similar length: (batch, example)."""
        # The 0 makes these random numbers differ from those of `StoryCorpus.batch`, which has a 1.
        random = np.random.default_rng([self._train.seed, 0, epoch])
        batch_size = self._train.batch_size
        # `resize` repeats the first few examples, so that the last batch is full.
        order = random.permutation(len(self._lengths))
        order = np.resize(order, self._batches_in_epoch * batch_size)
        pools = np.arange(len(order)) // (_POOL_BATCHES * batch_size)
        order = order[np.lexsort((self._lengths[order], pools))]  # by pool, then by length
        return random.permutation(order.reshape(-1, batch_size))


@dataclass(frozen=True)
class Shard:
    """One part of each batch, for one process or one pass of gradient accumulation.

    Every process builds the same whole batch and then takes its part, so the noise in a batch does
    not depend on the number of processes.
    """

    rank: int = 0
    """Which part this is, counted from 0."""
    parts: int = 1
    """How many parts a batch has."""
    few_shapes: bool = False
    """Whether to pad to round sizes, so that a few recorded CUDA graphs serve every batch."""

    def examples(self, values: NDArray[Any]) -> NDArray[Any]:
        """Take this shard's examples from an array whose first axis covers the whole batch."""
        return values[self.rank :: self.parts]

    def rows(self, rows: Rows) -> Rows:
        """Take this shard's examples from token ids (example, ..., time), as (sequence, time)."""
        sequences = self.examples(rows).reshape(-1, rows.shape[-1])
        return self._padded_to(sequences, _TIME_MULTIPLE)

    def targets(self, name: str, rows: Rows) -> Arrays:
        """Return this shard's target token ids, and the arrays that let a loss skip padding.

        `NAME.target` is (sequence, time). `NAME.index` holds the flat positions of the real tokens.
        `NAME.weight` weights each of them, so that the mean of the shards' losses equals the whole
        batch's loss.
        """
        target = self.rows(rows)
        index = np.flatnonzero(target)
        weight = np.full(len(index), self.parts / np.count_nonzero(rows), np.float32)
        return {
            f"{name}.target": target,
            f"{name}.index": self._padded_to(index, _TARGET_MULTIPLE),
            f"{name}.weight": self._padded_to(weight, _TARGET_MULTIPLE),
        }

    def _padded_to(self, values: NDArray[Any], multiple: int) -> NDArray[Any]:
        """With `few_shapes`, add zeros until the last axis is a multiple of this number."""
        if not self.few_shapes:
            return values
        *leading, size = values.shape
        padded = np.zeros((*leading, round_up(size, multiple)), values.dtype)
        padded[..., :size] = values
        return padded


def round_up(number: int, multiple: int) -> int:
    """Return the smallest multiple of `multiple` that is at least `number`."""
    return (number + multiple - 1) // multiple * multiple
