"""Read people's answers: the CSV files from the pages of `human-eval`, or from Mechanical Turk.

Both have Mechanical Turk's columns: one row for each worker and item, with what the worker saw in
`Input.*` columns and what they answered in `Answer.*` columns.
"""

import html
import json
import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import NamedTuple

from rocsumm.errors import InputError, naming_source
from rocsumm.files.readers.records import Record, matching, plain_id
from rocsumm.files.readers.values import as_text

PACKED_ANSWERS = "Answer.taskAnswers"
"""The column in which Mechanical Turk may pack all of a row's answers as JSON."""
SUMMARY_COLUMNS = ("Answer.summary", PACKED_ANSWERS)
"""The columns by which a file of written summaries is recognised."""

_DOWNLOAD_STAMP = re.compile(r"(?P<person>\w+)/(?P<time>\d{1,16})(?P<plain>/text)?")
"""The stamp in the `Download` column of a file that our pages save: `PERSON/TIME[/text]`.

`/text` means that the `Input.*` columns are plain text. Without it they are HTML, as in Mechanical
Turk's results and in files from older pages. Every row has the stamp, since files may be joined.
"""

NUMBER_LIKE = r"(?!(?:0|[1-9]\d{0,10})$)\d(?=[\d.,/:eE+-]*$)"
"""A pattern for the first digit of a text that a spreadsheet would rewrite, such as 007 or 3/4."""
# A text that starts with apostrophes and then a formula also gets an apostrophe from `guarded`, so
# that removing one always gives the original text back.
_FORMULA = r"'*\s*[=+@\uff1d\uff0b\uff20\uff0d-]"  # some locales run the full-width signs too
_NEEDS_GUARD = re.compile(rf"{_FORMULA}|'*{NUMBER_LIKE}")


@dataclass(frozen=True)
class Answer:
    """One worker's answer on one item, which is one row of a file."""

    file: str
    record: Record
    worker: str
    """The worker's name, normalised so that "Ann" equals " ann". It is empty if none is given."""


class _Saved(NamedTuple):
    """An answer, with the person and the time in its `Download` stamp if it has one."""

    answer: Answer
    person: str = ""
    time: int = 0


def cell(record: Record, name: str) -> object:
    """Return a row's value in a column, or None if there is no such column."""
    names = matching(record.fields, (name,))
    if len(names) > 1:
        raise InputError(f"{record.place}: the column {name} appears twice")
    return record.fields[names[0]] if names else None


def input_text(record: Record, name: str) -> str:
    """Return the text of the column `Input.NAME` as the worker saw it, or "" if it is absent."""
    value = cell(record, f"Input.{name}")
    if value is None:
        return ""
    stamp = _stamp(record)
    if not (stamp and stamp["plain"]):
        return html.unescape(as_text(value, record.place, name))
    text = as_text(str(value), record.place, name)  # `str`, since it never spells a list
    is_guarded = text.startswith("'") and _NEEDS_GUARD.match(text, 1)
    return text[1:] if is_guarded else text


def guarded(text: str) -> str:
    """Put an apostrophe before a text that a spreadsheet would run or turn into a number."""
    return "'" + text if _NEEDS_GUARD.match(text) else text


def answer_text(record: Record, name: str) -> str:
    """Return what a worker typed in the column `Answer.NAME`.

    The page puts an apostrophe before a text that looks like a formula, and that is removed.
    """
    value = cell(record, f"Answer.{name}")
    return re.sub(rf"^'(?={_FORMULA})", "", as_text(value, record.place, name))


def latest_downloads(files: Iterable[tuple[str, Iterable[Record]]], item: str) -> list[Answer]:
    """Return the answers in the files, except those that were rejected or later replaced.

    `files` has each file's name and records, and `Input.ITEM` is the column that identifies an
    item. Of a person's downloads from our pages, the latest answer on each item counts. It gets the
    latest name that the person gave, since they can change it. Rows from Mechanical Turk replace
    none.
    """
    latest: dict[object, _Saved] = {}
    last_names: dict[str, tuple[int, str]] = {}  # by person: the time of a download, and its name
    for file, records in files:
        with naming_source(file):
            for record in _accepted(records):
                answer = Answer(file, record, _worker(record))
                stamp = _stamp(record)
                if not stamp:  # a row from Mechanical Turk: a key of its own always keeps it
                    latest[len(latest)] = _Saved(answer)
                    continue
                saved = _Saved(answer, stamp["person"], int(stamp["time"]))
                name = (saved.time, answer.worker)
                last_names[saved.person] = max(last_names.get(saved.person, name), name)
                key = (saved.person, str(cell(record, f"Input.{item}")))
                if key not in latest or latest[key].time <= saved.time:
                    latest[key] = saved
    answers = []
    for answer, person, _ in latest.values():
        if person:
            _, worker = last_names[person]
            answer = replace(answer, worker=worker)
        answers.append(answer)
    return answers


def _stamp(record: Record) -> re.Match[str] | None:
    return _DOWNLOAD_STAMP.fullmatch(str(cell(record, "Download")).strip())


def _worker(record: Record) -> str:
    name = (plain_id(cell(record, "WorkerId")) or "").removeprefix("'")
    return " ".join(unicodedata.normalize("NFKC", name).casefold().split())


def _accepted(records: Iterable[Record]) -> list[Record]:
    """Return the rows that were not rejected, with a column for each answer."""
    return [
        _unpacked(record)
        for record in records
        if str(cell(record, "AssignmentStatus")).strip().lower() != "rejected"
    ]


def _unpacked(record: Record) -> Record:
    """Add an `Answer.*` column for each answer that is packed in the row's JSON."""
    packed = cell(record, PACKED_ANSWERS)
    if not isinstance(packed, str) or not packed.strip():
        return record
    try:
        [answers] = json.loads(packed)
        columns = {f"Answer.{name}": value for name, value in answers.items()}
    except (ValueError, TypeError, AttributeError, RecursionError):
        raise InputError(f"{record.place}: {PACKED_ANSWERS} is not a list of one object") from None
    return replace(record, fields={**record.fields, **columns})
