import shlex
from pathlib import Path
from typing import Any

import click

from rocsumm.cli import options
from rocsumm.cli.output import note, show, warn
from rocsumm.evaluation.benchmark import check_standard_input
from rocsumm.inputs.reading import Reading
from rocsumm.reporting.tables import Table
from rocsumm.tasks import TASKS
from rocsumm.tasks.custom import PROTOCOLS, SETTINGS, SPLITS
from rocsumm.tasks.init import init_task


@click.group("task")
def command() -> None:
    """Make a task of your own data.

    \b
    Example:
      rocsumm task init tickets --test test.csv
    """


@command.command()
@click.argument("folder", metavar="DIR", type=options.FOLDER)
@click.option("--train", type=options.SOURCE, metavar="FILE", help="Its rows may have no summary.")
@click.option("--valid", type=options.SOURCE, metavar="FILE", help="To choose settings on.")
@click.option("--test", type=options.SOURCE, metavar="FILE", required=True, help="To report on.")
@options.id_field
@options.source_field
@click.option(
    "--reference-field",
    metavar="NAME",
    multiple=True,
    help="A field that holds a summary. Repeat it for more; a split may lack some.",
)
@click.option(
    "--protocol",
    type=click.Choice(list(PROTOCOLS)),
    default="cnndm",
    show_default=True,
    help="Score whole summaries by F1, or with `rocsumm` one sentence by recall.",
)
@click.option("--force", is_flag=True, help="Replace the task that is in DIR.")
def init(folder: Path, protocol: str, force: bool, **given: Any) -> None:
    """Check your files, and write a task that every command takes as --task DIR.

    The files may have any form that --references takes. They are copied, and never changed.

    \b
    Example:
      rocsumm task init tickets --train train.csv --test test.csv \\
          --id-field key --source-field body --reference-field resolution
    """
    sources = {split: given[split] for split in SPLITS if given[split] is not None}
    check_standard_input(*sources.values())
    reading = Reading(
        id_field=given["id_field"],
        source_field=given["source_field"],
        reference_fields=given["reference_field"],
    )
    made = init_task(folder, sources, reading, protocol, force=force)
    for account in made.accounts:
        note(account)
    warn(made.warnings)
    rows = [
        (split, len(examples), sum(len(example.references) for example in examples))
        for split, examples in made.examples.items()
    ]
    show(Table(["Split", "Documents", "Summaries"], rows))
    argument = shlex.quote(f"./{folder}" if str(folder).lower() in TASKS else str(folder))
    note(f"\nWrote {folder / SETTINGS}. Next: rocsumm baselines extract --task {argument}")
