"""Flags for the known ways to raise ROUGE without writing a summary."""

from collections.abc import Sequence
from itertools import pairwise
from statistics import fmean

from rocsumm.documents import Document, Example
from rocsumm.scoring.multireference import F1, RECALL, PairScores, score_documents
from rocsumm.scoring.tokens import tokens
from rocsumm.tasks import Protocol

FLAGS = {
    "fused_tokens": "words joined without spaces carry the score past the word limit",
    "run_on_copy": "most predictions copy the story straight across a sentence border",
    "word_list": "predictions for different stories are largely the same words",
    "matches_references": "over a tenth of the predictions all but equal a reference",
}


def audit(
    *,
    clipped: Sequence[str],
    examples: Sequence[Example],
    scores: PairScores,
    protocol: Protocol,
    engine: str,
) -> tuple[str, ...]:
    raised = {"matches_references": _near_reference_share(scores) > 0.1}
    if protocol.clip_words is not None:
        words = [tokens(text) for text in clipped]
        copies = [_runs_on(w, e.document) for w, e in zip(words, examples, strict=True)]
        raised["fused_tokens"] = _fused_gain(words, examples, scores, protocol, engine) > 1.0
        raised["run_on_copy"] = fmean(copies) > 0.5
        raised["word_list"] = _neighbour_jaccard(words) > 0.5
    return tuple(flag for flag in FLAGS if raised.get(flag))


def _near_reference_share(scores: PairScores) -> float:
    # The last variant is the protocol's ROUGE-L. An F1 of 9/10 may be computed as 89.999...
    return float((scores.highest()[:, -1, F1] >= 90 - 1e-9).mean())


def _fused_gain(
    words: Sequence[list[str]],
    examples: Sequence[Example],
    scores: PairScores,
    protocol: Protocol,
    engine: str,
) -> float:
    """The ROUGE-1 recall that comes from tokens past the word limit."""
    limit = protocol.clip_words or 0
    long = [index for index, row in enumerate(words) if len(row) > limit]
    if not long:
        return 0.0
    cut = score_documents(
        predictions=[" ".join(words[index][:limit]) for index in long],
        references=[examples[index].references for index in long],
        protocol=protocol,
        engine=engine,
    )
    return float((scores.mean()[long, 0, RECALL] - cut.mean()[:, 0, RECALL]).sum()) / len(words)


def _runs_on(words: list[str], document: Document) -> bool:
    def within(text: str) -> bool:
        return f" {' '.join(words)} " in f" {' '.join(tokens(text))} "

    return bool(words) and within(document.text) and not any(map(within, document.sentences))


def _neighbour_jaccard(words: Sequence[list[str]]) -> float:
    shares = [len(a & b) / max(len(a | b), 1) for a, b in pairwise(map(set, words))]
    return fmean(shares) if shares else 0.0
