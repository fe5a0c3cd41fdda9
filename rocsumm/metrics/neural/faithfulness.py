"""Faithfulness: the probability that the source supports each sentence of the summary.

Each sentence of a summary is a claim. `evidence` picks the sentences of the source to check it
against, `windows` cuts those to the model's length, and the best window's probability counts.
"""

import copy
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property, lru_cache
from itertools import pairwise
from statistics import fmean
from typing import Any, NamedTuple

import numpy as np

from rocsumm.metrics.length import WORD
from rocsumm.metrics.metric import Metric, Values
from rocsumm.metrics.neural.cache import cached
from rocsumm.metrics.neural.pretrained import Pretrained
from rocsumm.text.protocol import Protocol
from rocsumm.text.sentences import RULES, Splitter

QUESTION = '{premise}\n\nQuestion: Does this imply that "{claim}"? Yes or No?'
"""The prompt for a model that follows instructions."""
SHORT_SOURCE_WORDS = 100
"""A source with at most this many words, such as a story, is always read whole."""
MOST_EVIDENCE_SENTENCES = 3
"""The most sentences picked as a claim's evidence, from a source over `SHORT_SOURCE_WORDS`."""
MOST_MISSING_SHARE = 0.1
"""If the picked sentences lack a larger share of a claim's words, the whole source is read."""
_DEFAULT_MODEL = "google/flan-t5-base"
_SPARE_TOKENS = 8  # joined texts may take a few more tokens than their parts
Check = tuple[str, str]
"""A claim, and the source to check it against."""
_Words = tuple[str, ...]


class _Row(NamedTuple):
    """Identifies one input to the model: a claim, with one window of its evidence."""

    check: Check
    part: int
    """The index of the claim's part. Only a claim too long for the model has several parts."""
    window: int
    """The index of the window, among those that the evidence was cut into to fit the model."""


class Faithfulness(Metric):
    """The mean probability of support over a summary's sentences, in percent.

    An empty summary scores 0. The model is an entailment classifier, or an encoder-decoder that
    follows instructions.
    """

    name = "faithfulness"
    needs_sources = True
    needs_references = False
    takes_model = True

    def __init__(self, model: str = "") -> None:
        self.model = Pretrained(model or _DEFAULT_MODEL, self.name)
        self._model_was_named = bool(model)
        self._splitter = RULES

    def for_protocol(self, protocol: Protocol) -> Metric:
        if not (protocol.english or self._model_was_named):
            raise self.model.english_only_error()
        metric = copy.copy(self)  # the copy shares the loaded model
        metric._splitter = protocol.splitter
        return metric

    @property
    def signature(self) -> str:
        unit = "sentence" if self._splitter == RULES else self._splitter.name
        rules = f"unit:{unit}|evidence:cover3|long:windows"
        return f"{self.name}:{self.version}|{self.model.signature}|{rules}"

    def label(self, column: str) -> str:
        return "Faithfulness"

    def score(
        self, *, predictions: Sequence[str], sources: Sequence[str], **unused: object
    ) -> Values:
        by_summary = self.score_sentences(predictions, sources)
        means = [fmean(supports) if supports else 0.0 for supports in by_summary]
        return {"score": 100 * np.array(means)}

    def findings(
        self, *, predictions: Sequence[str], sources: Sequence[str]
    ) -> dict[str, list[str]]:
        """Return each summary's least supported sentence, or "" if it has no sentence."""
        by_summary = self.score_sentences(predictions, sources)
        least_supported = []
        for summary, supports in zip(predictions, by_summary, strict=True):
            sentences = claims(summary, self._splitter)
            least_supported.append(sentences[np.argmin(supports)] if sentences else "")
        return {"least_supported": least_supported}

    def score_sentences(
        self, predictions: Sequence[str], sources: Sequence[str]
    ) -> list[list[float]]:
        """Compute the probability of support, from 0 to 1, for each sentence of each summary.

        A sentence that is copied whole from the source gets 1, and needs no model.
        """
        by_summary: list[list[Check]] = []
        for_model: list[Check] = []
        for summary, source in zip(predictions, sources, strict=True):
            checks = [(claim, source) for claim in claims(summary, self._splitter)]
            by_summary.append(checks)
            for_model += [check for check in checks if not is_copied(*check, self._splitter)]
        scores = cached(self.signature, for_model, self._compute)
        support = {check: score for check, [score] in zip(for_model, scores, strict=True)}
        return [[support.get(check, 1.0) for check in checks] for checks in by_summary]

    def _compute(self, checks: list[Check]) -> Iterator[dict[Check, list[float]]]:
        """Yield the support for claims that are not cached, batch by batch.

        A claim gets the highest probability among the windows of its evidence. A claim that is
        too long for the model is checked in parts, and gets their mean.
        """
        rows = self._rows(checks)
        rows_left = Counter(row.check for row in rows)
        best_by_part: dict[Check, dict[int, float]] = defaultdict(dict)
        for batch, inputs in self.model.batches(rows):
            for row, support in zip(batch, self._checker.support(inputs), strict=True):
                best = best_by_part[row.check]
                best[row.part] = max(support, best.get(row.part, 0))
                rows_left[row.check] -= 1
            finished = [row.check for row in batch if rows_left[row.check] == 0]
            yield {check: [fmean(best_by_part[check].values())] for check in finished}

    def _rows(self, checks: list[Check]) -> dict[_Row, list[int]]:
        """Encode the model's inputs: each claim with each window of its evidence, as token ids.

        A claim that is too long is first cut into parts, each with its own evidence.
        """
        checker = self._checker
        tokenizer = self.model.tokenizer

        @lru_cache(maxsize=4096)
        def token_count(text: str) -> int:
            return len(tokenizer.encode(f" {text}", add_special_tokens=False, verbose=False))

        overhead = len(checker.encode(".", "."))  # the prompt's own words, and the markers
        room = self.model.window - overhead - _SPARE_TOKENS
        rows = {}
        for check in checks:
            whole_claim, source = check
            # A claim may fill half of the room, so that at least half is left for its evidence.
            for part, claim in enumerate(windows([whole_claim], room // 2, token_count)):
                sentences = evidence(claim, source, self._splitter)
                premises = windows(sentences, room - token_count(claim), token_count)
                for window, premise in enumerate(premises):
                    rows[_Row(check, part, window)] = checker.encode(premise, claim)
        return rows

    @cached_property
    def _checker(self) -> "_EntailmentClassifier | _YesOrNoModel":
        """The loaded model, in the wrapper for its kind."""
        labels = {str(name).lower(): id for id, name in self.model.config.id2label.items()}
        if "entailment" in labels:
            return _EntailmentClassifier(self.model, labels["entailment"])
        if self.model.config.is_encoder_decoder:
            return _YesOrNoModel(self.model)
        raise self.model.wrong_kind_error(
            "a model with an `entailment` label, or one such as FLAN-T5"
        )


class _EntailmentClassifier:
    """A natural language inference model, whose support is the probability of `entailment`."""

    def __init__(self, model: Pretrained, label: int) -> None:
        self._network = model.load("AutoModelForSequenceClassification")
        self._tokenizer = model.tokenizer
        self._label = label

    def encode(self, premise: str, claim: str) -> list[int]:
        """Encode a premise and a claim as a pair of texts."""
        return list(self._tokenizer.encode(premise, claim))

    def support(self, inputs: dict[str, Any]) -> list[float]:
        """Compute the probability of entailment for each row of a batch."""
        if "token_type_ids" in self._tokenizer.model_input_names:
            # BERT must be told which tokens follow the first separator.
            is_separator = (inputs["input_ids"] == self._tokenizer.sep_token_id).long()
            separators_before = is_separator.cumsum(1) - is_separator
            inputs = inputs | {"token_type_ids": separators_before.clamp(max=1)}
        logits = self._network(**inputs).logits  # (row, label)
        return list(logits.softmax(1)[:, self._label].tolist())


class _YesOrNoModel:
    """An encoder-decoder that is asked `QUESTION`. Its support is the probability of Yes."""

    def __init__(self, model: Pretrained) -> None:
        self._network = model.load("AutoModelForSeq2SeqLM")
        self._tokenizer = model.tokenizer
        self._yes_and_no = [
            self._tokenizer.encode(word, add_special_tokens=False)[0] for word in ("Yes", "No")
        ]

    def encode(self, premise: str, claim: str) -> list[int]:
        """Encode the question of whether the premise implies the claim."""
        return list(self._tokenizer.encode(QUESTION.format(premise=premise, claim=claim)))

    def support(self, inputs: dict[str, Any]) -> list[float]:
        """Compute P(Yes) / (P(Yes) + P(No)) at the answer's first token, for each row."""
        ids = inputs["input_ids"]
        start = ids.new_full((len(ids), 1), self._network.config.decoder_start_token_id)
        output = self._network(**inputs, decoder_input_ids=start, use_cache=False)
        logits = output.logits[:, 0, self._yes_and_no]  # (row, Yes and No)
        return list(logits.softmax(1)[:, 0].tolist())


def claims(summary: str, splitter: Splitter) -> list[str]:
    """Split a summary into its sentences, and leave out any that have no word."""
    return [sentence for sentence in splitter.split(summary) if WORD.search(sentence)]


def is_copied(claim: str, source: str, splitter: Splitter) -> bool:
    """Tell whether the claim is a whole sentence of the source, ignoring case and punctuation."""
    _, words_by_sentence = _split_source(source, splitter)
    return _words(claim) in words_by_sentence


def evidence(claim: str, source: str, splitter: Splitter) -> list[str]:
    """Pick the few source sentences that the claim nearly copies, or else the whole source.

    The model checks a near copy far better against only the copied sentences, because it overlooks
    a changed name in a whole article. A paraphrased claim may rest on any part of the source.
    """
    sentences, words_by_sentence = _split_source(source, splitter)
    if sum(map(len, words_by_sentence)) <= SHORT_SOURCE_WORDS:
        return list(sentences)
    # Greedily take the sentence that covers most of the claim's remaining words and bigrams.
    claim_words = _words(claim)
    uncovered = _words_and_bigrams(claim_words)
    ngrams_by_sentence = [_words_and_bigrams(words) for words in words_by_sentence]
    chosen = []
    for _ in range(MOST_EVIDENCE_SENTENCES):
        gains = [len(ngrams & uncovered) for ngrams in ngrams_by_sentence]
        if max(gains) == 0:
            break
        best = gains.index(max(gains))
        chosen.append(best)
        uncovered -= ngrams_by_sentence[best]
    missing_words = [word for word in claim_words if word in uncovered]
    if len(missing_words) > MOST_MISSING_SHARE * len(claim_words):
        return list(sentences)
    return [sentences[index] for index in sorted(chosen)]


def windows(sentences: Sequence[str], room: int, size: Callable[[str], int]) -> list[str]:
    """Pack all the sentences, in order, into texts whose `size` is at most `room`.

    A sentence is cut only if it is too large for a window of its own.
    """
    packed: list[list[str]] = [[]]
    used = 0
    for sentence in sentences:
        for piece, piece_size in _pieces_that_fit(sentence, room, size):
            if used + piece_size > room and packed[-1]:
                packed.append([])
                used = 0
            packed[-1].append(piece)
            used += piece_size
    return [" ".join(pieces) for pieces in packed]


def _pieces_that_fit(text: str, room: int, size: Callable[[str], int]) -> Iterator[tuple[str, int]]:
    """Halve a text, at a space if possible, until each piece fits. Yield each with its size."""
    text_size = size(text)
    if text_size <= room or len(text) < 2:
        yield text, text_size
        return
    middle = len(text) // 2
    space = text.find(" ", middle, len(text) - 1)
    cut = space if space > 0 else middle
    yield from _pieces_that_fit(text[:cut], room, size)
    yield from _pieces_that_fit(text[cut:].lstrip(), room, size)


def _words(text: str) -> _Words:
    return tuple(WORD.findall(text.casefold()))


def _words_and_bigrams(words: _Words) -> set[object]:
    return {*words, *pairwise(words)}


@lru_cache(maxsize=8)  # a summary's claims come one after another
def _split_source(source: str, splitter: Splitter) -> tuple[tuple[str, ...], tuple[_Words, ...]]:
    """Return the source's sentences, and the words of each."""
    sentences = tuple(splitter.split(source))
    return sentences, tuple(map(_words, sentences))
