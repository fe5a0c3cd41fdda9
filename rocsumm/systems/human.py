"""Human performance, estimated by scoring one person's summary against another's."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import combinations

import numpy as np

from rocsumm.errors import InputError
from rocsumm.evaluation.benchmark import Benchmark
from rocsumm.evaluation.result import Result
from rocsumm.metrics.length import lengths_of
from rocsumm.metrics.novelty import novelty
from rocsumm.reporting.formatting import quote

Pairs = list[list[tuple[str, str]]]  # for each document: (reference, summary)


def human_result(benchmark: Benchmark, best_from: int | None) -> tuple[Result, Pairs]:
    """The mean over each document's pairs of references, and the pairs that made it.

    With `best_from`, it takes instead the pair with the best ROUGE-1 recall, from that one on.
    """
    # One reference, not the mean of three: near a system's score, but not the same measure.
    paired = replace(benchmark, protocol=replace(benchmark.protocol, reference_rule="pairs"))
    split, protocol = benchmark.split, benchmark.protocol
    pairs = [list(combinations(group, 2))[best_from:] for group in split.references]
    if not all(pairs):
        raise InputError(
            f"this baseline scores one reference against another, so every document needs "
            f"{3 if best_from else 2}, and {quote(split.ids[pairs.index([])])} of {split} has fewer"
        )
    flat = [
        (*pair, e.text) for e, group in zip(split.examples, pairs, strict=True) for pair in group
    ]
    references, texts, sources = zip(*flat, strict=True)
    clipped = list(map(protocol.clip, texts))
    scores = {
        **paired.rouge.score_pairs(clipped, references),
        **paired.added_scores(clipped, [[reference] for reference in references], sources),
    }
    ends = np.cumsum([len(group) for group in pairs])[:-1]
    values = np.split(np.stack(list(scores.values()), axis=1), ends)  # each (pair, column)
    summaries: Sequence[Sequence[str]] = split.references
    if best_from is not None:
        recalls = np.split(scores["rouge1.recall"], ends)
        best = [len(group) - 1 - group[::-1].argmax() for group in recalls]  # the later on ties
        pairs = [group[at : at + 1] for group, at in zip(pairs, best, strict=True)]
        values = [group[at : at + 1] for group, at in zip(values, best, strict=True)]
        summaries = [[text] for [(_, text)] in pairs]
    length = np.mean if best_from is None else np.max
    sourced = [(t, e.text) for e, own in zip(split.examples, summaries, strict=True) for t in own]
    clipped_novelty = novelty(((protocol.clip(t), s) for t, s in sourced), protocol.tokenizer)
    result = Result(
        task=split.task,
        split=split.name,
        signature=paired.signature,
        protocol=protocol,
        ids=split.ids,
        predictions=tuple(own[-1] for own in summaries),
        clipped=tuple(protocol.clip(own[-1]) for own in summaries),
        values=np.array([group.mean(axis=0) for group in values]),
        columns=tuple(scores),
        added=paired.added_columns,
        lengths=np.array(
            [length(lengths_of(group, protocol), axis=0) for group in split.references]
        ),
        novelty=novelty(sourced, protocol.tokenizer),
        clipped_novelty=clipped_novelty if protocol.clip_words else None,
    )
    return result, pairs
