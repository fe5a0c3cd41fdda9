"""Make a run folder, or check that an existing one can go on."""

from dataclasses import asdict, replace
from pathlib import Path

from rocsumm.errors import InputError
from rocsumm_baselines.training.corpus import Stories
from rocsumm_baselines.training.recipe import SECTIONS, Recipe
from rocsumm_baselines.training.run import CONFIG, RECORD, TOKENIZER, Run
from rocsumm_baselines.training.vocabulary import Vocabulary

LOCK = ".lock"
_FREE_TO_CHANGE = ("steps", "patience", "log_every", "checkpoint_every", "cuda_graphs")


def check_folder(path: Path, recipe: Recipe, resume: bool) -> None:
    if not (path / RECORD).exists():
        # A run that was killed while it made its folder leaves only these.
        own = (LOCK, CONFIG, TOKENIZER) if (path / LOCK).exists() else ()
        if any(p.name not in own and p.suffix != ".draft" for p in path.glob("*")):
            raise InputError(f"{path} is not empty, and is not a run; choose another --output")
        return
    if not resume:
        raise InputError(f"{path} holds a run. Go on with --resume, or choose another --output")
    old, new = asdict(Run.open(path).recipe), asdict(recipe)
    changes = [
        f"{name}.{key}={value}"
        for name in SECTIONS
        for key, value in old[name].items()
        if new[name].get(key) != value and key not in _FREE_TO_CHANGE
    ]
    if changes:
        raise InputError(f"{path} was started with other settings: {', '.join(changes)}")


def prepare_run(path: Path, recipe: Recipe, stories: Stories) -> None:
    data = stories.describe()
    if (path / RECORD).exists():
        run = replace(Run.open(path), recipe=recipe)
        if run.data["fingerprint"] != data["fingerprint"]:
            raise InputError(
                f"{path} was trained on other data: {run.data['stories']:,} stories with the "
                f"fingerprint {run.data['fingerprint']}, not these {data['stories']:,}"
            )
    else:
        texts = (story.text for story in stories.documents)
        run = Run(path, recipe, Vocabulary.learn(texts, recipe.data.vocabulary), data)
    run.write()
