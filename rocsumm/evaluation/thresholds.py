"""Scores that a result must reach, for use in other projects' CI."""

import re
from collections.abc import Sequence

from rocsumm.errors import CheckFailed, InputError
from rocsumm.evaluation.result import Result
from rocsumm.reporting.formatting import quote
from rocsumm.tasks import Protocol


def parse_threshold(text: str, protocol: Protocol) -> tuple[str, float]:
    """`30`, or `rouge1.f1=30`."""
    metric, _, number = text.rpartition("=")
    if not re.fullmatch(r"[0-9]*\.?[0-9]+", number.strip()) or float(number) > 100:
        raise InputError(f"the threshold {quote(number)} is not a percentage from 0 to 100")
    return protocol.metric(metric or protocol.headline[0]), float(number)


def enforce(result: Result, thresholds: Sequence[tuple[str, float]]) -> None:
    misses = [
        f"{metric} is {result.score(metric):.4f}, under {least:g}"
        for metric, least in thresholds
        if result.score(metric) < least - 1e-9
    ]
    if misses:
        raise CheckFailed("; ".join(misses))
