"""From embedded tokens (text, time, embedding) and `real` (text, time) to (text, width)."""

import torch
from torch import Tensor, nn

from rocsumm_baselines.summae.recurrence import Recurrence
from rocsumm_baselines.summae.settings import SummAESettings
from rocsumm_baselines.summae.transformer import Stack


def _summed(states: Tensor, real: Tensor) -> Tensor:
    """Over the root of the length, which keeps sentences and paragraphs at a like scale."""
    return (states * real[:, :, None]).sum(1) / real.sum(1, keepdim=True).sqrt()


class TransformerEncoder(nn.Module):
    def __init__(self, settings: SummAESettings) -> None:
        super().__init__()
        self.stack = Stack(settings)
        self.width, self.pooling = settings.embedding, settings.pooling

    def forward(self, x: Tensor, real: Tensor) -> Tensor:
        states: Tensor = self.stack(x, real)[0]
        return _summed(states, real) if self.pooling == "sum" else states[:, 0]


class GRUEncoder(nn.Module):
    """Two directions as two GRUs: a packed sequence would need its lengths on the host."""

    def __init__(self, settings: SummAESettings) -> None:
        super().__init__()
        self.rightward = Recurrence(settings.embedding, settings.gru_width)
        self.leftward = Recurrence(settings.embedding, settings.gru_width)
        self.width, self.pooling = 2 * settings.gru_width, settings.pooling

    def forward(self, x: Tensor, real: Tensor) -> Tensor:
        last = real.sum(1)[:, None, None] - 1
        mirrored = (last - torch.arange(x.shape[1], device=x.device)[:, None]).clamp_min(0)
        backwards = x.take_along_dim(mirrored, dim=1)  # its padding still comes last
        states = torch.cat([self.rightward(x)[0], self.leftward(backwards)[0]], dim=2)
        return (
            _summed(states, real) if self.pooling == "sum" else states.take_along_dim(last, 1)[:, 0]
        )
