"""Train a sentence ranker in a run folder. It learns in one go, and saves only at the end."""

import time
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import filelock

from rocsumm.errors import InputError
from rocsumm.files.locations import DataDir
from rocsumm_baselines.sentence_ranker.data import RankerDataModule
from rocsumm_baselines.sentence_ranker.learning import choose_length, fit_network
from rocsumm_baselines.sentence_ranker.model import SentenceRanker
from rocsumm_baselines.sentence_ranker.vocabulary import WordCounts
from rocsumm_baselines.shared.checkpoints import Progress, checkpoints, save_checkpoint
from rocsumm_baselines.shared.recipe import Recipe
from rocsumm_baselines.shared.run import Run
from rocsumm_baselines.training.events import Listener
from rocsumm_baselines.training.start import LOCK, check_folder, prepare_run


def train_ranker(
    recipe: Recipe,
    output: Path,
    *,
    resume: bool = False,
    should_pause: Callable[[], bool] = lambda: False,
    listener: Listener | None = None,
    data_dir: DataDir = None,
) -> Progress | None:
    """Train a sentence ranker in the run folder `output`, and return its `Progress`.

    If `should_pause` stops it, nothing is saved and the result is None. A finished run is left as
    it is, unless the recipe now has more steps: then it is fitted again from the start.
    """
    check_folder(output, recipe, resume)
    data_module = RankerDataModule(recipe, data_dir)
    output.mkdir(parents=True, exist_ok=True)
    try:
        with filelock.FileLock(output / LOCK, timeout=0):
            run = prepare_run(output, recipe, data_module)
            return _fit(run, data_module, should_pause, listener or Listener())
    except filelock.Timeout:
        raise InputError(f"another process is training {output}") from None


def _fit(
    run: Run, data_module: RankerDataModule, should_pause: Callable[[], bool], listener: Listener
) -> Progress | None:
    started = time.monotonic()
    recipe = data_module.recipe
    counts = WordCounts.from_files(run.files)
    corpus = data_module.corpus(counts)
    steps = corpus.train.steps
    saved = checkpoints(run.path)
    if saved and saved[-1].progress().step >= steps:
        return saved[-1].progress()

    network = fit_network(corpus, recipe.model, should_pause)
    if network is None:
        return None
    length = choose_length(network, corpus.sample, counts.reader.protocol)
    ranker = SentenceRanker(counts, network, length, recipe.data.source_sentences)
    listener.began(steps, [*data_module.warnings, *data_module.length_warnings(ranker)])

    progress = Progress(step=steps, seconds=time.monotonic() - started)
    files = {"model": ranker.weights()}
    validation = data_module.validate(ranker)
    if validation:
        listener.validated(steps, validation)
        progress = replace(progress, best_step=steps, best_score=validation.score)
        files["best"] = files["model"]
    run.write()
    save_checkpoint(run.path, progress, files)
    return progress
