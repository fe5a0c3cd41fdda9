"""The boards as data: `leaderboard.json` and `leaderboard.csv`."""

import json
from collections.abc import Sequence
from itertools import chain
from typing import Any

from rocsumm.board.leaderboard import Board
from rocsumm.report.table import Cell, Table
from rocsumm.scoring.system import System

FORMAT = 1
_FIRST_COLUMNS = ("name", "task", "split", "kind", "track", "budget")


def entry_json(entry: System, board: Board) -> dict[str, Any]:
    """Return a system's result as JSON, with its place on the board."""
    group = board.group(entry)
    row = board.scores.row(entry)
    row |= {
        "seeds": [run.seed for run in entry.runs],
        "spread": board.scores[entry].spread(board.metric),
        "group": group.title if group else None,
        "ranked_by": board.metric,
        "rank": board.rank(entry),
        "provisional": board.is_provisional(entry),
        "unranked": board.unranked.get(entry),
    }
    if not board.task.publish_texts:
        row["extracted"]["example"] = None  # a model's whole output, which may echo its source
    if not board.task.shows_examples:
        row["warnings"] = []  # they quote predictions
    if board.added_columns:
        column_of = {column.partition(".")[0]: column for column in board.added_columns}
        row["metric_documents"] = {
            metric: board.documents(column)
            for metric, column in column_of.items()
            if metric in row["scores"]
        }
        row["ranks"] = {ranking.metric: ranking.rank(entry) for ranking in board.rankings}
        row["fluent"] = board.is_fluent(entry)
    return row


def leaderboard_files(boards: Sequence[Board], notices: Sequence[str]) -> dict[str, str]:
    """Return the texts of `leaderboard.json` and `leaderboard.csv`, by file name."""
    entries = [entry_json(entry, board) for board in boards for entry in board.entries]
    content = {"format": FORMAT, "entries": entries, "notices": notices}
    rows = [_csv_row(entry) for entry in entries]
    # Rows have different metrics, so take the union of their columns, in order of appearance.
    columns = list(dict.fromkeys(chain(_FIRST_COLUMNS, *rows)))
    table = Table(columns, [list(map(row.get, columns)) for row in rows])
    return {
        "leaderboard.json": json.dumps(content, indent=1) + "\n",
        "leaderboard.csv": table.render("csv"),
    }


def _csv_row(entry: dict[str, Any]) -> dict[str, Cell]:
    """Flatten what `entry_json` gives into one cell for each column."""
    cells = {key: entry[key] for key in _FIRST_COLUMNS}
    cells["partial"] = str(entry["partial"]).lower()
    for metric, rank in entry.get("ranks", {entry["ranked_by"]: entry["rank"]}).items():
        prefix = "" if metric == entry["ranked_by"] else f"{metric}."
        cells[f"{prefix}rank_best"], cells[f"{prefix}rank_worst"] = rank or (None, None)
    for metric, measures in entry["scores"].items():
        for measure, score in measures.items():
            cells[f"{metric}.{measure}"] = score
    return cells | {
        "words": entry["length"]["words"],
        "flags": " ".join(entry["flags"]),
        "signature": entry["signature"],
        "seeds": len(entry["seeds"]) or None,
        "spread": entry["spread"],
        "unranked": entry["unranked"],
        "provisional": str(entry["provisional"]).lower(),
    }
