"""Neural metrics' scores, kept in `leaderboard/scores.jsonl` so that a board builds with no model.

The file is read only from the installed package, never from beside the submissions, so a pull
request cannot supply its own scores. A row has one metric's scores for one seed of one system. Its
`values` are the scores times 1,000, rounded, as (column, document) with the documents sorted by id.
"""

import hashlib
import json
from dataclasses import dataclass, field
from operator import itemgetter
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from rocsumm.errors import check_format
from rocsumm.files.bundled import bundled
from rocsumm.metrics.metric import Metric
from rocsumm.metrics.registry import choose_metrics
from rocsumm.scoring.benchmark import Benchmark
from rocsumm.scoring.result import Result
from rocsumm.scoring.system import System
from rocsumm.stats.arrays import Floats
from rocsumm.tasks import Task

FORMAT = 1
METRICS = ("bertscore", "faithfulness", "fluency")
"""The metrics whose scores are stored."""
FILE: Path = bundled("leaderboard") / "scores.jsonl"
_SCALE = 1000
_DIGEST_LENGTH = 32


class Key(NamedTuple):
    """The key of a stored row. It omits the system's name, so a renamed entry keeps its rows."""

    signature: str
    """The metric's signature."""
    texts: str
    """A digest of the sources, references and summaries that the metric read."""

    @property
    def metric(self) -> str:
        """The metric's name, such as `fluency`."""
        return self.signature.partition(":")[0]


@dataclass
class StoredScores:
    """The rows of `scores.jsonl`.

    In each method, `seed` is one seed's result on the whole split. `part` is the benchmark cut down
    to one metric and to the documents that it scores, as `Scores.with_metrics` passes it.
    """

    rows: dict[Key, dict[str, Any]] = field(default_factory=dict)

    @classmethod
    def read(cls) -> "StoredScores":
        """Read the installed package's file."""
        rows = [json.loads(line) for line in FILE.read_text("utf-8").splitlines()]
        for row in rows:
            check_format(row["format"], FORMAT, FILE)
        return cls({Key(row["signature"], row["texts"]): row for row in rows})

    def to_text(self) -> str:
        """Return the file's text, in a fixed order so that its diffs are small."""
        rows = sorted(self.rows.values(), key=itemgetter("task", "system", "signature"))
        return "".join(json.dumps(row, separators=(",", ":")) + "\n" for row in rows)

    def metrics(self, task: Task) -> list[Metric]:
        """Return the metrics to look for on a task's boards. A user's own task has none."""
        if task.folder or not any(row["task"] == task.name for row in self.rows.values()):
            return []
        metrics, _ = choose_metrics(METRICS, task.protocol)
        return metrics

    def find(self, system: System, seed: Result, part: Benchmark) -> Floats | None:
        """Return one seed's stored scores as (document, column), in the split's order, or None."""
        row = self.rows.get(key_of(system, seed, part))
        if row is None:
            return None
        by_id: Floats = np.array(row["values"]).T / _SCALE  # (document, column)
        return by_id[np.argsort(_rows_by_id(part))]  # back into the split's order

    def find_or_compute(self, system: System, seed: Result, part: Benchmark) -> Floats:
        """Return the stored scores, or else run the metric's model."""
        stored = self.find(system, seed, part)
        return system.added_scores(seed, part) if stored is None else stored

    def add(self, system: System, seed: Result, part: Benchmark, values: Floats) -> None:
        """Add a row with these (document, column) scores."""
        key = key_of(system, seed, part)
        self.rows[key] = {
            "format": FORMAT,
            "task": part.task.name,
            "system": f"{part.split.name} {system.key}",  # for whoever reads a diff
            "signature": key.signature,
            "texts": key.texts,
            "values": np.rint(values[_rows_by_id(part)].T * _SCALE).astype(int).tolist(),
        }


def key_of(system: System, seed: Result, part: Benchmark) -> Key:
    """Return the key under which one seed's scores are stored, for the only metric of `part`."""
    [metric] = part.metrics
    summaries = dict(zip(seed.ids, seed.clipped, strict=True))
    examples = (part.split.examples[row] for row in _rows_by_id(part))
    texts = [[example.text, example.references, summaries[example.id]] for example in examples]
    # The human baselines all have the same texts, so their keys need the baseline's name too.
    rule = system.folder if system.kind == "human" else ""
    digest = hashlib.sha256(json.dumps([rule, texts]).encode()).hexdigest()
    return Key(metric.signature, digest[:_DIGEST_LENGTH])


def _rows_by_id(part: Benchmark) -> list[int]:
    """The split's row numbers, sorted by id, so that a copy's own order does not matter."""
    ids = part.split.ids
    return sorted(range(len(ids)), key=lambda row: ids[row])
