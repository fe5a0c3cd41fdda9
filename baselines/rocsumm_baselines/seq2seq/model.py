"""An encoder-decoder of `transformers`, fine-tuned with loss on the summary's real tokens."""

from collections.abc import Sequence

import numpy as np
from torch import Tensor

from rocsumm.errors import InputError
from rocsumm_baselines.seq2seq.data import Seq2SeqFramer
from rocsumm_baselines.seq2seq.settings import Seq2SeqData, Seq2SeqSettings
from rocsumm_baselines.training.model import Batch
from rocsumm_baselines.training.rows import Arrays, Share
from rocsumm_baselines.transformer_lm.blueprint import Blueprint
from rocsumm_baselines.transformer_lm.pairs import Pair, encoder_decoder_arrays
from rocsumm_baselines.transformer_lm.search import beam_search
from rocsumm_baselines.transformer_lm.settings import Search
from rocsumm_baselines.transformer_lm.writer import Writer, logits_at


class Seq2Seq(Writer):
    def __init__(self, settings: Seq2SeqSettings, blueprint: Blueprint, data: Seq2SeqData) -> None:
        super().__init__(settings, blueprint, data)
        self.framer = Seq2SeqFramer(blueprint, data)
        self.network = blueprint.new_network()
        start = getattr(blueprint.config, "decoder_start_token_id", None)
        opening = blueprint.subwords.opening
        if start is None or len(opening) > 1:
            raise InputError(
                f"model.base: {settings.base} does not say how its decoder starts. Its config.json "
                "needs a decoder_start_token_id, and its tokenizer at most one token before a text"
            )
        # BART's summaries open with <s>. It is given and not predicted, in training and decoding.
        self._start = np.array([start, *opening])
        self.network.generation_config.forced_bos_token_id = opening[0] if opening else None

    def load_pretrained(self) -> None:
        self.network.load_state_dict(self.blueprint.pretrained_weights(self.settings.base))

    def arrays(self, pairs: Sequence[Pair], share: Share) -> Arrays:
        return encoder_decoder_arrays(pairs, self._start, share)

    def logits(self, batch: Batch) -> Tensor:
        # The decoder needs no mask: its padding comes last, where it cannot see it.
        return logits_at(
            batch["index"],
            self.network,
            input_ids=batch["source"],
            attention_mask=batch["real"],
            decoder_input_ids=batch["tokens"],
        )

    def complete(self, prompts: Sequence[Sequence[int]], search: Search) -> list[str]:
        return beam_search(self.network, self.blueprint.subwords, prompts, search)
