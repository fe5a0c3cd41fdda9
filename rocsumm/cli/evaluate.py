from dataclasses import asdict
from pathlib import Path
from typing import Any

import click

from rocsumm.cli import options
from rocsumm.cli.output import note, show, show_json, warn
from rocsumm.evaluation.benchmark import Benchmark, check_standard_input
from rocsumm.evaluation.explain import explain, explain_table
from rocsumm.evaluation.result import result_table
from rocsumm.evaluation.storage import write_per_example
from rocsumm.evaluation.thresholds import enforce, parse_threshold


@click.command("evaluate")
@click.argument("file", type=options.SOURCE)
@options.data
@options.reading
@options.scoring
@options.novelty
@click.option(
    "--per-example",
    type=options.FILE,
    metavar="OUT",
    help="Write each example's scores: CSV or TSV by extension, else JSON Lines.",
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
    file: str,
    per_example: Path | None,
    explaining: bool,
    fail_under: tuple[str, ...],
    as_json: bool,
    format: str,
    **given: Any,
) -> None:
    """Score a file of predictions.

    FILE is JSON Lines of {"id": ..., "summary": ...}, or JSON, CSV, TSV, Parquet or plain text,
    gzipped or not, or a folder. `-` is standard input.

    \b
    Example:
      rocsumm evaluate preds.jsonl --split valid --json
    """
    check_standard_input(file, given["references"])
    benchmark = Benchmark.open(**given, tell=note)
    thresholds = [parse_threshold(text, benchmark.protocol) for text in fail_under]
    result = benchmark.evaluate(file)
    habits = explain(result, benchmark) if explaining else []
    if per_example:
        write_per_example(result, per_example)
    warn(result.warnings)
    if as_json:
        show_json(result.to_dict() | ({"explain": list(map(asdict, habits))} if habits else {}))
    elif not habits:
        show(result_table(result), format=format)
    elif format == "csv":  # a CSV file holds one table
        show(explain_table(result, habits), format=format)
    else:
        show(result_table(result), explain_table(result, habits), format=format)
    enforce(result, thresholds)
