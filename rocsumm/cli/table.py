from dataclasses import replace
from pathlib import Path
from typing import Any

import click

from rocsumm.cli import options
from rocsumm.cli.output import note, show, show_json, warn, warn_about
from rocsumm.systems.breakdown import (
    BREAKDOWNS,
    by_budget,
    by_metric,
    by_quartile,
    data_warnings,
    table_json,
)
from rocsumm.systems.lookup import add_system, open_systems
from rocsumm.systems.published import published
from rocsumm.systems.table import PaperTable
from rocsumm.tasks import Task


@click.command("table")
@click.argument("systems", metavar="SYSTEM...", type=options.SOURCE, nargs=-1, required=True)
@options.data_or_references
@options.scoring
@options.metrics("A column, such as rouge2.f1. Repeat it for more.  [default: the headline and F1]")
@click.option("--against", metavar="SYSTEM", help="Mark what differs significantly from this one.")
@click.option("--cited", is_flag=True, help="Add the papers' rows.")
@click.option(
    "--by",
    type=click.Choice(BREAKDOWNS),
    help="Across: budgets, or quartiles of the source's length or of the references' novelty.",
)
@click.option("--plot", type=options.FILE, help="With --by budget: a .pdf, .svg or .png file.")
@options.output
def command(
    systems: tuple[str, ...],
    against: str | None,
    cited: bool,
    by: str | None,
    plot: Path | None,
    as_json: bool,
    format: str,
    **given: Any,
) -> None:
    """Print a paper's main table, with no need to submit.

    A SYSTEM is a file of predictions, a built-in such as extract_1, an entry's folder, or a
    folder with a file for each seed. NAME=PATH names it.

    \b
    Example:
      rocsumm table ours=runs/seeds extract_1 human_average --against extract_1 --format latex
      rocsumm table submissions/cnndm/bart-cpu lead_3 --task cnndm --split test-500 \\
          --by budget --plot curve.pdf
    """
    if plot and by != "budget":
        raise click.UsageError("--plot draws a learning curve, so it needs --by budget.")
    if cited and by not in (None, "budget"):
        raise click.UsageError(f"The papers give no figures by {by}; leave out --cited.")
    benchmark, found = open_systems(systems, novelty=False, tell=note, **given)
    rival = add_system(found, against, benchmark, given["split"]) if against else ""
    scored = {name: one.score(benchmark) for name, one in found.items()}
    task, metrics = benchmark.task, benchmark.asked or (benchmark.task.rank_by,)
    papers = published(task) if cited and benchmark.split.name.startswith("test") else ()
    warn([f"No paper's figures are known for {benchmark.split}."] if cited and not papers else [])
    if by == "budget":
        table = by_budget(scored, metrics, rival, task, papers)
    elif by:
        table = by_quartile(scored, metrics, rival, benchmark, by)
    else:
        table = by_metric(scored, benchmark.asked, rival)
    table = replace(table, cited=papers, warnings=data_warnings(scored, benchmark))
    if plot:
        _draw(table, task, metrics[0], plot)
    warn(benchmark.split.warnings)
    warn_about({name: one.result for name, one in scored.items()}, said=benchmark.split.warnings)
    if as_json:
        show_json(table_json(table))
    else:
        show(table.table(flat=format == "csv"), format=format)


def _draw(table: PaperTable, task: Task, metric: str, path: Path) -> None:
    from rocsumm.reporting import plots
    from rocsumm.systems.curves import draw_curves

    with plots.plot(5.4, 4.4) as axes:
        draw_curves(axes, task, table.systems.values(), metric, table.cited)
        plots.save(axes, path)
