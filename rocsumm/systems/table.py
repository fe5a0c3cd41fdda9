"""A paper's table: systems down, and across the metrics, the budgets or kinds of document."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from rocsumm.evaluation.comparison import comparable, paired_differences
from rocsumm.evaluation.result import Result, heading, signature_notes
from rocsumm.reporting.formatting import as_printed
from rocsumm.reporting.tables import (
    ABOVE,
    BELOW,
    Cell,
    Formatted,
    Score,
    Table,
    p_cell,
)
from rocsumm.stats.intervals import Floats
from rocsumm.stats.paired import ALPHA, holm, permutation_p
from rocsumm.systems.published import Cited
from rocsumm.systems.system import System


@dataclass(frozen=True)
class Panel:
    """One column of the table."""

    heading: str
    metric: str
    systems: Mapping[str, System]
    """By the name of their row. A row may be missing."""
    against: System | None = None
    budget: str | None = None
    """The budget whose cited figures belong here. None takes any."""

    def best(self) -> list[System]:
        """Those that compete and print as the best. There is no best of one."""
        rivals = [system for system in self.systems.values() if system.competes]
        if len(rivals) < 2 or not (sign := _direction(rivals[0].result, self.metric)):
            return []
        printed = [sign * round(system.result.score(self.metric), 2) for system in rivals]
        return [one for one, score in zip(rivals, printed, strict=True) if score == max(printed)]


class Test(NamedTuple):
    difference: float
    p: float
    """Of `compare`'s permutation test, after Holm's correction."""


@dataclass(frozen=True)
class PaperTable:
    systems: Mapping[str, System]
    panels: Sequence[Panel]
    against: str = ""
    cited: Sequence[Cited] = ()
    warnings: Sequence[str] = ()
    caption: str = ""
    """What the panels are, if they are not just the metrics."""

    @cached_property
    def tests(self) -> dict[tuple[int, str], Test]:
        """By panel and row. People's ROUGE has another signature, and so is not tested."""
        families: dict[str, dict[tuple[int, str], Floats]] = {}
        for number, panel in enumerate(self.panels):
            for name, system in panel.systems.items():
                other = panel.against
                if (
                    other
                    and other is not system
                    and comparable(other.result, system.result, panel.metric)
                ):
                    gaps = paired_differences(system.result, other.result, panel.metric)
                    families.setdefault(panel.metric, {})[number, name] = gaps
        return {
            key: Test(float(family[key].mean()), p)
            for family in families.values()
            for key, p in zip(
                family, holm([*map(permutation_p, family.values())]).tolist(), strict=True
            )
        }

    def table(self, *, flat: bool = False) -> Table:
        """`flat` is for CSV, which has no marks and no notes, so that those become columns."""
        first = next(iter(self.systems.values())).result
        by_row = {name: system for panel in self.panels for name, system in panel.systems.items()}
        order = {system.name: place for place, system in enumerate(self.systems.values())}
        names = sorted(by_row, key=lambda n: (not by_row[n].competes, order[by_row[n].name]))
        columns = self._columns(names, by_row, flat)
        rows = [list(cells) for cells in zip(*(cells for _, cells in columns), strict=True)]
        cited = self._cited_rows([heading for heading, _ in columns])
        breaks = {sum(by_row[name].competes for name in names), len(rows)}
        notes = [*self._legend(), *self.warnings, *signatures(self.systems)]
        title = heading(first) + (f". {self.caption}" if self.caption else "")
        return Table([name for name, _ in columns], rows + cited, title, notes, breaks)

    def _columns(
        self, names: Sequence[str], by_row: Mapping[str, System], flat: bool
    ) -> list[tuple[str, Sequence[Cell]]]:
        systems = [by_row[name] for name in names]
        shown = [
            n if s.competes or flat else f"{n} ({s.kind})"
            for n, s in zip(names, systems, strict=True)
        ]
        columns: list[tuple[str, Sequence[Cell]]] = [("System", shown)]
        by_budget = self.panels[0].budget is not None
        if not by_budget and any(system.budget for system in systems):
            columns.append(("Budget", [system.budget or None for system in systems]))
        for number, panel in enumerate(self.panels):
            best, own = panel.best(), [panel.systems.get(name) for name in names]
            tests = [self.tests.get((number, name)) for name in names]
            cells = [
                score_cell(system, panel.metric, system in best, test) if system else None
                for system, test in zip(own, tests, strict=True)
            ]
            columns.append((panel.heading, cells))
            if flat:
                columns.append(
                    (f"{panel.heading} spread", [cell.spread if cell else None for cell in cells])
                )
            if flat and self.against:
                columns.append((f"{panel.heading} p", [test and p_cell(test.p) for test in tests]))
        if not self.caption:
            columns.append(("Words", [system.result.length["words"] for system in systems]))
        columns.append(("Seeds", [self._seeds(name) for name in names]))
        if flat:
            columns.append(("Kind", [system.kind for system in systems]))
            columns.append(("Signature", [system.result.signature for system in systems]))
            columns.append(("Warnings", [" ".join(self.warnings)] * len(systems)))
        return columns

    def _seeds(self, row: str) -> Cell:
        own = (panel.systems[row] for panel in self.panels if row in panel.systems)
        counts = sorted({len(system.results) for system in own if system.kind == "submission"})
        return (
            Formatted("-".join(map(str, dict.fromkeys([counts[0], counts[-1]]))))
            if counts
            else None
        )

    def _cited_rows(self, headings: Sequence[str]) -> list[list[Cell]]:
        rows: dict[tuple[str, str], dict[str, Cell]] = {}
        for row in self.cited:
            printed = dict(zip(row.figures, as_printed([*row.figures.values()]), strict=True))
            cells: dict[str, Cell] = {
                panel.heading: Formatted(printed[panel.metric])
                for panel in self.panels
                if panel.metric in printed and panel.budget in (None, row.budget)
            }
            if cells:
                apart = row.budget if self.panels[0].budget is None else ""
                at = f" at {apart}" if apart and "Budget" not in headings else ""
                cells |= {
                    "System": f"{row.name}{at} (cited)",
                    "Budget": apart or None,
                    "Kind": "cited",
                }
                cells |= {"Words": Formatted(printed["words"])} if "words" in printed else {}
                rows.setdefault((row.name, apart), {}).update(cells)
        return [[cells.get(heading) for heading in headings] for cells in rows.values()]

    def _legend(self) -> Iterator[str]:
        if any(panel.best() for panel in self.panels):
            yield "Bold, or * in plain text: the best, leaving aside humans, oracles and controls."
        if any(len(system.results) > 1 for system in self.systems.values()):
            yield "\u00b1: the standard deviation over seeds."
        if self.against:
            yield (
                f"{ABOVE} significantly above {self.against}, {BELOW} significantly below it: p < "
                f"{ALPHA} by a paired permutation test, with Holm's correction for each metric."
            )
        if papers := "; ".join(dict.fromkeys(row.paper.cite for row in self.cited)):
            yield f"Cited from {papers}, for the whole test split, and not rescored."


def score_cell(system: System, metric: str, best: bool = False, test: Test | None = None) -> Score:
    mark = "" if not test or test.p >= ALPHA else ABOVE if test.difference > 0 else BELOW
    return Score(system.result.score(metric), system.spread(metric), best, mark)


def _direction(result: Result, metric: str) -> int:
    """1 if higher is better, -1 if lower is, and 0 if neither."""
    higher = result.added[metric].higher_is_better if metric in result.added else True
    return {True: 1, False: -1, None: 0}[higher]


def reading_notes(systems: Mapping[str, System], said: Collection[str] = ()) -> list[str]:
    """What was extracted from each system's predictions, and its warnings but those `said`."""
    return [
        f"{name}: {text}"
        for name, system in systems.items()
        for text in (*system.result.extracted.notes()[:1], *system.result.warnings)
        if text not in said
    ]


def signatures(systems: Mapping[str, System]) -> list[str]:
    notes = (note for system in systems.values() for note in signature_notes(system.result))
    return list(dict.fromkeys(notes))
