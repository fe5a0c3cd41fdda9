"""The board as data: `leaderboard.json` and `leaderboard.csv`."""

import json
from collections.abc import Sequence
from dataclasses import asdict
from itertools import chain
from typing import Any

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
        "unranked": entry.unranked or None,
        "seeds": [run.seed for run in entry.runs],
        "spread": entry.spread(board.metric),
        **_result_json(entry, board),
        "metadata": metadata,
    }


def _result_json(entry: System, board: Board) -> dict[str, Any]:
    content = entry.result.to_dict()
    if not board.task.shows_examples:  # these two quote predictions
        content["warnings"], content["extracted"]["example"] = [], None
    for added in board.added:
        own, name = added.scored(entry).result.to_dict(), added.metric.name
        for key in ("scores", "intervals"):
            content[key][name] = own[key][name]
        for key in ("added", "metric_signatures"):
            content.setdefault(key, {}).update(own[key])
        content.setdefault("metric_documents", {})[name] = added.n
    if board.added:
        content["ranks"] = {ranking.metric: ranking.rank(entry) for ranking in board.rankings}
        content["fluent"] = board.is_fluent(entry)
    return content


def leaderboard_json(boards: Sequence[Board], notices: Sequence[str]) -> str:
    entries = [entry_json(entry, board) for board in boards for entry in board.entries]
    return json.dumps({"format": FORMAT, "entries": entries, "notices": notices}, indent=1) + "\n"


def leaderboard_csv(boards: Sequence[Board]) -> str:
    """New columns go last, since a reader may count them."""
    rouge = list(dict.fromkeys(m for task in TASKS.values() for m in task.protocol.metrics))
    columns = ["name", "task", "split", "kind", "track", "budget", "partial"]
    columns += ["rank_best", "rank_worst", *rouge, "words", "flags", "signature"]
    columns += ["seeds", "spread", "unranked"]
    rows = [_row(entry, board) for board in boards for entry in board.entries]
    columns += [name for name in dict.fromkeys(chain(*rows)) if name not in columns]
    return Table(columns, [list(map(row.get, columns)) for row in rows]).render("csv")


def _row(entry: System, board: Board) -> dict[str, Cell]:
    result = entry.result
    row: dict[str, Cell] = {
        **{name: getattr(entry, name) for name in ("name", "kind", "track", "budget", "unranked")},
        **{name: getattr(result, name) for name in ("task", "split", "signature")},
        **{column: result.score(column) for column in result.protocol.metrics},
        **{name: board.score(entry, name) for added in board.added for name in added.columns},
        "partial": str(entry.partial).lower(),
        "words": result.length["words"],
        "flags": " ".join(result.flags),
        "seeds": len(entry.runs) or None,
        "spread": entry.spread(board.metric),
    }
    for ranking in board.rankings:
        prefix = "" if ranking is board else f"{ranking.metric}."
        best, worst = ranking.rank(entry) or (None, None)
        row |= {f"{prefix}rank_best": best, f"{prefix}rank_worst": worst}
    return row
