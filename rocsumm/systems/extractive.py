"""Summaries made of the source's own sentences, one on each line."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from rocsumm.documents import Document, Example
from rocsumm.evaluation.benchmark import Benchmark
from rocsumm.metrics.rouge import Rouge
from rocsumm.tasks.protocol import Protocol

_DOCUMENTS_AT_ONCE = 500


def lead(sentences: int, document: Document) -> str:
    return "\n".join(document.sentences[:sentences])


def nth_sentence(number: int, document: Document) -> str:
    return document.sentences[number - 1]


def oracle(benchmark: Benchmark) -> list[str]:
    """The extract that scores best against the references."""
    examples, protocol = benchmark.split.examples, benchmark.task.protocol
    # One oracle, whatever convention it is then scored by.
    rouge = replace(benchmark, protocol=protocol).rouge
    if protocol.clip_words:
        return _best_sentences(examples, protocol, rouge)
    rouge = replace(rouge, variants=("rouge1", "rouge2"), stemmer="none")
    starts = range(0, len(examples), _DOCUMENTS_AT_ONCE)
    return [
        text for at in starts for text in _greedy(examples[at : at + _DOCUMENTS_AT_ONCE], rouge)
    ]


def _best_sentences(examples: Sequence[Example], protocol: Protocol, rouge: Rouge) -> list[str]:
    """Each document's sentence with the best ROUGE-1 recall, the first on ties."""
    scores = rouge.score_each(
        [protocol.clip(text) for example in examples for text in example.sentences],
        [example.references for example in examples for _ in example.sentences],
    )
    recall = scores.mean("rouge1.recall").round(9)  # so that the order of a sum cannot break a tie
    groups = np.split(recall, np.cumsum([len(example.sentences) for example in examples])[:-1])
    return [e.sentences[group.argmax()] for e, group in zip(examples, groups, strict=True)]


def _greedy(examples: Sequence[Example], rouge: Rouge) -> list[str]:
    """Add the sentence that most raises ROUGE-1 F1 + ROUGE-2 F1, until none raises it."""
    stems = [rouge.porter_stemmed(example.sentences) for example in examples]
    references = rouge.porter_stemmed([example.references[0] for example in examples])
    chosen: list[list[int]] = [[] for _ in examples]
    best = [0.0] * len(examples)
    growing = list(range(len(examples)))
    while growing:  # one round adds a sentence to every article, in one call to the engine
        trials = [
            (article, number)
            for article in growing
            for number in range(len(examples[article].sentences))
            if number not in chosen[article]
        ]
        scores = rouge.score_pairs(
            [_joined(stems[article], [*chosen[article], n]) for article, n in trials],
            [references[article] for article, _ in trials],
        )
        values, additions = scores["rouge1.f1"] + scores["rouge2.f1"], {}
        for (article, number), value in zip(trials, values.tolist(), strict=True):
            if value > best[article] + 1e-9:
                best[article], additions[article] = value, number
        for article, number in additions.items():
            chosen[article].append(number)
        growing = list(additions)
    return [_joined(e.sentences, numbers) for e, numbers in zip(examples, chosen, strict=True)]


def _joined(sentences: Sequence[str], numbers: list[int]) -> str:
    return "\n".join([sentences[number] for number in sorted(numbers)])
