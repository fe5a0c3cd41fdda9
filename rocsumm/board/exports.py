"""The board as data: `leaderboard.json` and `leaderboard.csv`."""

import json
from collections.abc import Sequence
from dataclasses import asdict

from rocsumm.board.leaderboard import Board
from rocsumm.reporting.tables import Cell, Table
from rocsumm.systems.system import System
from rocsumm.tasks import TASKS

FORMAT = 1


def entry_json(entry: System, board: Board) -> dict[str, object]:
    """A result as `evaluate --json` gives it, with its place on the board."""
    group, metadata = board.group(entry), None
    if entry.submission:
        date = entry.submission.date
        metadata = asdict(entry.submission) | {"date": date and date.isoformat()}
    return {
        "name": entry.name,
        "folder": entry.folder,
        "kind": entry.kind,
        "track": entry.track or None,
        "budget": entry.budget or None,
        "partial": entry.partial,
        "group": group and group.title,
        "ranked_by": board.metric,
        "rank": board.rank(entry),
        "seeds": [run.seed for run in entry.runs],
        "spread": entry.spread(board.metric),
        **entry.result.to_dict(),
        "metadata": metadata,
    }


def leaderboard_json(boards: Sequence[Board], notices: Sequence[str]) -> str:
    entries = [entry_json(entry, board) for board in boards for entry in board.entries]
    return json.dumps({"format": FORMAT, "entries": entries, "notices": notices}, indent=1) + "\n"


def leaderboard_csv(boards: Sequence[Board]) -> str:
    metrics = list(dict.fromkeys(m for task in TASKS.values() for m in task.protocol.metrics))
    rows: list[list[Cell]] = []
    for board in boards:
        for entry in board.entries:
            result = entry.result
            rows.append(
                [
                    *(entry.name, result.task, result.split, entry.kind, entry.track, entry.budget),
                    *(str(entry.partial).lower(), *(board.rank(entry) or (None, None))),
                    *(result.score(m) if m in result.protocol.metrics else None for m in metrics),
                    *(result.length["words"], " ".join(result.flags), result.signature),
                ]
            )
    columns = ["name", "task", "split", "kind", "track", "budget", "partial"]
    columns += ["rank_best", "rank_worst", *metrics, "words", "flags", "signature"]
    return Table(columns, rows).render("csv")
