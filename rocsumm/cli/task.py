"""`rocsumm task`: make a task of a user's own data, and a copy of it for participants."""

import shlex
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

import click

from rocsumm.cli import options
from rocsumm.cli.output import note, show, warn
from rocsumm.errors import InputError
from rocsumm.files.readers.dispatch import Files
from rocsumm.report.table import Table
from rocsumm.scoring.benchmark import check_standard_input
from rocsumm.tasks import TASKS, get_task
from rocsumm.tasks.documents import Example
from rocsumm.tasks.own.init import init_task
from rocsumm.tasks.own.publish import publish_task
from rocsumm.tasks.own.read_options import ReadOptions
from rocsumm.tasks.own.task import PROTOCOLS, SETTINGS, CustomTask


def _files_option(name: str, help: str, required: bool = False) -> Callable[[options.F], options.F]:
    """An option that names one split's files."""
    about = f"{help} Repeat it for more files."
    return click.option(
        name, type=options.SOURCE, metavar="FILE", multiple=True, required=required, help=about
    )


@click.group("task")
def command() -> None:
    """Make a task of your own data, and publish it.

    \b
    Example:
      rocsumm task init tickets --test test.csv
    """


@command.command()
@click.argument("folder", metavar="DIR", type=options.FOLDER)
@_files_option("--train", "Its rows may have no summary.")
@_files_option("--valid", "To choose settings on.")
@_files_option("--test", "To report on. It may have no summaries.", required=True)
@options.encoding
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
    help="Score whole summaries by F1, or with `rocsumm` one sentence by recall.  [default: cnndm]",
)
@options.language
@click.option(
    "--no-references", is_flag=True, help="None of the test file's other fields is a summary."
)
@click.option("--force", is_flag=True, help="Replace the data of the task that is in DIR.")
def init(
    folder: Path,
    train: tuple[str, ...],
    valid: tuple[str, ...],
    test: tuple[str, ...],
    encoding: str | None,
    id_field: str | None,
    source_field: str | None,
    reference_field: tuple[str, ...],
    protocol: str | None,
    tokenizer: str | None,
    language: str | None,
    no_references: bool,
    force: bool,
) -> None:
    """Check your files, and write a task that every command takes as --task DIR.

    The files may have any form that --references takes. They are copied, and never changed.

    \b
    Example:
      rocsumm task init tickets --train train.csv --test test.csv \\
          --id-field key --source-field body --reference-field resolution
    """
    files = {"train": train, "valid": valid, "test": test}
    sources = {split: Files(names) for split, names in files.items() if names}
    check_standard_input(*sources.values())
    reading = ReadOptions(
        encoding=encoding,
        id_field=id_field,
        source_field=source_field,
        reference_fields=reference_field,
    )
    settings = {"protocol": protocol, "tokenizer": tokenizer, "language": language}
    keys = {key: value for key, value in settings.items() if value}
    task = init_task(folder, sources, reading, keys, force=force, no_references=no_references)

    for text in task.notes:
        note(text)
    warn(task.warnings)
    show(_sizes(task.examples))
    # A bare name that a built-in task has too would mean that task.
    argument = shlex.quote(f"./{folder}" if str(folder).lower() in TASKS else str(folder))
    note(f"\nWrote {folder / SETTINGS}. Next: rocsumm baselines extract --task {argument}")


@command.command()
@click.argument("folder", metavar="TASK", type=options.FOLDER)
@click.argument("output", metavar="OUT", type=options.FOLDER)
@click.option("--force", is_flag=True, help="Replace the earlier copy that is in OUT.")
def publish(folder: Path, output: Path, force: bool) -> None:
    """Write a copy of your task for participants, with no test references.

    They make and check their entries on the copy, and you score those in TASK. From now on, the
    site of TASK shows no texts.

    \b
    Example:
      rocsumm task publish tickets public/tickets
    """
    task = get_task(folder if folder.exists() else str(folder))
    if not isinstance(task, CustomTask):
        raise InputError(f"{task.name} is built in, and its references are public")
    copy = publish_task(task, output, force=force)
    warn(copy.warnings)
    show(_sizes(copy.examples))
    note(f"\nWrote {output}. Hand that folder out, and keep {folder} private.")


def _sizes(splits: Mapping[str, Sequence[Example]]) -> Table:
    """The table of how many documents and summaries each split has."""
    rows = [
        (split, len(examples), sum(len(example.references) for example in examples))
        for split, examples in splits.items()
    ]
    return Table(["Split", "Documents", "Summaries"], rows)
