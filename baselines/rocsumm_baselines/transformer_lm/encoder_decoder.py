"""The encoder-decoder baselines of Khandelwal et al. (2019, sections 2 and 3).

The encoder and the decoder each have the Transformer LM's blocks, so either can start from its
pre-trained weights. The cross-attention between them always starts at random. The copy mechanism
and the coverage penalty are those of Gehrmann et al. (2018).
"""

import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from rocsumm.errors import InputError
from rocsumm_baselines.shared.batching import Arrays, Rows, Shard
from rocsumm_baselines.shared.lm.pairs import (
    Framer,
    Pair,
    PairCorpus,
    encoder_decoder_arrays,
    pad_right,
)
from rocsumm_baselines.shared.lm.search import Prompts, beam_search
from rocsumm_baselines.shared.lm.settings import Framing, Search
from rocsumm_baselines.shared.lm.spec import ModelSpec
from rocsumm_baselines.shared.lm.summarizer import HubSummarizer, logits_at
from rocsumm_baselines.shared.model import Batch
from rocsumm_baselines.transformer_lm.settings import EncoderDecoderSettings

_SMALLEST_PROBABILITY = 1e-30  # keeps a logarithm finite
_CALIBRATION_SOURCES = 16  # at most this many training sources give the mean of an encoder's states


class EncoderDecoder(HubSummarizer):
    """One GPT-2 that encodes the source, and another that attends to it and writes the summary."""

    settings: EncoderDecoderSettings

    def __init__(self, settings: EncoderDecoderSettings, spec: ModelSpec, data: Framing) -> None:
        super().__init__(settings, spec, Framer(spec.tokenizer, spec.context, data))
        if spec.config.model_type != "gpt2":
            raise InputError(
                f"an encoder-decoder needs GPT-2's blocks, which can take cross-attention; "
                f"{settings.base} has {spec.config.model_type}'s"
            )
        self.encoder = spec.new_network().base_model  # without the output layer
        self.decoder = spec.new_network(add_cross_attention=True)
        self.copier = Copier(spec.config.hidden_size) if settings.copy else None
        self._decoder_start = np.array([spec.tokenizer.end])

    def load_pretrained(self) -> None:
        if not self.settings.loads_base_weights:
            return
        weights = self.spec.pretrained_weights(self.settings.base)
        if self.settings.has_pretrained_encoder:
            prefix = self.encoder.base_model_prefix
            self.encoder.load_state_dict(
                {name: weights[f"{prefix}.{name}"] for name in self.encoder.state_dict()}
            )
        if self.settings.has_pretrained_decoder:  # the base has no cross-attention, so that stays
            self.decoder.load_state_dict(self.decoder.state_dict() | weights)

    @torch.no_grad()
    def calibrate(self, corpus: PairCorpus) -> None:
        """Reset a pre-trained encoder's last layer norm, so that its states have a mean of zero.

        distilgpt2's last states are nearly all one large vector, whatever the text. Through the
        random cross-attention, that vector would drown what the decoder has written so far.
        """
        if not self.settings.has_pretrained_encoder:
            return
        self.eval()
        stride = math.ceil(len(corpus.pairs) / _CALIBRATION_SOURCES)
        source, mask = self._padded([pair.prompt for pair in corpus.pairs[::stride]])
        norm = self.encoder.ln_f
        norm.reset_parameters()
        norm.bias -= self.encode(source, mask)[mask].mean(0)

    def _padded(self, sources: Sequence[Rows]) -> tuple[Tensor, Tensor]:
        """Stack sources as tokens (text, time) and their mask, on the model's device."""
        tokens, mask = pad_right(sources)
        return torch.from_numpy(tokens).to(self.device), torch.from_numpy(mask).to(self.device)

    def arrays(self, pairs: Sequence[Pair], shard: Shard) -> Arrays:
        return encoder_decoder_arrays(pairs, self._decoder_start, shard)

    def encode(self, source: Tensor, mask: Tensor) -> Tensor:
        """Map source tokens and their mask (text, time) to states (text, time, width)."""
        attention_mask = None  # a causal encoder cannot see the padding, which comes last
        if self.settings.bidirectional:
            # A mask with four axes (text, 1, query, key) replaces the network's causal one.
            attention_mask = mask[:, None, None].expand(-1, 1, mask.shape[1], -1)
        states: Tensor = self.encoder(source, attention_mask=attention_mask, use_cache=False)[0]
        return states

    def logits(self, batch: Batch) -> Tensor:
        source = batch["source"]
        mask = batch["mask"]
        index = batch["index"]
        states = self.encode(source, mask)
        with ExitStack() as stack:
            if self.copier:
                stack.enter_context(self.copier.attached(self.decoder, source, mask, states, index))
            return logits_at(
                index,
                self.decoder,
                input_ids=batch["tokens"],
                encoder_hidden_states=states,
                encoder_attention_mask=mask,
            )

    def complete(self, prompts: Prompts, search: Search) -> list[str]:
        source, mask = self._padded([np.array(prompt) for prompt in prompts])
        states = self.encode(source, mask)
        rules = []
        with ExitStack() as stack:
            if self.copier:
                for_beams = [t.repeat_interleave(search.beams, 0) for t in (source, mask, states)]
                attention = stack.enter_context(self.copier.attached(self.decoder, *for_beams))
                rules.append(Coverage(attention, search))
            return beam_search(
                self.decoder,
                self.spec.tokenizer,
                [self._decoder_start.tolist()] * len(prompts),
                search,
                rules=rules,
                encoder_hidden_states=states,
                encoder_attention_mask=mask,
            )


class Copier(nn.Module):
    """The copy mechanism: one more attention head over the source, and a gate.

    p(token) = (1 - gate) * softmax(logits)[token] + gate * (the attention on that token's places).
    """

    def __init__(self, width: int) -> None:
        super().__init__()
        self.query = nn.Linear(width, width, bias=False)
        self.gate = nn.Linear(width, 1)

    @contextmanager
    def attached(
        self,
        decoder: Any,
        source: Tensor,
        mask: Tensor,
        source_states: Tensor,
        index: Tensor | None = None,
    ) -> Iterator[Callable[[], Tensor]]:
        """In this `with` block, make the decoder's logits log-probabilities that include copying.

        They are computed at the flat positions `index`, or else at each text's last position. Hooks
        do this, so that the library's `generate` can run the decoder. The block is given a function
        that returns the copy head's latest attention (position, source time).
        """
        latest: dict[str, Tensor] = {}

        def attend(body: nn.Module, arguments: Any, output: Any) -> None:
            hidden = output[0]  # (text, time, width)
            scores = self.query(hidden) @ source_states.mT / hidden.shape[-1] ** 0.5
            attention = scores.float().masked_fill(~mask[:, None], -torch.inf).softmax(-1)
            positions = index if index is not None else _last_positions(hidden)
            latest["attention"] = attention.flatten(0, 1)[positions]
            latest["gate"] = self.gate(hidden).flatten(0, 1)[positions].float().sigmoid()
            latest["source"] = source[positions // hidden.shape[1]]  # each position's own text

        def mix(output_layer: nn.Module, arguments: Any, logits: Tensor) -> Tensor:
            generated = logits.flatten(0, 1).float().softmax(-1) * (1 - latest["gate"])
            copied = latest["attention"] * latest["gate"]
            mixed = generated.scatter_add(1, latest["source"], copied)  # (position, vocabulary)
            return mixed.clamp_min(_SMALLEST_PROBABILITY).log().view_as(logits)

        with (
            decoder.base_model.register_forward_hook(attend),
            decoder.get_output_embeddings().register_forward_hook(mix),
        ):
            yield lambda: latest["attention"]


def _last_positions(hidden: Tensor) -> Tensor:
    """Return the flat position of each text's last token in `hidden` (text, time, width)."""
    texts, length, _ = hidden.shape
    return torch.arange(1, texts + 1, device=hidden.device) * length - 1


class Coverage:
    """A beam search `Rule` that penalises attending to the same source token again and again.

    A source token's coverage is the sum of the attention that it has had. Over its steps, a beam
    pays `decode.coverage` times the sum of max(0, coverage - 1) over the source.
    """

    def __init__(self, attention: Callable[[], Tensor], search: Search) -> None:
        """`attention` returns the copy head's latest attention (beam, source time)."""
        self._attention = attention
        self._weight = search.coverage
        self._beams = search.beams
        self._last_step: tuple[Tensor, Tensor] | None = None  # the summaries and their coverage

    def __call__(self, written: Tensor, scores: Tensor) -> Tensor:
        attention = self._attention()
        if self._last_step is None:
            before = torch.zeros_like(attention)
        else:
            before = self._parents_coverage(written, *self._last_step)
        coverage = before + attention
        self._last_step = (written.clone(), coverage)
        new_excess = (coverage.clamp_min(1) - before.clamp_min(1)).sum(1, keepdim=True)
        return scores - self._weight * new_excess

    def _parents_coverage(self, written: Tensor, parents: Tensor, coverage: Tensor) -> Tensor:
        """For each beam, return the coverage of its parent, the beam that it extends by one token.

        The search reorders beams between steps, so a parent is found by matching tokens.
        """
        by_text = (-1, self._beams)
        stems = torch.unflatten(written[:, :-1], 0, by_text)  # (text, beam, time)
        parents = torch.unflatten(parents, 0, by_text)
        is_parent = (stems[:, :, None] == parents[:, None]).all(-1)  # (text, beam, parent)
        parent = is_parent.int().argmax(-1, keepdim=True)
        return torch.unflatten(coverage, 0, by_text).take_along_dim(parent, 1).flatten(0, 1)
