"""A recipe: a TOML file that says everything about a run."""

import tomllib
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import tomli_w

from rocsumm.errors import InputError, blame
from rocsumm.inputs.text import read_text
from rocsumm.phrases import quote
from rocsumm_baselines.families import FAMILIES
from rocsumm_baselines.training.settings import Data, Decoding, Training, section

FORMAT = 1
FOLDER = Path(__file__).parents[1] / "recipes"
SECTIONS = ("data", "model", "train", "decode")


@dataclass(frozen=True)
class Recipe:
    name: str
    description: str
    family: str
    data: Data
    model: Any
    train: Training
    decode: Decoding

    @classmethod
    def from_table(cls, table: Mapping[str, Any]) -> "Recipe":
        if table.get("format", FORMAT) != FORMAT:
            raise InputError(f"it has format {quote(table['format'])}; a newer rocsumm is needed")
        if unknown := table.keys() - {"format", "name", "description", "family", *SECTIONS}:
            raise InputError(f"unknown key {quote(min(unknown))}")
        if (family := str(table.get("family"))) not in FAMILIES:
            raise InputError(f"`family` must be one of {', '.join(FAMILIES)}")
        kinds: tuple[Any, ...] = (Data, FAMILIES[family].settings, Training, Decoding)
        parts = {
            n: section(kind, n, table.get(n, {})) for n, kind in zip(SECTIONS, kinds, strict=True)
        }
        recipe = cls(str(table["name"]), str(table.get("description", "")), family, **parts)
        if recipe.train.pretrain_steps and not recipe.model.pretrains:
            raise InputError("train.pretrain_steps needs one of model.lm, model.nssp and model.cpp")
        return recipe

    def with_settings(self, assignments: Sequence[str]) -> "Recipe":
        """Apply `KEY=VALUE`, where the key is `train.steps` or just `steps`."""
        table = asdict(self)
        for assignment in assignments:
            path, equals, text = (part.strip() for part in assignment.partition("="))
            name, _, key = path.rpartition(".")
            name = name or next((one for one in SECTIONS if key in table[one]), "")
            if not equals or name not in SECTIONS:
                raise InputError(
                    f"cannot set {quote(assignment)}: write SECTION.KEY=VALUE, with a key that "
                    f"`rocsumm train {self.name} --show` lists"
                )
            try:
                table[name][key] = tomllib.loads(f"value = {text}")["value"]
            except tomllib.TOMLDecodeError:
                table[name][key] = text  # a bare word
        return Recipe.from_table(table)

    def to_toml(self) -> str:
        return tomli_w.dumps({"format": FORMAT, **asdict(self)})


def recipe_names() -> list[str]:
    return sorted(path.stem for path in FOLDER.glob("*.toml"))


def load_recipe(name: str | Path) -> Recipe:
    """A built-in recipe by name, or a file."""
    with blame(f"recipe {name}"):
        return Recipe.from_table(_table(str(name), Path(), ()))


def _table(name: str, folder: Path, seen: tuple[Path, ...]) -> dict[str, Any]:
    path = (FOLDER / f"{name}.toml" if name in recipe_names() else folder / name).resolve()
    if not path.is_file():
        raise InputError(f"{quote(name)} is no file, and not in `rocsumm train --list`")
    if path in seen:
        raise InputError("it extends itself")
    try:
        own = tomllib.loads(read_text(path))
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise InputError(f"it is not valid TOML ({error})") from None
    if wrong := [part for part in SECTIONS if not isinstance(own.get(part, {}), dict)]:
        raise InputError(f"`{wrong[0]}` must be a table, written [{wrong[0]}]")
    base = _table(str(own.pop("extends")), path.parent, (*seen, path)) if "extends" in own else {}
    merged = {part: base.get(part, {}) | own.get(part, {}) for part in SECTIONS}
    return base | {"name": path.stem} | own | merged
