"""Log a run's losses and validation scores to its `metrics.jsonl`, and for TensorBoard."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from torch.utils.tensorboard import SummaryWriter

from rocsumm.files.atomic import append_text, json_line, write_text
from rocsumm_baselines.shared.data_module import Validation
from rocsumm_baselines.shared.model import ACCURACY
from rocsumm_baselines.shared.run import METRICS
from rocsumm_baselines.training.events import Listener, LossReport


class MetricsLog(Listener):
    """Writes each report of the training loop to the run folder's log, and for TensorBoard."""

    def __init__(self, run: Path, step: int) -> None:
        """`step` is where training starts or resumes. Rows logged after it are dropped."""
        self._path = run / METRICS
        kept = [row for row in _read_rows(self._path) if row["step"] <= step]
        write_text(self._path, "".join(map(json_line, kept)), state=True)
        self._tensorboard: Any = SummaryWriter(run / "tensorboard", purge_step=step + 1)

    def logged(self, step: int, losses: LossReport) -> None:
        values = {"loss": losses.total}
        for name, value in losses.terms.items():
            values[name if name.startswith(ACCURACY) else f"loss.{name}"] = value
        values["learning_rate"] = losses.learning_rate
        values["steps_per_second"] = losses.steps_per_second
        values["processes"] = losses.processes
        self._add_row(step, values)

    def validated(self, step: int, validation: Validation) -> None:
        figures = {f"valid.{name}": value for name, value in validation.figures.items()}
        self._add_row(step, {**figures, "sample": validation.sample})

    def _add_row(self, step: int, values: Mapping[str, float | str]) -> None:
        append_text(self._path, json_line({"step": step, **values}), state=True)
        for name, value in values.items():
            tag = name.replace(".", "/", 1)  # TensorBoard groups its charts by the part before a /
            if isinstance(value, str):
                self._tensorboard.add_text(tag, value, step)
            else:
                self._tensorboard.add_scalar(tag, value, step)

    def close(self) -> None:
        """Flush and close TensorBoard's file."""
        self._tensorboard.close()


def _read_rows(path: Path) -> list[Any]:
    if not path.exists():
        return []
    rows = []
    for line in path.read_bytes().splitlines():
        try:
            rows.append(json.loads(line))
        except ValueError:
            continue  # a kill may have cut the last line
    return rows
