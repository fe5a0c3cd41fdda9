from pathlib import Path
from typing import Any

import click

from rocsumm.api import evaluate
from rocsumm.cli import options
from rocsumm.cli.output import refuse_overwrite, show, show_json, warn
from rocsumm.scoring.per_example import write_per_example
from rocsumm.scoring.report import result_table


@click.command("evaluate")
@click.argument("file", type=options.SOURCE)
@options.data
@options.reading
@options.engine
@options.novelty
@click.option(
    "--per-example",
    type=options.FILE,
    metavar="OUT",
    help="Write each example's scores: CSV or TSV by extension, else JSON Lines.",
)
@options.output
def command(file: str, per_example: Path | None, as_json: bool, format: str, **given: Any) -> None:
    """Score a file of predictions.

    FILE is JSON Lines of {"id": ..., "summary": ...}, or JSON, CSV, TSV, Parquet or plain text,
    gzipped or not. `-` is standard input.

    \b
    Example:
      rocsumm evaluate preds.jsonl --split valid --json
    """
    refuse_overwrite(per_example, file, given["references"])
    result = evaluate(file, **given)
    if per_example:
        write_per_example(result, per_example)
    warn(result.warnings)
    if as_json:
        show_json(result.to_dict())
    else:
        show(result_table(result), format=format)
