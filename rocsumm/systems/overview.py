"""The short table of `evaluate` and `baselines`: a row for each system."""

from collections.abc import Mapping, Sequence

from rocsumm.evaluation.benchmark import Benchmark
from rocsumm.evaluation.result import heading, shown_metrics, shown_novelty
from rocsumm.reporting.formatting import as_printed
from rocsumm.reporting.tables import Cell, Formatted, Table, interval_cell
from rocsumm.systems.baselines import ScoredBaseline
from rocsumm.systems.published import Cited, published
from rocsumm.systems.system import System
from rocsumm.systems.table import reading_notes, score_cell, signatures


def systems_table(
    systems: Mapping[str, System],
    cited: Sequence[Cited] = (),
    *,
    intervals: bool = False,
    also: Sequence[str] = (),
) -> Table:
    """Scores, length, novelty and flags. `also` names columns to show beside the usual ones."""
    first, papers = next(iter(systems.values())).result, {row.system: row.figures for row in cited}
    (lead, *metrics), headline = (
        dict.fromkeys((*shown_metrics(first), *also)),
        first.protocol.headline,
    )
    rows = []
    for name, system in systems.items():
        result = system.result
        row: list[Cell] = [name, score_cell(system, lead)]
        row += [interval_cell(result.interval(lead))] if intervals else []
        row += [*(score_cell(system, metric) for metric in metrics), result.length["words"]]
        row.append((shown_novelty(result) or {}).get(2))
        if cited:
            figures = as_printed([papers[name][metric] for metric in headline if name in papers])
            row.append(Formatted(" / ".join(figures)) if figures else None)
        rows.append([*row, ", ".join(result.flags)])
    columns = ["System", first.label(lead, short=True), *(["95% interval"] if intervals else [])]
    columns += [*(first.label(metric, short=True) for metric in metrics), "Words", "Novel 2-grams"]
    notes = [*reading_notes(systems), *signatures(systems)]
    if cited:
        columns.append("Paper")
        names = " / ".join(first.label(metric, short=True) for metric in headline)
        notes.insert(0, f"Paper: {names}, cited from {cited[0].paper.cite}.")
    return Table([*columns, "Flags"], rows, heading(first), notes)


def baselines_table(baselines: Mapping[str, ScoredBaseline], benchmark: Benchmark) -> Table:
    """One row for each, beside its paper's figures where the split is the paper's."""
    comparable = benchmark.split.name == "test" and not benchmark.split.warnings
    cited = [row for row in published(benchmark.task) if comparable and row.system in baselines]
    return systems_table({name: one.system for name, one in baselines.items()}, cited)
