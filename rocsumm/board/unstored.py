"""Tell the user which neural metrics' scores a board lacks, and how to compute them."""

from dataclasses import dataclass

from rocsumm.board.leaderboard import Board
from rocsumm.errors import first_few
from rocsumm.metrics.metric import headline_columns

INSTALL_COMMAND = "pip install '.[metrics]'"
"""In a clone, this installs what the metrics with a model need."""


@dataclass(frozen=True)
class Unstored:
    """One or more metrics, and the rows of a board that have no scores for them."""

    metrics: list[str]
    """The metrics' names, as `--metric` takes them."""
    systems: str
    """The rows that lack the scores, as a phrase for a message."""
    everywhere: bool
    """Whether every row lacks the scores, so that the board has no column for these metrics."""

    @property
    def names(self) -> str:
        """The metrics in words, such as `BERTScore or fluency`."""
        *first, last = [name.replace("bertscore", "BERTScore") for name in self.metrics]
        return f"{', '.join(first)} or {last}" if first else last

    def message(self, command: str) -> str:
        """Say what is missing, and how `rocsumm leaderboard COMMAND` computes it."""
        options = " ".join(f"--metric {name}" for name in self.metrics)
        return (
            f"No {self.names} is stored for {self.systems}. To compute the scores, run "
            f"`{INSTALL_COMMAND}` in a clone, and then `rocsumm leaderboard {command} {options}`."
        )


def unstored(board: Board) -> list[Unstored]:
    """List the metrics of `board.expected` that some rows lack, grouped by which rows lack them."""
    metrics_by_rows: dict[tuple[str, ...], list[str]] = {}
    for metric in board.expected:
        scored = board.scores.having(headline_columns(metric)[0])
        lacking = tuple(entry.name for entry in board.scores if entry not in scored)
        if lacking:
            metrics_by_rows.setdefault(lacking, []).append(metric.name)
    found = []
    for lacking, metrics in metrics_by_rows.items():
        everywhere = len(lacking) == len(board.scores)
        if everywhere:
            systems = f"these systems on this copy of {board.split}"
        else:
            systems = first_few(list(dict.fromkeys(lacking)))  # an entry's budgets share its name
        found.append(Unstored(metrics, systems, everywhere))
    return found
