"""The training loop: steps, validation, early stopping and checkpoints."""

import math
import time
from collections.abc import Callable, Mapping
from contextlib import ExitStack, closing
from dataclasses import dataclass, replace
from pathlib import Path

import filelock
import torch
from accelerate import Accelerator

from rocsumm.benchmark import Benchmark
from rocsumm.data.locations import DataDir, Locations
from rocsumm.errors import CheckFailed, InputError
from rocsumm.scoring.report import shown_metrics
from rocsumm_baselines.training.checkpoints import Progress, checkpoints, on_cpu, save_checkpoint
from rocsumm_baselines.training.corpus import Corpus, Stories
from rocsumm_baselines.training.metrics import Metrics
from rocsumm_baselines.training.recipe import Recipe
from rocsumm_baselines.training.run import Run
from rocsumm_baselines.training.start import LOCK, check_folder, prepare_run
from rocsumm_baselines.training.trainer import Trainer, new_accelerator

Report = Callable[[int, Mapping[str, float | str]], None]
"""Told the step and what was measured, in the main process only."""


@dataclass(frozen=True)
class Outcome:
    progress: Progress
    reason: str
    """`finished`, `early`, or `paused` if it was stopped with steps to go."""
    is_main: bool


def train(
    recipe: Recipe,
    output: Path,
    *,
    resume: bool = False,
    last_step: int | None = None,
    should_pause: Callable[[], bool] = lambda: False,
    report: Report = lambda step, values: None,
    data_dir: DataDir = None,
) -> Outcome:
    """Train until the recipe ends, `last_step` is reached, or `should_pause` says so."""
    accelerator = new_accelerator()
    main = accelerator.is_main_process
    check_folder(output, recipe, resume)
    stories = Stories.load(recipe.data, Locations.from_environment(data_dir))
    split = recipe.data.validation_split
    valid = Benchmark.open(task=recipe.data.task, split=split, data_dir=data_dir, novelty=False)
    accelerator.wait_for_everyone()
    with ExitStack() as stack:
        if main:
            output.mkdir(parents=True, exist_ok=True)
            try:
                stack.enter_context(filelock.FileLock(output / LOCK, timeout=0))
            except filelock.Timeout:
                raise InputError(f"another process is training {output}") from None
            prepare_run(output, recipe, stories)
        accelerator.wait_for_everyone()
        loop = _Loop(Run.open(output), stories, valid, accelerator)
        if main:
            metrics = stack.enter_context(closing(Metrics(output, loop.progress.step)))
            loop.listeners += [metrics.add, report]
            for warning in stories.warnings:
                report(loop.progress.step, {"warning": warning})
        reason = loop.run(min(last_step or recipe.train.steps, recipe.train.steps), should_pause)
    accelerator.end_training()
    return Outcome(loop.progress, reason, main)


class _Loop:
    def __init__(
        self, run: Run, stories: Stories, valid: Benchmark, accelerator: Accelerator
    ) -> None:
        self._run, self._valid, self._accelerator = run, valid, accelerator
        self._settings = run.recipe.train
        corpus = Corpus(stories.documents, run.vocabulary, run.recipe.data, self._settings)
        self._trainer = Trainer(run.new_model(), corpus, accelerator)
        self.listeners: list[Report] = []
        self.progress = Progress()
        self._best: dict[str, torch.Tensor] = {}
        if saved := checkpoints(run.path):
            self.progress = saved[-1].progress()
            self._trainer.restore(saved[-1].tensors("model"), saved[-1].tensors("optimizer"))
            self._best = saved[-1].tensors("best") if self.progress.best_step else {}
        self._logged_step, self._logged_at = self.progress.step, time.monotonic()

    def run(self, last_step: int, should_pause: Callable[[], bool]) -> str:
        settings, pausing = self._settings, False
        while self.progress.step < last_step and not self._gave_up and not pausing:
            self._trainer.step(self.progress.step)
            self.progress = replace(self.progress, step=(step := self.progress.step + 1))
            logging = step % settings.log_every == 0
            pausing = self._agree(should_pause(), logging) or step == last_step
            # Only on schedule: a pause must not change which weights count as the best.
            validating = step > settings.pretrain_steps and (
                step % settings.validate_every == 0 or step == settings.steps
            )
            saving = pausing or validating or step % settings.checkpoint_every == 0
            if logging or saving:
                self._log()
            if validating:
                self._validate()
            if saving:
                self._save()
        if self.progress.step >= settings.steps:
            return "finished"
        return "early" if self._gave_up else "paused"

    @property
    def _gave_up(self) -> bool:
        return 0 < self._settings.patience <= self.progress.stale

    def _agree(self, wish: bool, syncing: bool) -> bool:
        """Several processes must pause together, so they ask each other when they sync anyway."""
        if self._accelerator.num_processes == 1:
            return wish
        vote = torch.tensor(float(wish), device=self._accelerator.device)
        return syncing and bool(self._accelerator.reduce(vote, "sum"))

    def _tell(self, values: Mapping[str, float | str]) -> None:
        for listener in self.listeners:
            listener(self.progress.step, values)

    def _log(self) -> None:
        losses, step, now = self._trainer.take_losses(), self.progress.step, time.monotonic()
        if broken := [name for name, value in losses.items() if not math.isfinite(value)]:
            raise self._diverged(f"the {broken[0]} loss is {losses[broken[0]]}")
        seconds = now - self._logged_at
        self.progress = replace(self.progress, seconds=self.progress.seconds + seconds)
        self._tell(
            {
                "loss": sum(losses.values()),
                **{f"loss.{name}": value for name, value in losses.items()},
                "learning_rate": self._settings.rate(step - 1),
                "steps_per_second": (step - self._logged_step) / seconds,
                "processes": self._accelerator.num_processes,
            }
        )
        self._logged_step, self._logged_at = step, now

    def _validate(self) -> None:
        model, split = self._trainer.model, self._valid.split
        texts = model.summarize([e.document for e in split.examples], self._run.recipe.decode)
        result = self._valid.evaluate(dict(zip(split.ids, texts, strict=True)))
        own = torch.tensor(result.score(result.protocol.headline[0]), device=model.device)
        score, progress = float(self._accelerator.reduce(own, "mean")), self.progress
        if progress.best_score is None or score > progress.best_score:
            self._best = on_cpu(model.state_dict())
            self.progress = replace(progress, best_step=progress.step, best_score=score, stale=0)
        else:
            self.progress = replace(progress, stale=progress.stale + 1)
        figures = {metric: result.score(metric) for metric in shown_metrics(result)} | result.length
        self._tell({**{f"valid.{name}": v for name, v in figures.items()}, "sample": texts[0]})

    def _save(self) -> None:
        weights = self._trainer.model.state_dict()
        if not all(tensor.isfinite().all() for tensor in weights.values()):
            raise self._diverged("a weight is NaN or infinite")
        if self._accelerator.is_main_process:
            files = {"model": weights, "optimizer": self._trainer.optimizer_state()}
            save_checkpoint(
                self._run.path, self.progress, files | ({"best": self._best} if self._best else {})
            )

    def _diverged(self, symptom: str) -> CheckFailed:
        saved = checkpoints(self._run.path)
        kept = (
            f"The last good checkpoint is {saved[-1].path}" if saved else "No checkpoint was saved"
        )
        return CheckFailed(
            f"training diverged by step {self.progress.step:,}: {symptom}. {kept}. "
            "Try a new run with a lower train.learning_rate"
        )
