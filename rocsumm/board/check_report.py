"""What `rocsumm submissions check` reports: problems, and each entry's score, rank and flags."""

from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from rocsumm.board.benchmark_cache import BenchmarkCache
from rocsumm.board.exports import entry_json
from rocsumm.board.folders import Problem, discover
from rocsumm.board.leaderboard import METRIC_COMMAND, Board, make_board, rank_text
from rocsumm.board.review import ONLY_TEST, Review, review_all
from rocsumm.errors import count
from rocsumm.files.atomic import sha256_of
from rocsumm.report.system_table import TableBuilder
from rocsumm.report.table import Formatted, Table
from rocsumm.scoring.result import Result
from rocsumm.scoring.scores import Scores
from rocsumm.scoring.system import System
from rocsumm.tasks import Task
from rocsumm.text import escaping

FORMAT = 1


@dataclass(frozen=True)
class CheckReport:
    """The outcome of checking a submissions folder, as tables, Markdown or JSON."""

    boards: list[Board]
    """A board for each split on which some entry passed."""
    problems: list[Problem]
    unchecked: list[str]
    """For each split that could not be loaded, the reason."""
    changes: dict[str, str] | None
    """For each entry that differs from an earlier copy of the folder, how it differs.

    Keys are `task/folder`, and values are `new`, `changed` or `removed`. It is None if the check
    was given no earlier copy.
    """
    unscored: Scores = field(default_factory=Scores)
    """The entries that passed but cannot be scored, since this copy of the task has no references.

    That is the participants' copy, which `rocsumm task publish` writes.
    """

    @property
    def headline(self) -> str:
        """The verdict in one sentence."""
        if self.problems:
            return f"Refused: {count(len(self.problems), 'problem')} to mend."
        if self.unchecked:
            return "Not checked in full: data is missing."
        if self.unscored:
            submissions = count(len({entry.folder for entry in self.unscored}), "submission")
            return f"Passed: {submissions}, in ids and form. Only the organiser can score them."
        passed = {_key(board, entry) for board, entry in self._submitted()}
        return f"Passed: {count(len(passed), 'submission')}."

    def tables(self) -> list[Table]:
        """Return a table of scores and ranks for each board that has entries to report."""
        if self.unscored:
            return [_unscored_table(self.unscored)]
        reported = {board: self._reported(board) for board in self.boards}
        return [_table(board, names) for board, names in reported.items() if names]

    def notes(self, *, public: bool = False) -> list[str]:
        """Return a line for each entry that was deleted, and for each warning about an entry.

        If the check compares with an earlier folder, a board's unchanged entries are left out.
        `public` leaves out the warnings that may quote a hidden reference.
        """
        changes = self.changes or {}
        notes = [f"{key} is removed." for key, change in changes.items() if change == "removed"]
        for board in self.boards:
            for entry in self._reported(board):
                warnings = _warnings(board, entry, public)
                notes += [f"{_key(board, entry)}: {text}" for text in warnings]
        for entry, result in self.unscored.items():
            notes += [f"{result.task}/{entry.folder}: {text}" for text in result.warnings]
        return list(dict.fromkeys(notes))  # an entry's budgets may share a warning

    def to_markdown(self) -> str:
        """Return the report for a pull request's summary."""
        blocks = [
            f"## Submissions\n\n{self.headline}\n",
            _markdown_list([*map(str, self.problems), *self.unchecked]),
            *(table.render("markdown") for table in self.tables()),
            _markdown_list(self.notes(public=True)),
        ]
        return "\n".join(block for block in blocks if block)

    def to_dict(self) -> dict[str, object]:
        """Return what `--json` prints."""
        entries = [entry_json(entry, board) for board, entry in self._submitted()]
        for entry, result in self.unscored.items():
            names = {"name": entry.name, "folder": entry.folder, "track": entry.track}
            entries.append(names | {"budget": entry.budget or None} | unscored_json(result))
        return {
            "format": FORMAT,
            "passed": not self.problems and not self.unchecked,
            "problems": [asdict(problem) for problem in self.problems],
            "unchecked": self.unchecked,
            "changes": self.changes,
            "entries": entries,
        }

    def _submitted(self) -> list[tuple[Board, System]]:
        return [
            (board, entry) for board in self.boards for entry in board.entries if entry.submission
        ]

    def _reported(self, board: Board) -> dict[System, str]:
        """Map each submitted entry to its label in the report.

        If the check has an earlier folder to compare with, only new and changed entries are
        included.
        """
        names = {}
        for entry in board.entries:
            if not entry.submission:
                continue
            if self.changes is None:
                names[entry] = entry.name
            elif change := self.changes.get(_key(board, entry)):
                names[entry] = f"{entry.name} ({change})"
        return names


def check_submissions(
    root: Path, benchmarks: BenchmarkCache, base: Path | None = None
) -> CheckReport:
    """Check, score and rank the entries in `root`. `base` is an earlier copy of that folder."""
    review = review_all(root, benchmarks)
    changes = None if base is None else _changes(base, root, benchmarks.only)
    if benchmarks.only and benchmarks.only.is_participants_copy:
        return _report_without_scores(review, changes)
    splits = sorted({(result.task, result.split) for result in review.scores.values()})
    boards = [
        make_board(benchmarks.loaded[key], review.scores, only_ranks=True).with_metrics()
        for key in splits
    ]
    return CheckReport(boards, review.problems, list(benchmarks.absent.values()), changes)


def unscored_json(result: Result) -> dict[str, Any]:
    """Return the part of a result's JSON that has no scores, such as its length and warnings.

    `--json` prints this on a participants' copy of a task, which has no test references.
    """
    described = result.to_dict()
    keys = ("format", "task", "split", "n", "length", "flags", "warnings")
    return {key: described[key] for key in keys}


def _report_without_scores(review: Review, changes: dict[str, str] | None) -> CheckReport:
    """Make the report for a participants' copy of a task, which has no references to score with.

    An entry with a run on any split but test is refused.
    """
    on_valid = {
        entry.folder: Problem(f"{result.task}/{entry.folder}", ONLY_TEST)
        for entry, result in review.scores.items()
        if result.split != "test"
    }
    passed = Scores(
        {entry: result for entry, result in review.scores.items() if entry.folder not in on_valid}
    )
    return CheckReport([], [*review.problems, *on_valid.values()], [], changes, passed)


def _unscored_table(entries: Scores) -> Table:
    rows = [
        (entry.full_name, entry.track, result.seed_count, result.length["words"])
        for entry, result in entries.items()
    ]
    return Table(["Entry", "Track", "Seeds", "Words"], rows, entries.first.title)


def _key(board: Board, entry: System) -> str:
    return f"{board.split.task}/{entry.folder}"


def _warnings(board: Board, entry: System, public: bool) -> list[str]:
    warnings: list[str] = []
    if not (public and board.task.hides_references):  # a quoted prediction may equal a reference
        warnings += board.scores[entry].warnings
    if entry in board.unranked:
        warnings.append(f"Not ranked. {board.unranked[entry]}")
    if board.is_provisional(entry):
        warnings.append(
            f"Its rank is provisional until `{METRIC_COMMAND} fluency` has checked its fluency."
        )
    return warnings


def _table(board: Board, names: dict[System, str]) -> Table:
    def group_cell(entry: System) -> str:
        group = board.group(entry)
        return group.title if group else "not ranked"

    def rank_cell(entry: System) -> Formatted | None:
        group = board.group(entry)
        if group is None:
            return None
        rank = f"{rank_text(group.ranks[entry], ' to ')} of {len(group.ranks)}"
        return Formatted(f"{rank}, provisional" if board.is_provisional(entry) else rank)

    builder = TableBuilder(board.scores, names, "Entry")
    builder.add("Ranked in", group_cell)
    builder.add("Rank", rank_cell)
    builder.add_scores(*board.benchmark.protocol.shown)
    builder.add_interval(board.metric, f"95% interval, {board.label(short=True)}")
    builder.add_flags()
    return builder.table(str(board.split))


def _markdown_list(lines: list[str]) -> str:
    return "".join(f"- {escaping.markdown(line)}\n" for line in lines)


def _changes(base: Path, root: Path, only: Task | None) -> dict[str, str]:
    """Map each entry whose files differ between `base` and `root` to how it differs.

    Keys are `task/folder`, and values are `new`, `changed` or `removed`.
    """
    before = _file_digests(base, only)
    after = _file_digests(root, only)
    changes = {}
    for key in sorted(before.keys() | after.keys()):
        if key not in before:
            changes[key] = "new"
        elif key not in after:
            changes[key] = "removed"
        elif before[key] != after[key]:
            changes[key] = "changed"
    return changes


def _file_digests(root: Path, only: Task | None) -> dict[str, dict[str, str]]:
    """For each entry in `root`, the SHA-256 of each of its files."""
    if not root.exists():
        return {}
    digests = {}
    folders, _ = discover(root, only)
    for folder in folders:
        files, _ = folder.files()
        digests[folder.key] = {name: sha256_of(path) for name, path in files.items()}
    return digests
