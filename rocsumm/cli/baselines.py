from collections.abc import Mapping
from pathlib import Path

import click

from rocsumm.atomic import write_jsonl
from rocsumm.cli import options
from rocsumm.cli.output import show, show_json, warn
from rocsumm.data.catalog import load_scored_split
from rocsumm.data.locations import Locations
from rocsumm.documents import Split
from rocsumm.scoring.report import systems_table
from rocsumm.systems.baselines import Baseline, check_family, run_baselines
from rocsumm.systems.published import published
from rocsumm.tables import Table
from rocsumm.tasks import get_task


@click.command("baselines")
@click.argument("family", type=click.Choice(["extract", "human", "controls"]))
@options.data
@options.engine
@options.novelty
@click.option("--output-dir", type=options.FOLDER, help="Write <system>.jsonl for each system.")
@options.output
def command(
    family: str,
    task: str,
    split: str,
    data_dir: Path | None,
    engine: str,
    novelty: bool,
    output_dir: Path | None,
    as_json: bool,
    format: str,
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
    check_family(family, get_task(task))
    data = load_scored_split(get_task(task), split, Locations.from_environment(data_dir))
    baselines = run_baselines(family, data, engine=engine, novelty=novelty)
    if output_dir:
        write_baselines(baselines, output_dir)
    warn(data.warnings)
    if as_json:
        show_json({"systems": {name: b.result.to_dict() for name, b in baselines.items()}})
    else:
        show(baselines_table(baselines, data), format=format)


def write_baselines(baselines: Mapping[str, Baseline], folder: Path) -> None:
    for name, baseline in baselines.items():
        write_jsonl(folder / f"{name}.jsonl", baseline.rows)


def baselines_table(baselines: Mapping[str, Baseline], split: Split) -> Table:
    comparable = split.name == "test" and not split.warnings
    rows = [row for row in published(split.task.name) if comparable and row.system in baselines]
    return systems_table(
        {name: baseline.result for name, baseline in baselines.items()},
        {row.system: row.figures for row in rows},
        rows[0].paper.cite if rows else "",
    )
