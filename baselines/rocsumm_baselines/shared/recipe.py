"""Recipes. A recipe is a TOML file that holds every setting of a training run."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, Generic, Self

import tomli_w
from typing_extensions import TypeVar

from rocsumm.errors import InputError, check_format, naming_source, quote
from rocsumm.files.toml_file import read_toml
from rocsumm.tasks import TASKS, Task
from rocsumm_baselines.shared.families import FAMILIES
from rocsumm_baselines.shared.lm.settings import (
    ArticleData,
    LanguageModelSettings,
    Search,
    lengths_for_task,
)
from rocsumm_baselines.shared.settings import (
    DataSettings,
    ModelSettings,
    SupervisedData,
    Training,
    parse_section,
    parse_value,
)

FORMAT = 2
"""The version of the recipes that this release writes."""
FOLDER = Path(__file__).parents[1] / "recipes"
"""The folder of the built-in recipes."""
CONFIG = "config.toml"
"""The file in which a run folder keeps its whole recipe."""
SECTIONS = ("data", "model", "train", "decode")

# These change how fast a run is or how often it reports, and not what it learns or writes.
_HOUSEKEEPING = (
    "train.log_every",
    "train.checkpoint_every",
    "train.accumulate",
    "model.gradient_checkpointing",
    "train.cuda_graphs",
    "decode.batch_size",
)
# Format 1 had no keys for these, and its SummAE always had them on.
_SUMMAE_IN_FORMAT_1 = {"start_token": True, "scale_embeddings": True, "output_layer": True}
# Stored recipes may name these keys of `[train]`, which no longer exist.
_REMOVED_TRAIN_KEYS = ("cpu_kernels",)

_Data = TypeVar("_Data", bound=DataSettings, default=DataSettings, covariant=True)
_Model = TypeVar("_Model", bound=ModelSettings, default=ModelSettings, covariant=True)
_Decode = TypeVar("_Decode", default=Any, covariant=True)


@dataclass(frozen=True)
class Recipe(Generic[_Data, _Model, _Decode]):
    """All the settings of a training run, validated.

    `family` is the kind of model, which decides the classes of `data`, `model` and `decode`.
    """

    name: str
    description: str
    family: str
    """A key of `FAMILIES`."""
    data: _Data
    model: _Model
    train: Training
    decode: _Decode

    @classmethod
    def from_table(cls, table: Mapping[str, Any]) -> Self:
        """Validate a TOML table, and build its recipe. Any `extends` must be resolved already."""
        check_format(table.get("format", FORMAT), FORMAT)
        unknown = table.keys() - {"format", "name", "description", "family", *SECTIONS}
        if unknown:
            raise InputError(f"unknown key {quote(min(unknown))}")
        family_name = str(table.get("family"))
        if family_name not in FAMILIES:
            raise InputError(f"`family` must be one of {', '.join(FAMILIES)}")
        family = FAMILIES[family_name]
        train = dict(table.get("train", {}))
        for key in _REMOVED_TRAIN_KEYS:
            train.pop(key, None)
        recipe = cls(
            name=str(table["name"]),
            description=str(table.get("description", "")),
            family=family_name,
            data=parse_section(family.load("data_settings"), "data", table.get("data", {})),
            model=parse_section(family.load("model_settings"), "model", table.get("model", {})),
            train=parse_section(Training, "train", train),
            decode=parse_section(family.load("decode_settings"), "decode", table.get("decode", {})),
        )
        recipe.model.check_training(recipe.train)
        return recipe

    def with_settings(self, assignments: Sequence[str]) -> Self:
        """Return a copy with each `KEY=VALUE` applied. A key is `train.steps`, or just `steps`."""
        table = asdict(self)
        for assignment in assignments:
            full_key, equals, value = assignment.partition("=")
            section, _, key = full_key.strip().rpartition(".")
            if not section:
                section = next((name for name in SECTIONS if key in table[name]), "")
            if not equals or section not in SECTIONS:
                raise InputError(
                    f"cannot set {quote(assignment)}: write SECTION.KEY=VALUE, with a key that "
                    f"`rocsumm train {self.name} --show` lists"
                )
            table[section][key] = parse_value(value.strip())
        return self.from_table(table)

    def on_task(self, task: Task | None) -> Self:
        """Return a copy of the recipe that trains on this task, or the recipe itself for None.

        When a supervised recipe moves from a built-in task to a user's own, a default `data.budget`
        becomes 100%, and a network's limits on summary length are fitted to the training summaries.
        """
        if task is None:
            return self
        settings = [f"data.task={json.dumps(task.argument, ensure_ascii=False)}"]
        moves_to_own_task = task.folder is not None and self.data.task in TASKS
        if moves_to_own_task and isinstance(self.data, SupervisedData):
            if self.data.budget == SupervisedData.budget:
                settings.append("data.budget=100%")
            if isinstance(self.decode, Search):
                settings += lengths_for_task(task, self.decode)
        return self.with_settings(settings)

    @property
    def preparation_steps(self) -> int:
        """The number of steps before training uses the full objective.

        Weights from these steps are never chosen as the best.
        """
        return self.train.pretrain_steps + self.model.delayed_steps

    @property
    def valid_metric(self) -> str:
        """The name of the validation score that chooses the best weights."""
        if self.train.best_by == "f1":
            return "rouge1.f1"
        return FAMILIES[self.family].metric

    def decisive_settings(self) -> dict[str, Any]:
        """Return the settings that affect the weights or the summaries, by `section.key`."""
        table = asdict(self)
        settings = {}
        for section in SECTIONS:
            for key, value in table[section].items():
                if f"{section}.{key}" not in _HOUSEKEEPING:
                    settings[f"{section}.{key}"] = value
        return settings

    def to_table(self) -> dict[str, Any]:
        """Return the recipe as a TOML table, with every default written out."""
        return {"format": FORMAT, **asdict(self)}

    def to_toml(self) -> str:
        """Return the text of the recipe's file, with every default written out."""
        return tomli_w.dumps(self.to_table())


ArticleRecipe = Recipe[ArticleData, LanguageModelSettings, Search]
"""The recipe of a `transformers` network that learns from source texts and their summaries."""


def recipe_names() -> list[str]:
    """List the names of the built-in recipes."""
    return sorted(path.stem for path in FOLDER.glob("*.toml"))


def load_recipe(name: str | Path) -> Recipe:
    """Load a built-in recipe by its name, or a recipe file by its path."""
    with naming_source(f"recipe {name}"):
        return Recipe.from_table(_read_table(str(name), Path(), ()))


def _read_table(name: str, folder: Path, extending: tuple[Path, ...]) -> dict[str, Any]:
    """Read a recipe's table, and merge it over that of the recipe that it `extends`.

    A relative path starts at `folder`. `extending` lists the files that led to this one.
    """
    path = FOLDER / f"{name}.toml" if name in recipe_names() else folder / name
    path = path.resolve()
    if not path.is_file():
        raise InputError(f"{quote(name)} is no file, and not in `rocsumm train --list`")
    if path in extending:
        raise InputError("it extends itself")
    written = read_toml(path)
    for section in SECTIONS:
        if not isinstance(written.get(section, {}), dict):
            raise InputError(f"`{section}` must be a table, written [{section}]")

    inherited = {}
    if "extends" in written:
        inherited = _read_table(str(written.pop("extends")), path.parent, (*extending, path))
    table = inherited | {"name": path.stem} | written
    for section in SECTIONS:
        table[section] = inherited.get(section, {}) | written.get(section, {})

    if written.get("format") == 1:
        table["format"] = FORMAT
        if table.get("family") == "summae":
            table["model"] |= _SUMMAE_IN_FORMAT_1 | written.get("model", {})
    return table
