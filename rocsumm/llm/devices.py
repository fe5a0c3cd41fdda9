"""Choose the device that models run on, and explain when it runs out of memory."""

import os
from collections.abc import Iterator
from contextlib import contextmanager

from rocsumm.errors import InputError

DEVICES = ("cpu", "cuda", "mps", "xpu")
"""The values that `--device` takes."""
DEVICE_VARIABLE = "ROCSUMM_DEVICE"
"""The environment variable that names the device. `--device` sets it."""
TOO_LARGE_ADVICE = "use a smaller model, a device with more memory, or --device cpu"
"""The advice to give `within_memory` while a model is moved to its device."""


def chosen_device() -> str:
    """Return the device that the user named, or else the machine's accelerator, or else the CPU."""
    import torch

    accelerator = torch.accelerator.current_accelerator(check_available=True)
    if torch.cuda.is_available():
        best = "cuda"
    elif accelerator:
        best = accelerator.type
    else:
        best = "cpu"
    chosen = os.environ.get(DEVICE_VARIABLE) or best
    if chosen not in ("cpu", best):
        choices = "cpu" if best == "cpu" else f"{best} or cpu"
        raise InputError(
            f"PyTorch {torch.__version__} sees no device {chosen!r:.50}; use {choices}"
        )
    return chosen


@contextmanager
def within_memory(advice: str) -> Iterator[None]:
    """Turn an out-of-memory error inside the block into an `InputError` that gives this advice."""
    try:
        yield
    except (RuntimeError, MemoryError) as error:
        if not _is_out_of_memory(error):
            raise
        raise InputError(f"the device ran out of memory; {advice}") from None


def _is_out_of_memory(error: Exception) -> bool:
    if isinstance(error, MemoryError) or type(error).__name__ == "OutOfMemoryError":
        return True
    # Only CUDA's allocator has an error class of its own. The others raise a plain RuntimeError.
    return "out of memory" in str(error) or "DefaultCPUAllocator" in str(error)
