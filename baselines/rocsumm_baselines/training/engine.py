"""The training loop: steps, logging, validation, early stopping and checkpoints."""

import math
import time
from collections.abc import Callable
from contextlib import ExitStack, closing
from dataclasses import dataclass, replace
from pathlib import Path

import filelock
import torch
from accelerate import Accelerator

from rocsumm.errors import CheckFailed, InputError
from rocsumm.files.locations import DataDir
from rocsumm.llm.devices import within_memory
from rocsumm_baselines.shared.checkpoints import Progress, checkpoints, save_checkpoint
from rocsumm_baselines.shared.data_module import DataModule
from rocsumm_baselines.shared.factory import new_model, vocabulary_of
from rocsumm_baselines.shared.families import FAMILIES
from rocsumm_baselines.shared.model import total_loss
from rocsumm_baselines.shared.recipe import Recipe
from rocsumm_baselines.shared.run import Run
from rocsumm_baselines.training.events import Listener, LossReport
from rocsumm_baselines.training.metrics_log import MetricsLog
from rocsumm_baselines.training.start import LOCK, check_folder, prepare_run
from rocsumm_baselines.training.trainer import Trainer, new_accelerator


@dataclass(frozen=True)
class Outcome:
    """How a call of `train` ended."""

    progress: Progress
    reason: str
    """`finished`, `early` if the validation score stopped improving, or else `paused`."""
    is_main: bool
    """Whether this is the main process, which alone should report."""


def train(
    recipe: Recipe,
    output: Path,
    *,
    resume: bool = False,
    last_step: int | None = None,
    should_pause: Callable[[], bool] = lambda: False,
    listener: Listener | None = None,
    data_dir: DataDir = None,
) -> Outcome:
    """Train in the run folder `output`, and return how the training ended.

    It stops at the recipe's last step or at `last_step`, when the validation score stops improving,
    or when `should_pause` returns true.
    """
    accelerator = new_accelerator()
    is_main = accelerator.is_main_process
    check_folder(output, recipe, resume)
    data_module = FAMILIES[recipe.family].load("data_module")(recipe, data_dir)
    accelerator.wait_for_everyone()
    with ExitStack() as stack:
        # The main process creates the run, and the others then open what it wrote.
        if is_main:
            output.mkdir(parents=True, exist_ok=True)
            try:
                stack.enter_context(filelock.FileLock(output / LOCK, timeout=0))
            except filelock.Timeout:
                raise InputError(f"another process is training {output}") from None
            run = prepare_run(output, recipe, data_module)
            loop = _Loop(run, data_module, accelerator)
            run.write()  # only now, so that a model that cannot be built leaves no run behind
        accelerator.wait_for_everyone()
        if not is_main:
            loop = _Loop(Run.open(output), data_module, accelerator)

        last_step = min(last_step or loop.steps, loop.steps)
        if is_main:
            log = stack.enter_context(closing(MetricsLog(output, loop.progress.step)))
            loop.listeners.append(log)
            warnings = [*data_module.warnings, *data_module.length_warnings(loop.model)]
            if listener:
                loop.listeners.append(listener)
                listener.began(last_step, warnings)
        with within_memory("raise train.accumulate, or lower train.batch_size in a new run"):
            reason = loop.run(last_step, should_pause)
    accelerator.end_training()
    return Outcome(loop.progress, reason, is_main)


class _Loop:
    """One process's training loop. It starts from the run's last checkpoint, if there is one."""

    def __init__(self, run: Run, data_module: DataModule, accelerator: Accelerator) -> None:
        self._run = run
        self._data_module = data_module
        self._accelerator = accelerator
        vocabulary = vocabulary_of(run)
        model = new_model(run.recipe, vocabulary)
        corpus = data_module.corpus(vocabulary)
        self._trainer = Trainer(model, corpus, accelerator)
        self._settings = self._trainer.settings
        self.steps = self._settings.steps
        self.model = self._trainer.model
        self.listeners: list[Listener] = []

        self.progress = Progress()
        self._best_weights: dict[str, torch.Tensor] = {}
        saved = checkpoints(run.path)
        if saved:
            last = saved[-1]
            self.progress = last.progress()
            self._trainer.restore(last.tensors("model"), last.tensors("optimizer"))
            if self.progress.best_step:
                self._best_weights = last.tensors("best")
        else:
            self.model.load_pretrained()
            self.model.calibrate(corpus)
        self._logged_step = self.progress.step
        self._logged_at = time.monotonic()

    def run(self, last_step: int, should_pause: Callable[[], bool]) -> str:
        """Train up to `last_step`, and return the `Outcome.reason` for stopping."""
        settings = self._settings
        pausing = False
        while self.progress.step < last_step and not self._is_out_of_patience and not pausing:
            self._trainer.step(self.progress.step)
            step = self.progress.step + 1
            self.progress = replace(self.progress, step=step)

            logging = step % settings.log_every == 0
            pausing = self._agree_to_pause(should_pause(), may_sync=logging) or step == last_step
            # A pause does not validate, since that would change which weights count as the best.
            is_due = step % settings.validate_every == 0 or step == settings.steps
            validating = is_due and step > settings.pretrain_steps
            saving = pausing or validating or step % settings.checkpoint_every == 0
            if logging or saving:
                self._log()
            if validating:
                self._validate()
            if saving:
                self._save()
        if self.progress.step >= settings.steps:
            return "finished"
        return "early" if self._is_out_of_patience else "paused"

    @property
    def _is_out_of_patience(self) -> bool:
        return 0 < self._settings.patience <= self.progress.stale

    def _agree_to_pause(self, wants_to: bool, *, may_sync: bool) -> bool:
        """Say whether any process wants to pause, since all must pause at the same step.

        Asking the other processes forces a device sync, so it is done only if `may_sync`.
        """
        if self._accelerator.num_processes == 1:
            return wants_to
        if not may_sync:
            return False
        vote = torch.tensor(float(wants_to), device=self._accelerator.device)
        return bool(self._accelerator.reduce(vote, "sum"))

    def _log(self) -> None:
        """Report the mean losses since the last report, and stop if one is not finite."""
        losses = self._trainer.take_losses()
        now = time.monotonic()
        for name, value in losses.items():
            if not math.isfinite(value):
                raise self._divergence_error(f"the {name} loss is {value}")
        step = self.progress.step
        seconds = now - self._logged_at
        self.progress = replace(self.progress, seconds=self.progress.seconds + seconds)
        report = LossReport(
            total=float(total_loss(losses)),
            terms=losses,
            learning_rate=self._settings.learning_rate_at(step - 1),
            steps_per_second=(step - self._logged_step) / seconds,
            processes=self._accelerator.num_processes,
        )
        for listener in self.listeners:
            listener.logged(step, report)
        self._logged_step = step
        self._logged_at = now

    def _validate(self) -> None:
        validation = self._data_module.validate(self.model)
        if validation is None:
            return
        # With the mean score, every process comes to the same decision.
        local_score = torch.tensor(validation.score, device=self.model.device)
        self._track_best(float(self._accelerator.reduce(local_score, "mean")))
        for listener in self.listeners:
            listener.validated(self.progress.step, validation)

    def _track_best(self, score: float) -> None:
        """Keep the weights if they validated best so far, or else add 1 to `Progress.stale`."""
        progress = self.progress
        preparation_steps = self._run.recipe.preparation_steps
        if progress.step <= preparation_steps:
            return
        has_best = (progress.best_step or 0) > preparation_steps
        if not has_best or score > (progress.best_score or 0):
            weights = self.model.weights()
            self._best_weights = {name: w.to("cpu", copy=True) for name, w in weights.items()}
            self.progress = replace(progress, best_step=progress.step, best_score=score, stale=0)
        else:
            self.progress = replace(progress, stale=progress.stale + 1)

    def _save(self) -> None:
        """Write a checkpoint, unless a weight is no longer finite."""
        weights = self.model.weights()
        if not all(tensor.isfinite().all() for tensor in weights.values()):
            raise self._divergence_error("a weight is NaN or infinite")
        if self._accelerator.is_main_process:
            files = {"model": weights, "optimizer": self._trainer.optimizer_state()}
            if self._best_weights:
                files["best"] = self._best_weights
            save_checkpoint(self._run.path, self.progress, files)

    def _divergence_error(self, symptom: str) -> CheckFailed:
        saved = checkpoints(self._run.path)
        kept = "No checkpoint was saved"
        if saved:
            kept = f"The last good checkpoint is {saved[-1].path}"
        return CheckFailed(
            f"training diverged by step {self.progress.step:,}: {symptom}. {kept}. "
            "Try a new run with a lower train.learning_rate"
        )
