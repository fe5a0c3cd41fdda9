"""Linear layers through oneDNN, for AMD processors, where PyTorch's default (MKL) runs slowly."""

from functools import partial
from typing import Any

import torch
from torch import Tensor, nn
from transformers.pytorch_utils import Conv1D


def is_faster() -> bool:
    processor = str(torch.cpu.get_capabilities().get("cpu_name"))
    return "AMD" in processor and torch.backends.mkldnn.is_available()  # type: ignore[no-untyped-call]


def convert(network: Any) -> None:
    """Change a network on the CPU in place. It gives the same outputs, and can no longer train."""
    for layer in network.modules():
        if type(layer) is Conv1D:  # GPT-2's linear layer, which stores its weight transposed
            layer.weight.data = layer.weight.T.contiguous().T
            vars(layer)["forward"] = partial(_linear, layer.weight.T, layer.bias)
        elif type(layer) is nn.Linear:
            vars(layer)["forward"] = partial(_linear, layer.weight, layer.bias)


def _linear(weight: Tensor, bias: Tensor | None, inputs: Tensor) -> Tensor:
    return nn.functional.linear(inputs.to_mkldnn(), weight, bias).to_dense()
