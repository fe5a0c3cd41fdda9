"""`rocsumm gpu-check`: try every kind of PyTorch model on this machine's GPU."""

from collections.abc import Iterable, Sequence
from dataclasses import asdict
from typing import TYPE_CHECKING

import click

from rocsumm.cli import options
from rocsumm.cli.output import note, show, show_json
from rocsumm.errors import CheckFailed, InputError, count
from rocsumm.llm.devices import chosen_device
from rocsumm.report.table import Table
from rocsumm_baselines.inference.loading import require_models

if TYPE_CHECKING:
    from rocsumm_baselines.gpu_check import Trial


@click.command("gpu-check")
@click.option(
    "--steps",
    type=click.IntRange(min=8),
    default=120,
    show_default=True,
    help="For each run, rounded down to a multiple of 4.",
)
@click.option("--allow-cpu", is_flag=True, help="Without a GPU, check the plain steps on the CPU.")
@options.output
def command(steps: int, allow_cpu: bool, as_json: bool, format: str) -> None:
    """Check that every model family trains, resumes and predicts on this GPU.

    Each runs in fp32, in the default precision, and with CUDA graphs where it has them. The
    losses must agree. It needs no data and no network. The sentence ranker uses no GPU, and is
    left out.

    \b
    Example:
      rocsumm gpu-check
    """
    require_models()
    import torch

    from rocsumm_baselines.gpu_check import MODES, trials

    device_type = chosen_device()
    if device_type == "cpu" and not allow_cpu:
        raise InputError(f"PyTorch {torch.__version__} sees no GPU. --allow-cpu checks the rest")
    is_cuda = device_type == "cuda"
    device = torch.cuda.get_device_name() if is_cuda else f"the {device_type.upper()}"
    results = []
    for trial in trials(steps - steps % 4, graphs=is_cuda):
        note(f"{trial.recipe}, {trial.mode}: {trial.fault or 'passed'}")
        results.append(trial)
    if as_json:
        rows = [asdict(trial) for trial in results]
        show_json({"format": 1, "device": device, "torch": torch.__version__, "trials": rows})
    else:
        title = f"On {device}, with PyTorch {torch.__version__}"
        show(_table(results, list(MODES), title), format=format)
    failed = [trial for trial in results if trial.fault]
    if failed:
        raise CheckFailed(f"{count(len(failed), 'trial')} of {len(results)} failed")


def _table(results: Iterable["Trial"], modes: Sequence[str], title: str) -> Table:
    """Lay out a row for each recipe, with its loss and its speed in each mode."""
    by_recipe: dict[str, dict[str, Trial]] = {}
    for trial in results:
        by_recipe.setdefault(trial.recipe, {})[trial.mode] = trial
    rows = []
    for recipe, by_mode in by_recipe.items():
        losses = [by_mode[mode].loss if mode in by_mode else None for mode in modes]
        speeds = [by_mode[mode].steps_per_second if mode in by_mode else None for mode in modes]
        rows.append([recipe, *losses, *speeds])
    columns = ["Recipe"]
    columns += [f"Loss, {mode}" for mode in modes]
    columns += [f"Steps/s, {mode}" for mode in modes]
    legend = "`auto` is bf16 where the device has it. `graphs` is `auto` with cuda_graphs=true."
    return Table(columns, rows, title, [legend])
