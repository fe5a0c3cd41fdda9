"""Train one run of a sweep, and write its predictions."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import torch

from rocsumm.tasks.documents import Split
from rocsumm_baselines.inference.loading import load_run
from rocsumm_baselines.inference.predict import write_predictions
from rocsumm_baselines.sentence_ranker.model import SentenceRanker
from rocsumm_baselines.shared.checkpoints import checkpoints
from rocsumm_baselines.shared.families import RANKER
from rocsumm_baselines.shared.run import Run, is_run
from rocsumm_baselines.sweep.grid import SweepRun
from rocsumm_baselines.training.engine import train
from rocsumm_baselines.training.ranker import train_ranker


def train_run(run: SweepRun, **options: Any) -> bool:
    """Train or resume one run. Return True if its training ended, and False if it paused.

    `options` go to `train`, or to `train_ranker`.
    """
    recipe = run.recipe
    if is_run(run.folder):  # other decoding needs new predictions, but no new run
        recipe = replace(recipe, decode=Run.open(run.folder).recipe.decode)
    if recipe.family == RANKER:
        return train_ranker(recipe, run.folder, resume=True, **options) is not None
    return train(recipe, run.folder, resume=True, **options).reason != "paused"


def predict_run(run: SweepRun, split: Split, report: Callable[[int, int], None]) -> None:
    """Write a trained run's predictions for the split, and mark the run as done."""
    stored = Run.open(run.folder)
    trained = load_run(run.folder)
    model = trained.model
    run.record.unlink(missing_ok=True)  # it must never describe other predictions
    write_predictions(
        run.predictions,
        model,
        split.documents,
        run.recipe.decode,
        identity=stored.identity(),
        report=report,
    )
    progress = checkpoints(run.folder)[-1].progress()
    if isinstance(model, SentenceRanker):
        parameters = model.network.parameters
        device = "cpu"
    else:
        parameters = sum(weight.numel() for weight in model.parameters())
        device = model.device.type
    facts = {
        **stored.data,
        "parameters": parameters,
        "steps": progress.step,
        "best_step": trained.step,
        "seconds": progress.seconds,
        "device": torch.cuda.get_device_name() if device == "cuda" else f"a {device.upper()}",
    }
    run.mark_done(facts, split)
