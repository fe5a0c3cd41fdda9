"""Sources and their summaries: a subset of CNN/DailyMail, or ROCSumm's validation pairs."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from rocsumm.documents import Example
from rocsumm.errors import InputError
from rocsumm_baselines.seq2seq.settings import Seq2SeqData
from rocsumm_baselines.transformer_lm.articles import Articles
from rocsumm_baselines.transformer_lm.blueprint import Blueprint, load_base
from rocsumm_baselines.transformer_lm.pairs import Framer


class Seq2SeqFramer(Framer):
    """Tokenises as the model's own tokenizer does, so that an exported model reads the same."""

    def __init__(self, blueprint: Blueprint, framing: Seq2SeqData) -> None:
        super().__init__(blueprint, framing)
        self._prefix = framing.prefix

    def room(self, summary_tokens: int) -> int:
        """How many tokens are read of the prefix and the source. The summary has its own room."""
        frame = len(self._subwords.opening) + len(self._subwords.closing)
        if frame + max(summary_tokens, len(self._delimiter)) >= self._context:
            raise InputError(
                f"the model holds {self._context:,} tokens: lower data.target_tokens and "
                "decode.max_tokens, or shorten data.delimiter"
            )
        return min(self._framing.source_tokens, self._context - frame - len(self._delimiter))

    def prompts(self, texts: Sequence[str], summary_tokens: int) -> list[list[int]]:
        return super().prompts([self._prefix + text for text in texts], summary_tokens)

    def frame(self) -> tuple[list[int], list[int]]:
        return self._subwords.opening, [*self._delimiter, *self._subwords.closing]

    def targets(self, summaries: Sequence[str]) -> list[list[int]]:
        return self._subwords.encode([summary.strip() for summary in summaries])


class Seq2SeqPairs(Articles):
    framer = Seq2SeqFramer

    @staticmethod
    def blueprint(settings: Any, texts: Iterable[str]) -> Blueprint:
        base = load_base(settings.base, settings.revision, encoder_decoder=True)
        return base.for_training(settings.dropout)

    def examples(self) -> Iterator[Example]:
        if self.recipe.data.task != "rocsumm":
            return super().examples()
        held_out = set(self.valid_ids)
        stories = [e for e in self.whole_valid.split.examples if e.id not in held_out]
        if not stories:
            raise InputError(
                "on ROCSumm the validation stories are the training data, and data.valid_articles "
                f"holds out all {len(held_out)} of them: lower it"
            )
        return (Example(e.document, (summary,)) for e in stories for summary in e.references)
