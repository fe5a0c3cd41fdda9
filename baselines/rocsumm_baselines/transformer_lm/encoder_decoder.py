"""The paper's rivals: an encoder and a decoder, each made of the language model's blocks."""

from collections.abc import Sequence
from contextlib import ExitStack

import numpy as np
import torch
from torch import Tensor

from rocsumm.errors import InputError
from rocsumm_baselines.training.model import Batch
from rocsumm_baselines.training.rows import Arrays, Share
from rocsumm_baselines.transformer_lm.blueprint import Blueprint
from rocsumm_baselines.transformer_lm.copying import Copier, Coverage
from rocsumm_baselines.transformer_lm.pairs import Pair, encoder_decoder_arrays, stacked
from rocsumm_baselines.transformer_lm.search import beam_search
from rocsumm_baselines.transformer_lm.settings import EncoderDecoderSettings, Framing, Search
from rocsumm_baselines.transformer_lm.writer import Writer, logits_at


class EncoderDecoder(Writer):
    def __init__(
        self, settings: EncoderDecoderSettings, blueprint: Blueprint, data: Framing
    ) -> None:
        super().__init__(settings, blueprint, data)
        if (kind := blueprint.config.model_type) != "gpt2":
            raise InputError(
                f"an encoder-decoder needs GPT-2's blocks, which can take cross-attention; "
                f"{settings.base} has {kind}'s"
            )
        self.encoder = blueprint.new_network().base_model
        self.decoder = blueprint.new_network(add_cross_attention=True)
        self.copier = Copier(blueprint.config.hidden_size) if settings.copy else None
        self._start = np.array([blueprint.subwords.end])

    def load_pretrained(self) -> None:
        if (halves := self.settings.pretrained) == "none":
            return
        weights = self.blueprint.pretrained_weights(self.settings.base)
        if halves != "decoder":
            prefix = self.encoder.base_model_prefix
            self.encoder.load_state_dict(
                {name: weights[f"{prefix}.{name}"] for name in self.encoder.state_dict()}
            )
        if halves != "encoder":  # the cross-attention has no counterpart, and stays random
            self.decoder.load_state_dict(self.decoder.state_dict() | weights)

    def arrays(self, pairs: Sequence[Pair], share: Share) -> Arrays:
        return encoder_decoder_arrays(pairs, self._start, share)

    def encode(self, source: Tensor, real: Tensor) -> Tensor:
        """(text, time, width). A mask with four axes replaces the network's causal one."""
        everywhere = real[:, None, None].expand(-1, 1, real.shape[1], -1)
        mask = everywhere if self.settings.bidirectional else None
        states: Tensor = self.encoder(source, attention_mask=mask, use_cache=False)[0]
        return states

    def logits(self, batch: Batch) -> Tensor:
        source, real, index = batch["source"], batch["real"], batch["index"]
        states = self.encode(source, real)
        with ExitStack() as stack:
            if self.copier:
                stack.enter_context(self.copier.attached(self.decoder, source, real, states, index))
            return logits_at(
                index,
                self.decoder,
                input_ids=batch["tokens"],
                encoder_hidden_states=states,
                encoder_attention_mask=real,
            )

    def complete(self, prompts: Sequence[Sequence[int]], search: Search) -> list[str]:
        arrays = stacked([np.array(prompt) for prompt in prompts])
        source, real = (torch.from_numpy(array).to(self.device) for array in arrays)
        states, rules = self.encode(source, real), []
        with ExitStack() as stack:
            if self.copier:
                per_beam = (t.repeat_interleave(search.beams, 0) for t in (source, real, states))
                attention = stack.enter_context(self.copier.attached(self.decoder, *per_beam))
                rules.append(Coverage(attention, search))
            return beam_search(
                self.decoder,
                self.blueprint.subwords,
                [self._start.tolist()] * len(prompts),
                search,
                rules=rules,
                encoder_hidden_states=states,
                encoder_attention_mask=real,
            )
