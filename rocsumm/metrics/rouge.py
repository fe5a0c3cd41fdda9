"""ROUGE against any number of references, in any language.

The n-grams are matched by an engine: `fast` is the package rouge-score-rs, and `reference` is
Google's rouge-score. Both give the same scores.
"""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property, lru_cache
from importlib import import_module
from itertools import chain
from typing import Any

import numpy as np

from rocsumm.errors import InputError, quote
from rocsumm.files.limits import MAX_TOKENS
from rocsumm.metrics.metric import Values
from rocsumm.metrics.rouge155 import perl_stemmer
from rocsumm.stats.arrays import Floats, Integers
from rocsumm.text.protocol import MEASURES, Protocol
from rocsumm.text.sentences import RULES, on_one_line
from rocsumm.text.tokens import ASCII

ENGINES = ("fast", "reference")
"""The values that `--engine` takes."""
MEASURE_LABELS = {"precision": "precision", "recall": "recall", "f1": "F1"}
"""How each measure is written in a table's heading."""
_BATCH_SIZE = 128  # the pairs whose score objects are in memory at a time
# A `.`, `?` or `!` that a space follows on the same line, perhaps after a closing quote.
_STOP_INSIDE_LINE = re.compile(r"[.?!][^\s.?!]*+[^\S\n]")


@dataclass(frozen=True)
class PairScores:
    """The score of each prediction against each of its references, and ways to combine them."""

    values: Values
    """For each column, one flat array with a score for each reference, in the documents' order."""
    counts: Integers
    """How many references each document has."""

    @cached_property
    def _starts(self) -> Integers:
        """The index in `values` of each document's first reference."""
        return np.cumsum(self.counts) - self.counts

    def mean(self, column: str) -> Floats:
        """Average each document's scores over its references."""
        sums: Floats = np.add.reduceat(self.values[column], self._starts)
        return sums / self.counts

    def highest(self, column: str) -> Floats:
        """Take each document's highest score in this column, whichever reference gave it."""
        return np.maximum.reduceat(self.values[column], self._starts)

    def best(self, column: str) -> Floats:
        """Take each document's score against the reference that has the highest F1.

        This is what `score_multi` of rouge-score does.
        """
        variant = column.partition(".")[0]
        f1_by_document = np.split(self.values[f"{variant}.f1"], self._starts[1:])
        best_references = np.array([f1.argmax() for f1 in f1_by_document])
        scores: Floats = self.values[column][self._starts + best_references]
        return scores


@dataclass(frozen=True)
class Rouge:
    """Computes ROUGE, in percent, with the variants, tokenizer and stemmer of a `Protocol`.

    It scores each prediction whole, so the caller must first shorten it with `Protocol.clip`.
    """

    protocol: Protocol
    engine: str = "fast"
    """One of `ENGINES`."""
    reused: bool = False
    """Whether this scorer meets the same references many times, so it pays to keep their stems."""

    def __post_init__(self) -> None:
        if self.engine not in ENGINES:
            raise InputError(f"no engine {quote(self.engine)}; choose from {', '.join(ENGINES)}")

    def score(self, predictions: Sequence[str], references: Sequence[Sequence[str]]) -> Values:
        """Score each prediction against its references, in each of the protocol's columns."""
        return self.combine(self.score_each(predictions, references))

    def combine(self, pairs: PairScores) -> Values:
        """Give each document one score: the mean over its references, or its best reference's.

        The protocol's `reference_rule` says which.
        """
        rule = pairs.best if self.protocol.reference_rule == "best" else pairs.mean
        return {column: rule(column) for column in self.protocol.metrics}

    def score_each(
        self, predictions: Sequence[str], references: Sequence[Sequence[str]]
    ) -> PairScores:
        """Score each prediction against each of its references separately."""
        if any(isinstance(group, str) or not group for group in references):
            raise TypeError("each document needs a sequence of one or more references")
        variants = self.protocol.variants
        all_references = list(chain.from_iterable(references))
        if "rougeLsum" in variants:  # the engines take each line for a sentence
            predictions = list(map(self._prediction_lines, predictions))
            all_references = list(map(self.reference_lines, all_references))
        counts = list(map(len, references))
        table = self._score_table(variants, predictions, all_references, counts)
        columns = dict(zip(self.protocol.metrics, table.T, strict=True))
        return PairScores(columns, np.array(counts, np.intp))

    def protocol_on(self, references: Iterable[Sequence[str]]) -> Protocol:
        """Return the protocol from which a result on these references takes its signature.

        Its `resplits_references` is True if ROUGE-Lsum replaces any reference's own line breaks.
        `reference_lines` explains when that happens.
        """
        if "rougeLsum" not in self.protocol.variants:
            return self.protocol
        # `strip` copies the text, so first skip the many references that have no line break.
        stripped = (text.strip() for text in chain.from_iterable(references) if "\n" in text)
        resplits = any("\n" in text and self.reference_lines(text) != text for text in stripped)
        return replace(self.protocol, resplits_references=resplits)

    @cached_property
    def reference_lines(self) -> Callable[[str], str]:
        """A function that puts each sentence of a reference on its own line, for ROUGE-Lsum.

        A reference without line breaks is split into sentences. One with line breaks normally
        keeps them, as in rouge-score. But predictions are always split into sentences, so if a
        line holds two sentences, even an identical prediction may score under 100. Only if it
        would is the reference split as a prediction is.
        """

        @lru_cache(2**18)  # every system meets the same references
        def lines(text: str) -> str:
            splitter = self.protocol.splitter
            text = text.strip()
            if self.protocol.as_given or "\n" not in text:
                return splitter.one_per_line(text)
            if splitter == RULES and not _STOP_INSIDE_LINE.search(text):
                return text  # no line can hold two sentences
            as_prediction = self._prediction_lines(text)
            sentences = " " + as_prediction.replace("\n", " \n ") + " "
            if all(f" {line} " in sentences for line in text.split("\n")):
                return text  # each line lies inside one sentence, so it is matched in full
            [[_, recall, _]] = self._score_table(["rougeLsum"], [as_prediction], [text], [1])
            # A recall of 0 means that the text has no tokens.
            return as_prediction if 0 < recall < 100 else text

        return lines

    def _prediction_lines(self, text: str) -> str:
        """Put each sentence of a prediction on its own line, for ROUGE-Lsum.

        Unless `as_given` is set, the prediction's own line breaks are removed first, because extra
        breaks could raise the score.
        """
        if not self.protocol.as_given:
            text = on_one_line(text)
        return self.protocol.splitter.one_per_line(text)

    def _score_table(
        self,
        variants: Sequence[str],
        predictions: Sequence[str],
        references: Sequence[str],
        counts: Sequence[int],
    ) -> Floats:
        """Run the engine, and return its scores in the shape (reference, column).

        `references` is one flat list, and `counts` says how many of them each prediction has.
        """
        protocol = self.protocol
        # The engines know only the `ascii` tokenizer and Porter's stemmer.
        engine_can_tokenize = protocol.tokenizer == ASCII and protocol.stemmer in ("porter", "none")
        if self.reused or not engine_can_tokenize:
            predictions = list(map(self._stemmed, predictions))
            references = list(map(self._stemmed_with_cache, references))
            engine_stems = False
        else:
            engine_stems = protocol.stemmer == "porter"
        repeated: list[str] = []  # each prediction, once for each of its references
        for prediction, count in zip(predictions, counts, strict=True):
            repeated += [prediction] * count
        engine = _fast_engine if self.engine == "fast" else _reference_engine
        pairs = engine(variants, engine_stems, list(references), repeated)
        # A pair maps each variant to its precision, recall and F1.
        values = chain.from_iterable(pair[variant] for pair in pairs for variant in variants)
        shape = (len(repeated), len(MEASURES) * len(variants))
        return 100 * np.fromiter(values, np.float64).reshape(shape)

    @cached_property
    def _stemmed_with_cache(self) -> Callable[[str], str]:
        return lru_cache(2**16)(self._stemmed)

    def _stemmed(self, text: str) -> str:
        """Replace the text by its stems, line by line, for an engine to read with no stemmer."""
        tokenizer = self.protocol.tokenizer
        lines = [tokenizer.tokens(line) for line in text.split("\n")]
        # The limit is also checked when a text is read, but only with the `ascii` tokenizer.
        if tokenizer != ASCII and sum(map(len, lines)) > MAX_TOKENS:
            raise InputError(
                f"{quote(text)} is over the limit of {MAX_TOKENS:,} tokens, by the tokenizer "
                f"{tokenizer.name}"
            )
        return "\n".join([" ".join(map(self.stem, tokens)) for tokens in lines])

    @cached_property
    def stem(self) -> Callable[[str], str]:
        """A function from a token to its stem by the protocol's stemmer.

        The engines read only `[a-z0-9]`. So where a stem might hold other characters, every stem
        is written as the hexadecimal digits of its UTF-8.
        """
        name = self.protocol.stemmer
        stemmer = self._stemmer(name)
        if self.protocol.tokenizer != ASCII or name.startswith("snowball-"):
            return cache(lambda token: stemmer(token).encode("utf-8", "replace").hex())
        return cache(stemmer)

    def _stemmer(self, name: str) -> Callable[[str], str]:
        """Make the stemmer of this name: `none`, `snowball-LANGUAGE`, `porter` or `rouge155`."""
        if name == "none":
            return lambda token: token
        if name.startswith("snowball-"):
            snowball = import_module("Stemmer").Stemmer(name.removeprefix("snowball-"))
            return lambda token: snowball.stemWord(token) or token
        english = perl_stemmer() if name == "rouge155" else self._porter_stemmer()
        return lambda token: english(token) if token.isascii() and token.isalnum() else token

    def _porter_stemmer(self) -> Callable[[str], str]:
        """Return the engine's own Porter stemmer, which is reached through its tokenizer."""
        package = "rouge_score_rs" if self.engine == "fast" else "rouge_score"
        tokenizer = import_module(f"{package}.tokenizers").DefaultTokenizer(use_stemmer=True)
        return lambda token: tokenizer.tokenize(token)[0]


def label(metric: str, short: bool = False) -> str:
    """Write a column such as `rouge1.recall` as `ROUGE-1 recall`, or if `short` as `R-1 recall`."""
    variant, _, measure = metric.partition(".")
    name = variant.replace("rouge", "R-" if short else "ROUGE-")
    return f"{name} {MEASURE_LABELS[measure]}" if measure else name


def _fast_engine(
    variants: Sequence[str], stem: bool, references: list[str], predictions: list[str]
) -> Iterator[Any]:
    """Score each pair of a reference and a prediction with rouge-score-rs."""
    from rouge_score_rs.rouge_scorer import RougeScorer

    scorer = RougeScorer(list(variants), use_stemmer=stem)
    for start in range(0, len(predictions), _BATCH_SIZE):
        batch = slice(start, start + _BATCH_SIZE)
        yield from scorer.score_batch(references[batch], predictions[batch])


def _reference_engine(
    variants: Sequence[str], stem: bool, references: list[str], predictions: list[str]
) -> Iterator[Any]:
    """Score each pair of a reference and a prediction with Google's rouge-score."""
    from rouge_score.rouge_scorer import RougeScorer
    from rouge_score.tokenizers import DefaultTokenizer

    # Left to choose its tokenizer, the scorer logs a line, which configures the root logger.
    scorer = RougeScorer(list(variants), tokenizer=DefaultTokenizer(use_stemmer=stem))
    return map(scorer.score, references, predictions)
