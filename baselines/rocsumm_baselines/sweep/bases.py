"""Refuse a base model before a sweep starts, and not days later when its turn comes."""

from collections.abc import Sequence
from pathlib import Path

import torch

from rocsumm.errors import DataError, blame
from rocsumm_baselines.families import FAMILIES
from rocsumm_baselines.sweep.grid import Cell
from rocsumm_baselines.training.recipe import Recipe, load_recipe, recipe_names
from rocsumm_baselines.training.run import is_run, new_model
from rocsumm_baselines.transformer_lm import hub


def check_bases(cells: Sequence[Cell], *, planning: bool) -> list[str]:
    """Build each recipe's model without its weights. Returns warnings.

    A plan can be made offline, so in `planning` it is only a warning that the base of a built-in
    recipe is out of reach.
    """
    warnings = {}
    # A run that has begun needs its base no more.
    for recipe in {c.recipe.name: c.recipe for c in cells if not is_run(c.folder)}.values():
        try:
            with blame(f"recipe {recipe.name}"):
                _check(recipe)
        except DataError as error:
            known = {getattr(load_recipe(name).model, "base", "") for name in recipe_names()}
            if not planning or recipe.model.base not in known:
                raise
            warnings[recipe.model.base] = f"The sweep would stop here and now: {error}"
    return list(warnings.values())


def _check(recipe: Recipe) -> None:
    settings = recipe.model
    blueprint = FAMILIES[recipe.family].material_class().fitting_blueprint(recipe, ())
    with torch.device("meta"):
        new_model(recipe, blueprint)
    if settings.pretrained not in (False, "none") and not is_run(Path(settings.base)):
        hub.check_weights(settings.base, settings.revision)
