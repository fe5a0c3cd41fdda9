"""Fine-tune a pre-trained encoder-decoder of `transformers`, such as BART or T5."""

from collections.abc import Iterable, Sequence

import numpy as np
from torch import Tensor

from rocsumm.errors import InputError
from rocsumm_baselines.hub_models.settings import Seq2SeqData, Seq2SeqSettings
from rocsumm_baselines.shared.batching import Arrays, Shard
from rocsumm_baselines.shared.lm.data_module import ArticleDataModule
from rocsumm_baselines.shared.lm.pairs import Framer, Pair, encoder_decoder_arrays
from rocsumm_baselines.shared.lm.search import Prompts, beam_search
from rocsumm_baselines.shared.lm.settings import Search
from rocsumm_baselines.shared.lm.spec import ModelSpec, load_base
from rocsumm_baselines.shared.lm.summarizer import HubSummarizer, logits_at
from rocsumm_baselines.shared.lm.tokenizer import HubTokenizer
from rocsumm_baselines.shared.model import Batch
from rocsumm_baselines.shared.recipe import ArticleRecipe


class Seq2SeqFramer(Framer):
    """Builds the encoder's input, with the special tokens that the base model's tokenizer adds.

    An exported model, which is run with that tokenizer, then reads the same tokens.
    """

    def __init__(self, tokenizer: HubTokenizer, context: int, framing: Seq2SeqData) -> None:
        super().__init__(tokenizer, context, framing)
        self._prefix = framing.prefix

    def source_room(self, summary_tokens: int) -> int:
        """Return how many tokens of `data.prefix` and the source text the encoder reads.

        The summary takes none of the encoder's context, but `summary_tokens` must fit the
        decoder's.
        """
        special = len(self._tokenizer.opening) + len(self._tokenizer.closing)
        if special + max(summary_tokens, len(self._delimiter)) >= self._context:
            raise InputError(
                f"the model holds {self._context:,} tokens: lower data.target_tokens and "
                "decode.max_tokens, or shorten data.delimiter"
            )
        return min(self._framing.source_tokens, self._context - special - len(self._delimiter))

    def frame(self) -> tuple[list[int], list[int]]:
        return self._tokenizer.opening, [*self._delimiter, *self._tokenizer.closing]

    def prompts(self, texts: Sequence[str], summary_tokens: int) -> list[list[int]]:
        return super().prompts([self._prefix + text for text in texts], summary_tokens)

    def targets(self, summaries: Sequence[str]) -> list[list[int]]:
        return self._tokenizer.encode([summary.strip() for summary in summaries])


class Seq2SeqDataModule(ArticleDataModule):
    """Sources and summaries for a pre-trained encoder-decoder."""

    @staticmethod
    def spec(recipe: ArticleRecipe, texts: Iterable[str]) -> ModelSpec:
        base = load_base(recipe.model.base, recipe.model.revision, encoder_decoder=True)
        return base.for_training(recipe.model.dropout)

    @staticmethod
    def framer(spec: ModelSpec, data: Seq2SeqData) -> Framer:
        return Seq2SeqFramer(spec.tokenizer, spec.context, data)


class Seq2Seq(HubSummarizer):
    """A pre-trained encoder-decoder, of which every weight is trained."""

    def __init__(self, settings: Seq2SeqSettings, spec: ModelSpec, data: Seq2SeqData) -> None:
        super().__init__(settings, spec, Seq2SeqFramer(spec.tokenizer, spec.context, data))
        self.network = spec.new_network()
        start = getattr(spec.config, "decoder_start_token_id", None)
        opening = spec.tokenizer.opening
        if start is None or len(opening) > 1:
            raise InputError(
                f"model.base: {settings.base} does not say how its decoder starts. Its config.json "
                "needs a decoder_start_token_id, and its tokenizer at most one token before a text"
            )
        # BART's summaries open with <s>. It is given and not predicted, in training and decoding.
        self._decoder_start = np.array([start, *opening])
        self.network.generation_config.forced_bos_token_id = opening[0] if opening else None

    def load_pretrained(self) -> None:
        self.network.load_state_dict(self.spec.pretrained_weights(self.settings.base))

    def arrays(self, pairs: Sequence[Pair], shard: Shard) -> Arrays:
        return encoder_decoder_arrays(pairs, self._decoder_start, shard)

    def logits(self, batch: Batch) -> Tensor:
        # The decoder needs no mask: its padding comes last, where it cannot see it.
        return logits_at(
            batch["index"],
            self.network,
            input_ids=batch["source"],
            attention_mask=batch["mask"],
            decoder_input_ids=batch["tokens"],
        )

    def complete(self, prompts: Prompts, search: Search) -> list[str]:
        return beam_search(self.network, self.spec.tokenizer, prompts, search)
