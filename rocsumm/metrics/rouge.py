"""ROUGE, from either engine, against any number of references."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from importlib import import_module
from importlib.util import find_spec
from itertools import chain
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rocsumm.errors import InputError
from rocsumm.inputs.limits import MAX_TOKENS
from rocsumm.metrics.metric import Metric, Scores
from rocsumm.metrics.rouge155 import perl_stemmer
from rocsumm.reporting.formatting import quote
from rocsumm.sentences import RULES, Splitter, rejoined
from rocsumm.stats.intervals import Floats
from rocsumm.tasks.protocol import MEASURES, Protocol
from rocsumm.tokens import ASCII, Tokenizer

ENGINES = ("fast", "reference")
MEASURE_LABELS = {"precision": "precision", "recall": "recall", "f1": "F1"}
Engine = Callable[[Sequence[str], Sequence[str]], Sequence[Any]]
"""From references and predictions to each pair's scores by variant."""


@dataclass(frozen=True)
class PairScores:
    """The score against each reference. A document's references are neighbours."""

    values: Scores
    counts: NDArray[np.intp]  # (document,)

    @cached_property
    def _starts(self) -> NDArray[np.intp]:
        return np.cumsum(self.counts) - self.counts

    def mean(self, column: str) -> Floats:
        sums: Floats = np.add.reduceat(self.values[column], self._starts)
        return sums / self.counts

    def highest(self, column: str) -> Floats:
        return np.maximum.reduceat(self.values[column], self._starts)

    def best(self, column: str) -> Floats:
        """Against the reference with this variant's best F1, as rouge-score's `score_multi`."""
        f1 = np.split(self.values[f"{column.partition('.')[0]}.f1"], self._starts[1:])
        values = np.split(self.values[column], self._starts[1:])
        return np.array([own[group.argmax()] for own, group in zip(values, f1, strict=True)])


@dataclass(frozen=True)
class Rouge(Metric):
    """Percentages."""

    variants: tuple[str, ...]
    stemmer: str = "porter"
    reference_rule: str = "mean"
    engine: str = "fast"
    tokenizer: Tokenizer = ASCII
    splitter: Splitter = RULES
    keeps_lines: bool = False
    """Whether a prediction's line breaks are its sentence borders, as a reference's are."""
    name = "rouge"

    @classmethod
    def of(cls, protocol: Protocol, engine: str = "fast", keeps_lines: bool = False) -> "Rouge":
        rules = protocol.variants, protocol.stemmer, protocol.reference_rule
        return cls(*rules, engine, protocol.tokenizer, protocol.splitter, keeps_lines)

    def __post_init__(self) -> None:
        if self.engine not in ENGINES:
            raise InputError(f"no engine {quote(self.engine)}; choose from {', '.join(ENGINES)}")

    @property
    def columns(self) -> Sequence[str]:
        return [f"{variant}.{measure}" for variant in self.variants for measure in MEASURES]

    @property
    def signature(self) -> str:
        """The engine stays out of it, since it changes no score."""
        splitter = self.splitter.name if "rougeLsum" in self.variants else "none"
        tokenizer = "" if self.tokenizer == ASCII else f"|tokenizer:{self.tokenizer.name}"
        return f"stem:{self.stemmer}|refs:{self.reference_rule}|splitter:{splitter}{tokenizer}"

    def score(
        self,
        *,
        predictions: Sequence[str],
        references: Sequence[Sequence[str]],
        sources: Sequence[str] = (),
    ) -> Scores:
        return self.combine(self.score_each(predictions, references))

    def combine(self, pairs: PairScores) -> Scores:
        rule = pairs.best if self.reference_rule == "best" else pairs.mean
        return {column: rule(column) for column in self.columns}

    def score_each(
        self, predictions: Sequence[str], references: Sequence[Sequence[str]]
    ) -> PairScores:
        """Each prediction against each of its references."""
        return self.prepare(predictions, references)()

    def prepare(
        self, predictions: Sequence[str], references: Sequence[Sequence[str]]
    ) -> Callable[[], PairScores]:
        """Check and split the texts, and return a call that scores them as `score_each` does.

        The fast engine lets go of the interpreter, so that call can run beside other work.
        """
        if any(isinstance(group, str) or not group for group in references):
            raise TypeError("each document needs a sequence of one or more references")
        run = self._prepare_pairs(
            [text for text, group in zip(predictions, references, strict=True) for _ in group],
            [reference for group in references for reference in group],
        )
        counts = np.array([len(group) for group in references], dtype=np.intp)
        return lambda: PairScores(run(), counts)

    def score_pairs(self, predictions: Sequence[str], references: Sequence[str]) -> Scores:
        """Each prediction against one reference."""
        return self._prepare_pairs(predictions, references)()

    def _prepare_pairs(
        self, predictions: Sequence[str], references: Sequence[str]
    ) -> Callable[[], Scores]:
        for texts in (predictions, references):
            # The fast engine would score a bare string one character at a time.
            if isinstance(texts, str) or not all(isinstance(text, str) for text in texts):
                raise TypeError("predictions and references must be sequences of strings")
        if len(predictions) != len(references):
            raise ValueError(f"{len(predictions)} predictions for {len(references)} references")
        if "rougeLsum" in self.variants:
            lines = predictions if self.keeps_lines else map(rejoined, predictions)
            predictions = list(map(self.splitter.one_per_line, lines))
            references = list(map(self.splitter.one_per_line, references))
        if not self._engine_tokenizes:
            predictions, references = self.stemmed(predictions), self.stemmed(references)
        build = _fast if self._is_fast else _reference
        engine = build(list(self.variants), self._engine_tokenizes and self.stemmer == "porter")
        return lambda: self._columns_of(engine(references, predictions))

    def _columns_of(self, scores: Sequence[Any]) -> Scores:
        values = chain.from_iterable(pair[variant] for pair in scores for variant in self.variants)
        table = 100 * np.fromiter(values, np.float64).reshape(len(scores), len(self.columns))
        return dict(zip(self.columns, table.T, strict=True))

    def stemmed(self, texts: Sequence[str]) -> list[str]:
        """Texts that score the same with the `ascii` tokenizer and no stemmer, line by line."""
        return ["\n".join(" ".join(line) for line in self._lines(text)) for text in texts]

    def _lines(self, text: str) -> list[list[str]]:
        lines = [list(map(self.stem, self.tokenizer.tokens(line))) for line in text.split("\n")]
        if self.tokenizer != ASCII and sum(map(len, lines)) > MAX_TOKENS:
            raise InputError(
                f"{quote(text)} is over the limit of {MAX_TOKENS:,} tokens, by the tokenizer "
                f"{self.tokenizer.name}"
            )
        return lines

    @cached_property
    def stem(self) -> Callable[[str], str]:
        """From a token to its stem, spelled in `[a-z0-9]`, since the engines read no more."""
        stemmer, hexed = self._stemmer(), self.tokenizer != ASCII or "snowball" in self.stemmer
        if hexed:
            return cache(lambda token: stemmer(token).encode("utf-8", "replace").hex())
        return cache(stemmer)

    def _stemmer(self) -> Callable[[str], str]:
        if self.stemmer == "none":
            return str
        if code := self.stemmer.partition("snowball-")[2]:
            snowball = import_module("Stemmer").Stemmer(code)
            return lambda token: snowball.stemWord(token) or token
        package = "rouge_score_rs" if self._is_fast else "rouge_score"
        porter = import_module(f"{package}.tokenizers").DefaultTokenizer(use_stemmer=True).tokenize
        english = perl_stemmer() if self.stemmer == "rouge155" else lambda word: porter(word)[0]
        return lambda token: english(token) if token.isascii() and token.isalnum() else token

    @property
    def _engine_tokenizes(self) -> bool:
        return self.tokenizer == ASCII and self.stemmer in ("porter", "none")

    @cached_property
    def _is_fast(self) -> bool:
        return self.engine == "fast" and find_spec("rouge_score_rs") is not None


def label(metric: str, short: bool = False) -> str:
    """`rouge1.recall` as `ROUGE-1 recall`, or `R-1 recall`."""
    variant, _, measure = metric.partition(".")
    name = variant.replace("rouge", "R-" if short else "ROUGE-")
    return f"{name} {MEASURE_LABELS[measure]}" if measure else name


def _fast(variants: list[str], stem: bool) -> Engine:
    from rouge_score_rs.rouge_scorer import RougeScorer

    engine: Engine = RougeScorer(variants, use_stemmer=stem).score_batch
    return engine


def _reference(variants: list[str], stem: bool) -> Engine:
    from rouge_score.rouge_scorer import RougeScorer
    from rouge_score.tokenizers import DefaultTokenizer

    # Left to choose its tokenizer, the scorer logs a line, which configures the root logger.
    scorer = RougeScorer(variants, tokenizer=DefaultTokenizer(use_stemmer=stem))
    return lambda *texts: [scorer.score(*pair) for pair in zip(*texts, strict=True)]
