"""A GRU that stays in fp32: under autocast, cuDNN's would run in fp16 and lose small gradients."""

import torch
from torch import Tensor, nn


class Recurrence(nn.Module):
    def __init__(self, inputs: int, width: int) -> None:
        super().__init__()
        self.gru = nn.GRU(inputs, width, batch_first=True)

    def forward(self, x: Tensor, state: Tensor | None = None) -> tuple[Tensor, Tensor]:
        with torch.autocast(x.device.type, enabled=False):
            states, last = self.gru(x.float(), state)
        return states, last
