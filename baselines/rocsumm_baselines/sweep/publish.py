"""Submit a sweep's finished runs as leaderboard entries, and draw their learning curves."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from rocsumm.board.benchmark_cache import BenchmarkCache
from rocsumm.board.leaderboard import make_board
from rocsumm.board.review import Review, review_each
from rocsumm.board.submit import locate, new_run, submit
from rocsumm.errors import count
from rocsumm.files.atomic import protecting_inputs
from rocsumm.files.output_folder import OutputFolder
from rocsumm.report import plots
from rocsumm.report.curves import draw_curves
from rocsumm.report.published import published
from rocsumm.scoring.benchmark import Benchmark
from rocsumm.scoring.scores import Scores
from rocsumm.scoring.system import METADATA_FILE
from rocsumm.tasks import Task
from rocsumm.tasks.task import LOW_RESOURCE
from rocsumm_baselines.sweep.grid import Facts, SweepRun

CURVE = "curve.png"
"""The plot of the learning curves, in the sweep's folder."""
_LONGEST_COSTS = 900  # characters, so that they fit an entry's `compute`


def check_outputs(runs: Sequence[SweepRun], *, force: bool) -> None:
    """Raise an error if an output of the sweep would overwrite a user's file, unless `force`.

    It is called before training, which may take days.
    """
    folder = OutputFolder(runs[0].root, "sweep", force)
    new_runs = [run for run in runs if not (run.folder.exists() or run.facts())]
    new_files = {}
    for run in new_runs:
        for path in (run.predictions, run.record):
            new_files[str(path.relative_to(folder.path))] = ""
    folder.check(new_files)
    # A sweep that release 0.1.0 began has no manifest of its files, but may replace its old curve.
    if folder.manifest.exists() or len(new_runs) == len(runs):
        folder.check({CURVE: ""})


def submit_runs(
    finished: Sequence[tuple[SweepRun, Facts]],
    root: Path,
    benchmark: Benchmark,
    benchmarks: BenchmarkCache,
    common_details: Mapping[str, Any],
) -> Review:
    """Add each run to its recipe's leaderboard entry under `root`. Return the entries' `Review`.

    An entry keeps its other runs, and any descriptions that the user has edited.
    """
    task = benchmark.task
    folders = {}
    for run, facts in finished:
        name = run.recipe.name
        folder = locate(root, task, name, replacing=True)
        folders[name] = folder
        fingerprint = facts.get("subset", {}).get("fingerprint", "")
        entry_run = new_run(
            run.split, run.recipe.train.seed, run.budget, fingerprint, _is_partial(facts, task)
        )
        details = {"name": name, "track": _track(run, facts), **common_details}
        details["compute"] = _describe_compute(name, finished)
        if not (folder.path / METADATA_FILE).exists():
            details |= _declarations(run, facts, task)
        # Otherwise the entry's files that one `submit` reads would count as inputs for the next,
        # which then could not replace them.
        with protecting_inputs():
            submit(
                folder,
                result=replace(benchmark, novelty=False).evaluate(run.predictions),
                run=entry_run,
                details=details,
                benchmarks=benchmarks,
                add=True,
                force=True,
            )
    return review_each(folders.values(), benchmarks)


def save_curve(entries: Scores, benchmark: Benchmark, root: Path) -> None:
    """Plot the entries' scores against training size, with the published scores, as `CURVE`."""
    with plots.plot(6.4, 5.4) as axes:
        board = make_board(benchmark, entries)
        draw_curves(axes, board.task, board.scores, board.metric, published(board.task))
        axes.set_title(str(benchmark.split))
        OutputFolder(root, "sweep", force=True).write({CURVE: plots.rendered(axes, "png")})


def _track(run: SweepRun, facts: Facts) -> str:
    if run.budget:
        return LOW_RESOURCE
    return "zero-shot" if "stories" in facts else "supervised"  # story models see no summaries


def _is_partial(facts: Facts, task: Task) -> bool:
    """Say whether the run learned from an incomplete copy of a built-in task's corpus."""
    subset = facts.get("subset", {})
    if "partial" in subset:
        return bool(subset["partial"])
    return bool(facts["warnings"]) and not task.folder  # a built-in split warns only of that


def _declarations(run: SweepRun, facts: Facts, task: Task) -> dict[str, Any]:
    """Build the metadata in which a new leaderboard entry describes its model and its data."""
    data = f"Each run's subset of {task.title}" if run.budget else f"{task.title}'s training data"
    if _is_partial(facts, task):
        data += ", drawn from a partial copy"
    declarations = {
        "description": run.recipe.description,
        "parameters": facts["parameters"],
        "pretraining": run.recipe.model.describe_base(),
        "training_data": data,
    }
    if run.budget:
        declarations["validation_labels"] = facts["valid_articles"]
    return declarations


def _describe_compute(recipe_name: str, finished: Sequence[tuple[SweepRun, Facts]]) -> str:
    """Describe the devices that a recipe's runs used, and their steps and time for each budget.

    The figures of a budget are those of its first run.
    """
    costs: dict[str, str] = {}
    devices = []
    for run, facts in finished:
        if run.recipe.name != recipe_name:
            continue
        cost = f"{facts['steps']:,} steps in {_duration(facts['seconds'])}"
        costs.setdefault(run.budget or "Each run", cost)
        if facts["device"] not in devices:
            devices.append(facts["device"])
    by_budget = "; ".join(f"{budget}: {cost}" for budget, cost in costs.items())
    return f"Training on {' and '.join(devices)}. {by_budget[:_LONGEST_COSTS]}"


def _duration(seconds: float) -> str:
    if seconds < 120:
        return count(round(seconds), "second")
    return count(round(seconds / 60), "minute")
