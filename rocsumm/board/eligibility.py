"""Find the valid entries that must get no rank, because they appear to cheat.

The board still shows them, with the reason.
"""

from dataclasses import replace

from rocsumm.scoring.audit import FLAGS
from rocsumm.scoring.leaks import LEAKED, LeakCheck
from rocsumm.scoring.result import Result
from rocsumm.scoring.scores import Scores

SAME_WORDS = 0.9
"""Two summaries count as the same if their sets of words have at least this Jaccard index."""


def with_leak_flag(result: Result, leaks: LeakCheck) -> Result:
    """Return the result, with the flag `LEAKED` added if any seed seems to use the references."""
    if any(leaks.is_leaked(seed.clipped) for seed in result.seeds):
        return replace(result, flags=(*result.flags, LEAKED))
    return result


def exclusion_reason(result: Result, built_in: Scores) -> str:
    """Return why an entry is barred from the ranking, or "" if it is not.

    It is barred if it seems to use the references, or if it mostly matches a control: a built-in
    rule that games the score.
    """
    if LEAKED in result.flags:
        return f"It raises {LEAKED}: {FLAGS[LEAKED]}."
    for system, control in built_in.items():
        if system.kind == "control" and any(_repeats(seed, control) for seed in result.seeds):
            return f"Most of its summaries repeat those of the control {system.name}."
    return ""


def _repeats(result: Result, control: Result) -> bool:
    """Whether over half of the summaries use nearly the same words as the control's summaries."""
    tokens = result.protocol.tokenizer.tokens
    repeated = 0
    for summary, control_summary in zip(result.clipped, control.clipped, strict=True):
        words = set(tokens(summary))
        control_words = set(tokens(control_summary))
        if words and len(words & control_words) >= SAME_WORDS * len(words | control_words):
            repeated += 1
    return repeated > result.n / 2
