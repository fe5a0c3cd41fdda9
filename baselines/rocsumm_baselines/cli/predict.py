from pathlib import Path

import click

from rocsumm.atomic import write_jsonl
from rocsumm.cli import options
from rocsumm.cli.output import note
from rocsumm.data.catalog import load_split
from rocsumm.data.locations import Locations
from rocsumm.tasks import TASKS, get_task
from rocsumm_baselines.cli import runs


@click.command("predict")
@runs.trained
@click.option("--output", type=options.FILE, required=True, help="The predictions file to write.")
@click.option("--task", type=click.Choice(list(TASKS)), help="[default: the run's own]")
@options.split
@options.data_dir
def command(
    run: Path,
    latest: bool,
    settings: tuple[str, ...],
    output: Path,
    task: str | None,
    split: str,
    data_dir: Path | None,
) -> None:
    """Write a trained model's summaries, for `evaluate` and `submit`.

    \b
    Example:
      rocsumm predict runs/plus --split valid --output valid.jsonl
    """
    model, recipe, step = runs.open_model(run, latest, settings)
    data = load_split(
        get_task(task or recipe.data.task), split, Locations.from_environment(data_dir)
    )
    texts = model.summarize([example.document for example in data.examples], recipe.decode)
    write_jsonl(output, ({"id": i, "summary": t} for i, t in zip(data.ids, texts, strict=True)))
    note(
        f"Wrote {len(texts):,} summaries of {data} to {output}, with the weights of step {step:,}."
    )
