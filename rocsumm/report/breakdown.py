"""The columns of a paper's table: one for each metric, budget or quartile of the documents."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from rocsumm.errors import InputError
from rocsumm.metrics.length import word_count
from rocsumm.metrics.novelty import novelty
from rocsumm.report.budgets import BudgetScale
from rocsumm.report.published import Cited
from rocsumm.scoring.benchmark import Benchmark
from rocsumm.scoring.scores import Scores
from rocsumm.scoring.system import System
from rocsumm.tasks.documents import Example
from rocsumm.tasks.task import Task
from rocsumm.text.protocol import Protocol

BREAKDOWNS = {
    "budget": "training budget",
    "length": "quartile of the source's length in words",
    "novelty": "quartile of the percentage of the references' 2-grams that the source lacks",
}
"""Each value of `table --by`, with the words for it in the table's caption."""


@dataclass(frozen=True, eq=False)
class ScoreColumn:
    """One column of scores in a paper's table."""

    heading: str
    metric: str
    """The results' column that it shows, such as `rouge1.f1`."""
    scores: Scores
    """The results on this column's documents: all of them, or one quartile."""
    budget: str | None = None
    """Show only the systems and cited figures of this budget. None shows all."""

    @cached_property
    def systems(self) -> list[System]:
        """The systems that have a cell in this column."""
        return [system for system in self.scores if self.budget in (None, system.budget)]

    @cached_property
    def best(self) -> list[System]:
        """The systems to set in bold: those with the best score, to two decimals.

        Only systems for which `System.competes` holds count. The list is empty if there are fewer
        than two of them, or if neither a higher nor a lower score is better.
        """
        higher_is_better = self.scores.first.higher_is_better(self.metric)
        printed = {
            system: round(self.scores[system].score(self.metric), 2)
            for system in self.systems
            if system.competes
        }
        if len(printed) < 2 or higher_is_better is None:
            return []
        best = max(printed.values()) if higher_is_better else min(printed.values())
        return [system for system, score in printed.items() if score == best]


class _Part(NamedTuple):
    """One training budget or one quartile of `table --by`. It gets a column for each metric."""

    heading: str
    scores: Scores
    budget: str | None = None


def by_metric(scores: Scores, metrics: Sequence[str]) -> list[ScoreColumn]:
    """Make a column for each of `metrics`, or if it is empty for `Result.shown_columns`."""
    first = scores.first
    return [
        ScoreColumn(first.label(metric, short=True), metric, scores)
        for metric in metrics or first.shown_columns
    ]


def broken_down(
    scores: Scores, metrics: Sequence[str], by: str, benchmark: Benchmark, cited: Sequence[Cited]
) -> tuple[list[ScoreColumn], str]:
    """Return the columns and the caption of `table --by`, where `by` is a key of `BREAKDOWNS`."""
    if by == "budget":
        parts = _budgets(scores, metrics, BudgetScale(benchmark), cited)
    else:
        parts = _quartiles(scores, by, benchmark)
    columns = []
    for metric in metrics:
        prefix = f"{scores.first.label(metric, short=True)}, " if len(metrics) > 1 else ""
        for part in parts:
            columns.append(ScoreColumn(prefix + part.heading, metric, part.scores, part.budget))
    labels = " and ".join(scores.first.label(metric) for metric in metrics)
    return columns, f"{labels} by {BREAKDOWNS[by]}"


def _budgets(
    scores: Scores, metrics: Sequence[str], task: Task, cited: Sequence[Cited]
) -> list[_Part]:
    """Make a `_Part` for each training budget of the systems and cited rows, smallest first."""
    budgets = {system.budget for system in scores}
    if not any(budgets):
        raise InputError(
            "--by budget needs an entry whose runs have budgets, or systems that are named with "
            "theirs, as in ours@100=PATH ours@1000=PATH"
        )
    budgets |= {row.budget for row in cited if row.budget and row.figures.keys() & set(metrics)}
    ordered = sorted(budgets, key=task.budget_size)
    return [_Part(budget or "No budget", scores, budget) for budget in ordered]


def _quartiles(scores: Scores, by: str, benchmark: Benchmark) -> list[_Part]:
    """Split the documents into quartiles by source length or by reference novelty.

    Documents with equal values stay together, so there may be fewer than four parts.
    """
    benchmark.require_sources(f"--by {by}")
    protocol = benchmark.protocol
    if by == "novelty":
        benchmark.require_references("--by novelty")
        values = np.array([_reference_novelty(e, protocol) for e in benchmark.split.examples])
    else:
        values = np.array([word_count(source, protocol) for source in benchmark.sources])
    quartile_of = np.searchsorted(np.quantile(values, [0.25, 0.5, 0.75]), values)
    parts = []
    for quartile in np.unique(quartile_of):
        rows = np.flatnonzero(quartile_of == quartile)
        heading = f"{values[rows].min():.0f}-{values[rows].max():.0f} (n={len(rows):,})"
        parts.append(_Part(heading, scores.only(rows.tolist())))
    return parts


def _reference_novelty(example: Example, protocol: Protocol) -> float:
    """The percentage of the 2-grams in a document's references that its source lacks."""
    pairs = [(reference, example.text) for reference in example.references]
    shares = novelty(pairs, protocol.tokenizer) or {}
    share = shares.get(2)
    if share is None:  # a reference of one word has no 2-gram
        share = shares.get(1)
    return share or 0.0
