"""The format of a leaderboard entry. This file alone defines it.

    <name>/submission.toml     a `Submission`, which lists one `SubmittedRun` for each file below
    <name>/test.seed0.jsonl    a line of {"id": ..., "summary": ...} for each document, or gzipped
    <name>/README.md           optional

An entry holds no score: every number is computed from its predictions. In `rocsumm/board/`,
`submit.py` and `metadata_edit.py` write entries, and `folders.py` and `review.py` check them.
The constant for the name `submission.toml` is `METADATA_FILE` in `system.py`, so that `evaluate`
can use it without importing pydantic.
"""

import datetime
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Annotated, Any, NamedTuple

from pydantic import Field, SkipValidation

from rocsumm.errors import InputError, count, quote
from rocsumm.files import limits
from rocsumm.files.atomic import json_line
from rocsumm.files.locations import Locations
from rocsumm.files.toml_file import parse_toml
from rocsumm.files.validation import Checked, Text, rule, text
from rocsumm.tasks.documents import sources_fingerprint
from rocsumm.tasks.task import LOW_RESOURCE, Task

FORMAT = 1
README = "README.md"
MAX_RUNS = 100
MAX_TEXT_BYTES = 64 * 2**10
"""The largest size of `submission.toml`, and of the README."""
MAX_PREDICTIONS_BYTES = 32 * 2**20
"""The largest size of one run's file as it is stored, gzipped or not."""
FOLDER_NAME = re.compile(r"[A-Za-z0-9](?:[\w.+-]{0,78}[A-Za-z0-9+])?", re.ASCII)
PREDICTIONS_NAME = re.compile(r"[A-Za-z0-9][\w.-]{0,99}\.jsonl(\.gz)?", re.ASCII)
WEB_ADDRESS = re.compile(r"https?://[^\s/\\<>\"\x00-\x1f][^\s\\<>\"\x00-\x1f]{0,500}")
TEMPLATE = f"""\
format = {FORMAT}
name = ""
track = ""
authors = []
description = ""
pretraining = ""
training_data = ""
compute = ""
command = ""

[links]

"""
"""The `submission.toml` that a new entry starts from."""

_COUNT: dict[str, Any] = {"description": "a whole number, 0 or more", "ge": 0, "lt": 2**63}
_FINGERPRINT = r"\A[0-9a-f]{12}\Z"


class SubmittedRun(Checked, frozen=True):
    """One `[[runs]]` table: the predictions of one seed, at one budget, on one split."""

    file: str = rule(
        "the plain name of a .jsonl or .jsonl.gz file in this folder, with no path",
        pattern=rf"(?a)\A{PREDICTIONS_NAME.pattern}\Z",
    )
    split: str = text(40, ...)
    seed: int = rule(default=0, **_COUNT)
    budget: Text = rule('a share or a count, such as "1%" or "100"', "")
    fingerprint: str = rule(
        "the 12 hex digits that `rocsumm data subset` prints", "", pattern=_FINGERPRINT
    )
    """A digest of the ids of the training documents that were used: `Subset.fingerprint`."""
    partial: bool = rule("true or false", False)
    """Whether the training data came from a partial copy of the corpus."""
    documents: str = rule("the 12 hex digits that `rocsumm submit` wrote", "", pattern=_FINGERPRINT)
    """The fingerprint of the documents that were summarized. See `documents_fingerprint`."""

    @property
    def setting(self) -> tuple[str, str, bool]:
        """The run's split, budget and `partial`. Runs that share these are seeds of one system."""
        return self.split, self.budget, self.partial

    @property
    def identity(self) -> tuple[str, str, bool, int]:
        """The split, budget, `partial` and seed. No two runs of an entry may share all four."""
        return (*self.setting, self.seed)


class Submission(Checked, frozen=True):
    """The content of `submission.toml`: what the authors declare, and the list of runs."""

    format: int = rule(f"{FORMAT}, or rocsumm must be upgraded", ge=FORMAT, le=FORMAT, exclude=True)
    name: str = rule("text of 1 to 80 characters", max_length=80, pattern=r"\S")
    track: str = text(40, ...)
    # Each run is validated apart, so that a message can say which one is wrong.
    runs: list[SkipValidation[SubmittedRun]] = rule(
        f"1 to {MAX_RUNS} [[runs]] tables", min_length=1, max_length=MAX_RUNS
    )
    authors: list[Annotated[str, Field(max_length=120, pattern=r"\S")]] = rule(
        'a list of up to 50 names, such as ["..."]', [], max_length=50
    )
    date: datetime.date | None = rule("a date without quotes, such as 2026-01-31", None)
    description: str = text(2000)
    parameters: int | None = rule(default=None, **_COUNT)
    pretraining: str = text(1000)
    training_data: str = text(1000)
    validation_labels: int | None = rule(default=None, **_COUNT)
    """How many validation documents' references were used to tune or to stop."""
    compute: str = text(1000)
    command: str = text(4000)
    links: dict[Annotated[str, Field(max_length=60, pattern=r"\S")], Any] = rule(
        'a table of up to 10 addresses with short names, such as code = "https://..."',
        {},
        max_length=10,
    )


class ParsedMetadata(NamedTuple):
    """What was found in a `submission.toml`."""

    submission: Submission | None
    """The whole content, or None if there is any problem."""
    runs: list[SubmittedRun]
    """The runs whose own tables are valid, even if there are problems elsewhere."""
    problems: list[str]


def parse_metadata(content: bytes, task: Task) -> ParsedMetadata:
    """Parse the `submission.toml` of an entry that is to be scored on this task.

    Besides errors of format, report any run that was made for other documents than the task's.
    """
    submission, runs, problems = parse_format(content, task)
    outdated = list(outdated_runs(runs, task))
    return ParsedMetadata(None if outdated else submission, runs, problems + outdated)


def parse_format(content: bytes, task: Task) -> ParsedMetadata:
    """Parse a `submission.toml`, and report every problem with its keys and values."""
    try:
        table = parse_toml(content.decode("utf-8-sig"))
    except UnicodeDecodeError:
        return ParsedMetadata(None, [], ["it is not UTF-8 text; save it as UTF-8"])
    except InputError as error:
        return ParsedMetadata(None, [], [f"{error}; mend the syntax"])

    problem_by_key = Submission.problems(table)
    problems = list(problem_by_key.values())
    track = table.get("track")
    if isinstance(track, str) and track not in task.tracks:
        problems.append(f"{task.name} has no track {quote(track)}; use {', '.join(task.tracks)}")
    problems += _link_problems(table.get("links"))

    runs = []
    run_tables = [] if "runs" in problem_by_key else table["runs"]
    for number, run_table in enumerate(run_tables, 1):
        try:
            runs.append(_parse_run(run_table, task, track))
        except InputError as error:
            problems += [f"run {number}: {line}" for line in error.args]
    problems += _repeated_runs(runs)

    submission = None if problems else Submission.model_validate(table | {"runs": runs})
    return ParsedMetadata(submission, runs, problems)


def run_file_name(split: str, seed: int, budget: str, partial: bool) -> str:
    """Return the usual name of a run's file, such as `test.1pct.partial.seed0.jsonl`."""
    parts = [split]
    if budget:
        parts.append(budget.replace("%", "pct"))
    if partial:
        parts.append("partial")
    return ".".join([*parts, f"seed{seed}", "jsonl"])


def run_file_content(ids: Sequence[str], outputs: Sequence[str]) -> bytes:
    """Return a run's file as uncompressed JSON Lines. `outputs` are the model's raw outputs."""
    lines = []
    for id, output in zip(ids, outputs, strict=True):
        line = json_line({"id": id, "summary": output})
        limits.check_line(line, f"the summary of {quote(id)}, as JSON,")
        lines.append(line)
    return "".join(lines).encode()


def documents_fingerprint(task: Task, split: str) -> str:
    """Return a digest of a split's ids and sources, or "" for a built-in task or missing data.

    A user's own task needs one because `task init --force` can put other texts under the same ids.
    A built-in task's ids always mean the same documents, and an entry must be valid on every copy
    of its corpus, though copies differ in case and tokenisation.
    """
    locations = Locations.from_environment()
    if task.folder is None or not task.find(split, locations):
        return ""
    return sources_fingerprint(task.load(split, locations).documents)


def outdated_runs(runs: Sequence[SubmittedRun], task: Task) -> Iterator[str]:
    """Yield a message for each split whose documents have changed since a run was submitted."""
    recorded = [run for run in runs if run.documents]  # runs from before 0.2.0 record none
    for split in dict.fromkeys(run.split for run in recorded):
        current = documents_fingerprint(task, split)
        files = [run.file for run in recorded if run.split == split and run.documents != current]
        if current and files:
            yield (
                f"{count(len(files), 'run was', 'runs were')} made for other documents than "
                f"{task.name} {split} has now: {', '.join(files)}. Predict again, and submit with "
                "--add --force. If the summaries still apply, as after a corrected typo, submit "
                "the same file that way"
            )


def _link_problems(links: object) -> Iterator[str]:
    if not isinstance(links, dict):
        return
    for label, address in links.items():
        if not isinstance(address, str) or not WEB_ADDRESS.fullmatch(address):
            yield (
                f"the link {quote(label)} is {quote(address)}; give an address that starts with "
                "https:// or http:// and holds no space"
            )


def _parse_run(table: object, task: Task, track: object) -> SubmittedRun:
    """Validate one run, and give its split and budget the task's own spelling."""
    if not isinstance(table, dict):
        raise InputError(f"it is {quote(table)}; write it as a [[runs]] table")
    required = ("seed", "budget", "fingerprint") if track == LOW_RESOURCE else ()
    if problems := SubmittedRun.problems(table, required):
        raise InputError(*problems.values())
    budget = task.budget(table["budget"]).name if "budget" in table else ""
    split = task.scored_split(table["split"])
    return SubmittedRun.model_validate(table | {"split": split, "budget": budget})


def _repeated_runs(runs: Sequence[SubmittedRun]) -> Iterator[str]:
    for file, times in Counter(run.file for run in runs).items():
        if times > 1:
            yield f"{times} runs name {file}; give each run its own predictions"
    for (split, _, _, seed), times in Counter(run.identity for run in runs).items():
        if times > 1:
            yield f"{times} runs have the split {split}, seed {seed} and one budget; keep one"
