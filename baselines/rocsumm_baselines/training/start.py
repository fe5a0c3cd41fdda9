"""Check that a training run may start in a folder, or that the folder's run may be resumed."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from rocsumm.errors import InputError, count
from rocsumm_baselines.shared.data_module import DataModule
from rocsumm_baselines.shared.families import FAMILIES
from rocsumm_baselines.shared.recipe import CONFIG, Recipe
from rocsumm_baselines.shared.run import Run, is_run
from rocsumm_baselines.shared.tokenization import NETWORK, TOKENIZER

LOCK = ".lock"
"""The file that a process locks while it trains in a run folder."""

# A resumed run may be given more steps. Its data may move, since a fingerprint checks that.
_FREE_TO_CHANGE = ("train.steps", "train.epochs", "train.patience", "data.text", "data.task")
# Release 0.1.0 trained on only one summary of each sample story, which gave this fingerprint.
_SAMPLE_IN_FIRST_RELEASE = "4c909d9d737a"
_DATA_ADVICE = "Give it the earlier data again, or choose another --output"


def check_folder(path: Path, recipe: Recipe, resume: bool) -> None:
    """Raise an `InputError` unless the folder is free, or holds a run of this recipe to resume."""
    if not is_run(path):
        _check_empty(path)
        return
    if not resume:
        raise InputError(f"{path} holds a run. Go on with --resume, or choose another --output")
    stored = Run.open(path).recipe.decisive_settings()
    requested = recipe.decisive_settings()
    differences = [
        f"{key}={value}"
        for key, value in stored.items()
        if requested.get(key) != value and key not in _FREE_TO_CHANGE
    ]
    if differences:
        raise InputError(
            f"{path} was started with other settings: {', '.join(differences)}. Repeat them with "
            f"--set, or give {path / CONFIG} as the recipe"
        )


def _check_empty(path: Path) -> None:
    """Refuse a folder that has files, except leftovers of a run that was killed during setup."""
    leftovers = (LOCK, CONFIG, TOKENIZER, NETWORK) if (path / LOCK).exists() else ()
    for file in path.glob("*"):
        if file.name not in leftovers and file.suffix != ".draft":
            raise InputError(f"{path} is not empty, and is not a run; choose another --output")


def prepare_run(path: Path, recipe: Recipe, data_module: DataModule) -> Run:
    """Return the new or resumed run without writing it, so that a later error leaves no run."""
    data = data_module.describe()
    if is_run(path):
        run = Run.open(path)
        check_same_data(path, recipe, run.data, data)
        return replace(run, recipe=recipe)
    return Run(path, recipe, data_module.new_vocabulary().files, data)


def check_same_data(
    path: Path, recipe: Recipe, stored: Mapping[str, Any], current: Mapping[str, Any]
) -> None:
    """Refuse a run that was trained or validated on other data than its recipe reads now.

    `stored` and `current` are what `DataModule.describe` returned then, and returns now.
    """
    fingerprint = stored["fingerprint"]
    is_old_sample = recipe.data.task == "sample" and fingerprint == _SAMPLE_IN_FIRST_RELEASE
    if fingerprint != current["fingerprint"] and not is_old_sample:
        unit = FAMILIES[recipe.family].load("data_module").unit
        left_out = current.get("left_out", 0)
        cause = ""
        if left_out != stored.get("left_out", 0):
            cause = f"Training now leaves out {count(left_out, 'document')} that test has too. "
        raise InputError(
            f"{path} was trained on other data: {stored[unit]:,} {unit} with the fingerprint "
            f"{fingerprint}, not these {current[unit]:,} with {current['fingerprint']}. "
            f"{cause}{_DATA_ADVICE}"
        )
    # Earlier releases kept only the size of the validation data, or nothing of it.
    for key in ("valid_fingerprint", "valid_articles"):
        if key in stored and stored[key] != current[key]:
            raise InputError(
                f"{path} was validated on other data, which chose its weights. {_DATA_ADVICE}"
            )
