"""The runs that a sweep is made of, and the record that marks each as done."""

import json
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

from rocsumm.errors import InputError, check_format, naming_source, quote
from rocsumm.files.atomic import write_text
from rocsumm.tasks import Task
from rocsumm.tasks.documents import Split, sources_fingerprint
from rocsumm_baselines.shared.recipe import Recipe
from rocsumm_baselines.shared.settings import SupervisedData
from rocsumm_baselines.transformer_lm.settings import TextData

FORMAT = 1
"""The version of a finished run's record."""
FIGURE_1 = (
    "transformer-lm",
    "transformer-lm-scratch",
    "encoder-decoder",
    "encoder-decoder-bidirectional",
)
"""The recipes of Khandelwal et al.'s figure 1, which a sweep runs by default."""

Facts = Mapping[str, Any]
"""What a finished run records: its data's description, its parameters, steps, time and device."""


@dataclass(frozen=True)
class SweepRun:
    """One run of a sweep: a recipe with one amount of data and one seed, and a split to predict."""

    recipe: Recipe
    """The recipe, with this run's budget and seed set."""
    split: str
    split_fingerprint: str
    """The fingerprint of the split's ids and texts."""
    root: Path
    """The sweep's folder."""
    budget: str = ""
    """The size of the training subset, such as `1%`. It is empty if the run takes no subset."""

    @property
    def folder(self) -> Path:
        """The run folder, such as `runs/bart/1pct.seed0`."""
        name = f"seed{self.recipe.train.seed}"
        if self.budget:
            name = f"{self.budget.replace('%', 'pct')}.{name}"
        return self.root / "runs" / self.recipe.name / name

    @property
    def predictions(self) -> Path:
        """The predictions' file. It is outside the run folder, to be copied without the weights."""
        return self.folder.with_name(f"{self.folder.name}.{self.split}.jsonl")

    @property
    def record(self) -> Path:
        """The file that records which recipe and documents the predictions were made from."""
        return self.predictions.with_suffix(".json")

    def __str__(self) -> str:
        at_budget = f" at {self.budget}" if self.budget else ""
        return f"{self.recipe.name}{at_budget}, seed {self.recipe.train.seed}"

    def facts(self) -> Facts | None:
        """Read what the run recorded when it finished, such as its training data and its time.

        Return None unless it has predictions from this recipe for the split's current documents.
        """
        facts, fingerprint = self._read_record()
        return facts if fingerprint == self.split_fingerprint else None

    @property
    def is_outdated(self) -> bool:
        """Whether the run has predictions that are not recorded as being for the current split."""
        facts, fingerprint = self._read_record()
        return facts is not None and fingerprint != self.split_fingerprint

    def _read_record(self) -> tuple[Facts | None, str | None]:
        """Read the run's `Facts`, and the fingerprint of the documents that it summarized.

        Both are None if the record or the predictions are missing, or are from other settings.
        """
        try:
            record = json.loads(self.record.read_bytes())
            check_format(record["format"], FORMAT, self.record)
            recorded = Recipe.from_table(record["recipe"])
            is_same_recipe = recorded.decisive_settings() == self.recipe.decisive_settings()
            if is_same_recipe and self.predictions.is_file():
                return dict(record["facts"]), record.get("documents")
        except InputError:
            raise
        except (OSError, ValueError, LookupError, TypeError):
            pass  # a missing or damaged record is made again from the run folder
        return None, None

    def mark_done(self, facts: Facts, split: Split) -> None:
        """Write the record that marks the run as done.

        `split` is the data that was summarized. It is passed in because a cluster node loads its
        own copy.
        """
        record = {
            "format": FORMAT,
            "recipe": asdict(self.recipe),
            "documents": sources_fingerprint(split.documents),
            "facts": facts,
        }
        write_text(self.record, json.dumps(record, indent=2) + "\n")


def with_settings(recipes: Sequence[Recipe], settings: Sequence[str]) -> list[Recipe]:
    """Apply each `KEY=VALUE` to every recipe, and each `PATTERN:KEY=VALUE` to those that match.

    A pattern is a recipe's name, with wildcards as in a shell. A later setting wins.
    """
    assignments: list[list[str]] = [[] for _ in recipes]
    for setting in settings:
        before_value, equals, value = setting.partition("=")
        pattern, colon, key = before_value.rpartition(":")
        matching = [
            chosen
            for recipe, chosen in zip(recipes, assignments, strict=True)
            if not colon or fnmatchcase(recipe.name, pattern)
        ]
        if not matching:
            raise InputError(f"cannot set {quote(setting)}: no recipe matches {quote(pattern)}")
        for chosen in matching:
            chosen.append(key + equals + value)

    changed = []
    for recipe, chosen in zip(recipes, assignments, strict=True):
        with naming_source(f"recipe {recipe.name}"):
            changed.append(recipe.with_settings(chosen))
    return changed


def make_grid(
    task: Task,
    recipes: Sequence[Recipe],
    budgets: Sequence[str],
    seeds: Sequence[int],
    split: Split,
    root: Path,
) -> list[SweepRun]:
    """List a run for each recipe, budget and seed. A budget is the size of a training subset.

    The smallest budget comes first, and recipes with no budget last. This order gives the learning
    curve its first points early, and gives each shard a similar amount of work.
    """
    _check_recipes(recipes, task)
    budgeted = [r for r in recipes if isinstance(r.data, SupervisedData) and task.training_size]
    recipes_and_budgets: list[tuple[Recipe, str]] = []
    if budgeted:
        for parsed in sorted({task.budget(name) for name in budgets}):
            recipes_and_budgets += [(recipe, parsed.name) for recipe in budgeted]
    recipes_and_budgets += [(recipe, "") for recipe in recipes if recipe not in budgeted]

    fingerprint = sources_fingerprint(split.documents)
    runs = []
    for recipe, budget in recipes_and_budgets:
        for seed in dict.fromkeys(seeds):
            settings = [f"train.seed={seed}"]
            if budget:
                settings.append(f"data.budget={budget}")
            run_recipe = recipe.with_settings(settings)
            runs.append(SweepRun(run_recipe, split.name, fingerprint, root, budget))
    return runs


def _check_recipes(recipes: Sequence[Recipe], task: Task) -> None:
    """Refuse recipes that learn from another task, or whose names cannot each name a folder."""
    for recipe in recipes:
        if isinstance(recipe.data, TextData) or recipe.data.task != task.argument:
            raise InputError(
                f"{recipe.name} does not learn from {task.title}; a sweep has one task"
            )
        if not re.fullmatch(r"\w[\w.+-]*", recipe.name, re.ASCII):
            raise InputError(f"the recipe's name {quote(recipe.name)} cannot name a folder")
    [(name, times)] = Counter(recipe.name for recipe in recipes).most_common(1)
    if times > 1:
        raise InputError(f"{times} recipes are named {name}; each needs a folder of its own")


def shard_of(runs: Sequence[SweepRun], shard: str) -> list[SweepRun]:
    """Select the runs for `--shard I/N`. `2/4` takes every fourth run, starting with the second."""
    match = re.fullmatch(r"([0-9]{1,6})/([0-9]{1,6})", shard.strip())
    if not match or not 1 <= int(match[1]) <= int(match[2]):
        raise InputError(f"the shard {quote(shard)} must be I/N with I from 1 to N, such as 2/4")
    return list(runs[int(match[1]) - 1 :: int(match[2])])
