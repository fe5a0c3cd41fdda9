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
from rocsumm.errors import InputError, check_format
from rocsumm_baselines.config.families import FAMILIES
from rocsumm_baselines.config.recipe import CONFIG, Recipe, load_recipe
from rocsumm_baselines.data.tokenization import TOKENIZER
from rocsumm_baselines.runs.checkpoints import checkpoints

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
            check_format(record["format"], FORMAT, path)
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
            vocabulary = FAMILIES[recipe.family].load("vocabulary").from_files(files)
        except KeyError:
            raise InputError(f"the files in {path} do not fit its {CONFIG}") from None
        return cls(path, recipe, vocabulary, data)

    @property
    def best_step(self) -> int | None:
        """That of the best weights, unless they are from before the last loss began."""
        step = checkpoints(self.path)[-1].progress().best_step
        return step if step and step > self.recipe.unfit_steps else None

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


def is_run(path: Path) -> bool:
    return (path / RECORD).exists()


def weights_identity(path: Path, latest: bool = False) -> object:
    """JSON that changes whenever the model that `trained_model` loads does."""
    digests, run = checkpoints(path)[-1].digests(), Run.open(path)
    return [digests["model" if latest or not run.best_step else "best"], repr(run.recipe.data)]


def _checked(file: Path, digest: str) -> str:
    content = file.read_bytes() if file.is_file() else None
    if content is None or hashlib.sha256(content).hexdigest() != digest:
        raise InputError(f"{file} is {'missing' if content is None else 'damaged'}")
    return content.decode()
