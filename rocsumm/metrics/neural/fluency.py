"""Fluency: whether a language model finds a summary about as likely as the human references."""

import copy
import math
import re
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import chain
from typing import Any

import numpy as np

from rocsumm.llm.hub import is_causal
from rocsumm.metrics.metric import Metric, Values
from rocsumm.metrics.neural.cache import cached
from rocsumm.metrics.neural.pretrained import Pretrained
from rocsumm.stats.arrays import Floats
from rocsumm.text.protocol import Protocol

PERCENTILE = 90
"""A summary is fluent if its loss is at most this percentile of the references' losses."""
MIN_FLUENT_PERCENT = 70
"""The percentage of a system's summaries that must be fluent for the system to count as fluent."""
_DEFAULT_MODEL = "openai-community/gpt2"
_LOSS_WITHOUT_WORDS = 1e6  # worse than that of any text with a word
_BYTE_TOKENS = 256  # a BPE vocabulary starts with the bytes, and then goes by frequency
_MANDELBROT_SHIFT = 20  # added to each rank, which flattens Zipf's law for the commonest tokens
_Text = tuple[str]  # the cache takes a tuple of texts, and this metric reads only one


class Fluency(Metric):
    """The metric `fluency`: 100 for a summary that is fluent, and otherwise 0.

    A summary is fluent if its `WordLoss` is at most the 90th percentile of the references' losses.
    A still lower loss only means a blander text, so the metric is pass or fail, and names no
    system as the best.
    """

    name = "fluency"
    higher_is_better = None
    takes_model = True

    def __init__(self, model: str = "") -> None:
        self.loss = WordLoss(model or _DEFAULT_MODEL)
        self.references: Sequence[Sequence[str]] = ()
        """The references that set the threshold. If empty, those given to `score` set it."""
        self._model_was_named = bool(model)

    def for_protocol(self, protocol: Protocol) -> Metric:
        if not (protocol.english or self._model_was_named):
            raise self.loss.model.english_only_error()
        return self

    @property
    def signature(self) -> str:
        return f"{self.loss.signature}|gate:p{PERCENTILE}"

    def label(self, column: str) -> str:
        return "Fluent (%)"

    def calibrated(self, references: Sequence[Sequence[str]]) -> Metric:
        metric = copy.copy(self)  # the copy shares the loaded model
        metric.references = references
        return metric

    def for_correlation(self) -> Metric:
        return self.loss

    def score(
        self, *, predictions: Sequence[str], references: Sequence[Sequence[str]], **unused: object
    ) -> Values:
        all_references = list(chain.from_iterable(self.references or references))
        losses = self.loss.of([*all_references, *predictions])
        reference_losses, prediction_losses = np.split(losses, [len(all_references)])
        threshold = np.percentile(reference_losses, PERCENTILE)
        fluent = (prediction_losses <= threshold) & (prediction_losses < _LOSS_WITHOUT_WORDS)
        return {"score": np.where(fluent, 100.0, 0.0)}


class WordLoss(Metric):
    """A language model's loss per word, minus the loss that the words' rarity alone would cause.

    Without that allowance, a list of common words would beat a sentence with rare ones. `score`
    returns the loss negated, which is SLOR (Pauls and Klein, 2012), so that higher is better.
    """

    name = "fluency"
    needs_references = False

    def __init__(self, model: str) -> None:
        self.model = Pretrained(model, self.name)

    @property
    def signature(self) -> str:
        return (
            f"{self.name}:{self.version}|{self.model.signature}|loss:word|unigram:zipf|long:windows"
        )

    def label(self, column: str) -> str:
        return "Fluency (SLOR)"

    def score(self, *, predictions: Sequence[str], **unused: object) -> Values:
        return {"score": -self.of(predictions)}

    def of(self, texts: Sequence[str]) -> Floats:
        """Compute each text's loss per word, minus its allowance for rare words."""
        loss, allowance = self.parts(texts).T
        net: Floats = loss - allowance
        return net

    def parts(self, texts: Sequence[str]) -> Floats:
        """Compute each text's loss and its allowance, in nats per word, in the shape (text, 2).

        The allowance is the loss that the words' rarity alone would cause. Both are per word,
        because per token the most fluent text would be a story with hyphens between its words.
        """
        texts = [" ".join(text.split()) for text in texts]  # line breaks must not change the loss
        word_counts = np.array([_word_count(text) for text in texts])
        with_words = np.flatnonzero(word_counts)
        totals = cached(self.signature, [(texts[index],) for index in with_words], self._compute)
        parts = np.tile([_LOSS_WITHOUT_WORDS, 0.0], (len(texts), 1))
        parts[with_words] = np.reshape(totals, (-1, 2)) / word_counts[with_words, None]
        return parts

    def _allowance(self, text: str) -> float:
        """Estimate the text's total loss under a unigram model, by Zipf's law.

        A BPE tokenizer numbers its tokens roughly by frequency, so an id gives a rank r. Of V
        tokens, that of rank r has the probability 1 / (H * r), where H is about ln V + gamma.
        """
        tokenizer = self.model.tokenizer
        harmonic = math.log(len(tokenizer)) + np.euler_gamma

        def token_loss(id: int) -> float:
            rank = max(id - _BYTE_TOKENS, 0) + _MANDELBROT_SHIFT
            return math.log(harmonic * rank)

        # Cap a word's allowance at that of two of the rarest tokens, in case it is many words
        # joined together.
        most_per_word = 2 * math.log(harmonic * len(tokenizer))
        words = re.findall(r" ?\S+", text)  # BPE joins a space to the word that follows it
        ids_by_word = tokenizer(words, add_special_tokens=False, verbose=False)["input_ids"]
        return math.fsum(min(most_per_word, sum(map(token_loss, ids))) for ids in ids_by_word)

    @cached_property
    def _network(self) -> Any:
        if not is_causal(self.model.config):
            raise self.model.wrong_kind_error("a left-to-right language model, such as GPT-2")
        return self.model.load("AutoModelForCausalLM")

    def _compute(self, texts: list[_Text]) -> Iterator[dict[_Text, list[float]]]:
        """Yield the total loss and the `_allowance` of each uncached text, batch by batch."""
        network = self._network
        rows: dict[tuple[_Text, int], Sequence[int]] = {}
        losses: dict[_Text, list[float]] = {}  # for each window, with NaN until it is scored
        for text in texts:
            windows = self._windows(text[0])
            rows |= {(text, number): ids for number, ids in enumerate(windows)}
            losses[text] = [math.nan] * len(windows)
        for keys, inputs in self.model.batches(rows):
            for (text, number), loss in zip(keys, _summed_losses(network, inputs), strict=True):
                losses[text][number] = loss
            finished = {}
            for text, _ in keys:
                total = sum(losses[text])
                if not math.isnan(total) and text not in finished:
                    finished[text] = [total, self._allowance(text[0])]
            yield finished

    def _windows(self, text: str) -> list[list[int]]:
        """Cut a text's token ids into windows that the model can read, each after a start token."""
        tokenizer = self.model.tokenizer
        start_token = tokenizer.bos_token_id
        if start_token is None:
            start_token = tokenizer.eos_token_id
        ids = tokenizer.encode(text, add_special_tokens=False, verbose=False)
        room = self.model.window - 1
        starts = range(0, max(len(ids), 1), room)  # a text with no tokens still gets one window
        return [[start_token, *ids[start : start + room]] for start in starts]


def _word_count(text: str) -> int:
    """Count the pieces between spaces that are more than punctuation."""
    return len([piece for piece in text.split() if re.search(r"\w", piece)])


def _summed_losses(network: Any, inputs: dict[str, Any]) -> list[float]:
    """Compute the total loss of each row's tokens after the first."""
    from torch.nn.functional import cross_entropy

    logits = network(**inputs, use_cache=False).logits  # (row, token, vocabulary)
    lengths = inputs["attention_mask"].sum(1).tolist()
    # The logits at each position predict the next token.
    return [
        float(cross_entropy(row_logits[: length - 1], ids[1:length], reduction="sum"))
        for row_logits, ids, length in zip(logits, inputs["input_ids"], lengths, strict=True)
    ]
