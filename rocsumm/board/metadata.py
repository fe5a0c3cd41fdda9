"""Read `submission.toml` strictly, and find all that is wrong with it at once."""

import datetime
import difflib
import re
import tomllib
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from typing import Any

from rocsumm.board.submission import FORMAT, LOW_RESOURCE, Run, Submission
from rocsumm.data.subsets import Budget
from rocsumm.errors import InputError
from rocsumm.phrases import quote
from rocsumm.tasks import Task

MAX_RUNS = 100
PREDICTIONS_NAME = re.compile(r"[A-Za-z0-9][\w.-]{0,99}\.jsonl(\.gz)?", re.ASCII)
WEB_ADDRESS = re.compile(r"https?://[^\s/\\<>\"\x00-\x1f][^\s\\<>\"\x00-\x1f]{0,500}")

Rule = tuple[Callable[[Any], bool], str]  # a test, and what passes it


def _text(most: int, least: int = 0) -> Rule:
    def test(value: Any) -> bool:
        return isinstance(value, str) and least <= len(value.strip()) and len(value) <= most

    return test, f"text of {f'{least} to' if least else 'at most'} {most:,} characters"


_COUNT: Rule = (lambda v: type(v) is int and 0 <= v < 2**63, "a whole number, 0 or more")
_FIELDS: dict[str, Rule] = {
    "format": (lambda v: type(v) is int and v == FORMAT, f"{FORMAT}, or rocsumm must be upgraded"),
    "name": _text(80, least=1),
    "track": _text(40),
    "runs": (
        lambda v: (
            isinstance(v, list) and 0 < len(v) <= MAX_RUNS and all(type(r) is dict for r in v)
        ),
        f"1 to {MAX_RUNS} [[runs]] tables",
    ),
    "authors": (
        lambda v: isinstance(v, list) and len(v) <= 50 and all(map(_text(120, 1)[0], v)),
        'a list of up to 50 names, such as ["..."]',
    ),
    "date": (lambda v: type(v) is datetime.date, "a date without quotes, such as 2026-01-31"),
    "description": _text(2000),
    "parameters": _COUNT,
    "pretraining": _text(1000),
    "training_data": _text(1000),
    "validation_labels": _COUNT,
    "compute": _text(1000),
    "command": _text(4000),
    "links": (
        lambda v: isinstance(v, dict) and len(v) <= 10 and all(map(_text(60, 1)[0], v)),
        'a table of up to 10 addresses with short names, such as code = "https://..."',
    ),
}
_RUN_FIELDS: dict[str, Rule] = {
    "file": (
        lambda v: isinstance(v, str) and PREDICTIONS_NAME.fullmatch(v) is not None,
        "the plain name of a .jsonl or .jsonl.gz file in this folder, with no path",
    ),
    "split": _text(40),
    "seed": _COUNT,
    "budget": (lambda v: type(v) in (str, int), 'a share or a count, such as "1%" or "100"'),
    "fingerprint": (
        lambda v: isinstance(v, str) and re.fullmatch("[0-9a-f]{12}", v) is not None,
        "the 12 hex digits that `rocsumm data subset` prints",
    ),
    "partial": (lambda v: isinstance(v, bool), "true or false"),
}


def parse_metadata(content: bytes, task: Task) -> tuple[Submission | None, list[Run], list[str]]:
    """The submission if all is well, those of its runs that are sound, and the problems."""
    try:
        table = tomllib.loads(content.decode("utf-8-sig"))
    except UnicodeDecodeError:
        return None, [], ["it is not UTF-8 text; save it as UTF-8"]
    except (ValueError, RecursionError) as error:
        return None, [], [f"it is not valid TOML ({error}); mend the syntax"]
    problems = list(_table_problems(table, _FIELDS, ("format", "name", "track", "runs")))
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
    for number, given in enumerate(
        table["runs"] if _FIELDS["runs"][0](table.get("runs")) else (), 1
    ):
        try:
            runs.append(_run(given, task, track))
        except InputError as error:
            problems += [f"run {number}: {line}" for line in str(error).split("\n")]
    problems += _repeats(runs)
    if problems:
        return None, runs, problems
    del table["format"]
    table |= {"runs": tuple(runs), "authors": tuple(table.get("authors", ()))}
    return Submission(**table), runs, []


def _table_problems(
    table: Mapping[str, Any], rules: Mapping[str, Rule], required: tuple[str, ...]
) -> Iterator[str]:
    for key in required:
        if key not in table:
            yield f"`{key}` is missing; add it as {rules[key][1]}"
    for key, value in table.items():
        if key not in rules:
            near = difflib.get_close_matches(key[:40], rules, n=1)
            advice = (
                f", or rename it to `{near[0]}`" if near else f": the keys are {', '.join(rules)}"
            )
            yield f"unknown key {quote(key)}; remove it{advice}"
        elif not rules[key][0](value):
            yield f"`{key}` is {quote(value)}; it must be {rules[key][1]}"


def _run(table: dict[str, Any], task: Task, track: object) -> Run:
    subset = ("seed", "budget", "fingerprint") if track == LOW_RESOURCE else ()
    if problems := list(_table_problems(table, _RUN_FIELDS, ("file", "split", *subset))):
        raise InputError("\n".join(problems))
    run = Run(**table)
    if "budget" in table and LOW_RESOURCE not in task.tracks:
        raise InputError(f"{task.name} has no budgets; remove `budget`")
    budget = Budget.parse(run.budget).name if "budget" in table else ""
    return replace(run, split=task.scored_split(run.split), budget=budget)


def _repeats(runs: list[Run]) -> Iterator[str]:
    for file, times in Counter(run.file for run in runs).items():
        if times > 1:
            yield f"{times} runs name {file}; give each run its own predictions"
    for (split, _, _, seed), times in Counter(run.identity for run in runs).items():
        if times > 1:
            yield f"{times} runs have the split {split}, seed {seed} and one budget; keep one"
