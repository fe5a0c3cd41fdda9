"""`rocsumm sweep`: train recipes at several budgets and seeds, and submit them."""

import os
import re
import shlex
from collections.abc import Sequence
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import Any

import click

from rocsumm.board.benchmark_cache import BenchmarkCache
from rocsumm.cli import options
from rocsumm.cli.output import note, show, show_json, warn
from rocsumm.errors import InputError, count, quote
from rocsumm.files.locations import DataDir, Locations
from rocsumm.scoring.benchmark import Benchmark
from rocsumm.scoring.options import Options
from rocsumm.scoring.scores import Scores
from rocsumm.tasks import Task, get_task
from rocsumm.tasks.subsets import draw
from rocsumm_baselines.cli.model_options import complete_recipe
from rocsumm_baselines.cli.progress import DecodingProgress, TrainingProgress, pausing
from rocsumm_baselines.inference.loading import has_models, require_models
from rocsumm_baselines.shared.private_paths import without_path
from rocsumm_baselines.shared.recipe import load_recipe
from rocsumm_baselines.shared.settings import SupervisedData, parse_value
from rocsumm_baselines.sweep.grid import FIGURE_1, SweepRun, make_grid, shard_of, with_settings
from rocsumm_baselines.sweep.report import report_rows, report_table
from rocsumm_baselines.sweep.slurm import Cluster, Pause

INCOMPLETE = 3
"""The exit status of a sweep that has runs left to do."""


class _Paused(Exception):
    """Raised between two batches of decoding, when the sweep is asked to pause."""


@click.command("sweep")
@click.argument("names", metavar="[RECIPE]...", nargs=-1, shell_complete=complete_recipe)
@click.option("--output", type=options.FOLDER, required=True, help="The sweep's folder.")
@click.option("--budgets", default="1%,2%,5%,10%,20%,50%,100%", show_default=True, help="A list.")
@click.option("--seeds", default="0", show_default=True, help="A list. 0,1,2 are standard.")
@click.option("--task", type=options.TASK, help="Your own task's folder.  [default: the recipes']")
@options.split
@click.option(
    "--set",
    "settings",
    multiple=True,
    metavar="[PATTERN:]KEY=VALUE",
    help="Change a setting of every recipe, or of those whose names match, as in '*-lm:steps=500'.",
)
@click.option("--shard", default="1/1", metavar="I/N", help="Do only every Nth run, from the Ith.")
@click.option(
    "--slurm",
    multiple=True,
    metavar="KEY=VALUE",
    help="Do the runs as a Slurm job array, with this parameter of submitit's. Repeat it for more.",
)
@click.option("--max-minutes", type=click.FloatRange(min=0), help="Save and stop after this long.")
@click.option("--dry-run", is_flag=True, help="Check and list the runs, and stop.")
@click.option(
    "--submissions", type=options.FOLDER, help="[default: OUTPUT/submissions, or your own task's]"
)
@click.option("--author", "authors", multiple=True, help="Repeat it for each author.")
@options.force
@options.device
@options.data_dir
@options.output
def command(
    names: tuple[str, ...],
    output: Path,
    budgets: str,
    seeds: str,
    task: Task | None,
    split: str,
    settings: tuple[str, ...],
    shard: str,
    slurm: tuple[str, ...],
    max_minutes: float | None,
    dry_run: bool,
    submissions: Path | None,
    authors: tuple[str, ...],
    force: bool,
    data_dir: Path | None,
    as_json: bool,
    format: str,
) -> None:
    """Train recipes on subsets of a task, then submit them and draw their learning curves.

    Without a RECIPE it runs the four models of Khandelwal et al.'s Figure 1. The same command
    goes on after an interruption, and skips what is done. It exits with 3 if a run is unfinished.
    It decodes again if the test documents have changed, and stops if the training or validation
    data has changed. ROCSumm's recipes have seeds and no budgets.

    \b
    Example:
      rocsumm sweep transformer-lm-cpu --budgets 100,1000,1% --split test-500 --output sweep
      rocsumm sweep --seeds 0,1,2 --slurm partition=gpu --slurm gpus_per_node=1 --output figure-1
    """
    recipes = [load_recipe(name).on_task(task) for name in names or FIGURE_1]
    recipes = with_settings(recipes, settings)
    chosen_task = task or get_task(recipes[0].data.task)
    benchmark = Benchmark.open(Options(task=chosen_task, split=split, data_dir=data_dir))
    loaded = {(chosen_task.name, benchmark.split.name): benchmark}
    benchmarks = BenchmarkCache(data_dir, chosen_task, loaded=loaded)
    all_runs = make_grid(
        chosen_task, recipes, budgets.split(","), _parse_seeds(seeds), benchmark.split, output
    )
    shard_runs = shard_of(all_runs, shard)

    # Whatever can be refused is refused before any training.
    _check_finished(all_runs, chosen_task, data_dir)
    remaining = [run for run in shard_runs if not run.facts()]
    _note_outdated(remaining, benchmark.split.name)
    cluster = Cluster(output, slurm) if slurm else None
    _check_budgets(remaining, chosen_task, benchmarks.locations, dry_run)
    _check_bases(remaining, dry_run)
    if dry_run:
        _show_runs(shard_runs, Scores(), benchmark, as_json, format)
        return
    from rocsumm_baselines.sweep.publish import check_outputs

    check_outputs(shard_runs or all_runs, force=force)

    if remaining:
        skipped = len(shard_runs) - len(remaining)
        note(f"{count(len(remaining), 'run')} to do; {skipped} done and skipped.")
        _do_runs(remaining, benchmark, max_minutes, cluster)

    has_budgets = any(run.budget for run in all_runs)
    details: dict[str, Any] = {
        "command": _entry_command(
            names, budgets if has_budgets else None, seeds, split, task, settings
        )
    }
    if authors:
        details["authors"] = authors
    root = submissions or (chosen_task.folder or output) / "submissions"
    entries = _publish(all_runs, root, benchmark, benchmarks, details)
    _show_runs(all_runs, entries, benchmark, as_json, format)
    unfinished = [run for run in all_runs if not run.facts()]
    if unfinished:
        how_many = f"{count(len(unfinished), 'run')} of {len(all_runs)}"
        note(f"{how_many} not done. The same command goes on.")
        raise click.exceptions.Exit(INCOMPLETE)


def _parse_seeds(text: str) -> list[int]:
    if not re.fullmatch(r" *[0-9]{1,9} *(, *[0-9]{1,9} *)*", text):
        raise InputError(f"--seeds is {quote(text)}; give whole numbers, such as 0,1,2")
    return list(map(int, text.split(",")))


def _check_finished(runs: Sequence[SweepRun], task: Task, data_dir: DataDir) -> None:
    """Raise an error if a finished run's data has changed, or warn if that cannot be checked."""
    finished = [run for run in runs if run.facts()]
    if not finished:
        return
    # A machine that only collects other machines' predictions may lack the data and the models.
    locations = Locations.from_environment(data_dir)
    splits = {_training_split(run, task) for run in finished}
    if not has_models() or not all(task.find(split, locations) for split in splits):
        warn(["Finished runs were not checked: that needs the training data and `models` extra."])
        return
    from rocsumm_baselines.sweep.checks import check_data

    check_data(finished, data_dir)


def _training_split(run: SweepRun, task: Task) -> str:
    is_supervised = isinstance(run.recipe.data, SupervisedData) or not task.training_splits
    return task.supervised_split if is_supervised else "train"


def _note_outdated(runs: Sequence[SweepRun], split_name: str) -> None:
    outdated = [run for run in runs if run.is_outdated]
    if outdated:
        note(
            f"The predictions of {count(len(outdated), 'run')} were not made for these "
            f"{split_name} documents, or do not say which, and are made again."
        )


def _check_budgets(
    runs: Sequence[SweepRun], task: Task, locations: Locations, dry_run: bool
) -> None:
    """Check that the training data is large enough for every run, by drawing the largest subset."""
    budgets = [run.budget for run in runs if run.budget]  # in rising order
    if not budgets:
        return
    if dry_run and not task.find("train", locations):
        return  # a dry run does not download the training data
    largest = draw(task, budgets[-1], 0, locations)
    if dry_run:  # otherwise each run gives these warnings
        warn(largest.warnings)


def _check_bases(runs: Sequence[SweepRun], dry_run: bool) -> None:
    if not runs:
        return
    if has_models():
        from rocsumm_baselines.sweep.checks import check_bases

        warn(check_bases(runs, dry_run=dry_run))
    elif dry_run:
        warn(["The base models were not checked: that needs the `models` extra."])


def _do_runs(
    runs: Sequence[SweepRun], benchmark: Benchmark, minutes: float | None, cluster: Cluster | None
) -> None:
    """Train and decode the runs, here or on the cluster, until they end or the sweep pauses."""
    require_models()
    if os.environ.get("WORLD_SIZE", "1") != "1":
        raise InputError("a sweep is one process. Start one for each GPU, each with its --shard")
    from rocsumm_baselines.sweep.checks import fetch_bases

    if cluster is None:
        with pausing(minutes) as pause:
            for run in runs:
                if not _do_run(run, benchmark, pause) or pause():
                    break
        return

    # The jobs have no network, so what they need is downloaded first.
    task = benchmark.task
    fetch_bases(runs)
    if task.validation_split:
        task.fetch(task.validation_split, Locations.from_environment(benchmark.data_dir))
    jobs = cluster.submit(runs, partial(_do_run_on_node, task.argument, benchmark.data_dir))
    with pausing(minutes) as pause:
        cluster.wait(jobs, pause, note)


def _do_run_on_node(task: str, data_dir: DataDir, run: SweepRun, is_preempted: Pause) -> bool:
    """Do one run as a Slurm job, which has to open the benchmark for itself."""
    with pausing(None) as pause:
        benchmark = Benchmark.open(Options(task=task, split=run.split, data_dir=data_dir))
        return _do_run(run, benchmark, lambda: pause() or is_preempted())


def _do_run(run: SweepRun, benchmark: Benchmark, pause: Pause) -> bool:
    """Train and decode one run, and say whether it has its predictions now."""
    from rocsumm_baselines.sweep.runner import predict_run, train_run

    note(f"\n{run}")
    with closing(TrainingProgress()) as listener:
        if not train_run(run, data_dir=benchmark.data_dir, should_pause=pause, listener=listener):
            return False
    with closing(DecodingProgress()) as show_progress:

        def after_batch(done: int, total: int) -> None:
            show_progress(done, total)
            if done < total and pause():
                raise _Paused

        try:
            predict_run(run, benchmark.split, after_batch)
        except _Paused:
            return False
    return True


def _entry_command(
    names: Sequence[str],
    budgets: str | None,
    seeds: str,
    split: str,
    task: Task | None,
    settings: Sequence[str],
) -> str:
    """Return the command that a leaderboard entry shows for this sweep.

    An entry is public, so the command has no Slurm options, and only the last part of any path.
    """
    words = ["rocsumm", "sweep", *map(without_path, names)]
    if budgets is not None:
        words.append(f"--budgets={budgets}")
    words += [f"--seeds={seeds}", f"--split={split}"]
    if task:
        words.append(f"--task={task.name}")
    for setting in settings:
        key, _, value = setting.partition("=")
        if key.strip().endswith(("base", "task")):  # the keys that may hold a path
            value = without_path(str(parse_value(value.strip())))
        words.append(f"--set={key}={value}")
    return shlex.join([*words, "--output=sweep"])


def _publish(
    runs: Sequence[SweepRun],
    root: Path,
    benchmark: Benchmark,
    benchmarks: BenchmarkCache,
    details: dict[str, Any],
) -> Scores:
    """Submit the finished runs as leaderboard entries, and draw their learning curves.

    Return the entries' scores on the sweep's split.
    """
    finished = []
    for run in runs:
        facts = run.facts()
        if facts:
            finished.append((run, facts))
    if not finished:
        return Scores()
    from filelock import FileLock

    from rocsumm_baselines.sweep.publish import CURVE, save_curve, submit_runs

    output = runs[0].root
    has_curve = any(run.budget for run, _ in finished)
    with FileLock(output / ".lock"):  # shards may share the folder
        review = submit_runs(finished, root, benchmark, benchmarks, details)
        if has_curve:
            save_curve(review.scores, benchmark, output)
    warn(f"left out of the curve: {problem}" for problem in review.problems)
    and_curve = f" and {output / CURVE}" if has_curve else ""
    note(f"\nWrote {benchmark.task.entries(root)}{and_curve}.")
    split = runs[0].split
    return review.scores.select(entry for entry in review.scores if entry.runs[0].split == split)


def _show_runs(
    runs: Sequence[SweepRun], entries: Scores, benchmark: Benchmark, as_json: bool, format: str
) -> None:
    rows = report_rows(runs, entries, benchmark)
    if as_json:
        show_json({"format": 1, "runs": rows})
    else:
        show(report_table(rows, entries, benchmark), format=format)
