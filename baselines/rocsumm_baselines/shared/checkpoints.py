"""Save and read checkpoints. Each is written whole or not at all, and checked when it is read.

PyTorch is imported only to read or write tensors, so the sentence ranker, whose weights are NumPy
arrays, runs without it.
"""

import hashlib
import json
import os
import shutil
from collections import Counter
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import safetensors.numpy

from rocsumm.errors import InputError
from rocsumm.files.atomic import sha256_of, write_text
from rocsumm.stats.arrays import Floats

if TYPE_CHECKING:
    from torch import Tensor

_STATE = "state.json"  # holds the progress, and the checksum of each file of tensors
_KEPT_CHECKPOINTS = 2  # so that a damaged one is not the only one


@dataclass(frozen=True)
class Progress:
    """How far a training run has come."""

    step: int = 0
    """How many steps are done. The order of batches and every random draw follow from it."""
    seconds: float = 0.0
    """How long the run has trained for, over all its resumes."""
    best_step: int | None = None
    """The step whose weights had the best validation score, or None if none has been chosen yet."""
    best_score: float | None = None
    stale: int = 0
    """How many validations there have been since the best one."""


@dataclass(frozen=True)
class Checkpoint:
    """A checkpoint's folder, such as `RUN/checkpoint-000004000`."""

    path: Path

    def progress(self) -> Progress:
        """Read how far the run had come."""
        return self._read_state()[0]

    def digests(self) -> dict[str, str]:
        """Read the SHA-256 that was recorded for each file of tensors."""
        return self._read_state()[1]

    def tensors(self, name: str) -> dict[str, "Tensor"]:
        """Read the tensors of the file `name`, which is `model`, `optimizer` or `best`.

        `best` exists only once a validation has chosen the best weights.
        """
        import safetensors.torch

        return safetensors.torch.load(self._read_checked(name))

    def arrays(self, name: str) -> dict[str, Floats]:
        """Read the file `name`, such as `model` or `best`, as NumPy arrays."""
        return safetensors.numpy.load(self._read_checked(name))

    def _read_checked(self, name: str) -> bytes:
        file = self.path / f"{name}.safetensors"
        content = file.read_bytes() if file.is_file() else b""
        if hashlib.sha256(content).hexdigest() != self.digests().get(name):
            raise self._damage_error(file.name)
        return content

    def _read_state(self) -> tuple[Progress, dict[str, str]]:
        try:
            state = json.loads((self.path / _STATE).read_bytes())
            return Progress(**state["progress"]), dict(state["sha256"])
        except (OSError, ValueError, LookupError, TypeError):
            raise self._damage_error(_STATE) from None

    def _damage_error(self, file: str) -> InputError:
        earlier = [other for other in checkpoints(self.path.parent) if other.path < self.path]
        if earlier:
            name = earlier[-1].path.name
            advice = f"Move that folder away to go on from {name}, which is untouched"
        else:
            advice = "There is no earlier one; copy it again, or train into a new folder"
        return InputError(f"the checkpoint {self.path} is broken: {file} is damaged. {advice}")


def checkpoints(run: Path) -> list[Checkpoint]:
    """List a run folder's checkpoints, oldest first."""
    return [Checkpoint(path) for path in sorted(run.glob("checkpoint-" + "[0-9]" * 9))]


def save_checkpoint(run: Path, progress: Progress, files: Mapping[str, Mapping[str, Any]]) -> None:
    """Add a checkpoint to a run folder, and delete all but the last `_KEPT_CHECKPOINTS`.

    `files` maps each file's name, such as `model`, to its tensors or arrays.
    """
    # A folder is renamed after it is written and before it is deleted, so that a kill never leaves
    # a part of one under a checkpoint's name.
    draft = run / ".draft"
    discarded = run / ".discarded"
    for leftover in (draft, discarded):
        shutil.rmtree(leftover, ignore_errors=True)
    draft.mkdir()
    digests = {}
    for name, tensors in files.items():
        digests[name] = _write_file(tensors, draft / f"{name}.safetensors")
    write_text(draft / _STATE, json.dumps({"progress": asdict(progress), "sha256": digests}))
    for name in files:  # safetensors makes files that only their owner can read
        shutil.copymode(draft / _STATE, draft / f"{name}.safetensors")
    draft.rename(run / f"checkpoint-{progress.step:09}")
    for old in checkpoints(run)[:-_KEPT_CHECKPOINTS]:
        shutil.rmtree(old.path.rename(discarded))


def _write_file(weights: Mapping[str, Any], file: Path) -> str:
    """Write tensors or arrays, and return the file's SHA-256 without holding it in memory."""
    try:
        if all(isinstance(value, np.ndarray) for value in weights.values()):
            safetensors.numpy.save_file(dict(weights), file)
        else:
            _write_tensors(weights, file)
    except safetensors.SafetensorError as error:
        raise InputError(f"cannot write {file}: {error}") from None
    with file.open("r+b") as stream:
        os.fsync(stream.fileno())
    return sha256_of(file)


def _write_tensors(tensors: Mapping[str, "Tensor"], file: Path) -> None:
    import safetensors.torch

    # The format refuses tensors that share memory, so those are copied.
    tensors_at = Counter(tensor.untyped_storage().data_ptr() for tensor in tensors.values())
    separate = {}
    for name, tensor in tensors.items():
        is_shared = tensors_at[tensor.untyped_storage().data_ptr()] > 1
        separate[name] = tensor.to("cpu", copy=is_shared).contiguous()
    safetensors.torch.save_file(separate, file)
