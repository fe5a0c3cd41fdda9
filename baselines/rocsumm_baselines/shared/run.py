"""A run folder, which holds a recipe, a vocabulary, a description of the data, and checkpoints."""

import hashlib
import json
from collections.abc import Mapping
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path
from typing import TYPE_CHECKING, Any

from rocsumm import __version__
from rocsumm.errors import InputError, check_format
from rocsumm.files.atomic import protect, write_text
from rocsumm.stats.arrays import Floats
from rocsumm_baselines.shared.checkpoints import Checkpoint, checkpoints
from rocsumm_baselines.shared.recipe import CONFIG, Recipe, load_recipe
from rocsumm_baselines.shared.tokenization import TOKENIZER

if TYPE_CHECKING:
    from torch import Tensor

FORMAT = 1
"""The version of `run.json`."""
RECORD = "run.json"
"""The file that marks a folder as a run. It has the data's description and the files' checksums."""
METRICS = "metrics.jsonl"
"""The log of a run's losses and validation scores."""


@dataclass(frozen=True)
class Run:
    """What a run folder holds, apart from the checkpoints, which are read on demand."""

    path: Path
    recipe: Recipe
    files: Mapping[str, str]
    """The text of each of the vocabulary's files, by name."""
    data: Mapping[str, Any]
    """What `DataModule.describe` returned when the run began."""

    @classmethod
    def open(cls, path: Path) -> "Run":
        """Read a run folder, and protect its files from being overwritten by this command."""
        try:
            record = json.loads((path / RECORD).read_bytes())
            check_format(record["format"], FORMAT, path)
            digests = {**record.get("files", {}), TOKENIZER: record["tokenizer"]}
            files = {}
            for name, digest in digests.items():
                # Only the name is used, so that a record cannot point outside its folder.
                files[name] = _read_checked(path / Path(name).name, digest)
            data = dict(record["data"])
        except InputError:
            raise
        except (OSError, ValueError, LookupError, TypeError, AttributeError):
            raise InputError(
                f"{path} is not a run folder from `rocsumm train`: {RECORD} or {TOKENIZER} is "
                "missing or damaged"
            ) from None
        protect(*(path / name for name in (RECORD, METRICS, *files)), *path.glob("checkpoint-*/*"))
        return cls(path, load_recipe(path / CONFIG), files, data)

    def weights(self, latest: bool = False) -> tuple[dict[str, "Tensor"], int]:
        """Read the weights that validated best, or the `latest`. Return them and their step.

        If no validation has chosen any, the latest are read.
        """
        checkpoint, name, step = self._locate_weights(latest)
        return checkpoint.tensors(name), step

    def arrays(self, latest: bool = False) -> tuple[dict[str, Floats], int]:
        """Read what `weights` reads, but as NumPy arrays and without importing PyTorch."""
        checkpoint, name, step = self._locate_weights(latest)
        return checkpoint.arrays(name), step

    def identity(self, latest: bool = False) -> object:
        """Return a value that changes when the best (or `latest`) weights or `[data]` change."""
        checkpoint, name, _ = self._locate_weights(latest)
        return checkpoint.digests()[name], self.recipe.data

    def _locate_weights(self, latest: bool) -> tuple[Checkpoint, str, int]:
        """Return the last checkpoint, the name of its file with the weights, and their step."""
        saved = checkpoints(self.path)
        if not saved:
            raise InputError(f"{self.path} has no checkpoint yet; train it with --resume")
        progress = saved[-1].progress()
        best_step = progress.best_step or 0
        # A run of release 0.1.0 may have chosen its best weights before all its losses were in use.
        if latest or best_step <= self.recipe.preparation_steps:
            return saved[-1], "model", progress.step
        return saved[-1], "best", best_step

    def write(self) -> None:
        """Write a new run's files. If the run exists already, write only its recipe again."""
        write_text(self.path / CONFIG, self.recipe.to_toml(), state=True)
        if is_run(self.path):
            return
        digests = {}
        for name, text in self.files.items():
            write_text(self.path / name, text)
            digests[name] = hashlib.sha256(text.encode()).hexdigest()
        record = {
            "format": FORMAT,
            "rocsumm": __version__,
            "torch": version("torch"),
            "tokenizer": digests.pop(TOKENIZER),
            "files": digests,
            "data": self.data,
        }
        write_text(self.path / RECORD, json.dumps(record, indent=2) + "\n")  # last: it marks a run


def is_run(path: Path) -> bool:
    """Say whether a folder holds a run of `rocsumm train`."""
    return (path / RECORD).exists()


def _read_checked(file: Path, digest: str) -> str:
    """Read a text file that must have this SHA-256."""
    if not file.is_file():
        raise InputError(f"{file} is missing")
    content = file.read_bytes()
    if hashlib.sha256(content).hexdigest() != digest:
        raise InputError(f"{file} is damaged")
    return content.decode()
