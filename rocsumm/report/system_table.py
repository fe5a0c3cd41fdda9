"""Build tables with a row for each system, such as those of `evaluate` and `baselines`."""

from collections.abc import Callable, Collection, Mapping, Sequence

from rocsumm.errors import as_printed
from rocsumm.report.published import Cited, published
from rocsumm.report.table import Cell, Formatted, Score, Table, interval_cell
from rocsumm.scoring.benchmark import Benchmark
from rocsumm.scoring.scores import Scores
from rocsumm.scoring.system import System


class TableBuilder:
    """Builds a table with a row for each system. Each `add` call adds columns to it.

    `names` maps the systems to show, in order, to their names in the first column, whose heading is
    `heading`. The default is all of `scores`, under their labels. With `merged`, systems of one
    name share a row, as an entry's training budgets do when each has its own column.
    """

    def __init__(
        self,
        scores: Scores,
        names: Mapping[System, str] | None = None,
        heading: str = "System",
        merged: bool = False,
    ) -> None:
        self.scores = scores
        self.headings = [heading]
        names = names or {system: system.label for system in scores}
        self._systems_of_row: dict[str | System, list[System]] = {}
        self._rows: dict[str | System, list[Cell]] = {}
        for system, name in names.items():
            key = name if merged else system
            self._systems_of_row.setdefault(key, []).append(system)
            self._rows[key] = [name]

    def add(self, heading: str, cell: Callable[[System], Cell]) -> None:
        """Add a column whose cells are `cell(system)`.

        Where several systems share a row, the last cell that is not None is shown.
        """
        self.headings.append(heading)
        for key, row in self._rows.items():
            cells = [cell(system) for system in self._systems_of_row[key]]
            filled = [value for value in cells if value is not None]
            row.append(filled[-1] if filled else None)

    def add_scores(self, *columns: str) -> None:
        """Add the scores in these columns of the results, such as `rouge1.f1`."""
        for column in columns:
            scores = self.scores.having(column)
            cells = {
                system: Score(result.score(column), result.spread(column))
                for system, result in scores.items()
            }
            self.add(scores.first.label(column, short=True), cells.get)

    def add_interval(self, column: str, heading: str = "95% interval") -> None:
        """Add the confidence interval of one column of the results."""
        self.add(heading, lambda system: interval_cell(self.scores[system].interval(column)))

    def add_length(self, unit: str = "words") -> None:
        """Add the summaries' mean length in `words` or `sentences`, before any cut for scoring."""
        self.add(unit.capitalize(), lambda system: self.scores[system].length[unit])

    def add_flags(self) -> None:
        """Add a column with each system's flags: the signs of gaming the score in `audit.FLAGS`."""
        self.add("Flags", lambda system: ", ".join(self.scores[system].flags))

    def add_cited(
        self, heading: str, cited: Mapping[System, Cited], columns: Sequence[str]
    ) -> None:
        """Add one column with a paper's figures for `columns`, for the systems that have some."""
        cells = {}
        for system, row in cited.items():
            figures = as_printed([row.figures[column] for column in columns])
            cells[system] = Formatted(" / ".join(figures))
        self.add(heading, cells.get)

    def table(
        self,
        title: str = "",
        notes: Sequence[str] = (),
        extra_rows: Sequence[Mapping[str, Cell]] = (),
        breaks: Collection[int] = (),
    ) -> Table:
        """The finished table. `extra_rows` go at its end, and give their cells by heading."""
        rows = list(self._rows.values())
        for cells in extra_rows:
            rows.append([cells.get(heading) for heading in self.headings])
        return Table(self.headings, rows, title, notes, breaks)


def overview(
    scores: Scores,
    cited: Mapping[System, Cited] | None = None,
    *,
    intervals: bool = False,
    extra_columns: Sequence[str] = (),
) -> Table:
    """The table of several systems: their main scores, length, novelty and flags.

    `cited` adds a paper's figures, and `intervals` the interval of the first score.
    """
    first = scores.first
    builder = TableBuilder(scores)
    main_column, *other_columns = dict.fromkeys((*first.shown_columns, *extra_columns))
    builder.add_scores(main_column)
    if intervals:
        builder.add_interval(main_column)
    builder.add_scores(*other_columns)
    builder.add_length()
    builder.add("Novel 2-grams", lambda system: scores[system].scored_novelty.get(2))
    notes = [*scores.reading_notes(), *scores.signature_notes]
    if cited:
        builder.add_cited("Paper", cited, first.protocol.headline)
        names = " / ".join(first.label(column, short=True) for column in first.protocol.headline)
        paper = next(iter(cited.values())).paper
        notes.insert(0, f"Paper: {names}, cited from {paper.cite}.")
    builder.add_flags()
    return builder.table(first.title, notes)


def baselines_table(scores: Scores, benchmark: Benchmark) -> Table:
    """The table of built-in systems. On the whole test split, it adds their paper's figures."""
    is_whole_test_split = benchmark.split.name == "test" and not benchmark.split.warnings
    if not is_whole_test_split:
        return overview(scores)
    by_name = {row.system: row for row in published(benchmark.task)}
    cited = {system: by_name[system.name] for system in scores if system.name in by_name}
    return overview(scores, cited)
