from dataclasses import replace
from pathlib import Path

import click

from rocsumm.benchmark import Benchmark
from rocsumm.cli import options
from rocsumm.cli.output import show
from rocsumm.data.catalog import find_files
from rocsumm.data.locations import Locations
from rocsumm.scoring.report import result_table
from rocsumm.systems.baselines import baselines_table, families, run_baselines, write_baselines
from rocsumm.tasks import TASKS


@click.command("demo")
@click.option(
    "--output", type=options.FOLDER, default="demo", show_default=True, help="Where to write."
)
@options.data_dir
def command(output: Path, data_dir: Path | None) -> None:
    """Try everything, with no network.

    It uses ROCSumm if that is on disk, and the bundled sample if not.

    \b
    Example:
      rocsumm demo --output demo
    """
    locations = replace(Locations.from_environment(data_dir), offline=True)
    task = TASKS["rocsumm"]
    if find_files(task, "test", locations):
        click.echo("Using the real ROCSumm test split.")
    else:
        task = TASKS["sample"]
        click.echo(
            "ROCSumm is not on disk, so this uses the bundled sample of model-written stories.\n"
            "Its scores say nothing about ROCSumm. `rocsumm data fetch` gets the real data."
        )
    benchmark = Benchmark.open(task=task.name, data_dir=data_dir)
    for family in families(task):
        click.echo(f"\n$ rocsumm baselines {family} --task {task.name}\n")
        baselines = run_baselines(family, benchmark)
        show(baselines_table(baselines, benchmark.split))
        if family != "human":
            write_baselines(baselines, output / "predictions")

    file = output / "predictions" / "first_and_last.jsonl"
    click.echo(f"\n$ rocsumm evaluate {file} --task {task.name}\n")
    show(result_table(benchmark.evaluate(file)))
