"""What every metric provides."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence

from rocsumm.stats.intervals import Floats

Scores = Mapping[str, Floats]
"""For each column, one number for each document."""


class Metric(ABC):
    """Scores each summary, in one or more named columns."""

    name: str

    @property
    @abstractmethod
    def columns(self) -> Sequence[str]:
        """Names such as `rouge1.recall`."""

    @property
    @abstractmethod
    def signature(self) -> str:
        """Every setting that changes a score, as `key:value` parts joined by `|`."""

    @abstractmethod
    def score(
        self,
        *,
        predictions: Sequence[str],
        references: Sequence[Sequence[str]],
        sources: Sequence[str],
    ) -> Scores:
        """The arguments have one item for each document. The predictions are already clipped."""
