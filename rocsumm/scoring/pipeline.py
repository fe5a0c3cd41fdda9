"""Score a model's outputs: extract each answer, cut it to the scored part, and run the metrics.

Every command and adapter calls `score_outputs`, so that one text has one score everywhere.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from rocsumm.metrics.metric import Metric, Values, checked_scores
from rocsumm.metrics.rouge import PairScores, Rouge
from rocsumm.stats.arrays import Floats
from rocsumm.text.answers.extract import Answer


@dataclass(frozen=True)
class ScoredOutputs:
    """The answers that were found in some outputs, and their scores."""

    answers: Sequence[Answer]
    columns: Values
    """For each column, such as `rouge1.f1`, a score for each output. ROUGE's columns come first."""
    by_reference: PairScores | None
    """ROUGE against each reference separately, for `audit`. None if there are no references."""

    @property
    def matrix(self) -> Floats:
        """The scores as one array: (output, column)."""
        return np.stack(list(self.columns.values()), axis=1)


def score_outputs(
    outputs: Sequence[str | Answer],
    *,
    references: Sequence[Sequence[str]],
    sources: Sequence[str],
    rouge: Rouge,
    metrics: Sequence[Metric] = (),
) -> ScoredOutputs:
    """Extract each output's answer, cut it by `Protocol.clip`, and score it with every metric.

    - `outputs`: What the model wrote for each document. A caller that has already called
      `Protocol.answer`, to check an answer's size or order, gives that `Answer` instead.
    - `references`: The references of each output's document.
    - `sources`: The text that each output summarizes, or the empty string if it is not known.
    - `rouge`: Its protocol decides the extraction and the clip too. For documents that have no
      references, build it from `Protocol.without_references()`, which has no ROUGE columns.
    - `metrics`: The metrics to compute beside ROUGE, each after `Metric.calibrated`.
    """
    protocol = rouge.protocol
    answers = [
        output if isinstance(output, Answer) else protocol.answer(output, source)
        for output, source in zip(outputs, sources, strict=True)
    ]
    clipped = [answer.clipped for answer in answers]
    columns: dict[str, Floats] = {}
    by_reference = None
    if protocol.variants:
        by_reference = rouge.score_each(clipped, references)
        columns |= rouge.combine(by_reference)
    columns |= added_scores(metrics, clipped, references, sources)
    return ScoredOutputs(answers, columns, by_reference)


def added_scores(
    metrics: Sequence[Metric],
    clipped: Sequence[str],
    references: Sequence[Sequence[str]],
    sources: Sequence[str],
) -> Values:
    """Compute the metrics other than ROUGE on `clipped`, the scored part of each answer.

    This is the last step of `score_outputs`. The leaderboard also calls it alone, to add a costly
    metric to a result that already has its ROUGE.
    """
    columns: dict[str, Floats] = {}
    for metric in metrics:
        # Each metric gets lists of its own, since a user's metric might change them.
        columns |= checked_scores(metric, list(clipped), list(references), list(sources))
    return columns
