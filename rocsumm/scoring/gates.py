"""Check scores against the thresholds of `--fail-under` and `--fail-over`, for users' CI."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from rocsumm.errors import CheckFailed, InputError, count, quote
from rocsumm.scoring.benchmark import Benchmark
from rocsumm.scoring.result import Result
from rocsumm.text.protocol import find_column

_ROUNDING = 1e-9  # a score this near its bound passes


@dataclass(frozen=True)
class Gate:
    """One threshold. A result fails if its score in `column` is `side` (under or over) `bound`."""

    column: str
    side: Literal["under", "over"]
    bound: float

    @classmethod
    def parse(cls, text: str, side: Literal["under", "over"], benchmark: Benchmark) -> "Gate":
        """Parse a threshold such as `rouge1.f1=30`, or `30` for the first headline column.

        The wrong `side` is refused, such as `--fail-under` for a metric where lower is better.
        """
        metric, _, number = text.rpartition("=")
        if not metric:
            benchmark.require_references("a threshold that names no metric")
        protocol = benchmark.protocol
        added = benchmark.added_columns
        column = find_column(metric or protocol.headline[0], [*protocol.metrics, *added])
        is_number = re.fullmatch(r"-?[0-9]*\.?[0-9]+", number.strip())
        if not is_number or not (column in added or 0 <= float(number) <= 100):
            raise InputError(f"the threshold {quote(number)} is not a percentage from 0 to 100")
        # This is None for a metric such as length, which may have a gate on either side.
        is_higher_better = added[column].higher_is_better if column in added else True
        if is_higher_better is False and side == "under":
            raise InputError(f"a lower {column} is better, so use --fail-over")
        if is_higher_better and side == "over":
            raise InputError(f"a higher {column} is better, so use --fail-under")
        return cls(column, side, float(number))

    def faults(self, result: Result) -> Iterator[str]:
        """Yield a message for each reason why `result` fails this threshold."""
        score = result.score(self.column)
        margin = score - self.bound if self.side == "under" else self.bound - score
        if margin < -_ROUNDING:
            yield f"{self.column} is {score:.4f}, {self.side} {self.bound:g}"
        yield from unrated_faults(result, self.column)


def unrated_faults(result: Result, column: str) -> Iterator[str]:
    """Yield a failure message if some documents have no score in `column`.

    The mean leaves those documents out, and they may be the worst ones.
    """
    if unrated := int(np.isnan(result.per_example(column)).sum()):
        yield f"{column} has no score for {count(unrated, 'document')} of {result.n:,}"


def enforce(results: Mapping[str, Result], gates: Sequence[Gate]) -> None:
    """Raise `CheckFailed` if any system fails any threshold, and list all the failures in it."""
    faults = [
        f"{name}: {fault}" if len(results) > 1 else fault
        for name, result in results.items()
        for gate in gates
        for fault in gate.faults(result)
    ]
    if faults:
        raise CheckFailed("; ".join(faults))
