"""Compare our scores with papers' figures, for `leaderboard table` and the systems' pages."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from rocsumm.board.leaderboard import Board
from rocsumm.board.unstored import unstored
from rocsumm.errors import InputError, quote
from rocsumm.metrics.metric import Metric
from rocsumm.report.published import Cited, Departure, cited_on, departures, published
from rocsumm.report.system_table import TableBuilder
from rocsumm.report.table import Table
from rocsumm.scoring.system import System


def paper_row(board: Board, entry: System) -> Cited | None:
    """Return a paper's figures for this system at its budget, if any paper has them."""
    for row in cited_on(board.task, board.split):
        same_system = entry.folder in (row.system, *row.stand_ins) and entry.budget == row.budget
        if same_system and board.task.rank_by in row.figures:
            return row
    return None


def paper_departures(rows: Sequence[tuple[Board, System]]) -> list[Departure]:
    """List the ways in which a system, or its data, differs from that of the paper it reproduces.

    `rows` has the system's (board, row) for each of its splits and budgets.
    """
    board, entry = rows[0]
    found = departures(board.task, entry.folder)
    for board, entry in rows:
        if row := paper_row(board, entry):
            found += map(Departure, _measured_otherwise(board, entry, row))
    return list(dict.fromkeys(found))


def _measured_otherwise(board: Board, entry: System, row: Cited) -> Iterator[str]:
    """Yield a sentence for each way in which the entry's data differs from the paper's in `row`."""
    units = board.task.units
    if board.split.name != "test":
        size = len(board.split.ids)
        test_size = len(board.task.pinned_ids()["test"])
        yield f"It is scored on {size:,} of the {test_size:,} test {units}."
    if board.is_tokenised_copy:
        yield f"The test {units} here are a lower-cased, tokenised copy."
    if entry.partial:
        yield f"It learned from a partial copy of the training {units}."
    if row.differs:
        yield row.differs


def papers_tables(
    boards: Sequence[Board], names: Sequence[str], metrics: Sequence[Metric]
) -> tuple[list[Table], list[str]]:
    """Make a table of the named systems, best first, for each board that has any of them.

    With no names, a table has the systems that a paper reports, or on a user's own task all the
    systems. Return the tables, and warnings about any neural metrics' scores that they lack.
    """
    known = {entry.folder for board in boards for entry in board.entries}
    if unknown := [name for name in names if name not in known]:
        raise InputError(
            f"no board here has {quote(unknown[0])}; there are {', '.join(sorted(known))}"
        )
    tables = []
    warnings = []
    for board in boards:
        if names:
            entries = [entry for entry in board.best_first if entry.folder in names]
        elif board.task.folder:
            entries = board.best_first
        else:
            entries = [entry for entry in board.best_first if paper_row(board, entry)]
        if entries:
            # Drop the other rows before adding metrics, so that no model has to score them.
            part = replace(board, scores=board.scores.select(entries)).with_metrics(metrics)
            tables.append(_table(part))
            warnings += [missing.message("table") for missing in unstored(part)]
    return tables, warnings


def _table(board: Board) -> Table:
    entries = list(board.scores)
    names = {entry: entry.full_name for entry in entries}
    builder = TableBuilder(board.scores, names, f"{board.task.title} {board.split.name}")
    builder.add_scores(*dict.fromkeys((board.metric, "rouge1.f1", *board.added_columns)))
    builder.add(board.length_unit.capitalize(), lambda entry: board.scores[entry].length["words"])
    if published(board.task):
        rows = {entry: paper_row(board, entry) for entry in entries}
        cited = {entry: row for entry, row in rows.items() if row}
        builder.add_cited(f"Paper's {board.label(short=True)} (cited)", cited, [board.metric])
    return builder.table(notes=board.sample_notes)
