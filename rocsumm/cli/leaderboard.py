"""`rocsumm leaderboard`: build the site, print its table, or refresh its stored scores."""

from pathlib import Path

import click

from rocsumm.board.benchmark_cache import BenchmarkCache
from rocsumm.board.papers import papers_tables
from rocsumm.board.refresh import refresh as refresh_scores
from rocsumm.board.review import review_all
from rocsumm.board.site.build import build_site
from rocsumm.board.site.sections import make_sections, why_absent
from rocsumm.board.stored_scores import METRICS
from rocsumm.cli import options
from rocsumm.cli.output import note, say, show, warn
from rocsumm.errors import CheckFailed, DataError, count
from rocsumm.metrics.metric import Metric
from rocsumm.metrics.registry import choose_metrics
from rocsumm.tasks import TASKS, Task, get_task

_submissions_option = click.option(
    "--submissions",
    type=click.Path(path_type=Path),
    metavar="DIR",
    help="[default: submissions, here or in the task's folder]",
)
_metric_option = options.metrics("Compute this metric where it is not stored. Repeat it for more.")


@click.group("leaderboard")
def command() -> None:
    """Rescore the submissions, as a site or as a table.

    \b
    Example:
      rocsumm leaderboard build
    """


@command.command()
@options.only_task
@_submissions_option
@click.option("--output", type=options.FOLDER, default="site", show_default=True, help="The site.")
@click.option("--strict", is_flag=True, help="Fail if data is absent or a submission is refused.")
@click.option("--repository", metavar="URL", default="", help="Where pull requests go.")
@_metric_option
@options.force
@options.data_dir
def build(
    task: Task | None,
    submissions: Path | None,
    output: Path,
    strict: bool,
    repository: str,
    metrics: tuple[str, ...],
    force: bool,
    data_dir: Path | None,
) -> None:
    """Rescore every submission and baseline, and write the site.

    Stored BERTScore, faithfulness and fluency scores are shown without running a model.

    \b
    Example:
      rocsumm leaderboard build --submissions submissions --output site
      rocsumm leaderboard build --metric bertscore --metric faithfulness --metric fluency
    """
    built = build_site(
        _entries_folder(submissions, task),
        output,
        BenchmarkCache(data_dir, task),
        strict=strict,
        repository=repository,
        force=force,
        metrics=_chosen_metrics(metrics, task),
    )
    warn(built.warnings)
    for text in built.notes:
        note(text)
    say(
        f"Built the site with {count(built.entries, 'submitted entry', 'submitted entries')}. "
        f"Open {built.index.resolve().as_uri()}"
    )


@command.command()
@click.argument("names", metavar="[NAME]...", nargs=-1)
@options.only_task
@_submissions_option
@_metric_option
@options.data_dir
@options.format
def table(
    names: tuple[str, ...],
    task: Task | None,
    submissions: Path | None,
    metrics: tuple[str, ...],
    data_dir: Path | None,
    format: str,
) -> None:
    """Print rescored systems beside the papers' figures for them.

    A NAME is a built-in system or a submission's folder. With no NAME, the table has every system
    that a paper reports. On your own task it has every system.

    \b
    Example:
      rocsumm leaderboard table extract_1 human_average --format markdown
    """
    added_metrics = _chosen_metrics(metrics, task)
    benchmarks = BenchmarkCache(data_dir, task)
    review = review_all(_entries_folder(submissions, task), benchmarks)
    sections = make_sections(review.scores, benchmarks, fetch=False)
    warn(f"left out: {problem}" for problem in review.problems)
    warn(why_absent(sections, benchmarks))
    warn(section.notice for section in sections if section.absent)
    boards = [board for section in sections for board in section.boards]
    tables, warnings = papers_tables(boards, names, added_metrics)
    if not tables:
        raise DataError("no system that a paper reports could be scored")
    warn(warnings)
    show(*tables, format=format)


@command.command()
@click.option("--task", type=click.Choice(list(TASKS)), help="Only this task.")
@click.option(
    "--metric", "names", type=click.Choice(METRICS), multiple=True, help="Only this metric."
)
@click.option("--check", is_flag=True, help="Write nothing, and exit with 1 if the file differs.")
@click.option(
    "--only-missing", is_flag=True, help="Trust the stored scores, and compute only new ones."
)
@options.device
@options.data_dir
def refresh(
    task: str | None, names: tuple[str, ...], check: bool, only_missing: bool, data_dir: Path | None
) -> None:
    """Rerun the neural metrics whose scores are stored in the repository.

    It needs an editable install, and lists each row that was missing, wrong or unused.

    \b
    Example:
      rocsumm leaderboard refresh --task rocsumm --metric fluency
    """
    benchmarks = BenchmarkCache(data_dir, TASKS[task] if task else None)
    changes = refresh_scores(benchmarks, names, write=not check, only_missing=only_missing)
    if check and changes:
        raise CheckFailed("the stored scores are not what the models give:", *changes)
    for change in changes:
        note(change)
    say(f"Changed {count(len(changes), 'row')}." if changes else "The stored scores are right.")


def _chosen_metrics(names: tuple[str, ...], task: Task | None) -> list[Metric]:
    """The metrics that `--metric` names."""
    metrics, _ = choose_metrics(names, (task or get_task("rocsumm")).protocol)
    return metrics


def _entries_folder(option: Path | None, task: Task | None) -> Path | None:
    """The folder that `--submissions` names, or else the default one if it exists, or else None."""
    folder = options.submissions_folder(option, task)
    return folder if option or folder.exists() else None
