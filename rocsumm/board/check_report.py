"""What `submissions check` reports: problems, and each entry's score, rank and flags."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass
from pathlib import Path

from rocsumm.board.benchmark_cache import BenchmarkCache
from rocsumm.board.exports import entry_json
from rocsumm.board.folders import Problem, discover
from rocsumm.board.leaderboard import Board, make_board, rank_text
from rocsumm.board.review import review_all
from rocsumm.evaluation.result import shown_metrics
from rocsumm.metrics.rouge import label
from rocsumm.reporting import escaping
from rocsumm.reporting.formatting import count
from rocsumm.reporting.tables import Cell, Formatted, Table, interval_cell
from rocsumm.tasks import Task


@dataclass(frozen=True)
class CheckReport:
    boards: list[Board]
    problems: list[Problem]
    unchecked: list[str]
    """Why some splits could not be loaded."""
    changes: dict[str, str] | None
    """`task/folder` -> new, changed or removed, where there is a base to compare with."""

    @property
    def headline(self) -> str:
        if self.problems:
            return f"Refused: {count(len(self.problems), 'problem')} to mend."
        if self.unchecked:
            return "Not checked in full: data is missing."
        passed = {(e.result.task, e.folder) for b in self.boards for e in b.entries if e.submission}
        return f"Passed: {count(len(passed), 'submission')}."

    def tables(self) -> list[Table]:
        return [table for board in self.boards if (table := self._table(board)).rows]

    def notes(self) -> list[str]:
        removed = [key for key, change in (self.changes or {}).items() if change == "removed"]
        warnings = (
            f"{board.split.task}/{entry.folder}: {warning}"
            for board in self.boards
            for entry in board.entries
            if entry.submission and self._change(board, entry.folder) != "same"
            for warning in (
                *entry.result.warnings,
                entry.unranked and f"Not ranked. {entry.unranked}",
            )
            if warning
        )
        return [*(f"{key} is removed." for key in removed), *dict.fromkeys(warnings)]

    def to_markdown(self) -> str:
        lines = [*map(str, self.problems), *self.unchecked]
        blocks = [
            f"## Submissions\n\n{self.headline}\n",
            "".join(f"- {escaping.markdown(line)}\n" for line in lines),
            *(table.render("markdown") for table in self.tables()),
            "".join(f"- {escaping.markdown(line)}\n" for line in self.notes()),
        ]
        return "\n".join(filter(None, blocks))

    def to_dict(self) -> dict[str, object]:
        return {
            "format": 1,
            "passed": not self.problems and not self.unchecked,
            "problems": list(map(asdict, self.problems)),
            "unchecked": self.unchecked,
            "changes": self.changes,
            "entries": [entry_json(e, b) for b in self.boards for e in b.entries if e.submission],
        }

    def _change(self, board: Board, folder: str) -> str:
        if self.changes is None:
            return ""
        return self.changes.get(f"{board.split.task}/{folder}", "same")

    def _table(self, board: Board) -> Table:
        metrics = shown_metrics(board.entries[0].result)
        rows: list[list[Cell]] = []
        for entry in board.entries:
            if entry.submission and (change := self._change(board, entry.folder)) != "same":
                result, group = entry.result, board.group(entry)
                rank = group and f"{rank_text(group.ranks[entry], ' to ')} of {len(group.ranks)}"
                rows.append(
                    [
                        entry.name + (f" ({change})" if change else ""),
                        group.title if group else "not ranked",
                        Formatted(rank) if rank else None,
                        *map(result.score, metrics),
                        interval_cell(result.interval(board.metric)),
                        ", ".join(result.flags),
                    ]
                )
        columns = ["Entry", "Ranked in", "Rank", *(label(metric, short=True) for metric in metrics)]
        interval = f"95% interval, {label(board.metric, short=True)}"
        return Table([*columns, interval, "Flags"], rows, str(board.split))


def check(root: Path, benchmarks: BenchmarkCache, base: Path | None = None) -> CheckReport:
    review = review_all(root, benchmarks)
    used = {(entry.result.task, entry.result.split) for entry in review.entries}
    boards = [make_board(benchmarks.loaded[key], review.entries) for key in sorted(used)]
    changes = (
        None
        if base is None
        else dict(_changes(*(_contents(one, benchmarks.only) for one in (base, root))))
    )
    return CheckReport(boards, review.problems, list(benchmarks.absent.values()), changes)


def _contents(root: Path, only: Task | None) -> dict[str, dict[str, bytes]]:
    return {
        folder.key: {name: path.read_bytes() for name, path in folder.files()[0].items()}
        for folder in (discover(root, only)[0] if root.exists() else ())
    }


def _changes(
    before: dict[str, dict[str, bytes]], after: dict[str, dict[str, bytes]]
) -> Iterator[tuple[str, str]]:
    for key in sorted(before.keys() | after.keys()):
        if before.get(key) != after.get(key):
            yield key, "new" if key not in before else "changed" if key in after else "removed"
