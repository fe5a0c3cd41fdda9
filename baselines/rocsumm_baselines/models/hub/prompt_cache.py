"""Read a prompt once for all its beams. The library reads it for each, and copies it each step."""

import inspect
from typing import Any

import torch
from torch import Tensor
from transformers import GenerationMixin
from transformers.cache_utils import DynamicCache, DynamicLayer, EncoderDecoderCache

_TAKEN = inspect.signature(GenerationMixin.prepare_inputs_for_generation).parameters
CACHE = "cache" if "cache" in _TAKEN else "past_key_values"
"""The keyword for a cache, which differs among the releases of transformers that we support."""


def prompt_cache(network: Any, tokens: Tensor, mask: Tensor, beams: int, room: int) -> Any:
    """The cache of all but the last token, with `room` more. None for a kind we do not know."""
    body = network.base_model
    takes = inspect.signature(body.forward).parameters
    if tokens.shape[1] < 2 or not {CACHE, "position_ids"} <= takes.keys():
        return None
    cache: Any = DynamicCache(config=network.config)
    if not cache.layers or any(type(layer) is not DynamicLayer for layer in cache.layers):
        return None  # a sliding window, or a recurrent state
    body(
        input_ids=tokens[:, :-1],
        attention_mask=mask[:, :-1],
        position_ids=(mask[:, :-1].cumsum(1) - 1).clamp_min(0),
        use_cache=True,
        **{CACHE: cache},
    )
    for number, layer in enumerate(cache.layers):
        cache.layers[number] = _InPlace(layer, beams, room)
    return cache


class SourceCache(EncoderDecoderCache):  # type: ignore[misc]
    """An encoder-decoder's cache. Beams of one source share its keys, so those never move."""

    def __init__(self) -> None:
        super().__init__(DynamicCache(), DynamicCache())

    def reorder_cache(self, beam_idx: Tensor) -> None:
        self.self_attention_cache.reorder_cache(beam_idx)


class _InPlace(DynamicLayer):  # type: ignore[misc]
    def __init__(self, filled: Any, beams: int, room: int) -> None:
        super().__init__()
        self.__dict__.update(vars(filled))
        self._shared = self._length = filled.keys.shape[2]
        self._stores = [  # (beam, head, time, width)
            torch.nn.functional.pad(part, (0, 0, 0, room)).repeat_interleave(beams, 0)
            for part in (filled.keys, filled.values)
        ]
        self._show()

    def update(self, key_states: Tensor, value_states: Tensor, *rest: Any, **more: Any) -> Any:
        start, self._length = self._length, self._length + key_states.shape[2]
        for store, states in zip(self._stores, (key_states, value_states), strict=True):
            store[:, :, start : self._length] = states
        self._show()
        return self.keys, self.values

    def reorder_cache(self, beam_idx: Tensor) -> None:
        """A beam's parent has the same prompt, so only what came after it moves."""
        for store in self._stores:
            own = store[:, :, self._shared : self._length]
            own.copy_(own.index_select(0, beam_idx))

    def _show(self) -> None:
        self.keys, self.values = (store[:, :, : self._length] for store in self._stores)
