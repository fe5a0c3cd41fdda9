"""The scale on which a board's page draws each row's confidence interval."""

import math
from dataclasses import dataclass

from rocsumm.board.leaderboard import Board


@dataclass(frozen=True)
class Axis:
    """A range of scores, with whole numbers at its ends."""

    low: int
    high: int

    @classmethod
    def of(cls, board: Board) -> "Axis":
        """Fit an axis to the ranked rows' intervals, since an unranked row may lie far from them.

        If no row is ranked, fit it to all the rows that have a score.
        """
        ranked = [entry for group in board.groups for entry in group.entries]
        intervals = [board.scores[entry].interval(board.metric) for entry in ranked or board.scored]
        lowest = min(low for low, _ in intervals)
        highest = max(high for _, high in intervals)
        return cls(math.floor(lowest), math.floor(highest) + 1)

    def percent(self, score: float) -> float:
        """Return a score's position on the axis as a percentage, clamped to 0 to 100."""
        share = (score - self.low) / (self.high - self.low)
        return 100 * min(max(share, 0), 1)
