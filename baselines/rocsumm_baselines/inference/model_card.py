"""Fill `model_card.md.jinja`, the README.md of an exported model."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any, cast

import tomli_w
from jinja2 import Environment, FileSystemLoader, StrictUndefined

from rocsumm import __version__
from rocsumm.tasks import TASKS
from rocsumm.tasks.prompts import PLACEHOLDER
from rocsumm.text.escaping import markdown
from rocsumm_baselines.hub_models.chat_lora import ChatLora
from rocsumm_baselines.inference.loading import TrainedModel
from rocsumm_baselines.shared.checkpoints import checkpoints
from rocsumm_baselines.shared.lm.summarizer import HubSummarizer
from rocsumm_baselines.shared.private_paths import without_path
from rocsumm_baselines.shared.recipe import ArticleRecipe
from rocsumm_baselines.shared.run import Run


def model_card(trained: TrainedModel, model: HubSummarizer, warnings: Sequence[str]) -> str:
    """Return the model card's text: what the model is, how it was trained, and how to use it."""
    recipe = cast(ArticleRecipe, trained.recipe)
    base = recipe.model.base if recipe.model.loads_base_weights else ""
    is_local_base = bool(base) and Path(base).expanduser().is_dir()
    return (
        _environment()
        .get_template("model_card.md.jinja")
        .render(
            recipe=recipe,
            recipe_toml=_without_paths(recipe),
            base_name=without_path(base),
            is_hub_base=bool(base) and not is_local_base,
            task_name=Path(recipe.data.task).name,
            is_built_in_task=recipe.data.task in TASKS,
            data=Run.open(trained.path).data,
            step=trained.step,
            progress=checkpoints(trained.path)[-1].progress(),
            version=__version__,
            warnings=warnings,
            source_room=model.framer.source_room(recipe.decode.max_tokens),
            **_around_source(model),
        )
    )


def _environment() -> Environment:
    environment = Environment(
        loader=FileSystemLoader(Path(__file__).parent),
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters["markdown"] = markdown
    environment.filters["yaml"] = json.dumps  # JSON is YAML too
    environment.filters["python"] = repr
    environment.filters["thousands"] = "{:,}".format
    return environment


def _around_source(model: HubSummarizer) -> dict[str, Any]:
    """Return what the model's prompt has `before` and `after` the source, for the card's example.

    For a chat model they are text, and come with the `system_turns`. Otherwise they are token ids.
    """
    if isinstance(model, ChatLora):
        *system_turns, user_turn = model.prompt.messages(PLACEHOLDER)
        text_before, _, text_after = user_turn["content"].partition(PLACEHOLDER)
        return {"system_turns": system_turns, "before": text_before, "after": text_after}
    ids_before, ids_after = model.framer.frame()
    return {"before": ids_before, "after": ids_after}


def _without_paths(recipe: ArticleRecipe) -> str:
    """Return the recipe as TOML, with each path cut down to its last part."""
    table = recipe.to_table()
    for section, key in (("model", "base"), ("data", "task"), ("data", "text")):
        if key in table[section]:
            table[section][key] = without_path(table[section][key])
    return tomli_w.dumps(table)
