"""Entries that pass the check and still get no rank. They are shown, with the reason."""

from collections.abc import Sequence
from dataclasses import replace
from statistics import fmean

from rocsumm.evaluation.audit import FLAGS
from rocsumm.evaluation.leaks import LEAKED, LeakCheck
from rocsumm.evaluation.result import Result
from rocsumm.systems.system import System

SAME_WORDS = 0.9
"""The Jaccard index from which two summaries are one, so that dropping a word changes nothing."""


def judged(entry: System, controls: Sequence[System], leaks: LeakCheck) -> System:
    """With its reason, if any one seed has one: good seeds must not hide a bad one."""
    results = tuple(
        replace(one, flags=(*one.flags, LEAKED)) if leaks.is_leaked(one.clipped) else one
        for one in entry.results
    )
    if any(LEAKED in one.flags for one in results):
        return replace(entry, results=results, unranked=f"It raises {LEAKED}: {FLAGS[LEAKED]}.")
    for control in controls:
        if any(_repeats(one, control.result) for one in results):
            reason = f"Most of its summaries repeat those of the control {control.name}."
            return replace(entry, unranked=reason)
    return entry


def _repeats(result: Result, control: Result) -> bool:
    tokens = result.protocol.tokenizer.tokens
    words = zip(*(map(set, map(tokens, one.clipped)) for one in (result, control)), strict=True)
    return fmean(len(a & b) >= SAME_WORDS * len(a | b) > 0 for a, b in words) > 0.5
