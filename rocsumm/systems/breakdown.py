"""What goes across a paper's table, and the same table as JSON."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from rocsumm.documents import Example
from rocsumm.errors import InputError
from rocsumm.evaluation.benchmark import Benchmark
from rocsumm.evaluation.result import Result, nested, shown_metrics
from rocsumm.metrics.length import word_count
from rocsumm.metrics.novelty import novelty
from rocsumm.reporting.formatting import quote
from rocsumm.systems.published import Cited
from rocsumm.systems.system import System
from rocsumm.systems.table import Panel, PaperTable, reading_notes
from rocsumm.tasks import Protocol, Task

BREAKDOWNS = ("budget", "length", "novelty")
_QUARTILES = {
    "length": "the source's length in words",
    "novelty": "the percentage of the references' 2-grams that the source lacks",
}


def by_metric(systems: Mapping[str, System], metrics: Sequence[str], against: str) -> PaperTable:
    """By default the headline, ROUGE-1 F1 and every added metric."""
    first = _first(systems)
    panels = [
        Panel(first.label(metric, short=True), metric, systems, _rival(systems, against))
        for metric in metrics or shown_metrics(first)
    ]
    return PaperTable(systems, panels, against)


def by_budget(
    systems: Mapping[str, System],
    metrics: Sequence[str],
    against: str,
    task: Task,
    cited: Sequence[Cited],
) -> PaperTable:
    if not any(system.budget for system in systems.values()):
        raise InputError("--by budget needs an entry whose runs have budgets")
    budgets = {system.budget for system in systems.values()}
    budgets |= {row.budget for row in cited if row.budget and row.figures.keys() & set(metrics)}
    # Subsets of a partial copy and of the whole are different data, and so different rows.
    mixed = {s.name for s in systems.values() if s.partial} & {
        s.name for s in systems.values() if not s.partial
    }
    rows = {
        s: f"{s.name} (partial)" if s.partial and s.name in mixed else s.name
        for s in systems.values()
    }
    panels = [
        Panel(
            _heading(_first(systems), metric, metrics, budget or "No budget"),
            metric,
            {name: system for system, name in rows.items() if system.budget == budget},
            _rival(systems, against),
            budget,
        )
        for metric in metrics
        for budget in sorted(budgets, key=lambda name: task.budget(name).size if name else 0)
    ]
    return PaperTable(
        systems, panels, against, caption=_caption(systems, metrics, "training budget")
    )


def by_quartile(
    systems: Mapping[str, System],
    metrics: Sequence[str],
    against: str,
    benchmark: Benchmark,
    of: str,
) -> PaperTable:
    parts = [
        (quartile, {name: system.only(quartile.rows) for name, system in systems.items()})
        for quartile in quartiles(benchmark, of)
    ]
    panels = [
        Panel(
            _heading(_first(systems), metric, metrics, str(quartile)),
            metric,
            own,
            _rival(own, against),
        )
        for metric in metrics
        for quartile, own in parts
    ]
    caption = _caption(systems, metrics, f"quartile of {_QUARTILES[of]}")
    return PaperTable(systems, panels, against, caption=caption)


class Quartile(NamedTuple):
    low: float
    high: float
    rows: list[int]

    def __str__(self) -> str:
        return f"{self.low:.0f}-{self.high:.0f} (n={len(self.rows):,})"


def quartiles(benchmark: Benchmark, of: str) -> list[Quartile]:
    """Equal values stay together, so the parts may be uneven, or fewer than four."""
    benchmark.require_sources(f"--by {of}")
    measure = _reference_novelty if of == "novelty" else _source_words
    values = np.array([measure(e, benchmark.protocol) for e in benchmark.split.examples], float)
    places = np.searchsorted(np.quantile(values, [0.25, 0.5, 0.75]), values)
    groups = (np.flatnonzero(places == place) for place in np.unique(places))
    return [Quartile(values[rows].min(), values[rows].max(), rows.tolist()) for rows in groups]


def table_json(table: PaperTable) -> dict[str, Any]:
    """One row for each system, whatever goes across. A row's `columns` are the table's cells."""
    first, rows = _first(table.systems), list[dict[str, object]]()
    for name, system in table.systems.items():
        result = system.result
        rows.append(
            {
                "name": name,
                "kind": system.kind,
                "budget": system.budget or None,
                "partial": system.partial,
                "seeds": len(system.results),
                "scores": result.scores,
                "spread": system.spreads,
                "intervals": result.intervals,
                "length": result.length,
                "signature": result.signature,
                "flags": list(result.flags),
                "columns": list(_cells(table, system)),
            }
        )
    for row in table.cited:
        scores = {name: value for name, value in row.figures.items() if name in first.columns}
        if scores:
            names: dict[str, object] = {
                "name": row.name,
                "kind": "cited",
                "budget": row.budget or None,
                "seeds": None,
            }
            figures = {"scores": nested(scores, scores.values()), "spread": None}
            rows.append(names | figures | {"cited": row.paper.cite})
    about = {"task": first.task, "split": first.split, "n": first.n, "signature": first.signature}
    more = {"against": table.against or None, "warnings": list(table.warnings)}
    return {"format": 1, **about, **more, "rows": rows}


def _cells(table: PaperTable, system: System) -> Iterator[dict[str, object]]:
    for number, panel in enumerate(table.panels):
        for row, own in panel.systems.items():
            if (own.name, own.runs) == (system.name, system.runs):
                test = table.tests.get((number, row))
                yield {
                    "heading": panel.heading,
                    "metric": panel.metric,
                    "n": own.result.n,
                    "score": own.result.score(panel.metric),
                    "spread": own.spread(panel.metric),
                    "best": own in panel.best(),
                    "difference": test and test.difference,
                    "p": test and test.p,
                }


def _source_words(example: Example, protocol: Protocol) -> float:
    return word_count(example.text, protocol)


def _reference_novelty(example: Example, protocol: Protocol) -> float:
    pairs = ((text, example.text) for text in example.references)
    shares = novelty(pairs, protocol.tokenizer) or {}
    # A reference of one word has no 2-gram.
    return next((share for n in (2, 1) if (share := shares.get(n)) is not None), 0.0)


def _first(systems: Mapping[str, System]) -> Result:
    return next(iter(systems.values())).result


def _rival(systems: Mapping[str, System], name: str) -> System | None:
    if name and name not in systems:
        raise InputError(f"no system {quote(name)} to test against; there are {', '.join(systems)}")
    if name and systems[name].kind == "human":
        raise InputError(
            f"{name} is scored against one reference, and a system against all, so they cannot "
            "be tested against each other"
        )
    return systems.get(name)


def _heading(result: Result, metric: str, metrics: Sequence[str], part: str) -> str:
    return f"{result.label(metric, short=True)}, {part}" if len(metrics) > 1 else part


def _caption(systems: Mapping[str, System], metrics: Sequence[str], across: str) -> str:
    return f"{' and '.join(map(_first(systems).label, metrics))} by {across}"


def data_warnings(systems: Mapping[str, System], benchmark: Benchmark) -> list[str]:
    """What must go wherever the table goes."""
    warnings = [*benchmark.split.warnings, *reading_notes(systems, benchmark.split.warnings)]
    if partial := dict.fromkeys(system.name for system in systems.values() if system.partial):
        warnings.append(f"Trained on a partial copy of the corpus: {', '.join(partial)}.")
    flagged = (
        f"{name} ({', '.join(s.result.flags)})" for name, s in systems.items() if s.result.flags
    )
    return warnings + ([f"Flags: {flags}."] if (flags := "; ".join(flagged)) else [])
