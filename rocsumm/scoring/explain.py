"""`evaluate --explain`: what the same predictions would score with other toolkits' settings."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from rocsumm.errors import InputError, MissingExtra
from rocsumm.metrics.rouge import Rouge
from rocsumm.scoring.benchmark import Benchmark
from rocsumm.scoring.pipeline import score_outputs
from rocsumm.scoring.result import Result
from rocsumm.text.protocol import Protocol
from rocsumm.text.tokens import TOKENIZERS, Tokenizer


@dataclass(frozen=True)
class Variation:
    """A result's scores with one setting changed, such as the stemmer."""

    name: str
    """The variation's key in JSON, such as `no_stemming`."""
    description: str
    scores: Mapping[str, float] | None
    """The scores under the changed setting, by column. None if they cannot be computed."""
    change: Mapping[str, float] | None
    """For each column of `scores`, that score minus the original one. None if `scores` is None."""

    @classmethod
    def of(
        cls, name: str, description: str, scores: Mapping[str, float], result: Result
    ) -> "Variation":
        """A variation with these scores, and their differences from those of `result`."""
        change = {column: score - result.score(column) for column, score in scores.items()}
        return cls(name, description, scores, change)

    def to_dict(self) -> dict[str, Any]:
        """The variation as an item of `explain` in the JSON of `evaluate`."""
        return {
            "habit": self.name,
            "description": self.description,
            "scores": self.scores,
            "change": self.change,
        }


def explain(result: Result, benchmark: Benchmark) -> list[Variation]:
    """Rescore one seed's predictions several times, each time with one setting changed."""
    variations = []
    for name, description, protocol in _other_protocols(result.protocol):
        try:
            figures = _headline_under(protocol, result, benchmark)
        except (MissingExtra, InputError) as error:
            variations.append(Variation(name, f"{description} ({error})", None, None))
        else:
            scores = dict(zip(result.protocol.headline, figures, strict=True))
            variations.append(Variation.of(name, description, scores, result))
    return [*variations, *_variations_of_added_metrics(result, benchmark)]


def _other_protocols(ours: Protocol) -> Iterator[tuple[str, str, Protocol]]:
    """Each variation of ROUGE: its name, its description, and `ours` with that one change."""

    def renamed(names: tuple[str, ...], old: str, new: str) -> tuple[str, ...]:
        return tuple(name.replace(old, new) for name in names)

    yield "no_stemming", "No stemming", replace(ours, stemmer="none")
    yield "best_reference", "Best reference, not the mean", replace(ours, reference_rule="best")
    yield "no_clipping", "No clipping", replace(ours, clip_words=None)
    plain_l = replace(
        ours,
        variants=renamed(ours.variants, "Lsum", "L"),
        headline=renamed(ours.headline, "Lsum", "L"),
    )
    yield "l_for_lsum", "ROUGE-L for ROUGE-Lsum", plain_l
    for name in TOKENIZERS:
        if name == "characters" and ours.english:
            continue  # meant for scripts without spaces, and slower than all the others together
        if not ours.tokenizer.name.startswith(name):  # `unicode-turkic` counts as `unicode`
            yield f"{name}_tokenizer", f"The tokenizer {name}", ours.with_tokenizer(Tokenizer(name))
    if ours.stemmer == "rouge155":
        yield "rouge_score", "rouge-score's stemming", ours.by_convention("rouge-score")
    elif ours.stemmer == "porter":
        yield "rouge155", "Perl scorer's stemming (rouge155)", ours.by_convention("rouge155")
    f1_headline = renamed(ours.headline, "recall", "f1")
    if f1_headline != ours.headline:
        yield "f1_for_recall", "F1 for recall", replace(ours, headline=f1_headline)


def _headline_under(protocol: Protocol, result: Result, benchmark: Benchmark) -> list[float]:
    """The headline scores that a result's predictions get under another protocol."""
    # A protocol that differs only in its headline gives the columns that the result already has.
    if replace(protocol, headline=result.protocol.headline) != result.protocol:
        scored = score_outputs(
            result.raw,
            references=benchmark.split.references,
            sources=benchmark.sources,
            rouge=Rouge(protocol, benchmark.engine),
        )
        result = replace(result, protocol=protocol, values=scored.matrix, added={})
    return [result.score(column) for column in protocol.headline]


def _variations_of_added_metrics(result: Result, benchmark: Benchmark) -> Iterator[Variation]:
    """The variations that each added metric offers, such as BERTScore without rescaling."""
    for metric in benchmark.metrics:
        offered = metric.alternative_scores(
            predictions=result.clipped,
            references=benchmark.split.references,
            sources=benchmark.sources,
        )
        for (name, description), columns in offered.items():
            scores = {
                f"{metric.name}.{column}": float(np.mean(values))
                for column, values in columns.items()
            }
            yield Variation.of(f"{metric.name}.{name}", description, scores, result)
