"""One system on one split, at one budget, with a result for each of its seeds."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from rocsumm.evaluation.result import Result, nested
from rocsumm.extraction.report import Extracted
from rocsumm.metrics.novelty import Novelty
from rocsumm.systems.submission import Submission, SubmittedRun


@dataclass(frozen=True, eq=False)
class System:
    name: str
    folder: str
    kind: str
    """`submission` for a user's own, or else `baseline`, `oracle`, `control` or `human`."""
    results: tuple[Result, ...]
    """One for each seed."""
    track: str = ""
    """Empty for a row that is there for context, and not ranked."""
    runs: tuple[SubmittedRun, ...] = ()
    submission: Submission | None = None
    readme: str = ""
    unranked: str = ""
    """Why the board gives it no rank in its track."""

    @property
    def budget(self) -> str:
        return self.runs[0].budget if self.runs else ""

    @property
    def partial(self) -> bool:
        return bool(self.runs) and self.runs[0].partial

    @property
    def full_name(self) -> str:
        return f"{self.name} at {self.budget}" if self.budget else self.name

    @property
    def key(self) -> str:
        """Unique on its board, and stable, for use in links."""
        if self.submission is None:
            return f"builtin:{self.folder}"
        return ":".join(filter(None, (self.folder, self.budget, "partial" if self.partial else "")))

    @cached_property
    def result(self) -> Result:
        """The mean of the seeds for each document."""
        first, results = self.results[0], self.results
        if len(results) == 1:
            return first
        return replace(
            first,
            values=np.mean([result.values for result in results], axis=0),
            lengths=np.mean([result.lengths for result in results], axis=0),
            novelty=_mean_novelty([result.novelty for result in results]),
            clipped_novelty=_mean_novelty([result.clipped_novelty for result in results]),
            extracted=Extracted.joined([result.extracted for result in results]),
            flags=tuple(dict.fromkeys(flag for result in results for flag in result.flags)),
            warnings=tuple(dict.fromkeys(text for result in results for text in result.warnings)),
        )

    @property
    def competes(self) -> bool:
        """Humans, oracles and controls are there for context."""
        return self.kind in ("submission", "baseline")

    def to_dict(self) -> dict[str, Any]:
        """Its result's, and with several seeds their number and each score's spread."""
        seeds = {"seeds": len(self.results), "spread": self.spreads}
        return self.result.to_dict() | (seeds if len(self.results) > 1 else {})

    @property
    def spreads(self) -> dict[str, dict[str, float | None]]:
        return nested(self.result.columns, map(self.spread, self.result.columns))

    def only(self, rows: Sequence[int]) -> "System":
        """With the scores of these documents alone."""
        return replace(self, results=tuple(_only(result, rows) for result in self.results))

    def spread(self, metric: str) -> float | None:
        """The standard deviation over seeds."""
        scores = [result.score(metric) for result in self.results]
        if len(scores) == 1:
            return None
        from statistics import stdev

        return stdev(scores)


def submitted_systems(
    folder: str, submission: Submission, results: dict[SubmittedRun, Result], readme: str
) -> Iterator[System]:
    for setting in dict.fromkeys(run.setting for run in submission.runs):
        runs = sorted((run for run in results if run.setting == setting), key=lambda run: run.seed)
        if runs:
            scored = tuple(results[run] for run in runs)
            yield System(
                submission.name,
                folder,
                "submission",
                scored,
                submission.track,
                tuple(runs),
                submission,
                readme,
            )


def _only(result: Result, rows: Sequence[int]) -> Result:
    texts: dict[str, Any] = {
        name: tuple(getattr(result, name)[row] for row in rows)
        for name in ("ids", "predictions", "clipped", "raw")
    }
    return replace(result, values=result.values[rows], lengths=result.lengths[rows], **texts)


def _mean_novelty(seeds: Sequence[Novelty | None]) -> Novelty | None:
    known = [shares for shares in seeds if shares]
    means: Novelty = {}
    for n in known[0] if known else ():
        values = [value for shares in known if (value := shares[n]) is not None]
        means[n] = math.fsum(values) / len(values) if values else None
    return means or None
