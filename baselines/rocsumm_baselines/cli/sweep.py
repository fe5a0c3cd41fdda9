import os
import re
import shlex
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path
from typing import Any

import click

from rocsumm.board.benchmark_cache import BenchmarkCache
from rocsumm.cli import options
from rocsumm.cli.output import note, show, show_json, warn
from rocsumm.errors import InputError
from rocsumm.evaluation.benchmark import Benchmark
from rocsumm.metrics.rouge import label
from rocsumm.reporting.formatting import count, quote
from rocsumm.reporting.tables import Table
from rocsumm.systems.system import System
from rocsumm.tasks.subsets import draw
from rocsumm_baselines.cli.runs import complete_recipe
from rocsumm_baselines.config.recipe import load_recipe
from rocsumm_baselines.inference.loading import has_models, require_models
from rocsumm_baselines.sweep.grid import FIGURE_1, SweepRun, make_grid, shard_of


class _Paused(Exception):
    """Asked to stop between two batches of decoding."""


@click.command("sweep")
@click.argument("names", metavar="[RECIPE]...", nargs=-1, shell_complete=complete_recipe)
@click.option("--output", type=options.FOLDER, required=True, help="The sweep's folder.")
@click.option("--budgets", default="1%,2%,5%,10%,20%,50%,100%", show_default=True, help="A list.")
@click.option("--seeds", default="0", show_default=True, help="A list. 0,1,2 are standard.")
@options.split
@click.option("--set", "settings", multiple=True, metavar="KEY=VALUE", help="For every recipe.")
@click.option("--shard", default="1/1", metavar="I/N", help="Do only every Nth run, from the Ith.")
@click.option("--max-minutes", type=click.FloatRange(min=0), help="Save and stop after this long.")
@click.option("--dry-run", is_flag=True, help="Check and list the runs, and stop.")
@click.option("--submissions", type=options.FOLDER, help="[default: OUTPUT/submissions]")
@click.option("--author", "authors", multiple=True, help="Repeat it for each author.")
@options.force
@options.data_dir
@options.output
def command(
    names: tuple[str, ...], output: Path, dry_run: bool, as_json: bool, format: str, **given: Any
) -> None:
    """Train recipes on CNN/DailyMail subsets, then submit them and draw their learning curves.

    Without a RECIPE it runs the four models of the second paper's Figure 1. The same command
    goes on after an interruption, and skips what is done.

    \b
    Example:
      rocsumm sweep transformer-lm-cpu --budgets 100,1000,1% --split test-500 --output sweep
      rocsumm sweep --seeds 0,1,2 --shard 2/4 --output figure-1
    """
    recipes = [load_recipe(name).with_settings(given["settings"]) for name in names or FIGURE_1]
    benchmark = Benchmark.open(task="cnndm", split=given["split"], data_dir=given["data_dir"])
    budgets, seeds = given["budgets"].split(","), _seeds(given["seeds"])
    cells = make_grid(recipes, budgets, seeds, benchmark.split.name, output)
    own = shard_of(cells, given["shard"])
    entries: list[System] = []
    benchmarks = BenchmarkCache(
        given["data_dir"], loaded={("cnndm", benchmark.split.name): benchmark}
    )
    left = [cell for cell in own if not cell.facts()]
    if left and (not dry_run or benchmark.task.find("train", benchmarks.locations)):
        largest = draw(
            benchmark.task, left[-1].recipe.data.budget, 0, benchmarks.locations
        )  # too large? Say so now
        warn(largest.warnings if dry_run else ())
    if left and has_models():
        from rocsumm_baselines.sweep.runner import check_bases

        warn(check_bases(left, planning=dry_run))
    elif left and dry_run:
        warn(["The base models were not checked: that needs the `models` extra."])
    if not dry_run:
        from rocsumm_baselines.sweep.publish import check_outputs

        check_outputs(own or cells, force=given["force"])
        if left:
            note(f"{count(len(left), 'run')} to do; {len(own) - len(left)} done and skipped.")
            _work(left, benchmark, given["max_minutes"])
        details = {"command": _command(names, given)}
        details |= {"authors": given["authors"]} if given["authors"] else {}
        root = given["submissions"] or output / "submissions"
        entries = _publish(cells, root, benchmark, benchmarks, details)
    _show(own if dry_run else cells, entries, benchmark, as_json, format)


def _seeds(text: str) -> list[int]:
    if not re.fullmatch(r" *[0-9]{1,9} *(, *[0-9]{1,9} *)*", text):
        raise InputError(f"--seeds is {quote(text)}; give whole numbers, such as 0,1,2")
    return list(map(int, text.split(",")))


def _command(names: Sequence[str], given: dict[str, Any]) -> str:
    lists = [f"--{key}={given[key]}" for key in ("budgets", "seeds", "split")]
    settings = [f"--set={setting}" for setting in given["settings"]]
    return shlex.join(["rocsumm", "sweep", *names, *lists, *settings, "--output=sweep"])


def _work(cells: Sequence[SweepRun], benchmark: Benchmark, minutes: float | None) -> None:
    require_models()
    if os.environ.get("WORLD_SIZE", "1") != "1":
        raise InputError("a sweep is one process. Start one for each GPU, each with its --shard")
    from rocsumm_baselines.cli.progress import DecodingReport, ProgressReport, pausing
    from rocsumm_baselines.sweep.runner import predict_run, train_run

    def heard(done: int, total: int) -> None:
        decoding(done, total)
        if done < total and pause():
            raise _Paused

    with pausing(minutes) as pause:
        for cell in cells:
            note(f"\n{cell}")
            with closing(ProgressReport()) as report:
                if not train_run(
                    cell, data_dir=benchmark.data_dir, should_pause=pause, listener=report
                ):
                    return
            with closing(DecodingReport()) as decoding:
                try:
                    predict_run(cell, benchmark.split, heard)
                except _Paused:
                    return
            if pause():
                return


def _publish(
    cells: Sequence[SweepRun],
    root: Path,
    benchmark: Benchmark,
    benchmarks: BenchmarkCache,
    details: dict[str, Any],
) -> list[System]:
    if not (done := [(cell, facts) for cell in cells if (facts := cell.facts())]):
        return []
    from filelock import FileLock

    from rocsumm_baselines.sweep.publish import CURVE, save_curve, submit_runs

    output = cells[0].root
    with FileLock(output / ".lock"):  # shards may share the folder
        review = submit_runs(done, root, benchmark, benchmarks, details)
        save_curve(review.entries, benchmark, output / CURVE)
    warn(f"left out of the curve: {problem}" for problem in review.problems)
    note(f"\nWrote {root / 'cnndm'} and {output / CURVE}.")
    return review.entries


def _show(
    cells: Sequence[SweepRun],
    entries: Sequence[System],
    benchmark: Benchmark,
    as_json: bool,
    format: str,
) -> None:
    metrics, rows = benchmark.protocol.headline, []
    results = {
        (entry.name, run.budget, run.seed, run.fingerprint): result
        for entry in entries
        for run, result in zip(entry.runs, entry.results, strict=True)
    }
    for cell in cells:
        facts, key = (
            cell.facts(),
            (cell.recipe.name, cell.recipe.data.budget, cell.recipe.train.seed),
        )
        result = results.get((*key, facts["subset"]["fingerprint"])) if facts else None
        state = "done" if facts else "begun" if cell.folder.exists() else "to do"
        size = benchmark.task.budget(cell.recipe.data.budget).size
        cost = size, cell.recipe.train.over(size).steps
        rows.append((*key, *cost, state, *(result.score(m) if result else None for m in metrics)))
    if as_json:
        keys = ("recipe", "budget", "seed", "articles", "steps", "state", *metrics)
        show_json({"format": 1, "runs": [dict(zip(keys, row, strict=True)) for row in rows]})
        return
    partial = ["The subsets come from a partial copy."] if any(e.partial for e in entries) else []
    columns = [
        "Recipe",
        "Budget",
        "Seed",
        "Articles",
        "Steps",
        "State",
        *map(label, metrics),
    ]
    show(Table(columns, rows, str(benchmark.split), partial), format=format)
