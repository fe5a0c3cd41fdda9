from dataclasses import replace
from pathlib import Path
from typing import Any

import click

from rocsumm.cli import options
from rocsumm.cli.output import show, show_json, warn
from rocsumm.evaluation.benchmark import Benchmark
from rocsumm.systems.baselines import check_family, run_baselines, write_baselines
from rocsumm.systems.overview import baselines_table


@click.command("baselines")
@click.argument("family", type=click.Choice(["extract", "human", "controls"]))
@options.data
@options.scoring
@options.novelty
@click.option("--output-dir", type=options.FOLDER, help="Write <system>.jsonl for each system.")
@options.force
@options.output
def command(
    family: str,
    novelty: bool,
    output_dir: Path | None,
    force: bool,
    as_json: bool,
    format: str,
    **given: Any,
) -> None:
    """Score the built-in systems, beside the papers' figures.

    \b
    extract   sentences of the source, and the best that they could do
    human     one person's summary against another's
    controls  rules that score well without summarizing

    \b
    Example:
      rocsumm baselines extract --output-dir preds
    """
    check_family(family, given["task"])
    benchmark = replace(Benchmark.open(**given), novelty=novelty)  # they need the sources anyway
    baselines, data = run_baselines(family, benchmark), benchmark.split
    if output_dir:
        warn(
            f"{path} held another split, and now holds {data}."
            for path in write_baselines(baselines, output_dir, force=force)
        )
    warn(data.warnings)
    if as_json:
        show_json({"systems": {name: b.system.result.to_dict() for name, b in baselines.items()}})
    else:
        show(baselines_table(baselines, benchmark), format=format)
