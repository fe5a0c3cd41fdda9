"""One score per document, from a prediction and any number of references."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from rocsumm.scoring.rouge import Floats, score_pairs
from rocsumm.tasks import MEASURES, Protocol

RECALL, F1 = MEASURES.index("recall"), MEASURES.index("f1")


@dataclass(frozen=True)
class PairScores:
    """The score against each reference. A document's references are neighbours."""

    values: Floats  # (pair, variant, measure)
    counts: NDArray[np.intp]  # (document,)

    @property
    def starts(self) -> NDArray[np.intp]:
        return np.cumsum(self.counts) - self.counts

    def mean(self) -> Floats:
        """Shaped (document, variant, measure), as are the others."""
        sums: Floats = np.add.reduceat(self.values, self.starts)
        return sums / self.counts[:, None, None]

    def highest(self) -> Floats:
        """Each number's own maximum over the references."""
        return np.maximum.reduceat(self.values, self.starts)

    def best(self) -> Floats:
        """For each variant, the reference with the best F1, as rouge-score's `score_multi`."""
        variants = np.arange(self.values.shape[1])
        groups = np.split(self.values, self.starts[1:])
        return np.array([group[group[:, :, F1].argmax(axis=0), variants] for group in groups])

    def combined(self, rule: str) -> Floats:
        return self.best() if rule == "best" else self.mean()


def score_documents(
    *,
    predictions: Sequence[str],
    references: Sequence[Sequence[str]],
    protocol: Protocol,
    engine: str = "fast",
) -> PairScores:
    if any(isinstance(group, str) or not group for group in references):
        raise TypeError("each document needs a sequence of one or more references")
    values = score_pairs(
        predictions=[p for p, group in zip(predictions, references, strict=True) for _ in group],
        references=[reference for group in references for reference in group],
        protocol=protocol,
        engine=engine,
    )
    return PairScores(values, np.array([len(group) for group in references], dtype=np.intp))
