"""A key-value cache that makes the beam search of a causal `transformers` network faster.

The library encodes a prompt once for each beam, and copies its keys and values at every step.
Here a prompt is encoded once, a start that all prompts share is encoded once, and only a summary's
own keys and values move. `benchmarks/shortcuts.py` measures the gain.
"""

import inspect
from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor
from transformers.cache_utils import DynamicCache, DynamicLayer

from rocsumm.llm.hub import cache_keyword

CACHE = cache_keyword()
"""The keyword by which the installed release of `transformers` takes a cache."""


def prompt_cache(network: Any, prompts: Sequence[Sequence[int]], beams: int, room: int) -> Any:
    """Run a causal network on all but each prompt's last token, and return the key-value cache.

    The cache has a row for each beam, padded on the left, and space for `room` more tokens. Return
    None if the prompts have only one token, or if the network needs another kind of cache.
    `generate` then makes its own.
    """
    body = network.base_model  # without the output layer
    rows = [list(prompt[:-1]) for prompt in prompts]
    width = max(map(len, rows))
    parameters = inspect.signature(body.forward).parameters
    if not width or CACHE not in parameters or "position_ids" not in parameters:
        return None
    cache: Any = DynamicCache(config=network.config)
    if not cache.layers or any(type(layer) is not DynamicLayer for layer in cache.layers):
        return None  # a sliding window, or a recurrent state

    # For now the padding comes last, where no token sees it, so that a shared start lines up.
    tokens = torch.tensor([row + [0] * (width - len(row)) for row in rows], device=network.device)
    same_in_all = (tokens == tokens[:1]).all(0)[:-1]  # the second pass needs at least one token
    shared_length = int(same_in_all.cumprod(0).sum())
    if shared_length:
        body(input_ids=tokens[:1, :shared_length], use_cache=True, **{CACHE: cache})
        cache.batch_repeat_interleave(len(rows))
    body(input_ids=tokens[:, shared_length:], use_cache=True, **{CACHE: cache})

    for number, layer in enumerate(cache.layers):
        for keys_or_values in (layer.keys, layer.values):  # (prompt, head, time, width)
            for states, row in zip(keys_or_values, rows, strict=True):
                states.copy_(states.roll(width - len(row), 1))  # move the padding to the left
        cache.layers[number] = _PreallocatedLayer(layer, beams, room)
    return cache


class _PreallocatedLayer(DynamicLayer):  # type: ignore[misc]
    """One layer's cache, which writes new keys and values into buffers of the final size."""

    def __init__(self, filled: Any, beams: int, room: int) -> None:
        super().__init__()
        self.__dict__.update(vars(filled))
        self._prompt_length = filled.keys.shape[2]
        self._length = self._prompt_length
        self._buffers = [  # (beam, head, time, width)
            torch.nn.functional.pad(states, (0, 0, 0, room)).repeat_interleave(beams, 0)
            for states in (filled.keys, filled.values)
        ]
        self._expose_filled_part()

    def update(self, key_states: Tensor, value_states: Tensor, *args: Any, **kwargs: Any) -> Any:
        """Add the new tokens' keys and values, and return all keys and all values."""
        start = self._length
        self._length += key_states.shape[2]
        for buffer, states in zip(self._buffers, (key_states, value_states), strict=True):
            buffer[:, :, start : self._length] = states
        self._expose_filled_part()
        return self.keys, self.values

    def reorder_cache(self, beam_idx: Tensor) -> None:
        """Give each beam its parent's cached keys and values.

        A beam and its parent share a prompt, so only the summary's positions are copied.
        """
        for buffer in self._buffers:
            summary = buffer[:, :, self._prompt_length : self._length]
            summary.copy_(summary.index_select(0, beam_idx))

    def _expose_filled_part(self) -> None:
        self.keys, self.values = (buffer[:, :, : self._length] for buffer in self._buffers)
