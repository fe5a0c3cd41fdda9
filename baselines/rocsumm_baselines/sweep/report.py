"""The table that a sweep prints: each run's size, state and scores."""

from collections.abc import Mapping, Sequence
from typing import Any

from rocsumm.metrics.rouge import label
from rocsumm.report.table import Table
from rocsumm.scoring.benchmark import Benchmark
from rocsumm.scoring.scores import Scores
from rocsumm_baselines.sweep.grid import SweepRun


def report_rows(
    runs: Sequence[SweepRun], entries: Scores, benchmark: Benchmark
) -> list[dict[str, Any]]:
    """Build a row for each run, with its recipe, training size, state and scores.

    The scores are None until the run is among the submitted leaderboard `entries`.
    """
    results = {}
    for entry, mean in entries.items():
        for submitted, seed_result in zip(entry.runs, mean.seeds, strict=True):
            key = (entry.name, submitted.budget, submitted.seed, submitted.fingerprint)
            results[key] = seed_result

    rows = []
    for run in runs:
        name = run.recipe.name
        train = run.recipe.train
        size = benchmark.task.budget(run.budget).size if run.budget else None
        facts = run.facts()
        result = None
        if facts:
            state = "done"
            fingerprint = facts.get("subset", {}).get("fingerprint", "")
            result = results.get((name, run.budget, train.seed, fingerprint))
        else:
            state = "begun" if run.folder.exists() else "to do"
        row: dict[str, Any] = {
            "recipe": name,
            "budget": run.budget,
            "seed": train.seed,
            "articles": size,
            "steps": train.for_examples(size).steps if size else train.steps,
            "state": state,
        }
        for metric in benchmark.protocol.headline:
            row[metric] = result.score(metric) if result else None
        rows.append(row)
    return rows


def report_table(rows: Sequence[Mapping[str, Any]], entries: Scores, benchmark: Benchmark) -> Table:
    """Lay out the rows of `report_rows` as a table."""
    columns = ["Recipe", "Budget", "Seed", benchmark.task.units.capitalize(), "Steps", "State"]
    columns += map(label, benchmark.protocol.headline)
    notes = []
    if any(entry.partial for entry in entries):
        notes.append("The training data comes from a partial copy.")
    return Table(columns, [list(row.values()) for row in rows], str(benchmark.split), notes)
