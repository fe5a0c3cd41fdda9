"""A run folder: the recipe, the vocabulary, what data was used, and the checkpoints."""

import hashlib
import json
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch

from rocsumm import __version__
from rocsumm.atomic import protect, write_text
from rocsumm.errors import InputError
from rocsumm_baselines.families import FAMILIES
from rocsumm_baselines.training.checkpoints import checkpoints
from rocsumm_baselines.training.model import Model, best_device
from rocsumm_baselines.training.recipe import CONFIG, Recipe, load_recipe
from rocsumm_baselines.training.vocabulary import TOKENIZER

FORMAT = 1
RECORD, METRICS = "run.json", "metrics.jsonl"


@dataclass(frozen=True)
class Run:
    path: Path
    recipe: Recipe
    vocabulary: Any
    """Of the family's own kind."""
    data: Mapping[str, Any]

    @classmethod
    def open(cls, path: Path) -> "Run":
        try:
            record = json.loads((path / RECORD).read_bytes())
            if record["format"] != FORMAT:
                raise InputError(f"{path} has format {record['format']}; a newer rocsumm is needed")
            digests = {**record.get("files", {}), TOKENIZER: record["tokenizer"]}
            files = {name: _checked(path / Path(name).name, sha) for name, sha in digests.items()}
            data = dict(record["data"])
        except InputError:
            raise
        except (OSError, ValueError, LookupError, TypeError, AttributeError):
            raise InputError(
                f"{path} is not a run folder from `rocsumm train`: {RECORD} or {TOKENIZER} is "
                "missing or damaged"
            ) from None
        own = (RECORD, METRICS, *files)
        protect(*(path / name for name in own), *path.glob("checkpoint-*/*"))
        recipe = load_recipe(path / CONFIG)
        try:
            vocabulary = FAMILIES[recipe.family].vocabulary_class().from_files(files)
        except KeyError:
            raise InputError(f"the files in {path} do not fit its {CONFIG}") from None
        return cls(path, recipe, vocabulary, data)

    def write(self) -> None:
        write_text(self.path / CONFIG, self.recipe.to_toml(), state=True)
        if is_run(self.path):  # the rest never changes, and must stay in step with its checksums
            return
        digests = {}
        for name, text in self.vocabulary.files.items():
            write_text(self.path / name, text)
            digests[name] = hashlib.sha256(text.encode()).hexdigest()
        record = {
            "format": FORMAT,
            "rocsumm": __version__,
            "torch": torch.__version__,
            "tokenizer": digests.pop(TOKENIZER),
            "files": digests,
            "data": self.data,
        }
        write_text(self.path / RECORD, json.dumps(record, indent=2) + "\n")  # last: it marks a run

    def new_model(self) -> Model:
        return new_model(self.recipe, self.vocabulary)

    def trained_model(self, latest: bool = False) -> tuple[Any, int]:
        """The weights that scored best on valid, or else the latest, with their step."""
        if not (saved := checkpoints(self.path)):
            raise InputError(f"{self.path} has no checkpoint yet; train it with --resume")
        progress, model = saved[-1].progress(), self.new_model()
        best = None if latest else progress.best_step
        weights = saved[-1].tensors("model" if best is None else "best")
        try:
            model.load_weights(weights)
        except RuntimeError:
            raise InputError(f"the weights in {self.path} do not fit its {CONFIG}") from None
        return model.to(best_device()).eval(), progress.step if best is None else best


def is_run(path: Path) -> bool:
    return (path / RECORD).exists()


def weights_identity(path: Path, latest: bool = False) -> object:
    """Changes when what `trained_model` gives does."""
    digests = checkpoints(path)[-1].digests()
    return [
        digests["model" if latest or "best" not in digests else "best"],
        repr(load_recipe(path / CONFIG).data),
    ]


def _checked(file: Path, digest: str) -> str:
    content = file.read_bytes() if file.is_file() else None
    if content is None or hashlib.sha256(content).hexdigest() != digest:
        raise InputError(f"{file} is {'missing' if content is None else 'damaged'}")
    return content.decode()


def new_model(recipe: Recipe, vocabulary: Any) -> Model:
    torch.manual_seed(recipe.train.seed)  # every process starts from the same weights
    model: Model = FAMILIES[recipe.family].model_class()(recipe.model, vocabulary, recipe.data)
    return model
