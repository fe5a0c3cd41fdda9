"""Extractive baselines, whose summaries are the source's own sentences, one on each line."""

from collections.abc import Iterable, Sequence

import numpy as np

from rocsumm.metrics.rouge import Rouge
from rocsumm.scoring.baselines.oracle import greedy_extract
from rocsumm.scoring.baselines.textrank import centrality
from rocsumm.scoring.benchmark import Benchmark
from rocsumm.tasks.documents import Document, Example


def lead(sentences: int, document: Document) -> str:
    """The document's first sentences, as many as `sentences` says."""
    return "\n".join(document.sentences[:sentences])


def nth_sentence(number: int, document: Document) -> str:
    """The document's nth sentence, counting from 1, or the last one of a shorter document."""
    leading = document.sentences[:number]
    return leading[-1] if leading else ""


def textrank(benchmark: Benchmark) -> list[str]:
    """Each document's three most central sentences, or one if the protocol scores only one."""
    size = 1 if benchmark.protocol.clip_words else 3
    tokenizer = benchmark.protocol.tokenizer
    summaries = []
    for document in benchmark.split.documents:
        ranks = centrality([tokenizer.tokens(sentence) for sentence in document.sentences])
        # Rounded, so that equal sentences tie on every processor, and the earlier is taken.
        best_first = np.argsort(-ranks.round(9), kind="stable")
        summaries.append(_extract(document, best_first[:size].tolist()))
    return summaries


def oracle(benchmark: Benchmark) -> list[str]:
    """For each document, the sentences that best match its references.

    If only one sentence is scored, it is the one with the best ROUGE-1 recall. Otherwise
    `greedy_extract` chooses them, and may miss the best set.
    """
    benchmark.require_references("the oracle")
    # The oracle always chooses by rouge-score's stems, so every convention scores the same texts.
    rouge = Rouge(benchmark.protocol.by_convention("rouge-score"), benchmark.engine)
    examples = benchmark.split.examples
    if benchmark.protocol.clip_words:
        return _best_single_sentences(examples, rouge)
    return [_greedy_summary(example, rouge) for example in examples]


def _greedy_summary(example: Example, rouge: Rouge) -> str:
    def stems(text: str) -> list[str]:
        return list(map(rouge.stem, rouge.protocol.tokenizer.tokens(text)))

    sentences = [stems(sentence) for sentence in example.sentences]
    references = [stems(reference) for reference in example.references]
    return _extract(example.document, greedy_extract(sentences, references))


def _best_single_sentences(examples: Sequence[Example], rouge: Rouge) -> list[str]:
    """Each document's sentence with the best ROUGE-1 recall. The earlier one wins a tie."""
    sentences = []
    references = []
    for example in examples:
        for sentence in example.sentences:
            sentences.append(rouge.protocol.clip(sentence))
            references.append(example.references)
    # Rounded, so that the order of a sum cannot break a tie.
    recalls = rouge.score_each(sentences, references).mean("rouge1.recall").round(9)

    summaries = []
    start = 0
    for example in examples:
        end = start + len(example.sentences)
        summaries.append(example.sentences[recalls[start:end].argmax()])
        start = end
    return summaries


def _extract(document: Document, positions: Iterable[int]) -> str:
    """The sentences at these positions, in the document's order."""
    return "\n".join(document.sentences[position] for position in sorted(positions))
