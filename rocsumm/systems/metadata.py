"""Read `submission.toml` strictly, and find all that is wrong with it at once."""

import datetime
import re
import tomllib
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from typing import Annotated, Any

from pydantic import Field

from rocsumm.errors import InputError
from rocsumm.evaluation.result import FORMAT
from rocsumm.reporting.formatting import quote
from rocsumm.systems.submission import Submission, SubmittedRun
from rocsumm.tasks import Task
from rocsumm.tasks.task import LOW_RESOURCE
from rocsumm.validation import Checked, rule, text

MAX_RUNS = 100
PREDICTIONS_NAME = re.compile(r"[A-Za-z0-9][\w.-]{0,99}\.jsonl(\.gz)?", re.ASCII)
WEB_ADDRESS = re.compile(r"https?://[^\s/\\<>\"\x00-\x1f][^\s\\<>\"\x00-\x1f]{0,500}")

_COUNT: dict[str, Any] = {"description": "a whole number, 0 or more", "ge": 0, "lt": 2**63}


class _Metadata(Checked):
    format: int = rule(f"{FORMAT}, or rocsumm must be upgraded", ge=FORMAT, le=FORMAT)
    name: str = rule("text of 1 to 80 characters", max_length=80, pattern=r"\S")
    track: str = text(40)
    runs: list[dict[str, Any]] = rule(
        f"1 to {MAX_RUNS} [[runs]] tables", min_length=1, max_length=MAX_RUNS
    )
    authors: list[Annotated[str, Field(max_length=120, pattern=r"\S")]] = rule(
        'a list of up to 50 names, such as ["..."]', max_length=50
    )
    date: datetime.date = rule("a date without quotes, such as 2026-01-31")
    description: str = text(2000)
    parameters: int = rule(**_COUNT)
    pretraining: str = text(1000)
    training_data: str = text(1000)
    validation_labels: int = rule(**_COUNT)
    compute: str = text(1000)
    command: str = text(4000)
    links: dict[Annotated[str, Field(max_length=60, pattern=r"\S")], Any] = rule(
        'a table of up to 10 addresses with short names, such as code = "https://..."',
        max_length=10,
    )


class _Run(Checked):
    file: str = rule(
        "the plain name of a .jsonl or .jsonl.gz file in this folder, with no path",
        pattern=rf"(?a)\A{PREDICTIONS_NAME.pattern}\Z",
    )
    split: str = text(40)
    seed: int = rule(**_COUNT)
    budget: str | int = rule('a share or a count, such as "1%" or "100"')
    fingerprint: str = rule(
        "the 12 hex digits that `rocsumm data subset` prints", pattern=r"\A[0-9a-f]{12}\Z"
    )
    partial: bool = rule("true or false")


def parse_metadata(
    content: bytes, task: Task
) -> tuple[Submission | None, list[SubmittedRun], list[str]]:
    """The submission if all is well, those of its runs that are sound, and the problems."""
    try:
        table = tomllib.loads(content.decode("utf-8-sig"))
    except UnicodeDecodeError:
        return None, [], ["it is not UTF-8 text; save it as UTF-8"]
    except (ValueError, RecursionError) as error:
        return None, [], [f"it is not valid TOML ({error}); mend the syntax"]
    wrong = _Metadata.problems(table, ("format", "name", "track", "runs"))
    problems = list(wrong.values())
    if isinstance(track := table.get("track"), str) and track not in task.tracks:
        problems.append(f"{task.name} has no track {quote(track)}; use {', '.join(task.tracks)}")
    links = table.get("links")
    for label, address in links.items() if isinstance(links, dict) else ():
        if not isinstance(address, str) or not WEB_ADDRESS.fullmatch(address):
            problems.append(
                f"the link {quote(label)} is {quote(address)}; give an address that starts with "
                "https:// or http:// and holds no space"
            )
    runs = []
    for number, given in enumerate(() if "runs" in wrong else table["runs"], 1):
        try:
            runs.append(_run(given, task, track))
        except InputError as error:
            problems += [f"run {number}: {line}" for line in error.args]
    problems += _repeats(runs)
    if problems:
        return None, runs, problems
    del table["format"]
    table |= {"runs": tuple(runs), "authors": tuple(table.get("authors", ()))}
    return Submission(**table), runs, []


def _run(table: dict[str, Any], task: Task, track: object) -> SubmittedRun:
    subset = ("seed", "budget", "fingerprint") if track == LOW_RESOURCE else ()
    if problems := _Run.problems(table, ("file", "split", *subset)):
        raise InputError(*problems.values())
    run = SubmittedRun(**table)
    budget = task.budget(run.budget).name if "budget" in table else ""
    return replace(run, split=task.scored_split(run.split), budget=budget)


def _repeats(runs: list[SubmittedRun]) -> Iterator[str]:
    for file, times in Counter(run.file for run in runs).items():
        if times > 1:
            yield f"{times} runs name {file}; give each run its own predictions"
    for (split, _, _, seed), times in Counter(run.identity for run in runs).items():
        if times > 1:
            yield f"{times} runs have the split {split}, seed {seed} and one budget; keep one"
