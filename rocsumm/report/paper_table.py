"""The table of `rocsumm table`.

It has a row for each system, and a column for each metric, training budget or quartile.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

from rocsumm.errors import InputError, as_printed
from rocsumm.report.breakdown import ScoreColumn
from rocsumm.report.published import Cited
from rocsumm.report.system_table import TableBuilder
from rocsumm.report.table import ABOVE, BELOW, Cell, Formatted, Score, Table, p_cell
from rocsumm.scoring.result import nested
from rocsumm.scoring.scores import Scores
from rocsumm.scoring.system import System
from rocsumm.stats.paired import ALPHA, holm, permutation_p


class _Test(NamedTuple):
    """The test of one cell's system against the system of `--against`, as `compare` would do it."""

    difference: float
    """The system's score minus that of the `--against` system."""
    p: float
    """The p-value of the paired permutation test."""


def cited_for(systems: Sequence[System], rows: Sequence[Cited]) -> list[Cited]:
    """Select the papers' rows that these systems reproduce, at every training budget.

    A system reproduces a row if its name or its folder is the row's `system` or one of its
    `stand_ins`. Every other row with that `system` is selected too.
    """
    names = {name for system in systems for name in (system.folder, system.name) if name}
    reproduced = {row.system for row in rows if names & {row.system, *row.stand_ins}}
    return [row for row in rows if row.system in reproduced]


def _printed_figures(row: Cited) -> dict[str, Formatted]:
    """A cited row's figures, with as many decimals as its paper gives."""
    texts = as_printed(list(row.figures.values()))
    return dict(zip(row.figures, map(Formatted, texts), strict=True))


@dataclass(frozen=True)
class PaperTable:
    """A paper's main table, with the best scores in bold and marks for significant differences."""

    scores: Scores
    columns: Sequence[ScoreColumn]
    caption: str = ""
    """Text for the title that says what the columns of `--by` are. Empty without `--by`."""
    against: System | None = None
    """The rival: the system that every other one is tested against."""
    cited: Sequence[Cited] = ()
    """Figures from papers. They become rows at the end of the table, or columns with `beside`."""
    data_warnings: Sequence[str] = ()
    """Warnings about the split, which are printed once and not for each system."""
    beside: bool = False
    """Whether the papers' figures go in columns beside their systems' scores, and not in rows."""
    lengths: Sequence[str] = ("words",)
    """The units of the columns of mean summary length: `words`, and perhaps `sentences`.

    Length is measured before the protocol shortens a summary for scoring.
    """

    def __post_init__(self) -> None:
        if self.against and self.against.kind == "human":
            raise InputError(
                f"{self.against.label} is scored against one reference, and a system against all, "
                "so they cannot be tested against each other"
            )

    def table(self, *, flat: bool = False) -> Table:
        """Build the table. `flat`, for CSV, turns the marks and the notes into columns."""
        scores = self.scores
        names = self._row_names(flat)
        builder = TableBuilder(scores, names, merged=True)
        has_budget_column = not self._budgets_go_across and any(system.budget for system in scores)
        if has_budget_column:
            builder.add("Budget", lambda system: system.budget or None)
        for column in self.columns:
            self._add_column(builder, column, flat)
            self._add_cited_column(builder, column.metric, column.heading, flat)
        for length in () if self.caption else self.lengths:
            builder.add_length(length)
            self._add_cited_column(builder, length, length.capitalize(), flat)
        builder.add("Seeds", lambda system: self._seeds_cell(system, names))
        if flat:
            builder.add("Kind", lambda system: system.kind)
            builder.add("Signature", lambda system: scores[system].signature)
            builder.add("Warnings", lambda system: " ".join(self._warnings))

        # Draw a horizontal line after the competing systems, and another before the cited rows.
        competing_rows = {name for system, name in names.items() if system.competes}
        return builder.table(
            title=f"{scores.first.title}. {self.caption}" if self.caption else scores.first.title,
            notes=[*self._legend(), *self._warnings, *scores.signature_notes],
            extra_rows=[] if self.beside else self._cited_rows(has_budget_column),
            breaks={len(competing_rows), len(set(names.values()))},
        )

    def to_dict(self) -> dict[str, Any]:
        """The JSON of `rocsumm table`. Each system is a row, and its `columns` are its cells."""
        rows = [
            self.scores.row(system) | {"columns": self._cells_as_json(system)}
            for system in self.scores
        ]
        known = self.scores.first.columns
        for row in self.cited:
            figures = {name: value for name, value in row.figures.items() if name in known}
            if figures:
                rows.append(
                    {
                        "name": row.name,
                        "kind": "cited",
                        "budget": row.budget or None,
                        "seeds": None,
                        "scores": nested(figures.keys(), figures.values()),
                        "spread": None,
                        "cited": row.paper.cite,
                    }
                )
        return {
            **self.scores.describe(),
            "against": self.against.label if self.against else None,
            "warnings": self._warnings,
            "rows": rows,
        }

    @property
    def _budgets_go_across(self) -> bool:
        return self.columns[0].budget is not None

    @cached_property
    def _tests(self) -> dict[tuple[ScoreColumn, System], _Test]:
        """Test each cell against the system `against`, with Holm's correction within each metric.

        The ROUGE of a human baseline is not tested, since it is scored against fewer references.
        """
        rival = self.against
        if rival is None:
            return {}
        by_metric: dict[str, dict[tuple[ScoreColumn, System], _Test]] = {}
        for column in self.columns:
            scores = column.scores
            metric = column.metric
            family = by_metric.setdefault(metric, {})
            for system in column.systems:
                if system is not rival and scores.comparable(rival, system, metric):
                    lead = scores.differences(system, rival, metric).mean()
                    # The rival comes first, as in `compare RIVAL SYSTEM`. With several seeds, the
                    # other order would give other random draws, and so a slightly different p.
                    differences = scores.differences(rival, system, metric)
                    p = permutation_p(differences, scores.seed_error(rival, system, metric))
                    family[column, system] = _Test(float(lead), p)
        corrected = {}
        for family in filter(None, by_metric.values()):
            p_values = holm([test.p for test in family.values()]).tolist()
            for (cell, test), p in zip(family.items(), p_values, strict=True):
                corrected[cell] = _Test(test.difference, p)
        return corrected

    def _row_names(self, flat: bool) -> dict[System, str]:
        """Map each system to its row's name. Systems with the same name share a row.

        The order is the table's, with humans, oracles and the like (not `System.competes`) last.
        """
        on_whole_corpus = {system.name for system in self.scores if not system.partial}
        names = {}
        for system in sorted(self.scores, key=lambda system: not system.competes):
            name = system.label
            if self._budgets_go_across:
                name = system.name
                # It needs its own row, since a partial copy gives different training subsets.
                if system.partial and name in on_whole_corpus:
                    name += " (partial)"
            if not (system.competes or flat):
                name += f" ({system.kind})"
            names[system] = name
        return names

    def _add_column(self, builder: TableBuilder, column: ScoreColumn, flat: bool) -> None:
        cells = {system: self._cell(column, system) for system in column.systems}
        builder.add(column.heading, cells.get)
        if flat:
            spreads = {system: cell.spread for system, cell in cells.items()}
            builder.add(f"{column.heading} spread", spreads.get)
        if flat and self.against:
            tested = [system for system in column.systems if (column, system) in self._tests]
            p_values = {system: p_cell(self._tests[column, system].p) for system in tested}
            builder.add(f"{column.heading} p", p_values.get)

    def _add_cited_column(
        self, builder: TableBuilder, figure: str, heading: str, flat: bool
    ) -> None:
        """With `beside`, add the papers' values of one figure, such as `rouge1.f1` or `words`.

        A system gets a value only from a paper's row with the same training budget.
        """
        cells = {
            system: _printed_figures(row)[figure]
            for system in self.scores
            for row in cited_for([system], self.cited)
            if self.beside and row.budget == system.budget and figure in row.figures
        }
        if cells:
            builder.add(f"{heading} cited" if flat else "Cited", cells.get)

    def _cell(self, column: ScoreColumn, system: System) -> Score:
        result = column.scores[system]
        test = self._tests.get((column, system))
        mark = ""
        if test and test.p < ALPHA:
            mark = ABOVE if test.difference > 0 else BELOW
        return Score(
            value=result.score(column.metric),
            spread=result.spread(column.metric),
            best=system in column.best,
            mark=mark,
        )

    def _cells_as_json(self, system: System) -> list[dict[str, object]]:
        cells: list[dict[str, object]] = []
        for column in self.columns:
            if system not in column.systems:
                continue
            cell = self._cell(column, system)
            test = self._tests.get((column, system))
            cells.append(
                {
                    "heading": column.heading,
                    "metric": column.metric,
                    "n": column.scores[system].n,
                    "score": cell.value,
                    "spread": cell.spread,
                    "best": cell.best,
                    "difference": test.difference if test else None,
                    "p": test.p if test else None,
                }
            )
        return cells

    def _seeds_cell(self, system: System, names: dict[System, str]) -> Cell:
        """A row's number of seeds. It is a range if the systems that share the row differ."""
        if system.kind != "submission":
            return None
        counts = [self.scores[other].seed_count for other in names if names[other] == names[system]]
        if min(counts) == max(counts):
            return Formatted(str(counts[0]))
        return Formatted(f"{min(counts)}-{max(counts)}")

    def _cited_rows(self, has_budget_column: bool) -> list[dict[str, Cell]]:
        """The rows from papers that have a figure for some column, with their cells by heading."""
        rows: dict[tuple[str, str], dict[str, Cell]] = {}
        for cited in self.cited:
            figures = _printed_figures(cited)
            cells = {
                column.heading: figures[column.metric]
                for column in self.columns
                if column.metric in figures and column.budget in (None, cited.budget)
            }
            if not cells:
                continue
            budget = "" if self._budgets_go_across else cited.budget
            name = f"{cited.name} at {budget}" if budget and not has_budget_column else cited.name
            lengths = {length.capitalize(): figures.get(length) for length in self.lengths}
            row = rows.setdefault((cited.name, budget), dict(lengths))
            row |= {"System": f"{name} (cited)", "Budget": budget or None, "Kind": "cited", **cells}
        return list(rows.values())

    @cached_property
    def _warnings(self) -> list[str]:
        """The warnings to print under the table."""
        scores = self.scores
        warnings = [*self.data_warnings, *scores.reading_notes(self.data_warnings)]
        if partial := dict.fromkeys(system.name for system in scores if system.partial):
            warnings.append(f"Trained on a partial copy of the corpus: {', '.join(partial)}.")
        flagged = [
            f"{system.label} ({', '.join(result.flags)})"
            for system, result in scores.items()
            if result.flags
        ]
        if flagged:
            warnings.append(f"Flags: {'; '.join(flagged)}.")
        return warnings

    def _legend(self) -> Iterator[str]:
        """A note for each kind of mark that the table has."""
        if any(column.best for column in self.columns):
            yield "Bold, or * in plain text: the best, leaving aside humans, oracles and controls."
        if any(result.mean_of for result in self.scores.values()):
            yield "\u00b1: the standard deviation over seeds."
        if self.against:
            yield (
                f"{ABOVE} significantly above {self.against.label}, {BELOW} significantly below "
                f"it: p < {ALPHA} by a paired permutation test, with Holm's correction for each "
                "metric."
            )
        if papers := dict.fromkeys(row.paper.cite for row in self.cited):
            yield f"Cited from {'; '.join(papers)}, for the whole test split, and not rescored."
