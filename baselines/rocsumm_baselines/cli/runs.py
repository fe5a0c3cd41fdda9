"""What the commands that use a model share."""

from collections.abc import Sequence
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click
from click.shell_completion import CompletionItem

from rocsumm.cli import options
from rocsumm.errors import InputError, MissingExtra
from rocsumm_baselines.training.recipe import Recipe, recipe_names

if TYPE_CHECKING:
    from rocsumm_baselines.training.model import Model

_EXTRA = (
    "torch",
    "accelerate",
    "safetensors",
    "sklearn",
    "tensorboard",
    "tokenizers",
    "transformers",
)

trained = options.group(
    click.argument("run", type=click.Path(path_type=Path)),
    click.option("--latest", is_flag=True, help="Use the last weights, not the best on valid."),
    click.option(
        "--set", "settings", multiple=True, metavar="decode.KEY=VALUE", help="Decode another way."
    ),
)


def complete_recipe(context: click.Context, parameter: click.Parameter, start: str) -> list[Any]:
    names = [name for name in recipe_names() if name.startswith(start)]
    return names or [CompletionItem(start, type="file")]


def require_models() -> None:
    if not all(map(find_spec, _EXTRA)):
        raise MissingExtra("this command", "models")


def open_model(run: Path, latest: bool, settings: Sequence[str]) -> tuple["Model", Recipe, int]:
    require_models()
    from rocsumm_baselines.training.run import Run

    opened = Run.open(run)
    recipe, before = opened.recipe.with_settings(settings), opened.recipe
    if (recipe.data, recipe.model, recipe.train) != (before.data, before.model, before.train):
        raise InputError("only decode.* can be set on a trained model")
    model, step = opened.trained_model(latest)
    return model, recipe, step
