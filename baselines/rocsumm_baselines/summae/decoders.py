"""From embedded tokens and z to states as wide as the embeddings, which the output layer shares.

Each takes a whole text, or one token at a time with the memory that it last returned.
"""

from typing import Any

import torch
from torch import Tensor, nn

from rocsumm_baselines.summae.recurrence import Recurrence
from rocsumm_baselines.summae.settings import SummAESettings
from rocsumm_baselines.summae.transformer import Stack


class GRUDecoder(nn.Module):
    def __init__(self, settings: SummAESettings) -> None:
        super().__init__()
        self.recurrence = Recurrence(settings.embedding + settings.latent, settings.gru_width)
        self.dropout = nn.Dropout(settings.dropout)
        self.output = nn.Linear(settings.gru_width, settings.embedding)

    def forward(self, x: Tensor, z: Tensor, memory: Any = None) -> tuple[Tensor, Any]:
        joined = torch.cat([x, z[:, None].expand(-1, x.shape[1], -1)], dim=2)
        states, memory = self.recurrence(joined, memory)
        return self.output(self.dropout(states)), memory


class TransformerDecoder(nn.Module):
    def __init__(self, settings: SummAESettings) -> None:
        super().__init__()
        self.from_latent = nn.Linear(settings.latent, settings.embedding, bias=False)
        self.stack = Stack(settings)

    def forward(self, x: Tensor, z: Tensor, memory: Any = None) -> tuple[Tensor, Any]:
        states, memory = self.stack(x + self.from_latent(z)[:, None], None, memory)
        return states, memory
