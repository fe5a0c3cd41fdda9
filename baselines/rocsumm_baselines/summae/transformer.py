"""Transformer blocks with no cross-attention: all that a decoder knows of its text is in z."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from rocsumm_baselines.summae.settings import SummAESettings

Memory = tuple[Tensor, Tensor]  # keys and values so far: (text, head, time, width)
_POSITIONS = 512


class Block(nn.Module):
    def __init__(self, settings: SummAESettings) -> None:
        super().__init__()
        width, self.heads = settings.embedding, settings.heads
        self.attention_in = nn.Sequential(nn.LayerNorm(width), nn.Linear(width, 3 * width))
        self.attention_out = nn.Linear(width, width)
        self.feed_forward = nn.Sequential(
            nn.LayerNorm(width),
            nn.Linear(width, settings.feed_forward),
            nn.ReLU(),
            nn.Linear(settings.feed_forward, width),
        )
        self.dropout = nn.Dropout(settings.dropout)

    def forward(
        self, x: Tensor, real: Tensor | None, memory: Memory | None
    ) -> tuple[Tensor, Memory]:
        """With `real` (text, time), attend to all real tokens. Without it, attend backwards."""
        parts = self.attention_in(x).unflatten(2, (3, self.heads, -1)).unbind(2)
        queries, keys, values = (part.transpose(1, 2) for part in parts)
        if memory is not None:  # one new token, which may see all of the earlier ones
            keys, values = torch.cat([memory[0], keys], 2), torch.cat([memory[1], values], 2)
        attended = functional.scaled_dot_product_attention(
            queries,
            keys,
            values,
            attn_mask=None if real is None else real[:, None, None],
            is_causal=real is None and memory is None,
        )
        x = x + self.dropout(self.attention_out(attended.transpose(1, 2).flatten(2)))
        return x + self.dropout(self.feed_forward(x)), (keys, values)


class Stack(nn.Module):
    positions: Tensor

    def __init__(self, settings: SummAESettings) -> None:
        super().__init__()
        width = settings.embedding
        self.blocks = nn.ModuleList(Block(settings) for _ in range(settings.layers))
        self.norm = nn.LayerNorm(width)
        angles = torch.arange(_POSITIONS)[:, None] / 10_000 ** (torch.arange(0, width, 2) / width)
        waves = torch.cat([angles.sin(), angles.cos()], dim=1)[:, :width]
        self.register_buffer("positions", waves, persistent=False)

    def forward(
        self, x: Tensor, real: Tensor | None = None, memories: list[Memory] | None = None
    ) -> tuple[Tensor, list[Memory]]:
        start = memories[0][0].shape[2] if memories else 0
        x = x + self.positions[start : start + x.shape[1]]
        updated = []
        for number, block in enumerate(self.blocks):
            x, memory = block(x, real, memories[number] if memories else None)
            updated.append(memory)
        return self.norm(x), updated
