"""Our figures beside those that the papers give for the same systems."""

from collections.abc import Sequence

from rocsumm.board.leaderboard import Board
from rocsumm.errors import InputError
from rocsumm.reporting.formatting import as_printed, quote
from rocsumm.reporting.tables import Cell, Formatted, Table
from rocsumm.systems.published import Cited, published
from rocsumm.systems.system import System
from rocsumm.systems.table import score_cell


def counterpart(board: Board, entry: System) -> Cited | None:
    """The paper's row for this system at this budget. Papers report on the test split."""
    rows = published(board.task) if board.split.name.startswith("test") else ()
    return next(
        (
            row
            for row in rows
            if entry.folder in (row.system, *row.reduced)
            if row.budget == entry.budget and board.metric in row.figures
        ),
        None,
    )


def papers_table(board: Board, names: Sequence[str]) -> Table:
    """Every entry that has a counterpart, or else those named. Best first."""
    chosen = [
        entry
        for entry in board.entries
        if (entry.folder in names if names else board.task.folder or counterpart(board, entry))
    ]
    metrics = tuple(dict.fromkeys((board.metric, "rouge1.f1", *board.added_columns)))
    rows: list[list[Cell]] = []
    for entry in sorted(chosen, key=lambda entry: -entry.result.score(board.metric)):
        cited = counterpart(board, entry)
        figure = Formatted(*as_printed([cited.figures[board.metric]])) if cited else None
        scores = [score_cell(board.scored(entry, metric), metric) for metric in metrics]
        rows.append([entry.full_name, *scores, entry.result.length["words"], figure])
    columns = [
        f"{board.task.title} {board.split.name}",
        *(board.label(metric, short=True) for metric in metrics),
        "Words",
        f"Paper's {board.label(short=True)} (cited)",
    ]
    if not published(board.task):
        return Table(columns[:-1], [row[:-1] for row in rows], notes=board.sample_notes)
    return Table(columns, rows, notes=board.sample_notes)


def papers_tables(boards: Sequence[Board], names: Sequence[str]) -> list[Table]:
    known = {entry.folder for board in boards for entry in board.entries}
    if unknown := [name for name in names if name not in known]:
        raise InputError(
            f"no board here has {quote(unknown[0])}; there are {', '.join(sorted(known))}"
        )
    return [table for board in boards if (table := papers_table(board, names)).rows]
