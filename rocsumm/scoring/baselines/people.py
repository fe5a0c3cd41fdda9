"""Human performance, estimated by scoring one person's summary against another's."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import combinations
from typing import NamedTuple

import numpy as np

from rocsumm.errors import InputError, quote
from rocsumm.metrics.length import lengths_of
from rocsumm.metrics.novelty import novelty
from rocsumm.scoring.benchmark import Benchmark
from rocsumm.scoring.pipeline import score_outputs
from rocsumm.scoring.predictions import Predictions
from rocsumm.scoring.result import Result
from rocsumm.scoring.system import System
from rocsumm.stats.arrays import Floats
from rocsumm.tasks.documents import Example, Split
from rocsumm.text.answers.extract import Answer
from rocsumm.text.answers.extracted import Extracted


class Pair(NamedTuple):
    """Two references of one document, of which the later plays the part of a prediction."""

    reference: str
    summary: str


@dataclass(frozen=True, eq=False)
class People(System):
    """The built-in system that scores pairs of a document's references against each other.

    A person is scored against one reference, whereas a system's score is a mean over all of them.
    The two are close but are not the same measure, so this result's signature has `refs:pairs`.
    """

    kind: str = "human"
    takes_best_pair: bool = False
    """If true, a document gets its best pair's scores (by ROUGE-1 recall), and not the mean."""
    skips_first_pair: bool = False
    """Whether to leave out the pair of the first two references."""

    def read(self, benchmark: Benchmark) -> list[Predictions]:
        """Return one reference for each document, to stand in as the prediction.

        The reference comes from the document's last pair, or with `takes_best_pair` its best pair.
        """
        return [benchmark.predictions(self.score(benchmark).raw)]

    def score(self, benchmark: Benchmark) -> Result:
        """Score the pairs of each document's references."""
        return self.score_pairs(benchmark)[0]

    def added_scores(self, seed: Result, part: Benchmark) -> Floats:
        """Score the reference pairs by `part`'s metrics other than ROUGE: (document, column)."""
        rouge_columns = len(part.protocol.metrics)
        return self.score(part).values[:, rouge_columns:]

    def score_pairs(self, benchmark: Benchmark) -> tuple[Result, list[list[Pair]]]:
        """Return the result, and the pairs of references behind each document's score."""
        split = benchmark.split
        pairs = [self._pairs(example, split) for example in split.examples]
        values = _scores_of_pairs(pairs, benchmark)
        if self.takes_best_pair:
            recall = benchmark.protocol.metrics.index("rouge1.recall")
            for row, scores in enumerate(values):
                best = np.flatnonzero(scores[:, recall] == scores[:, recall].max())[-1]
                pairs[row] = [pairs[row][best]]  # the later pair wins a tie
                values[row] = scores[[best]]
        means = np.array([scores.mean(axis=0) for scores in values])
        return self._result(means, pairs, benchmark), pairs

    def _pairs(self, example: Example, split: Split) -> list[Pair]:
        pairs = [Pair(*texts) for texts in combinations(example.references, 2)]
        if self.skips_first_pair:
            pairs = pairs[1:]
        if not pairs:
            raise InputError(
                f"this baseline scores one reference against another, so every document needs "
                f"{3 if self.skips_first_pair else 2}, and {quote(example.id)} of {split} has fewer"
            )
        return pairs

    def _result(
        self, values: Floats, pairs: Sequence[Sequence[Pair]], benchmark: Benchmark
    ) -> Result:
        """Make a result from each document's scores, and add people's length and novelty."""
        split = benchmark.split
        protocol = replace(benchmark.result_protocol, reference_rule="pairs")
        lengths = []
        shown: list[Answer] = []  # a result has room for one summary of each document
        counted: list[tuple[Answer, str]] = []  # the summaries behind the novelty, with sources
        unwrapped: dict[str, Answer] = {}
        for example, its_pairs in zip(split.examples, pairs, strict=True):
            answers = {text: protocol.answer(text, example.text) for text in example.references}
            reference_lengths = lengths_of(example.references, protocol)
            if self.takes_best_pair:
                summaries: Sequence[str] = [its_pairs[0].summary]
                lengths.append(reference_lengths.max(axis=0))  # as the SummAE paper reports it
            else:
                summaries = example.references
                lengths.append(reference_lengths.mean(axis=0))
            shown.append(answers[summaries[-1]])
            counted += [(answers[text], example.text) for text in summaries]
            for answer in answers.values():
                if answer.removed:
                    unwrapped[example.id] = answer

        whole = [(answer.text, source) for answer, source in counted]
        clipped = [(answer.clipped, source) for answer, source in counted]
        return Result(
            task=split.task,
            split=split.name,
            data=split.fingerprint,
            protocol=protocol,
            ids=split.ids,
            predictions=tuple(answer.text for answer in shown),
            clipped=tuple(answer.clipped for answer in shown),
            raw=tuple(answer.raw for answer in shown),
            values=values,
            lengths=np.array(lengths),
            added=benchmark.added_columns,
            novelty=novelty(whole, protocol.tokenizer) if benchmark.novelty else None,
            clipped_novelty=novelty(clipped, protocol.tokenizer)
            if benchmark.novelty and protocol.clip_words
            else None,
            extracted=Extracted.of(unwrapped),
        )


def _scores_of_pairs(pairs: Sequence[Sequence[Pair]], benchmark: Benchmark) -> list[Floats]:
    """Score all pairs of references in one batch. Return a (pair, column) array per document."""
    summaries = []
    references = []
    sources = []
    for source, its_pairs in zip(benchmark.sources, pairs, strict=True):
        for pair in its_pairs:
            summaries.append(pair.summary)
            references.append([pair.reference])
            sources.append(source)
    scored = score_outputs(
        summaries,
        references=references,
        sources=sources,
        rouge=benchmark.rouge,
        metrics=benchmark.calibrated_metrics(),
    )
    ends = np.cumsum([len(its_pairs) for its_pairs in pairs])
    return np.split(scored.matrix, ends[:-1])
