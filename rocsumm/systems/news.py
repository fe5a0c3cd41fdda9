"""Extractive baselines for news articles. Each summary has one sentence on a line."""

from collections.abc import Sequence
from dataclasses import replace

from rocsumm.documents import Example, Split
from rocsumm.scoring.multireference import F1
from rocsumm.scoring.rouge import porter_stemmed, score_pairs
from rocsumm.tasks import Protocol

_ARTICLES_AT_ONCE = 500


def lead_3(split: Split) -> list[str]:
    return ["\n".join(example.sentences[:3]) for example in split.examples]


def greedy_oracle(split: Split, engine: str) -> list[str]:
    """Add the sentence that most raises ROUGE-1 F1 + ROUGE-2 F1, until none raises it."""
    protocol = replace(split.task.protocol, variants=("rouge1", "rouge2"), stemmer="none")
    return [
        summary
        for start in range(0, len(split.examples), _ARTICLES_AT_ONCE)
        for summary in _greedy(split.examples[start : start + _ARTICLES_AT_ONCE], protocol, engine)
    ]


def _greedy(examples: Sequence[Example], protocol: Protocol, engine: str) -> list[str]:
    stems = [porter_stemmed(example.sentences, engine) for example in examples]
    references = porter_stemmed([example.references[0] for example in examples], engine)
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
        scores = score_pairs(
            predictions=[_joined(stems[article], [*chosen[article], n]) for article, n in trials],
            references=[references[article] for article, _ in trials],
            protocol=protocol,
            engine=engine,
        )
        additions = {}
        for (article, number), value in zip(trials, scores[:, :, F1].sum(1).tolist(), strict=True):
            if value > best[article] + 1e-9:
                best[article], additions[article] = value, number
        for article, number in additions.items():
            chosen[article].append(number)
        growing = list(additions)
    return [_joined(e.sentences, numbers) for e, numbers in zip(examples, chosen, strict=True)]


def _joined(sentences: Sequence[str], numbers: list[int]) -> str:
    return "\n".join([sentences[number] for number in sorted(numbers)])
