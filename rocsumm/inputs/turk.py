"""Mechanical Turk's results files, which our offline pages write too."""

import html
import json
import re
from collections.abc import Iterable, Iterator
from dataclasses import replace

from rocsumm.errors import InputError
from rocsumm.inputs.records import Record, matching
from rocsumm.inputs.values import as_text

PACKED_ANSWERS = "Answer.taskAnswers"


def cell(record: Record, name: str) -> object:
    names = matching(record.fields, (name,))
    if len(names) > 1:
        raise InputError(f"{record.place}: the column {name} appears twice")
    return record.fields[names[0]] if names else None


def input_text(record: Record, name: str) -> str:
    """A column of the batch. Batches hold HTML, because the site pastes them into its page."""
    value = cell(record, f"Input.{name}")
    return "" if value is None else html.unescape(as_text(value, record.place, name))


def answer_text(record: Record, name: str) -> str:
    """What a worker typed, less the apostrophe that kept it from being a formula."""
    value = cell(record, f"Answer.{name}")
    return re.sub(r"^'(?=\s*[=+@-])", "", as_text(value, record.place, name))


def accepted(records: Iterable[Record]) -> Iterator[Record]:
    """The assignments that were not rejected, each with one column for each answer."""
    for record in records:
        if str(cell(record, "AssignmentStatus")).strip().lower() != "rejected":
            yield _unpacked(record)


def _unpacked(record: Record) -> Record:
    packed = cell(record, PACKED_ANSWERS)
    if not isinstance(packed, str) or not packed.strip():
        return record
    try:
        [answers] = json.loads(packed)
        columns = {f"Answer.{name}": value for name, value in answers.items()}
    except (ValueError, TypeError, AttributeError, RecursionError):
        raise InputError(f"{record.place}: {PACKED_ANSWERS} is not a list of one object") from None
    return replace(record, fields={**record.fields, **columns})
