"""Check a sweep's data and base models before it trains, and download those models."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, cast

import torch

from rocsumm.errors import DataError, naming_source
from rocsumm.files.locations import DataDir
from rocsumm.llm.hub import HubModel
from rocsumm_baselines.shared.factory import new_model
from rocsumm_baselines.shared.families import FAMILIES
from rocsumm_baselines.shared.lm.settings import LanguageModelSettings
from rocsumm_baselines.shared.recipe import ArticleRecipe, load_recipe, recipe_names
from rocsumm_baselines.shared.run import is_run
from rocsumm_baselines.sweep.grid import SweepRun
from rocsumm_baselines.training.start import check_same_data


def check_data(runs: Sequence[SweepRun], data_dir: DataDir) -> None:
    """Raise an `InputError` if a finished run's training or validation data has since changed."""
    descriptions: dict[object, Mapping[str, Any]] = {}
    for run in runs:
        facts = run.facts()
        if facts is None:
            continue  # it is checked when it resumes
        recipe = run.recipe
        # Recipes often share their data, and a large subset is slow to read.
        key = (recipe.data, recipe.train.seed)
        if key not in descriptions:
            data_module = FAMILIES[recipe.family].load("data_module")
            descriptions[key] = data_module(recipe, data_dir).describe()
        check_same_data(run.folder, recipe, facts, descriptions[key])


def check_bases(runs: Sequence[SweepRun], *, dry_run: bool) -> list[str]:
    """Check that each recipe's model can be built from its `model.base`, and return any warnings.

    A dry run may be offline, so it only warns if it cannot reach a base that a built-in recipe
    uses.
    """
    warnings = {}
    for recipe in _recipes_needing_a_base(runs):
        try:
            with naming_source(f"recipe {recipe.name}"):
                _check_base(recipe)
        except DataError as error:
            if not dry_run or recipe.model.base not in _built_in_bases():
                raise
            warnings[recipe.model.base] = f"The sweep would stop here and now: {error}"
    return list(warnings.values())


def fetch_bases(runs: Sequence[SweepRun]) -> None:
    """Download the base models' weights into the cache, for jobs that have no network."""
    recipes = [recipe for recipe in _recipes_needing_a_base(runs) if _loads_hub_weights(recipe)]
    for base, revision in {(recipe.model.base, recipe.model.revision) for recipe in recipes}:
        HubModel(base, revision).network()


def _recipes_needing_a_base(runs: Sequence[SweepRun]) -> list[ArticleRecipe]:
    """List the `transformers` recipes for which at least one run has not started yet."""
    recipes = {}
    for run in runs:
        if isinstance(run.recipe.model, LanguageModelSettings) and not is_run(run.folder):
            recipes[run.recipe.name] = cast(ArticleRecipe, run.recipe)
    return list(recipes.values())


def _built_in_bases() -> set[str]:
    models = [load_recipe(name).model for name in recipe_names()]
    return {model.base for model in models if isinstance(model, LanguageModelSettings)}


def _loads_hub_weights(recipe: ArticleRecipe) -> bool:
    """Say whether the recipe starts from the weights of a hub model or of a model folder."""
    return recipe.model.loads_base_weights and not is_run(Path(recipe.model.base))


def _check_base(recipe: ArticleRecipe) -> None:
    spec = FAMILIES[recipe.family].load("data_module").checked_spec(recipe, ())
    with torch.device("meta"):  # builds the model without memory for its weights
        new_model(recipe, spec)
    if _loads_hub_weights(recipe):
        HubModel(recipe.model.base, recipe.model.revision).check_weights()
