"""Read a system's budget (its amount of training data) from its name, as in `ours@100=PATH`.

This puts systems that are not leaderboard entries on a learning curve.
"""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from rocsumm.errors import InputError, naming_source
from rocsumm.files.locations import Locations
from rocsumm.scoring.benchmark import Benchmark
from rocsumm.scoring.system import System
from rocsumm.tasks.budgets import Budget
from rocsumm.tasks.documents import Split
from rocsumm.tasks.task import Task

_NAME_AT_BUDGET = re.compile(r"(?P<name>.+)@(?P<budget>[\d.][^@]*)")
_LARGEST_COUNT = 999_999_999


class BudgetScale(Task):
    """A wrapper of a benchmark's task that accepts any number of training documents as a budget.

    The task itself accepts only budgets that fit in its training split. But users also train on
    data that the task lacks, or score against `--references`, which have no training split at all.
    """

    def __init__(self, benchmark: Benchmark) -> None:
        self._task = benchmark.task
        self._has_own_documents = benchmark.split.name == "custom"
        if not self._has_own_documents:
            self.units = self._task.units

    def budget(self, given: str | int) -> Budget:
        """Parse a count, or a percentage of the task's training split."""
        if "%" not in str(given):
            return Budget.parse(given, _LARGEST_COUNT, self.units)
        if self._has_own_documents or not self._task.training_size:
            raise InputError(
                f"there is no training split to take {given} of; give the number of documents"
            )
        return self._task.budget(given)

    def find(self, split: str, locations: Locations) -> list[Path]:
        """Return the task's files."""
        return self._task.find(split, locations)

    def read(self, split: str, locations: Locations) -> Split:
        """Read the task's split."""
        return self._task.read(split, locations)


def with_named_budgets(systems: Sequence[System], scale: BudgetScale) -> list[System]:
    """Return the systems, with each name of the form `NAME@BUDGET` split into a name and a budget.

    Systems of one name form one learning curve, so it is an error if two also share a budget.
    """
    named = [_with_budget(system, scale) for system in systems]
    points = Counter((system.name, system.budget, system.partial) for system in named)
    for (name, budget, _), times in points.items():
        if times > 1:
            raise InputError(
                f"{times} systems are {name} at {budget}. If they are its seeds, put their files "
                "in one folder"
            )
    return named


def _with_budget(system: System, scale: BudgetScale) -> System:
    match = _NAME_AT_BUDGET.fullmatch(system.name)
    if match is None or system.budget:
        return system
    with naming_source(system.name):
        budget = scale.budget(match["budget"]).name
    return replace(system, name=match["name"], given_budget=budget, suffix=f" at {budget}")
