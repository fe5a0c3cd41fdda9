"""ROUGE for pairs of texts, from either engine."""

from collections.abc import Sequence
from importlib import import_module
from importlib.util import find_spec
from itertools import chain
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rocsumm.errors import InputError
from rocsumm.phrases import quote
from rocsumm.scoring.rouge155 import stemmed
from rocsumm.sentences import one_sentence_per_line
from rocsumm.tasks import MEASURES, Protocol

Floats = NDArray[np.float64]
ENGINES = ("fast", "reference")


def score_pairs(
    *,
    predictions: Sequence[str],
    references: Sequence[str],
    protocol: Protocol,
    engine: str = "fast",
) -> Floats:
    """Percentages shaped (pair, variant, measure). The predictions are scored as given."""
    if engine not in ENGINES:
        raise InputError(f"no engine {quote(engine)}; choose from {', '.join(ENGINES)}")
    for texts in (predictions, references):
        # The fast engine would score a bare string one character at a time.
        if isinstance(texts, str) or not all(isinstance(text, str) for text in texts):
            raise TypeError("predictions and references must be sequences of strings")
    if len(predictions) != len(references):
        raise ValueError(f"{len(predictions)} predictions for {len(references)} references")
    if "rougeLsum" in protocol.variants:
        predictions = [one_sentence_per_line(text) for text in predictions]
        references = [one_sentence_per_line(text) for text in references]
    if protocol.stemmer == "rouge155":
        predictions, references = list(map(stemmed, predictions)), list(map(stemmed, references))

    run = _fast if _is_fast(engine) else _reference
    scores = run(list(protocol.variants), protocol.stemmer == "porter", references, predictions)
    values = chain.from_iterable(pair[variant] for pair in scores for variant in protocol.variants)
    shape = (len(scores), len(protocol.variants), len(MEASURES))
    return 100 * np.fromiter(values, np.float64).reshape(shape)


def porter_stemmed(texts: Sequence[str], engine: str) -> list[str]:
    """Texts that score the same with no stemmer. Worth it for those that are scored many times."""
    package = "rouge_score_rs" if _is_fast(engine) else "rouge_score"
    tokenizer = import_module(f"{package}.tokenizers").DefaultTokenizer(use_stemmer=True)
    return [" ".join(tokenizer.tokenize(text)) for text in texts]


def _is_fast(engine: str) -> bool:
    return engine == "fast" and find_spec("rouge_score_rs") is not None


def _fast(
    variants: list[str], stem: bool, references: Sequence[str], predictions: Sequence[str]
) -> list[Any]:
    from rouge_score_rs.rouge_scorer import RougeScorer

    return list(RougeScorer(variants, use_stemmer=stem).score_batch(references, predictions))


def _reference(
    variants: list[str], stem: bool, references: Sequence[str], predictions: Sequence[str]
) -> list[Any]:
    from rouge_score.rouge_scorer import RougeScorer
    from rouge_score.tokenizers import DefaultTokenizer

    # Left to choose its tokenizer, the scorer logs a line, which configures the root logger.
    scorer = RougeScorer(variants, tokenizer=DefaultTokenizer(use_stemmer=stem))
    return [scorer.score(*pair) for pair in zip(references, predictions, strict=True)]
