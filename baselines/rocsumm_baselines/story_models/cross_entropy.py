"""The cross-entropy loss of SummAE and MeanSum, with an optional sampled softmax.

With 2^15 subwords, the output layer and its loss take most of a step's time, so they are computed
together.
"""

from collections.abc import Iterable
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from rocsumm_baselines.shared.batching import Arrays, Rows
from rocsumm_baselines.shared.model import Batch, compute_dtype

_CPU_LOGITS = 2**22  # how many logits a CPU computes at a time: few enough to stay in its cache
_SMALLEST_PROBABILITY = 1e-37  # keeps a logarithm finite in fp32


def decoder_inputs(first_token: int, targets: Tensor) -> Tensor:
    """Shift targets (text, time) right for teacher forcing. Each row starts with `first_token`."""
    return functional.pad(targets[:, :-1], (1, 0), value=first_token)


def token_loss(states: Tensor, table: Tensor, batch: Batch, name: str) -> Tensor:
    """Compute the mean cross-entropy of the logits `states @ table.T`, skipping all padding.

    `states` is (text, time, width), and `table` is (vocabulary, width). The batch holds the arrays
    of `Shard.targets(name, ...)`, and may hold those of `softmax_sample`.
    """
    index = batch[f"{name}.index"]
    dtype = compute_dtype(table)
    states = states.flatten(0, 1).index_select(0, index)  # (token, width)
    targets = batch[f"{name}.target"].flatten()[index]
    candidates = batch.get("softmax.candidates")
    if candidates is not None:
        # To add each candidate's offset to its logit, append the offsets to the table as a column,
        # and a 1 to every state.
        table = torch.cat([table.index_select(0, candidates), batch["softmax.offsets"][:, None]], 1)
        states = functional.pad(states, (0, 1), value=1)
        targets = torch.searchsorted(candidates, targets)
    with torch.autocast(states.device.type, enabled=False):
        loss: Tensor = _LinearCrossEntropy.apply(  # type: ignore[no-untyped-call]
            states.to(dtype), table.to(dtype), targets, batch[f"{name}.weight"]
        )
    return loss


def softmax_sample(
    targets: Iterable[Rows], size: int, vocabulary_size: int, random: np.random.Generator
) -> Arrays:
    """Draw about `size` candidates for a sampled softmax, and an offset for the logit of each.

    The candidates are every target, and a uniform sample of the other subwords, in order of id.
    A sampled subword stands for `others / sampled` of them, so its logit gains the logarithm of
    that ratio. The softmax's denominator is then right on average.
    """
    target_ids = np.unique(np.concatenate([rows.ravel() for rows in targets]))
    others = np.setdiff1d(np.arange(vocabulary_size), target_ids, assume_unique=True)
    # An eighth of `size` is sampled even if the targets alone would fill it.
    wanted = max(size - len(target_ids), size // 8, 1)
    sampled = min(wanted, len(others))
    candidates = np.union1d(target_ids, random.choice(others, sampled, replace=False))
    offset = np.log(len(others) / sampled) if sampled else 0.0
    offsets = np.where(np.isin(candidates, target_ids), 0, offset)
    return {"softmax.candidates": candidates, "softmax.offsets": offsets.astype(np.float32)}


class _LinearCrossEntropy(torch.autograd.Function):
    """A linear layer and its weighted cross-entropy.

    The gradient by the logits is softmax(logits) - one_hot(target). The forward pass turns it into
    the gradients of the states and of the table at once, so no logit is kept for the backward pass.
    """

    @staticmethod
    def forward(
        ctx: Any, states: Tensor, table: Tensor, targets: Tensor, weights: Tensor
    ) -> Tensor:
        chunk_size = max(1, _CPU_LOGITS // len(table)) if states.is_cpu else len(states)
        loss = weights.new_zeros(())
        state_gradients = []
        table_gradient = torch.zeros_like(table)
        for chunk, target, weight in zip(
            torch.split(states, chunk_size),  # (token, width)
            torch.split(targets[:, None], chunk_size),  # (token, 1)
            torch.split(weights[:, None], chunk_size),  # (token, 1)
            strict=True,
        ):
            probabilities = (chunk @ table.T).softmax(dim=1)  # (token, vocabulary)
            of_target = probabilities.gather(1, target)
            loss -= (of_target.float().clamp_min(_SMALLEST_PROBABILITY).log() * weight).sum()

            errors = probabilities  # becomes the gradient by the logits, in place
            if errors.dtype == torch.float32:
                errors.scatter_(1, target, of_target - 1)
            else:
                # Near p = 1, bf16 rounds p - 1 to zero. Minus the sum of the other probabilities is
                # the same number, and stays precise.
                others = errors.scatter_(1, target, 0).sum(1, keepdim=True, dtype=torch.float32)
                errors.scatter_(1, target, -others.to(errors.dtype))
            state_gradients.append((errors @ table) * weight)
            table_gradient.addmm_(errors.T, (chunk * weight).to(chunk.dtype))
        ctx.save_for_backward(torch.cat(state_gradients), table_gradient)
        return loss

    @staticmethod
    def backward(ctx: Any, scale: Tensor) -> tuple[Tensor, Tensor, None, None]:
        state_gradient, table_gradient = ctx.saved_tensors
        return state_gradient * scale, table_gradient * scale, None, None
