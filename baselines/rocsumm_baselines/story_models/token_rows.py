"""Pad arrays of token ids, add END to them, and mask them. Their last axis is always time."""

from collections.abc import Sequence
from itertools import chain

import numpy as np

from rocsumm_baselines.shared.batching import Rows
from rocsumm_baselines.story_models.tokenizer import END, MASK, PAD


def padded(sequences: Sequence[Sequence[int]], limit: int) -> Rows:
    """Stack sequences as rows (sequence, time), each cut to `limit` tokens and filled with PAD."""
    cut = [sequence[:limit] for sequence in sequences]
    lengths = np.array([len(sequence) for sequence in cut])
    rows = np.zeros((len(cut), max(1, lengths.max())), np.int32)
    is_token = np.arange(rows.shape[1]) < lengths[:, None]
    rows[is_token] = list(chain.from_iterable(cut))
    return rows


def with_end(rows: Rows, limit: int) -> Rows:
    """Remove the PADs within each row and append END, keeping at most `limit` tokens with the END.

    Several padded sentences in one row thus become one sequence, padded only at its end.
    """
    flat = rows.reshape(-1, rows.shape[-1])
    is_kept = flat != PAD
    lengths = is_kept.sum(axis=1)
    if lengths.max() >= limit:
        is_kept &= is_kept.cumsum(axis=1) < limit
        lengths = np.minimum(lengths, limit - 1)
    ended = np.zeros((len(flat), lengths.max() + 1), np.int64)
    ended[np.arange(ended.shape[1]) < lengths[:, None]] = flat[is_kept]
    ended[np.arange(len(ended)), lengths] = END
    return ended.reshape(*rows.shape[:-1], -1)


def masked(
    rows: Rows, sequence_share: float, token_share: float, random: np.random.Generator
) -> Rows:
    """Pick a share of the rows, and replace a share of their tokens with MASK (section 4.2)."""
    in_picked_row = random.random(rows.shape[:-1])[..., None] < sequence_share
    is_picked = random.random(rows.shape) < token_share
    is_text = rows > END  # neither PAD nor END
    return np.where(in_picked_row & is_picked & is_text, MASK, rows)
