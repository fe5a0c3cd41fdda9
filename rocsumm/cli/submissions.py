from pathlib import Path

import click

from rocsumm.atomic import append_text
from rocsumm.board.scorer import Scorer
from rocsumm.board.verdict import check as check_submissions
from rocsumm.cli import options
from rocsumm.cli.output import complain, note, show, show_json, warn
from rocsumm.errors import DataError


@click.group("submissions")
def command() -> None:
    """Work with the folder of submissions.

    \b
    Example:
      rocsumm submissions check
    """


@command.command()
@click.argument("folder", metavar="[DIR]", type=click.Path(path_type=Path), default="submissions")
@click.option(
    "--base", type=options.FOLDER, help="List only entries that differ from this folder's."
)
@click.option("--summary", type=options.FILE, help="Append the report to this file, as Markdown.")
@options.data_dir
@options.output
def check(
    folder: Path,
    base: Path | None,
    summary: Path | None,
    data_dir: Path | None,
    as_json: bool,
    format: str,
) -> None:
    """Check and rescore submissions, as CI does. Exits with 1 if any is refused.

    DIR is the submissions folder, or one entry in it.

    \b
    Example:
      rocsumm submissions check submissions --summary report.md
    """
    verdict = check_submissions(folder, Scorer(data_dir), base)
    if summary:
        append_text(summary, verdict.to_markdown())
    if as_json:
        show_json(verdict.to_dict())
    elif format == "markdown":
        click.echo(verdict.to_markdown(), nl=False)
    else:
        show(*verdict.tables(), format=format)
    warn(verdict.notes())
    for problem in verdict.problems:
        complain("refused", str(problem))
    note(verdict.headline)
    if verdict.problems:
        warn(verdict.unchecked)
        raise SystemExit(1)
    if verdict.unchecked:
        raise DataError("\n".join(verdict.unchecked))
