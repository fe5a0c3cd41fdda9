"""Read raters' answer files, and use the study's `Key` to tell which system each rating is for."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field

from rocsumm.errors import InputError, count, first_few, naming_source, quote
from rocsumm.files.readers.dispatch import open_records, source_name
from rocsumm.files.readers.records import Record, Schema, listed
from rocsumm.ratings.study import DIMENSIONS, SCALE, Assignment, Key, texts_digest
from rocsumm.tasks.own import mturk_results

_ANSWER_COLUMNS = [f"Answer.{name}_{side}" for name in DIMENSIONS.values() for side in (0, 1)]
_SCHEMA = Schema(
    text_names=(*_ANSWER_COLUMNS, mturk_results.PACKED_ANSWERS),
    id_names=("Input.item", "Input.story"),
)

Rating = tuple[tuple[int, int], ...]
"""One rater's answer to one item: for each dimension, the values given to systems A and B."""
Texts = tuple[str, ...]
"""An item's source, and its two summaries in the order in which they were shown."""


@dataclass
class Answers:
    """The ratings from all the answer files of one or more studies, each matched to its system.

    An item is one document with the two summaries that raters compare.
    """

    ratings: dict[str, dict[str, Rating]] = field(default_factory=dict)
    """The ratings by the item's name, and then by the rater's."""
    warnings: list[str] = field(default_factory=list)
    texts: dict[str, Texts] = field(default_factory=dict)
    """The source and summaries of each item, if an answer file has them as raters saw them."""
    non_unicode_files: list[str] = field(default_factory=list)
    """The files that were not in Unicode, each with its encoding, as in `ann.csv in cp1251`."""

    def add(self, item: str, rater: str, rating: Rating, place: str) -> bool:
        """Record a rating, and tell whether it is new. `place` names its row, for an error."""
        by_rater = self.ratings.setdefault(item, {})
        if rater not in by_rater:
            by_rater[rater] = rating
            return True
        if by_rater[rater] != rating:
            raise InputError(
                f"{place}: {quote(rater)} has already rated item {item} differently. Keep one "
                "file from each rater; if these are two people, give them two names in the column "
                "WorkerId"
            )
        return False


def read_answers(sources: Sequence[object], keys: Sequence[Key]) -> Answers:
    """Read the answer files that the rating page or Mechanical Turk saved.

    `keys` has each study's record of which system wrote which summary. Unfinished rows and exact
    repeats are left out, with a warning.
    """
    assignments = [assignment for key in keys for assignment in key.items]
    by_name = {assignment.item: assignment for assignment in assignments}
    by_digest = {assignment.texts: assignment for assignment in assignments}
    answers = Answers()
    files = []
    for source in sources:
        name = source_name(source, "ratings")
        with open_records(source, _SCHEMA, "ratings") as opened:
            records = [record for record in opened if record.fields or record.value != ""]
        files.append((name, records))
        if opened.in_encoding:
            answers.non_unicode_files.append(name + opened.in_encoding)
        if not records:
            answers.warnings.append(f"{name} holds no ratings.")

    unfinished = []
    repeats = 0
    for number, row in enumerate(mturk_results.latest_downloads(files, "item")):
        record = row.record
        with naming_source(row.file):
            values = [_answer_value(record, column) for column in _ANSWER_COLUMNS]
            assignment = _find_assignment(record, by_name, by_digest)
            texts = _shown_texts(record)
            if texts_digest(*texts) == assignment.texts:
                answers.texts[assignment.item] = texts
            rating = _unblinded(values, assignment)
            rater = row.worker or f"row {number}"
            if rating is None:
                unfinished.append(f"{row.file} {record.place}")
            elif not answers.add(assignment.item, rater, rating, record.place):
                repeats += 1
    if unfinished:
        answers.warnings.append(
            f"Left out {count(len(unfinished), 'unfinished row')}: {first_few(unfinished)}."
        )
    if repeats:
        answers.warnings.append(f"Left out {count(repeats, 'exact repeat')} of a rater's rating.")
    return answers


def _unblinded(values: Sequence[int | None], assignment: Assignment) -> Rating | None:
    """Reorder each pair of ratings from display order to (A, B). Return None if any is missing."""
    rating = []
    for first, second in zip(values[0::2], values[1::2], strict=True):
        if first is None or second is None:
            return None
        rating.append((first, second) if assignment.a_position == 0 else (second, first))
    return tuple(rating)


def _shown_texts(record: Record) -> Texts:
    return tuple(
        mturk_results.input_text(record, column) for column in ("story", "model_0", "model_1")
    )


def _find_assignment(
    record: Record, by_name: Mapping[str, Assignment], by_digest: Mapping[str, Assignment]
) -> Assignment:
    """Find which of a study's items a row rates: by `Input.item`, or without that by its texts."""
    name = mturk_results.input_text(record, "item").lower()
    if name:
        assignment = by_name.get(name)
        subject = f"the item {quote(name)}"
    else:
        assignment = by_digest.get(texts_digest(*_shown_texts(record)))
        subject = "it has no Input.item, and its text"
    if assignment is None:
        raise InputError(f"{record.place}: {subject} is in no key given; pass its study's --key")
    return assignment


def _answer_value(record: Record, column: str) -> int | None:
    """Read the rating in one column of a row. It is None if the cell is empty."""
    value = mturk_results.cell(record, column)
    if value is None and not record.fields:
        raise InputError(
            f"it has no column {column}. Give the files that the rating page saves; batch.csv "
            "holds only the questions"
        )
    if value is None:
        raise InputError(
            f"{record.place} has no column {column}; its columns are {listed(record.fields)}"
        )
    text = str(value).strip()
    if not text:
        return None
    with suppress(ValueError):
        number = float(text.replace(",", "."))  # a spreadsheet may write 4.0 or 4,0
        if number in SCALE:
            return int(number)
    raise InputError(
        f"{record.place}: {column} is {quote(text)}, not a whole number from "
        f"{SCALE[0]} to {SCALE[-1]}"
    )
