"""Results cited from papers, as `leaderboard/published.toml` lists them."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from typing import Any

from rocsumm.files.bundled import bundled
from rocsumm.files.toml_file import parse_toml
from rocsumm.tasks import Task, TaskArgument, get_task
from rocsumm.tasks.documents import Split


@dataclass(frozen=True)
class Paper:
    """A paper whose figures are cited."""

    cite: str
    """The short citation, such as "Liu, Chung and Ren (2019)"."""
    title: str
    url: str


@dataclass(frozen=True)
class Cited:
    """One row of a paper's table. Its figures are for the task's test split."""

    paper: Paper
    task: str
    name: str
    """The system's name in the paper."""
    figures: Mapping[str, float]
    """The paper's figures, by our names for them, such as `rouge1.recall` or `words`."""
    system: str = ""
    """The built-in baseline or the recipe that reproduces the row, if there is one."""
    budget: str = ""
    """How much training data the system had, such as `1%`."""
    stand_ins: tuple[str, ...] = ()
    """Other recipes and entries that are compared with this row: variants that train on a CPU."""
    differs: str = ""
    """A sentence on how the paper's measurement differs from ours, shown on our system's page."""


@dataclass(frozen=True)
class Departure:
    """One way in which a leaderboard entry differs from the paper's system that it reproduces."""

    text: str
    favours: str = "unknown"
    """Whose score the difference may raise: `entry`, `paper`, or `unknown`."""


def published(task: TaskArgument) -> tuple[Cited, ...]:
    """Return the papers' rows for a task. A user's own task has none, whatever it is called."""
    task = get_task(task)
    return () if task.folder else _published(task.name)


def departures(task: Task, folder: str) -> list[Departure]:
    """List how the entry in `folder` differs from its paper's system. Empty on a user's task."""
    if task.folder:
        return []
    return [
        Departure(row["text"], row["favours"])
        for row in _content()["departures"]
        if row["task"] == task.name and folder in row["entries"]
    ]


@cache
def _content() -> dict[str, Any]:
    return parse_toml((bundled("leaderboard") / "published.toml").read_text("utf-8"))


@cache
def _published(task: str) -> tuple[Cited, ...]:
    content = _content()
    return tuple(
        Cited(
            paper=Paper(**content["papers"][table["paper"]]),
            task=task,
            name=row["name"],
            figures=dict(zip(table["metrics"], row["values"], strict=True)),
            system=row.get("system", ""),
            budget=row.get("budget", table.get("budget", "")),
            stand_ins=tuple(row.get("stand_ins", ())),
            differs=table.get("differs", ""),
        )
        for table in content["tables"]
        if table["task"] == task
        for row in table["rows"]
    )


def cited_on(task: Task, split: Split) -> tuple[Cited, ...]:
    """The cited rows to show beside results on this split. Papers report only on the test split."""
    return published(task) if split.name.startswith("test") else ()


def cited_overlap(task: Task, split: Split) -> dict[str, float]:
    """The percentage of copied 10-grams that papers report for this split, by system."""
    rows = cited_on(task, split)
    return {row.name: row.figures["overlap.10"] for row in rows if "overlap.10" in row.figures}
