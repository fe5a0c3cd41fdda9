"""A system: a name, what is known of it, and where its predictions come from."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from rocsumm.errors import InputError
from rocsumm.scoring.benchmark import Benchmark
from rocsumm.scoring.pipeline import added_scores
from rocsumm.scoring.predictions import Predictions
from rocsumm.scoring.result import Result
from rocsumm.stats.arrays import Floats
from rocsumm.tasks.task import Task

if TYPE_CHECKING:  # it imports pydantic, which a file of predictions does not need
    from rocsumm.scoring.entry import Submission, SubmittedRun

METADATA_FILE = "submission.toml"
"""The metadata file of a leaderboard entry. A folder that has one is read as an entry."""


@dataclass(frozen=True, eq=False)
class System:
    """A system is one row of a table: a file, a folder of seeds, or a built-in baseline.

    A leaderboard entry is several systems if it has runs on several splits or budgets. Two systems
    are equal only if they are the same object.
    """

    name: str
    kind: str = "submission"
    """`submission` for a user's system, or else `baseline`, `oracle`, `control` or `human`.

    A control is a built-in rule that only games the score.
    """
    about: str = ""
    """A built-in system's description."""
    files: tuple[str | Path, ...] = ()
    """The file of predictions of each seed."""
    summarize: Callable[[Benchmark], list[str]] | None = None
    """For a built-in system, which has no files: the function that summarizes every document."""
    folder: str = ""
    """The name of an entry's folder, or a built-in system's fixed name."""
    track: str = ""
    """The leaderboard's track in which the system is ranked, such as `zero-shot`, or "" if none."""
    submission: "Submission | None" = None
    """The content of a leaderboard entry's `submission.toml`. None for any other system."""
    runs: tuple["SubmittedRun", ...] = ()
    """For a leaderboard entry, the `[[runs]]` table that describes each of `files`."""
    readme: str = ""
    """The text of an entry's README."""
    given_budget: str = ""
    """The amount of training data, as in `ours@100=PATH`, of a system that is not an entry."""
    suffix: str = ""
    """A label suffix, such as ` at 1%`, that tells apart the systems of one entry in a table."""
    advice: str = ""
    """A line to add to any error in reading `files`, such as why a folder was read as seeds."""

    def read(self, benchmark: Benchmark) -> list[Predictions]:
        """Read or make the predictions of each seed."""
        if self.summarize:
            benchmark.require_sources(self.folder)
            return [benchmark.predictions(self.summarize(benchmark))]
        try:
            return [benchmark.read(file, stored=bool(self.runs)) for file in self.files]
        except InputError as error:
            if self.advice:
                raise InputError(*error.args, self.advice) from None
            raise

    def score(self, benchmark: Benchmark) -> Result:
        """Score each seed, and average them."""
        seeds = [benchmark.score(predictions) for predictions in self.read(benchmark)]
        return self.mean_of_seeds(seeds)

    def mean_of_seeds(self, seeds: Sequence[Result]) -> Result:
        """Join the results of this system's seeds. An entry's keep the numbers of its `runs`."""
        if self.runs:
            seeds = [replace(one, seed=run.seed) for one, run in zip(seeds, self.runs, strict=True)]
        return Result.of_seeds(seeds)

    def added_scores(self, seed: Result, part: Benchmark) -> Floats:
        """Score one seed's texts by the metrics other than ROUGE, as (document, column).

        `part` is a benchmark with the metrics to compute, and may have only some of the documents.
        """
        clipped_by_id = dict(zip(seed.ids, seed.clipped, strict=True))
        clipped = [clipped_by_id[id] for id in part.split.ids]
        scores = added_scores(
            part.calibrated_metrics(), clipped, part.split.references, part.sources
        )
        return np.stack(list(scores.values()), axis=1)

    @property
    def budget(self) -> str:
        """How much training data it had, such as `1%`. Empty if it declares no budget."""
        return self.runs[0].budget if self.runs else self.given_budget

    @property
    def partial(self) -> bool:
        """Whether it was trained on a partial copy of the corpus."""
        return bool(self.runs) and self.runs[0].partial

    @property
    def competes(self) -> bool:
        """Whether the system can be ranked, or set in bold in a table.

        The human baselines, the oracle, and the rules that only game the score cannot.
        """
        return self.kind in ("submission", "baseline")

    @property
    def label(self) -> str:
        """Its name in a command's output, with a suffix where the name alone would be ambiguous."""
        return self.name + self.suffix

    @property
    def full_name(self) -> str:
        """Its name, always with its budget if it has one."""
        return f"{self.name} at {self.budget}" if self.budget else self.name

    @property
    def key(self) -> str:
        """An id for links, which is unique on its board and stays the same between builds."""
        if self.submission is None:
            return f"builtin:{self.folder}"
        parts = [self.folder, self.budget, "partial" if self.partial else ""]
        return ":".join(part for part in parts if part)


def entry_systems(
    submission: "Submission", folder: Path, task: Task, readme: str = ""
) -> list[System]:
    """Group an entry's runs into systems, with the smallest budget first.

    Runs are seeds of one system if they share their split, their budget and `partial`.
    """
    by_setting: dict[object, list[SubmittedRun]] = {}
    for run in sorted(submission.runs, key=lambda run: (task.budget_size(run.budget), run.seed)):
        by_setting.setdefault(run.setting, []).append(run)
    return [
        System(
            submission.name,
            files=tuple(folder / run.file for run in runs),
            folder=folder.name,
            track=submission.track,
            submission=submission,
            runs=tuple(runs),
            readme=readme,
        )
        for runs in by_setting.values()
    ]
