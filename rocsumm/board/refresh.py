"""`rocsumm leaderboard refresh`: rerun the neural metrics whose scores `StoredScores` keeps."""

from collections.abc import Sequence

import numpy as np

from rocsumm.board import stored_scores
from rocsumm.board.benchmark_cache import BenchmarkCache
from rocsumm.board.leaderboard import Board
from rocsumm.board.review import review_all
from rocsumm.board.site.sections import make_sections, require_data
from rocsumm.board.stored_scores import Key, StoredScores, key_of
from rocsumm.errors import CheckFailed, InputError
from rocsumm.files.atomic import write_text
from rocsumm.metrics.registry import choose_metrics
from rocsumm.scoring.benchmark import Benchmark
from rocsumm.scoring.result import Result
from rocsumm.scoring.system import System
from rocsumm.stats.arrays import Floats

TOLERANCE = 0.01
"""One document's score may differ by this much between machines."""


def refresh(
    benchmarks: BenchmarkCache, names: Sequence[str], *, write: bool, only_missing: bool = False
) -> list[str]:
    """Recompute the stored scores of the repository's entries and of the built-in systems.

    Return a line for each row of `scores.jsonl` that is missing, wrong or unused. With `write`,
    also correct the file. `names` are the metrics to compute, or all if empty, and the rows of
    other tasks and metrics stay as they are. `only_missing` computes only rows that the file lacks.
    """
    boards = _repository_boards(benchmarks)
    old = StoredScores.read()
    new = StoredScores()
    changes: dict[Key, str] = {}

    def is_asked(metric: str) -> bool:
        return not names or metric.partition(":")[0] in names  # it may be NAME:MODEL

    def recompute(system: System, seed: Result, part: Benchmark) -> Floats:
        stored = old.find(system, seed, part)
        values = stored if only_missing and stored is not None else system.added_scores(seed, part)
        if stored is None or stored.shape != values.shape:
            changes[key_of(system, seed, part)] = "missing"
        elif np.abs(stored - values).max() > TOLERANCE:
            changes[key_of(system, seed, part)] = "wrong"
        else:
            values = stored  # so that another machine's rounding leaves the file as it is
        new.add(system, seed, part, values)
        return values

    asked = [metric for metric in stored_scores.METRICS if is_asked(metric)]
    for board in boards:
        metrics, _ = choose_metrics(asked, board.task.protocol)
        board.scores.with_metrics(metrics, board.benchmark, recompute)
    for key, row in old.rows.items():
        if row["task"] not in benchmarks.tasks or not is_asked(key.metric):
            new.rows.setdefault(key, row)
        elif key not in new.rows:
            changes[key] = "unused"
    if write and changes:
        write_text(stored_scores.FILE, new.to_text())
    rows = old.rows | new.rows
    return [
        f"{change}: {key.metric} of {rows[key]['task']} {rows[key]['system']}"
        for key, change in changes.items()
    ]


def _repository_boards(benchmarks: BenchmarkCache) -> list[Board]:
    """Make the boards of the repository's `submissions/`. Fail on a bad entry or missing data."""
    submissions = stored_scores.FILE.parents[1] / "submissions"
    if not submissions.is_dir():
        raise InputError(
            "the stored scores belong to the repository. In a clone, run pip install -e "
            "'.[metrics]' and try again"
        )
    review = review_all(submissions, benchmarks)
    if review.problems:
        raise CheckFailed("some submissions do not pass the check:", *map(str, review.problems))
    sections = make_sections(review.scores, benchmarks, fetch=True)
    require_data(sections, benchmarks)
    return [board for section in sections for board in section.boards]
