"""`rocsumm table`: print a paper's main table, and draw its learning curves."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import click

from rocsumm.cli import options
from rocsumm.cli.output import note, show, show_json, warn, warn_about
from rocsumm.report.breakdown import BREAKDOWNS, broken_down, by_metric
from rocsumm.report.budgets import BudgetScale, with_named_budgets
from rocsumm.report.paper_table import PaperTable, cited_for
from rocsumm.report.published import Cited, cited_on
from rocsumm.scoring.benchmark import Benchmark
from rocsumm.scoring.lookup import find_rival, open_systems
from rocsumm.scoring.options import Options
from rocsumm.scoring.scores import Scores
from rocsumm.scoring.system import System
from rocsumm.tasks import Task


@click.command("table")
@click.argument("arguments", metavar="SYSTEM...", type=options.SOURCE, nargs=-1, required=True)
@options.data_or_references
@options.documents
@options.scoring
@options.metrics(
    "Show this metric, such as rouge2.f1 or bertscore. Repeat it for more.  "
    "[default: the task's headline metrics and ROUGE-1 F1]"
)
@click.option(
    "--against",
    metavar="SYSTEM",
    help="Mark the scores that differ significantly from this system's.",
)
@click.option(
    "--cited", is_flag=True, help="Add rows with the figures that papers report for these systems."
)
@click.option(
    "--cited-beside",
    is_flag=True,
    help="Put the papers' figures in columns, each beside the score that it corresponds to.",
)
@click.option(
    "--sentences", is_flag=True, help="Add the summaries' mean number of sentences, unclipped."
)
@click.option(
    "--by",
    type=click.Choice(BREAKDOWNS),
    help="Make a column for each training budget, or for each quartile of the documents by the "
    "source's length or the references' novelty.",
)
@click.option(
    "--plot",
    type=options.FILE,
    help="Plot the learning curves to this .pdf, .svg or .png file. It needs --by budget.",
)
@options.output
def command(
    arguments: tuple[str, ...],
    against: str | None,
    cited: bool,
    cited_beside: bool,
    sentences: bool,
    by: str | None,
    plot: Path | None,
    as_json: bool,
    format: str,
    **given: Any,
) -> None:
    """Print a table of systems' scores for a paper.

    A SYSTEM is a file of predictions, a folder with a file for each seed, a leaderboard entry's
    folder, or a built-in system such as extract_1. Write NAME=PATH to give it a name. With
    --by budget, NAME@BUDGET=PATH also says how much training data it had.

    \b
    Example:
      rocsumm table ours=runs/seeds extract_1 human_average --against extract_1 --format latex
      rocsumm table ours@100=runs/small ours@1%=runs/large lead_3 --task cnndm \\
          --by budget --plot curve.pdf
    """
    if plot and by != "budget":
        raise click.UsageError("--plot draws a learning curve, so it needs --by budget.")
    if cited and by not in (None, "budget"):
        raise click.UsageError(f"The papers give no figures by {by}; leave out --cited.")
    if by and (cited_beside or sentences):
        raise click.UsageError("--by cannot be combined with --cited-beside or --sentences.")
    cited = cited or cited_beside
    benchmark, systems = open_systems(arguments, Options(novelty=False, on_read=note, **given))
    split = benchmark.split
    if by == "budget":
        typed_names = [system.label for system in systems]
        systems = with_named_budgets(systems, BudgetScale(benchmark))
        if against in typed_names:
            against = systems[typed_names.index(against)].label
    rival = find_rival(systems, against, benchmark, given["split"]) if against else None
    if rival and rival not in systems:
        systems.append(rival)
    scores = _scores(systems, benchmark)
    cited_rows = cited_for(systems, cited_on(benchmark.task, split)) if cited else []
    if cited and not cited_rows:
        warn([f"No paper's figures are known for these systems on {split}."])

    # Without --metric, --by and --plot show only the metric that the task's board ranks by.
    main_metric = benchmark.task.rank_by if benchmark.protocol.variants else scores.first.columns[0]
    metrics = benchmark.requested_columns or (main_metric,)
    caption = ""
    if by:
        columns, caption = broken_down(scores, metrics, by, benchmark, cited_rows)
    else:
        columns = by_metric(scores, benchmark.requested_columns)
    table = PaperTable(
        scores,
        columns,
        caption,
        against=rival,
        cited=cited_rows,
        data_warnings=split.warnings,
        beside=cited_beside,
        lengths=("words", "sentences") if sentences else ("words",),
    )
    if plot:
        _draw(BudgetScale(benchmark), scores, metrics[0], cited_rows, plot)
    warn_about(scores, split.warnings)
    if as_json:
        show_json(table.to_dict())
    else:
        show(table.table(flat=format == "csv"), format=format)


def _scores(systems: Sequence[System], benchmark: Benchmark) -> Scores:
    """Score the systems. A metric's model runs only for texts whose scores are not stored."""
    if benchmark.task.folder or not any(metric.takes_model for metric in benchmark.metrics):
        return Scores.of(systems, benchmark)
    from rocsumm.board.stored_scores import METRICS, StoredScores

    stored = StoredScores.read()
    storable = [metric for metric in benchmark.metrics if metric.name in METRICS]
    others = tuple(metric for metric in benchmark.metrics if metric not in storable)
    scores = Scores.of(systems, replace(benchmark, metrics=others))
    for metric in storable:
        # Unlike a board, a table scores every document, so scores stored for a sample do not fit.
        part = replace(benchmark, metrics=(metric,))
        for system, result in scores.items():
            seeds = [stored.find_or_compute(system, seed, part) for seed in result.seeds]
            scores[system] = result.with_columns(part.added_columns, part.split.ids, seeds)
    return scores


def _draw(task: Task, scores: Scores, metric: str, cited: Sequence[Cited], path: Path) -> None:
    from rocsumm.report import plots  # matplotlib is slow to import
    from rocsumm.report.curves import draw_curves

    with plots.plot(5.4, 4.4) as axes:
        draw_curves(axes, task, scores, metric, cited)
        plots.save(axes, path)
