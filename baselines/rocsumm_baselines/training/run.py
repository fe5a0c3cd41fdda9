"""A run folder: the recipe, the vocabulary, what data was used, and the checkpoints."""

import hashlib
import json
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch

from rocsumm import __version__
from rocsumm.atomic import write_text
from rocsumm.errors import InputError
from rocsumm_baselines.families import FAMILIES
from rocsumm_baselines.training.checkpoints import checkpoints
from rocsumm_baselines.training.recipe import Recipe, load_recipe
from rocsumm_baselines.training.summarizer import Summarizer
from rocsumm_baselines.training.vocabulary import Vocabulary

FORMAT = 1
RECORD, CONFIG, TOKENIZER = "run.json", "config.toml", "tokenizer.json"


@dataclass(frozen=True)
class Run:
    path: Path
    recipe: Recipe
    vocabulary: Vocabulary
    data: Mapping[str, Any]

    @classmethod
    def open(cls, path: Path) -> "Run":
        try:
            record = json.loads((path / RECORD).read_bytes())
            if record["format"] != FORMAT:
                raise InputError(f"{path} has format {record['format']}; a newer rocsumm is needed")
            serialized = (path / TOKENIZER).read_bytes()
            if hashlib.sha256(serialized).hexdigest() != record["tokenizer"]:
                raise InputError(f"{path / TOKENIZER} is damaged")
            data = dict(record["data"])
        except InputError:
            raise
        except (OSError, ValueError, LookupError, TypeError):
            raise InputError(
                f"{path} is not a run folder from `rocsumm train`: {RECORD} or {TOKENIZER} is "
                "missing or damaged"
            ) from None
        return cls(path, load_recipe(path / CONFIG), Vocabulary(serialized.decode()), data)

    def write(self) -> None:
        write_text(self.path / CONFIG, self.recipe.to_toml())
        write_text(self.path / TOKENIZER, self.vocabulary.serialized)
        record = {
            "format": FORMAT,
            "rocsumm": __version__,
            "torch": torch.__version__,
            "tokenizer": hashlib.sha256(self.vocabulary.serialized.encode()).hexdigest(),
            "data": self.data,
        }
        write_text(self.path / RECORD, json.dumps(record, indent=2) + "\n")  # last: it marks a run

    def new_model(self) -> Summarizer:
        return new_model(self.recipe, self.vocabulary)

    def trained_model(self, latest: bool = False) -> tuple[Summarizer, int]:
        """The weights that scored best on valid, or else the latest, with their step."""
        if not (saved := checkpoints(self.path)):
            raise InputError(f"{self.path} has no checkpoint yet; train it with --resume")
        progress, model = saved[-1].progress(), self.new_model()
        best = None if latest else progress.best_step
        weights = saved[-1].tensors("model" if best is None else "best")
        try:
            model.load_state_dict(weights)
        except RuntimeError:
            raise InputError(f"the weights in {self.path} do not fit its {CONFIG}") from None
        device = "cuda" if torch.cuda.is_available() else "cpu"
        return model.to(device).eval(), progress.step if best is None else best


def new_model(recipe: Recipe, vocabulary: Vocabulary) -> Summarizer:
    torch.manual_seed(recipe.train.seed)  # every process starts from the same weights
    return FAMILIES[recipe.family].model_class()(recipe.model, vocabulary, recipe.data)
