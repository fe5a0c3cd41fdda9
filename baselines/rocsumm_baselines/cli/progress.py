"""Show a long command's progress, as a bar or as lines in a log, and pause it cleanly."""

import math
import signal
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from tqdm import tqdm

from rocsumm.cli.output import warn
from rocsumm.text import escaping
from rocsumm_baselines.shared.data_module import Validation
from rocsumm_baselines.training.events import Listener, LossReport

_SECONDS_BETWEEN_LINES = 60  # of decoding's progress, where there is no terminal for a bar


class TrainingProgress(Listener):
    """Shows the losses and validations of a training run on standard error."""

    def __init__(self) -> None:
        self._last_step = 0
        self._bar: Any = None

    def began(self, last_step: int, warnings: Sequence[str]) -> None:
        self._last_step = last_step
        warn(warnings)

    def logged(self, step: int, losses: LossReport) -> None:
        speed = losses.steps_per_second
        time_left = tqdm.format_interval((self._last_step - step) / speed)
        status = f"loss {losses.total:.3f}  {speed:.3g} steps/s  {time_left} left"
        if not sys.stderr.isatty():
            _write_line(f"step {step:,} of {self._last_step:,}  {status}")
            return
        if self._bar is None:
            self._bar = tqdm(total=self._last_step, bar_format="{n_fmt}/{total_fmt} |{bar}| {desc}")
        self._bar.n = step
        self._bar.set_description_str(status)

    def validated(self, step: int, validation: Validation) -> None:
        figures = ", ".join(f"{name} {value:.2f}" for name, value in validation.figures.items())
        _write_line(f"step {step:,}  valid: {figures}\n  sample: {validation.sample}")

    def close(self) -> None:
        """End the bar, if there is one."""
        if self._bar is not None:
            self._bar.close()


class DecodingProgress:
    """Shows how many summaries are written. It is the `report` of `write_predictions`."""

    def __init__(self) -> None:
        self._bar: Any = None
        self._last_line_at = time.monotonic()

    def __call__(self, done: int, total: int) -> None:
        if self._bar is None:
            if done:
                _write_line(f"Going on after {done:,} summaries.")
            # With `disable=None`, tqdm draws only on a terminal.
            self._bar = tqdm(total=total, initial=done, unit="text", disable=None)
        elif sys.stderr.isatty():
            self._bar.update(done - self._bar.n)
        elif time.monotonic() - self._last_line_at > _SECONDS_BETWEEN_LINES:
            self._last_line_at = time.monotonic()
            _write_line(f"{done:,} of {total:,} summaries")

    def close(self) -> None:
        """End the bar, if there is one."""
        if self._bar is not None:
            self._bar.close()


def _write_line(text: str) -> None:
    """Write a line to standard error, above any bar."""
    tqdm.write(escaping.terminal(text), file=sys.stderr)


@contextmanager
def pausing(minutes: float | None) -> Iterator[Callable[[], bool]]:
    """Yield a function that returns true once `minutes` have passed, or after SIGINT or SIGTERM.

    A second signal of the same kind has its usual effect, so Ctrl-C twice stops at once.
    """
    deadline = math.inf if minutes is None else time.monotonic() + 60 * minutes
    was_signalled = False
    usual_handlers = {kind: signal.getsignal(kind) for kind in (signal.SIGINT, signal.SIGTERM)}

    def handle(number: int, frame: object) -> None:
        nonlocal was_signalled
        was_signalled = True
        signal.signal(number, usual_handlers[signal.Signals(number)])

    for kind in usual_handlers:
        signal.signal(kind, handle)
    try:
        yield lambda: was_signalled or time.monotonic() >= deadline
    finally:
        for kind, handler in usual_handlers.items():
            signal.signal(kind, handler)
