"""A run's measurements, as JSON Lines and for TensorBoard."""

import json
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from torch.utils.tensorboard import SummaryWriter

from rocsumm.atomic import append_text, json_line, write_text
from rocsumm_baselines.training.run import METRICS


class Metrics:
    def __init__(self, run: Path, step: int) -> None:
        """Drops what a killed run logged after `step`, the checkpoint that this goes on from."""
        self._path, kept = run / METRICS, []
        for line in self._path.read_bytes().splitlines() if self._path.exists() else ():
            with suppress(ValueError):  # a kill may have cut the last line
                kept.append(json.loads(line))
        lines = (json_line(row) for row in kept if row["step"] <= step)
        write_text(self._path, "".join(lines), state=True)
        self._board: Any = SummaryWriter(run / "tensorboard", purge_step=step + 1)

    def add(self, step: int, values: Mapping[str, float | str]) -> None:
        append_text(self._path, json_line({"step": step, **values}), state=True)
        for name, value in values.items():
            add = self._board.add_text if isinstance(value, str) else self._board.add_scalar
            add(name.replace(".", "/", 1), value, step)

    def close(self) -> None:
        self._board.close()
