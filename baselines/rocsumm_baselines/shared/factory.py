"""Build a recipe's model, with new weights or with those of a run."""

import torch

from rocsumm.errors import InputError
from rocsumm.llm.devices import TOO_LARGE_ADVICE, chosen_device, within_memory
from rocsumm_baselines.shared.families import FAMILIES
from rocsumm_baselines.shared.model import Model
from rocsumm_baselines.shared.recipe import CONFIG, Recipe
from rocsumm_baselines.shared.run import Run
from rocsumm_baselines.shared.tokenization import Vocabulary


def new_model(recipe: Recipe, vocabulary: Vocabulary) -> Model:
    """Build the recipe's model, with the random weights that its seed gives."""
    model_class = FAMILIES[recipe.family].load("model")
    torch.manual_seed(recipe.train.seed)  # every process starts from the same weights
    model: Model = model_class(recipe.model, vocabulary, recipe.data)
    return model


def vocabulary_of(run: Run) -> Vocabulary:
    """Read the vocabulary that a run folder keeps."""
    vocabulary_class: type[Vocabulary] = FAMILIES[run.recipe.family].load("vocabulary")
    try:
        return vocabulary_class.from_files(run.files)
    except KeyError:
        raise InputError(f"the files in {run.path} do not fit its {CONFIG}") from None


def trained_model(run: Run, latest: bool = False) -> tuple[Model, int]:
    """Load a run's model with the weights that validated best, or with the `latest`.

    Return the model, on the chosen device, and the training step that the weights are from.
    """
    weights, step = run.weights(latest)
    model = new_model(run.recipe, vocabulary_of(run))
    try:
        model.load_weights(weights)
    except RuntimeError:
        raise InputError(f"the weights in {run.path} do not fit its {CONFIG}") from None
    with within_memory(TOO_LARGE_ADVICE):
        return model.to(chosen_device()).eval(), step
