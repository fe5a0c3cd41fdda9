"""Load the data that entries are checked against, once for all of them."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from rocsumm.errors import DataError, InputError
from rocsumm.files.locations import DataDir, Locations
from rocsumm.scoring.benchmark import Benchmark
from rocsumm.scoring.entry import SubmittedRun
from rocsumm.scoring.options import Options
from rocsumm.tasks import TASKS
from rocsumm.tasks.budgets import seeded_order
from rocsumm.tasks.documents import fingerprint
from rocsumm.tasks.subsets import draw
from rocsumm.tasks.task import Task


@dataclass
class BenchmarkCache:
    """A cache that loads each split once, and remembers those that it could not load."""

    data_dir: DataDir = None
    only: Task | None = None
    """The one task to work on. None means all the built-in tasks."""
    needs_references: bool = True
    """Whether it is an error for a split to have no references.

    False where entries are only checked for their ids and format, and are not scored.
    """
    absent: dict[tuple[str, str], str] = field(default_factory=dict)
    """For each (task, split) that could not be loaded, the error's message."""
    loaded: dict[tuple[str, str], Benchmark] = field(default_factory=dict)
    """The benchmarks so far, by (task, split)."""
    _fingerprints: dict[tuple[str, str, int], list[str]] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self.locations = Locations.from_environment(self.data_dir)

    @property
    def tasks(self) -> Mapping[str, Task]:
        """The tasks to work on, by name."""
        return {self.only.name: self.only} if self.only else TASKS

    def benchmark(self, task: str, split: str) -> Benchmark | None:
        """Return a split's benchmark, or None if its data is absent."""
        key = (task, split)
        if key not in self.loaded and key not in self.absent:
            if self.needs_references and split == "test" and self.tasks[task].is_participants_copy:
                raise InputError(
                    f"{task} is the participants' copy, which has no test references. Check your "
                    "entry with `rocsumm submissions check`; the organiser builds the board"
                )
            options = Options(task=self.tasks[task], split=split, data_dir=self.data_dir)
            try:
                self.loaded[key] = Benchmark.open(options, needs_references=self.needs_references)
            except DataError as error:
                self.absent[key] = str(error)
        return self.loaded.get(key)

    def official_fingerprints(self, task: Task, run: SubmittedRun) -> list[str]:
        """Return the fingerprints that a run may declare for the subset that it was trained on.

        A fingerprint is a hash of the subset's ids, which the run's budget and seed decide. The
        list is empty if the whole training split is not available.
        """
        key = (task.name, run.budget, run.seed)
        if key not in self._fingerprints:
            self._fingerprints[key] = self._subset_fingerprints(task, run)
        return self._fingerprints[key]

    def _subset_fingerprints(self, task: Task, run: SubmittedRun) -> list[str]:
        if not task.find("train", self.locations):
            return []
        _, is_partial = task.count("train", self.locations)
        if is_partial:
            return []
        subset = draw(task, run.budget, run.seed, self.locations)
        if not task.left_out:
            return [subset.fingerprint]
        # Entries made with 0.1.0 drew their subsets without removing `task.left_out`.
        ids = seeded_order(task.read_ids(subset.files), run.seed)[: subset.budget.size]
        return [subset.fingerprint, fingerprint([id] for id in ids)]
