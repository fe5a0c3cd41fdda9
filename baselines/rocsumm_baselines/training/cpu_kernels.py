"""Dropout, attention and linear layers for training on a CPU. They fit any network, unedited.

PyTorch's own draw dropout's masks slowly, fall back to fp32 for attention with dropout, are slow
at attention in bf16, and multiply slowly in fp32 on AMD processors with AVX-512.
"""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional
from torch.overrides import TorchFunctionMode

from rocsumm.metrics.neural import onednn

_LEVELS = 2**16  # of one draw


class CpuKernels(TorchFunctionMode):
    """Within it, a forward pass uses the functions below in place of PyTorch's."""

    def __init__(self, *, bf16: bool) -> None:
        super().__init__()
        self._own: dict[Any, Callable[..., Tensor]] = {
            functional.dropout: dropout,
            functional.scaled_dot_product_attention: attention,
        }
        if not bf16 and onednn.is_faster():  # bf16 goes through oneDNN anyway
            self._own |= {functional.linear: onednn.linear, torch.addmm: _addmm}

    def __torch_function__(
        self,
        func: Any,
        types: Any,
        args: Sequence[Any] = (),
        kwargs: Mapping[str, Any] | None = None,
    ) -> Any:
        return self._own.get(func, func)(*args, **(kwargs or {}))


def dropout(input: Tensor, p: float = 0.5, training: bool = True, inplace: bool = False) -> Tensor:
    """With 16 random bits for each value, which follow from PyTorch's seed."""
    dropped = round(p * _LEVELS)
    if not training or inplace or not 0 < dropped < _LEVELS:
        return functional.dropout(input, p, training, inplace)
    size, generator = input.numel(), np.random.SFC64(int(torch.randint(2**62, ())))
    draws = generator.random_raw(size // 4 + 1).view(np.uint16)[:size]
    kept = torch.from_numpy((draws >= dropped).view(np.uint8)).view(input.shape)
    output: Tensor = _Masked.apply(input, kept, _LEVELS / (_LEVELS - dropped))  # type: ignore[no-untyped-call]
    return output


class _Masked(torch.autograd.Function):
    """Keeps one byte for each value until the backward pass."""

    @staticmethod
    def forward(ctx: Any, values: Tensor, kept: Tensor, scale: float) -> Tensor:
        ctx.kept, ctx.scale = kept, scale
        return kept.to(values.dtype).mul_(values).mul_(scale)

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor, None, None]:
        return ctx.kept.to(gradient.dtype).mul_(gradient).mul_(ctx.scale), None, None


def attention(
    query: Tensor,
    key: Tensor,
    value: Tensor,
    attn_mask: Tensor | None = None,
    dropout_p: float = 0.0,
    is_causal: bool = False,
    *,
    scale: float | None = None,
    enable_gqa: bool = False,
) -> Tensor:
    """By plain products, an example at a time, so that the weights stay in the CPU's cache."""
    bf16 = torch.is_autocast_enabled("cpu")
    usual = query.ndim == 4 and query.shape[:2] == key.shape[:2]  # (example, head, time, width)
    if not (usual and (bf16 or dropout_p)):
        return functional.scaled_dot_product_attention(
            query, key, value, attn_mask, dropout_p, is_causal, scale=scale, enable_gqa=enable_gqa
        )
    dtype = torch.bfloat16 if bf16 else query.dtype
    if is_causal:
        attn_mask = torch.ones(query.shape[2], key.shape[2], dtype=torch.bool).tril()
    biases: Sequence[Tensor | None] = [None] * len(query)
    if attn_mask is not None:
        if attn_mask.dtype == torch.bool:
            attn_mask = torch.where(attn_mask, 0, -torch.inf)
        # Finite, or a padding token that may attend to nothing would give NaN.
        bias = attn_mask.clamp_min(torch.finfo(dtype).min).to(dtype)
        biases = bias[(None,) * (4 - bias.ndim)].expand(len(query), -1, -1, -1).unbind()
    query = query * (query.shape[3] ** -0.5 if scale is None else scale)
    # Softmax ignores what all keys share, and without it the scores lose less to rounding.
    key = key - key[:, :, :1].detach()
    outputs = []
    for queries, keys, values, own in zip(query, key, value, biases, strict=True):
        scores = queries @ keys.mT
        weights = (scores if own is None else scores.add_(own)).softmax(-1)
        outputs.append(dropout(weights, dropout_p) @ values)
    return torch.stack(outputs)


def _addmm(input: Tensor, mat1: Tensor, mat2: Tensor, **options: Any) -> Tensor:
    """GPT-2's linear layers call this."""
    if options or input.shape != mat2.shape[1:]:
        return torch.addmm(input, mat1, mat2, **options)
    return onednn.linear(mat1, mat2.T.contiguous(), input)
