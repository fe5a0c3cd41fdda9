"""Detect the known ways to raise ROUGE without writing a summary. Each has a name in `FLAGS`."""

import math
from collections import Counter
from collections.abc import Sequence
from functools import lru_cache
from itertools import compress, pairwise

import numpy as np
from numpy.typing import NDArray

from rocsumm.metrics.novelty import searchable
from rocsumm.metrics.rouge import PairScores, Rouge
from rocsumm.tasks.documents import Document, Example
from rocsumm.text.protocol import Protocol
from rocsumm.text.tokens import ASCII, UNICODE, Tokenizer

FLAGS = {
    "fused_tokens": "words joined without spaces carry the score past the word limit",
    "run_on_copy": "most predictions copy the source straight across a sentence border",
    "word_list": "predictions for different documents are largely the same words",
    "matches_references": "over a tenth of the predictions all but equal a reference",
    # Only the board looks for this one, in `leaks.py`.
    "leaked_references": "most of its rare words that the source lacks are the references' own",
}
"""The name of each way of gaming ROUGE that is detected, with its description for users."""
CLIP_FLAGS = ("fused_tokens", "run_on_copy", "word_list")
"""The `FLAGS` that apply only if the protocol cuts each summary to `clip_words` words."""

_MOST_FUSED_GAIN = 1.0  # points of ROUGE-1 recall
_MOST_RUN_ON_COPIES = 0.5  # as a share of the predictions
_MOST_NEIGHBOUR_JACCARD = 0.5
_MOST_MATCHES = 0.1  # as a share of the predictions
_MATCHING_F1 = 90 - 1e-9  # of ROUGE-L. An F1 of 9/10 may be computed as 89.999...

_searchable_source = lru_cache(1024)(searchable)  # `Scorer` sees the same sources many times


def audit(
    clipped: Sequence[str], examples: Sequence[Example], scores: PairScores | None, rouge: Rouge
) -> tuple[str, ...]:
    """Check one system's predictions for ways of gaming ROUGE, and return the `FLAGS` found.

    `clipped` has the scored part of each prediction. `scores` is None if there are no references.
    """
    protocol = rouge.protocol
    tokenizer = protocol.tokenizer
    flags = []
    if limit := protocol.clip_words:
        # With other tokenizers the word limit counts "a-b-c" as three, so joining gains nothing.
        if scores and tokenizer == ASCII:
            gain = _fused_gain(clipped, examples, scores, limit, rouge)
            if gain > _MOST_FUSED_GAIN:
                flags.append("fused_tokens")
        copies = [
            _is_run_on_copy(searchable(text, tokenizer), example.document, tokenizer)
            for text, example in zip(clipped, examples, strict=True)
        ]
        if copies.count(True) > _MOST_RUN_ON_COPIES * len(copies):
            flags.append("run_on_copy")
        if _neighbour_jaccard(clipped, tokenizer) > _MOST_NEIGHBOUR_JACCARD:
            flags.append("word_list")
    if scores and (matches := _matches_a_reference(scores, protocol)).any():
        # A stock answer, such as "No acute findings.", often equals a reference honestly. So only
        # texts that were written once count.
        times_written = Counter(clipped)
        own_matches = [text for text in compress(clipped, matches) if times_written[text] == 1]
        if len(own_matches) > _MOST_MATCHES * len(clipped):
            flags.append("matches_references")
    return tuple(flags)


def text_flags(
    clipped: Sequence[str],
    examples: Sequence[Example],
    scores: PairScores | None,
    protocol: Protocol,
) -> list[tuple[str, ...]]:
    """Return the problems found in each text by itself, for `Scorer`: `empty`, or any of `FLAGS`.

    `word_list` and `leaked_references` need many texts, so they are not checked.
    """
    tokenizer = protocol.tokenizer
    limit = protocol.clip_words
    matches = _matches_a_reference(scores, protocol).tolist() if scores else [False] * len(clipped)
    flags_of_each = []
    for text, example, is_match in zip(clipped, examples, matches, strict=True):
        tokens = searchable(text, tokenizer)
        size = tokens.count(b" ") - 1  # each token has a space on either side
        flags = []
        if size == 0:
            flags.append("empty")
        if limit and tokenizer == ASCII and size > limit:
            flags.append("fused_tokens")
        if limit and _is_run_on_copy(tokens, example.document, tokenizer):
            flags.append("run_on_copy")
        if is_match:
            flags.append("matches_references")
        flags_of_each.append(tuple(flags))
    return flags_of_each


def _matches_a_reference(scores: PairScores, protocol: Protocol) -> NDArray[np.bool_]:
    """For each prediction, whether its ROUGE-L F1 against any one reference is 90 or more."""
    [rouge_l] = (variant for variant in protocol.variants if variant.startswith("rougeL"))
    return scores.highest(f"{rouge_l}.f1") >= _MATCHING_F1


def _fused_gain(
    texts: Sequence[str], examples: Sequence[Example], scores: PairScores, limit: int, rouge: Rouge
) -> float:
    """The mean ROUGE-1 recall that comes from tokens past the word limit.

    The word limit counts "a-b-c" as one word, but ROUGE scores it as three tokens.
    """
    rows = [row for row, text in enumerate(texts) if len(ASCII.spaced(text).split()) > limit]
    if not rows:
        return 0.0
    within_limit = rouge.score_each(
        [" ".join(ASCII.tokens(texts[row])[:limit]) for row in rows],
        [examples[row].references for row in rows],
    )
    gains = scores.mean("rouge1.recall")[rows] - within_limit.mean("rouge1.recall")
    return float(gains.sum()) / len(texts)


def _is_run_on_copy(tokens: bytes, document: Document, tokenizer: Tokenizer) -> bool:
    """Whether the tokens are one copied span of the document that crosses a sentence boundary.

    `tokens` is in the form that `searchable` returns.
    """
    if not tokens.strip() or tokens not in _searchable_source(document.text, tokenizer):
        return False
    return not any(tokens in searchable(sentence, tokenizer) for sentence in document.sentences)


def _neighbour_jaccard(texts: Sequence[str], tokenizer: Tokenizer) -> float:
    """The mean Jaccard similarity between the words of each text and those of the next."""
    # Words are compared even under the tokenizer `characters`: any two texts share their letters.
    word_tokenizer = ASCII if tokenizer == ASCII else UNICODE
    word_sets = (set(word_tokenizer.spaced(text).split()) for text in texts)
    shares = [len(a & b) / max(len(a | b), 1) for a, b in pairwise(word_sets)]
    return math.fsum(shares) / len(shares) if shares else 0.0
