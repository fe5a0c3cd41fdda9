"""`rocsumm evaluate`. Imports are most of a short run, so each option imports what it needs."""

from collections.abc import Mapping
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import click

from rocsumm.cli import options
from rocsumm.cli.output import note, show, show_json, warn, warn_about
from rocsumm.documents import Split
from rocsumm.evaluation.benchmark import Benchmark
from rocsumm.evaluation.result import result_table, shown_metrics
from rocsumm.evaluation.thresholds import enforce, parse_threshold
from rocsumm.stats.intervals import draw_ahead
from rocsumm.systems.lookup import open_systems
from rocsumm.systems.system import System
from rocsumm.tasks import TASKS


@click.command("evaluate")
@click.argument("systems", metavar="SYSTEM...", type=options.SOURCE, nargs=-1, required=True)
@options.data_or_references
@options.scoring
@options.metrics("Also compute this metric, such as bertscore. Repeat it for more.")
@options.novelty
@click.option(
    "--per-example",
    type=options.FILE,
    metavar="OUT",
    help="Write each example's scores: CSV or TSV by extension, else JSON Lines.",
)
@click.option(
    "--with-texts", is_flag=True, help="With --per-example: add sources, references and novelty."
)
@click.option("--explain", "explaining", is_flag=True, help="Also score by other toolkits' habits.")
@click.option(
    "--fail-under",
    multiple=True,
    metavar="[METRIC=]SCORE",
    help="Exit with 1 below this score. The metric defaults to the first headline one.",
)
@options.output
def command(
    systems: tuple[str, ...],
    per_example: Path | None,
    with_texts: bool,
    explaining: bool,
    fail_under: tuple[str, ...],
    as_json: bool,
    format: str,
    **given: Any,
) -> None:
    """Score predictions.

    A SYSTEM is a file of predictions, a built-in such as extract_1, an entry's folder, or a
    folder with a file for each seed. NAME=PATH names it.

    A file is JSON Lines of {"id": ..., "summary": ...}, or JSON, CSV, TSV, Parquet or plain text,
    gzipped or not. `-` is standard input.

    \b
    Example:
      rocsumm evaluate preds.jsonl --split valid --json
      rocsumm evaluate ours=runs/seeds theirs.csv extract_1
    """
    if with_texts and not per_example:
        raise click.UsageError("--with-texts needs --per-example.")
    task = given["task"] or TASKS["rocsumm"]
    if not given["references"] and (ids := task.pinned_ids().get(given["split"])):
        draw_ahead(len(ids))  # while the data loads
    benchmark, found = open_systems(systems, tell=note, **given)
    draw_ahead(len(benchmark.split.ids))
    thresholds = [parse_threshold(text, benchmark) for text in fail_under]
    scored = {name: one.score(benchmark) for name, one in found.items()}
    first, *others = scored.values()
    if explaining and (others or len(first.results) > 1 or first.kind == "human"):
        raise click.UsageError("--explain takes one system's predictions, from one seed.")
    if per_example:
        _write_rows(scored, benchmark.split if with_texts else None, per_example)
    results = {name: system.result for name, system in scored.items()}
    if others or len(systems) > 1:
        warn(benchmark.split.warnings)
        warn_about(results, said=benchmark.split.warnings)
        if as_json:
            show_json({"systems": {name: system.to_dict() for name, system in scored.items()}})
        else:
            from rocsumm.systems.overview import systems_table

            show(systems_table(scored, intervals=True, also=benchmark.asked), format=format)
    else:
        _show_one(first, benchmark if explaining else None, as_json, format)
    enforce(results, thresholds)


def _write_rows(systems: Mapping[str, System], texts: Split | None, path: Path) -> None:
    """Several systems or seeds come one after another, and say which they are."""
    from rocsumm.evaluation.storage import per_example_rows, write_per_example

    several = sum(len(system.results) for system in systems.values()) > 1
    rows = [
        (
            {"system": name, "seed": system.runs[place].seed if system.runs else place}
            if several
            else {}
        )
        | row
        for name, system in systems.items()
        for place, result in enumerate(system.results)
        for row in per_example_rows(result, texts)
    ]
    write_per_example(rows, path)


def _show_one(system: System, explain_on: Benchmark | None, as_json: bool, format: str) -> None:
    result, habits, explanations = system.result, [], []
    if explain_on:
        from rocsumm.evaluation.explain import explain, explain_tables

        habits = explain(result, explain_on)
        explanations = explain_tables(result, habits)
    warn(result.warnings)
    if as_json:
        show_json(system.to_dict() | ({"explain": list(map(asdict, habits))} if habits else {}))
        return
    table = result_table(result)
    if len(system.results) > 1:
        spreads = (f"{result.label(m)} {system.spread(m):.2f}" for m in shown_metrics(result))
        seeds = f"Mean of {len(system.results)} seeds. Standard deviation: {', '.join(spreads)}"
        table = replace(table, notes=[seeds, *table.notes])
    tables = [table, *explanations]
    show(*(tables[-1:] if format == "csv" else tables), format=format)  # CSV holds one table
