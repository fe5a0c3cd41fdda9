"""What the site shows of each task, and the names of its pages."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

from rocsumm.board.benchmark_cache import BenchmarkCache
from rocsumm.board.leaderboard import Board, make_board
from rocsumm.errors import DataError, RocsummError
from rocsumm.metrics.metric import Metric
from rocsumm.scoring.scores import Scores
from rocsumm.scoring.system import System
from rocsumm.tasks import Task


@dataclass(frozen=True)
class Section:
    """One task's part of the site, with a board for each split that is shown."""

    task: Task
    boards: tuple[Board, ...]
    absent: tuple[str, ...]
    """The splits that have no data here, and so no board."""
    home: bool = False
    """Whether this task has the front page."""
    notice: str = ""
    """A message for the site, which says what data the `absent` splits lack and how to get it."""

    def with_metrics(self, asked: Sequence[Metric]) -> "Section":
        """Apply `Board.with_metrics` to each board."""
        return replace(self, boards=tuple(board.with_metrics(asked) for board in self.boards))

    @property
    def page(self) -> str:
        """The page with the boards in their main ranking."""
        return "index.html" if self.home else f"{self.task.name}.html"

    @property
    def plots_page(self) -> str:
        """The page with the plots of all the boards."""
        return f"{self.task.name}-plots.html"

    @property
    def rankings(self) -> dict[str, list[Board]]:
        """The boards to show on each ranking's page, by the page's file name."""
        pages: dict[str, list[Board]] = {self.page: []}
        for board in self.boards:
            for ranking in board.rankings:
                if ranking.metric == self.task.rank_by:
                    page = self.page
                else:
                    page = f"{self.task.name}-{ranking.metric.partition('.')[0]}.html"
                pages.setdefault(page, []).append(ranking)
        return pages


def examples_page(board: Board) -> str:
    """Return the page of a board's example browser."""
    return f"{board.split.task}-{board.split.name}-examples.html"


def system_page(board: Board, entry: System) -> str:
    """Return a system's page, which all its splits and budgets share."""
    folder = "systems" if entry.submission else "baselines"
    return f"{folder}/{board.task.name}/{entry.folder}.html"


def anchor(board: Board, entry: System) -> str:
    """Return the HTML id of the section of a system's page that shows this split and budget."""
    parts = [board.split.name]
    if entry.budget:
        parts.append(entry.budget.replace("%", "pct"))
    if entry.partial:
        parts.append("partial")
    return "-".join(parts)


def system_link(board: Board, entry: System) -> str:
    """Return a link to a system's page, and to this budget on it."""
    page = system_page(board, entry)
    return f"{page}#{anchor(board, entry)}" if entry.budget else page


def make_sections(entries: Scores, benchmarks: BenchmarkCache, *, fetch: bool) -> list[Section]:
    """Make a section for each task, with a board for a test split and each split that has entries.

    `entries` must have been scored with `benchmarks`, because that cache records their splits.
    Data that no entry needs is downloaded only with `fetch`.
    """
    tried = [*benchmarks.loaded, *benchmarks.absent]
    sections = []
    for task in benchmarks.tasks.values():
        splits = {split for name, split in tried if name == task.name}
        if not (splits or task.always_listed or benchmarks.only):
            continue
        if not any(split.startswith("test") for split in splits):
            splits.add(_default_test_split(task, benchmarks, fetch))
        boards = []
        absent = []
        for split in sorted(splits, key=task.splits.index):
            if benchmark := benchmarks.loaded.get((task.name, split)):
                boards.append(make_board(benchmark, entries))
            else:
                absent.append(split)
        notice = " ".join(_absence_notice(task, split, benchmarks) for split in absent)
        sections.append(Section(task, tuple(boards), tuple(absent), notice=notice))
    if not sections[0].boards:  # with no ROCSumm here, the sample takes its place on the front page
        sections.sort(key=lambda section: section.task.always_listed)
    return [replace(sections[0], home=True), *sections[1:]]


def why_absent(sections: Sequence[Section], benchmarks: BenchmarkCache) -> list[str]:
    """Return the error of each absent split that we tried to load."""
    keys = ((section.task.name, split) for section in sections for split in section.absent)
    return [benchmarks.absent[key] for key in keys if key in benchmarks.absent]


def require_data(sections: Sequence[Section], benchmarks: BenchmarkCache) -> None:
    """Raise `DataError` if any section lacks the data of a split."""
    if any(section.absent for section in sections):
        raise DataError("\n".join(why_absent(sections, benchmarks)))


def _absence_notice(task: Task, split: str, benchmarks: BenchmarkCache) -> str:
    """Say why a split's data could not be loaded, and what to do about it.

    The text is published on the site, so unlike the original error it names no local path.
    """
    fetch = f"`rocsumm data fetch --task {task.name}`"
    # `fetch` downloads nothing while any copy is on disk.
    advice = f"Put a whole copy in its place, or move it away and run {fetch}."
    state = "could not be read"
    with suppress(RocsummError):
        if task.find(split, benchmarks.locations):
            size, _ = task.count(split, benchmarks.locations)
            official = len(task.pinned_ids().get(split, ()))
            if size < official:
                state = f"lacked {official - size:,} of its {official:,} {task.units}"
        else:
            state = "was absent"
            advice = f"Run {fetch}, and try again."
    return (
        f"The data of {task.name} {split} {state}, so nothing is scored on it, and any entries on "
        f"it are left out. {advice}"
    )


def _default_test_split(task: Task, benchmarks: BenchmarkCache, fetch: bool) -> str:
    """Load the smallest available test split, and return its name, or `test` if none loads.

    This is for a task that has no entry on any test split.
    """
    test_splits = [split for split in task.splits if split.startswith("test")]
    for split in sorted(test_splits, reverse=True):  # test-500 comes before test
        try:
            worth_loading = fetch or bool(task.find(split, benchmarks.locations))
        except DataError:
            worth_loading = True  # loading it records what is wrong with it
        if worth_loading and benchmarks.benchmark(task.name, split):
            return split
    return "test"
