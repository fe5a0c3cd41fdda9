"""Linear layers through oneDNN, for AMD processors with AVX-512, where MKL runs slowly."""

from functools import partial
from typing import Any

import torch
from torch import Tensor, nn


def is_faster() -> bool:
    """Than MKL, PyTorch's default. On an AMD processor with AVX2 alone it is the slower one."""
    features = torch.cpu.get_capabilities()
    suited = "AMD" in str(features.get("cpu_name")) and bool(features.get("avx512_f"))
    return suited and torch.backends.mkldnn.is_available()  # type: ignore[no-untyped-call]


def convert(network: Any) -> None:
    """Change a network on the CPU in place. It gives the same outputs, and can no longer train."""
    from transformers.pytorch_utils import Conv1D  # here, since training needs only `linear`

    for layer in network.modules():
        if type(layer) is Conv1D:  # GPT-2's linear layer, which stores its weight transposed
            layer.weight.data = layer.weight.T.contiguous().T
            vars(layer)["forward"] = partial(linear, weight=layer.weight.T, bias=layer.bias)
        elif type(layer) is nn.Linear:
            vars(layer)["forward"] = partial(linear, weight=layer.weight, bias=layer.bias)


def linear(input: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    """`torch.nn.functional.linear`, with its gradients."""
    return nn.functional.linear(input.to_mkldnn(), weight, bias).to_dense()
