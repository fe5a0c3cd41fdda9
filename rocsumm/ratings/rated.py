"""Read a file of summaries that people have rated, which is the input of `meta-evaluate`."""

import math
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from statistics import fmean

from rocsumm.errors import InputError, check_format, count, quote
from rocsumm.files.readers.dispatch import open_records, source_name
from rocsumm.files.readers.field_paths import leaves
from rocsumm.files.readers.records import (
    ID_NAMES,
    Record,
    Schema,
    listed,
    matching,
    plain_id,
    plain_name,
)
from rocsumm.files.readers.values import as_text, literal
from rocsumm.tasks.own.read_options import ReadOptions
from rocsumm.tasks.own.reference_fields import SOURCE_NAMES, lacks_references, reference_values
from rocsumm.tasks.own.unusable_references import UnusableReference, has_letter_or_digit

FORMAT = 1
"""The version of the rows that `human-eval analyze --export` writes."""
_REFERENCE_FIELD = re.compile(r"references?\d*")
_RATING_FIELD = re.compile(r"ratings?(?:[._ ]+(.+))?", re.IGNORECASE)  # such as ratings.fluency
_LIST_STEPS_AT_END = re.compile(r"(\.(\*|-?\d+))+$")  # of a path, such as .* or .0
_LIST_INDEX = re.compile(r"\.\d+(?=\.|$)")
_THOUSANDS = re.compile(r"-?[1-9][0-9]{0,2},[0-9]{3}")
_YES_OR_NO = {"yes": 1.0, "true": 1.0, "no": 0.0, "false": 0.0}
NamedNumber = tuple[str, float]
"""A rating or a score with its name, such as `("fluency", 4.0)`."""


@dataclass(frozen=True)
class RatedSummary:
    """One system's summary of one document, with people's ratings of it."""

    id: str
    """The document's id."""
    system: str
    source: str
    summary: str
    references: tuple[str, ...]
    ratings: Mapping[str, float] = field(default_factory=dict)
    """The raters' mean for each aspect that was rated, such as fluency."""
    scores: Mapping[str, float] = field(default_factory=dict)
    """The metrics' scores that the file itself holds, by name."""


@dataclass(frozen=True)
class RatedFields:
    """The fields of a ratings file that options such as `--id-field` name, and its encoding.

    A field that was not named is looked for under its usual names.
    """

    id: str | None = None
    system: str | None = None
    text: str | None = None
    """The field that holds the summary."""
    source: str | None = None
    references: tuple[str, ...] = ()
    ratings: tuple[str, ...] = ()
    scores: tuple[str, ...] = ()
    encoding: str | None = None

    @cached_property
    def schema(self) -> Schema:
        """The fields and the encoding, in the form that `open_records` takes."""
        single = filter(None, (self.id, self.system, self.text, self.source))
        named = (*single, *self.references, *self.ratings, *self.scores)
        ids = (self.id,) if self.id else ID_NAMES
        return Schema((self.text or "summary",), ids, named=named, encoding=self.encoding)


@dataclass
class _SummaryRows:
    """Gathers one summary's ratings and scores, since a file may have a row for each rater."""

    summary: RatedSummary
    first_place: str
    """Where its first row is, such as `line 12`."""
    ratings: list[NamedNumber] = field(default_factory=list)
    scores: list[NamedNumber] = field(default_factory=list)


def read_rated(source: object, named: RatedFields | None = None) -> tuple[list[RatedSummary], str]:
    """Read rated summaries from a path, a DataFrame or a list of records.

    It returns the summaries, sorted by id and system, and a sentence that says what was read.
    Several rows for one summary, such as one for each rater, are averaged.
    """
    named = named or RatedFields()
    with open_records(source, named.schema, "ratings") as opened:
        records = [record for record in opened if record.fields or record.value != ""]
        for name in named.schema.named:
            if not any(_has_field(record, name) for record in records):
                raise InputError(f"it has no field {quote(name, 200)}; {_list_fields(records)}")
        rated = _merge_rows(records, named)
        if not any(summary.ratings for summary in rated):
            raise InputError(
                'it holds no ratings. A row needs a field such as "ratings": {"fluency": 4}, or '
                "in a table a column such as ratings.fluency. Name others with --rating-field; "
                + _list_fields(records)
            )
    summaries = count(len(rated), "summary", "summaries")
    documents = count(len({summary.id for summary in rated}), "document")
    name = source_name(source, "ratings")
    return rated, f"Read {name} as {opened.form}: {summaries} of {documents}."


def _merge_rows(records: Sequence[Record], named: RatedFields) -> list[RatedSummary]:
    """Merge the records with the same id and system, and average their ratings and scores."""
    summaries = [_read_texts(record, named) for record in records]
    summaries = _fold_system_case(_fill_missing_ids(summaries))
    merged: dict[tuple[str, str], _SummaryRows] = {}
    for record, summary in zip(records, summaries, strict=True):
        rows = merged.setdefault((summary.id, summary.system), _SummaryRows(summary, record.place))
        if summary != rows.summary:
            raise InputError(
                f"{record.place} has the id and the system of {rows.first_place}, but other "
                "texts. Give each summary of a document its own `system`, or name that field with "
                f"--system-field; {_list_fields(records)}"
            )
        rows.ratings.extend(_read_ratings(record, named.ratings))
        _refuse_ambiguous_commas(record, named.scores)
        rows.scores.extend(_numbers_at_paths(record, named.scores))
    return [
        replace(rows.summary, ratings=_means(rows.ratings), scores=_means(rows.scores))
        for _, rows in sorted(merged.items())
    ]


def _fill_missing_ids(summaries: Sequence[RatedSummary]) -> list[RatedSummary]:
    """Fill in each missing id with the row number at which the document first appears.

    Rows with the same source are one document, provided that all rows have a source, and that no
    system has two summaries of the same source. Otherwise each row is its own document.
    """
    texts = {(row.source, row.system): row.summary for row in summaries}
    group_by_source = all(
        row.source and texts[row.source, row.system] == row.summary for row in summaries
    )
    first_rows: dict[str, int] = {}  # by source
    filled = []
    for number, row in enumerate(summaries, 1):
        if not row.id:
            first_row = first_rows.setdefault(row.source, number) if group_by_source else number
            row = replace(row, id=str(first_row))
        filled.append(row)
    return filled


def _fold_system_case(summaries: list[RatedSummary]) -> list[RatedSummary]:
    """Lower-case the systems' names, so that "BART" and "bart" are one system.

    If a document has summaries by two systems whose names differ only in case, change no name.
    """
    as_written = {(row.id, row.system) for row in summaries}
    folded = {(id, system.casefold()) for id, system in as_written}
    if len(folded) < len(as_written):
        return summaries
    return [replace(row, system=row.system.casefold()) for row in summaries]


def _read_texts(record: Record, named: RatedFields) -> RatedSummary:
    """Read a record's id, system and texts. Its ratings and scores are left empty."""
    place = record.place
    text_field = named.text or "summary"
    has_text = _has_field(record, text_field)
    if not has_text and not named.scores:  # a file's own scores can be tested without the texts
        raise InputError(
            f"{place} has no field {text_field!r}; {_list_fields([record])}. Name the summary's "
            "field with --text-field"
        )
    check_format(_field_value(record, "format") or FORMAT, FORMAT, place)
    references = _read_references(record, named.references)
    source_fields = [named.source] if named.source else ["source", *SOURCE_NAMES]
    # The summary's field may be called `text`, which is also a usual name for the source.
    source_fields = [name for name in source_fields if plain_name(name) != plain_name(text_field)]
    return RatedSummary(
        id=named.schema.id_of(record) or "",
        system=plain_id(_field_value(record, named.system or "system")) or "",
        source=as_text(_field_value(record, *source_fields) or "", place, "source"),
        summary=as_text(_field_value(record, text_field) if has_text else "", place),
        references=references,
    )


def _read_references(record: Record, named_fields: tuple[str, ...]) -> tuple[str, ...]:
    """Read a record's references, which it need not have."""
    fields = named_fields or tuple(
        name for name in record.fields if _REFERENCE_FIELD.fullmatch(plain_name(name))
    )
    reading = ReadOptions(reference_fields=fields)
    if not fields or lacks_references(record, reading):
        return ()
    references = []
    for _, value in reference_values(record, reading):
        if value == "[]":  # an empty list, as a CSV file holds it
            continue
        reference = as_text(value, record.place, "reference")
        if not reference:
            continue
        if not has_letter_or_digit(reference):
            raise InputError(str(UnusableReference(record.place, reference)))
        references.append(reference)
    return tuple(references)


def _spellings(record: Record, name: str) -> list[str]:
    """List the record's field called `name`, or else all that differ only in case or separators."""
    return [name] if name in record.fields else matching(record.fields, (name,))


def _has_field(record: Record, name: str) -> bool:
    return bool(_spellings(record, name))


def _field_value(record: Record, *names: str) -> object:
    """Return the value of the first of these fields that the record has, or else None."""
    for name in names:
        if spellings := _spellings(record, name):
            return record.fields[spellings[0]]
    return None


def _list_fields(records: Sequence[Record]) -> str:
    """List the first record's fields for an error, with the paths of the numbers inside them."""
    fields = records[0].fields if records else {}
    paths = [
        _LIST_INDEX.sub(".*", path)
        for path, value in leaves(fields)
        if isinstance(value, int | float) and path not in fields
    ]
    message = f"its fields are {listed(fields)}"
    if paths:
        message += f", with numbers at {listed(dict.fromkeys(paths))}"
    return message


def _read_ratings(record: Record, named_paths: Sequence[str]) -> Iterator[NamedNumber]:
    """Yield the ratings at the paths that the user named, or else in fields such as `ratings`."""
    if named_paths:
        yield from _numbers_at_paths(record, named_paths)
        return
    for name, cell in record.fields.items():
        if match := _RATING_FIELD.fullmatch(name.strip()):
            yield from _numbers_in(cell, match[1] or "rating", record.place)


def _numbers_at_paths(record: Record, paths: Sequence[str]) -> Iterator[NamedNumber]:
    """Yield a (name, number) pair for each number at these paths in the record.

    The numbers at `experts.*.fluency` are named `fluency`, or by the whole path if another path
    ends in `fluency` too. Numbers inside an object are named after the object's keys.
    """
    last_names = [_LIST_STEPS_AT_END.sub("", path).rpartition(".")[2] for path in paths]
    for path, last_name in zip(paths, last_names, strict=True):
        path_name = last_name if last_names.count(last_name) == 1 else path
        for name, number in _numbers_in(_field_value(record, path), path_name, record.place):
            is_object_key = name not in (last_name.strip().lower(), path.strip().lower())
            if is_object_key and len(paths) > 1:
                # Two objects, such as the experts' and the crowd's, may have the same keys.
                name = f"{last_name.lower()}.{name}"
            yield name, number


def _numbers_in(cell: object, name: str, place: str) -> Iterator[NamedNumber]:
    """Yield the numbers in a cell: one number, a list of them, or an object that names each."""
    if isinstance(cell, str) and cell.lstrip().startswith(("{", "[")):
        cell = literal(cell) or cell  # a CSV file holds lists and objects as text
    if isinstance(cell, Mapping):
        for key, value in cell.items():
            yield from _numbers_in(value, str(key), place)
    elif isinstance(cell, list | tuple):
        for value in cell:
            yield from _numbers_in(value, name, place)
    elif not _is_empty(cell):
        text = str(cell).strip().lower()
        number = _YES_OR_NO.get(text, math.nan)
        with suppress(ValueError):
            number = float(text.replace(",", "."))  # a spreadsheet may write 4,5
        if not math.isfinite(number):
            raise InputError(f"{place}: {quote(name)} is {quote(cell)}, not a number")
        yield name.strip().lower(), number


def _refuse_ambiguous_commas(record: Record, score_paths: Sequence[str]) -> None:
    """Refuse a score such as `1,500`, which may be 1.5 or 1500. No rating is in the thousands."""
    for path in score_paths:
        cell = _field_value(record, path)
        if isinstance(cell, str) and _THOUSANDS.fullmatch(cell.strip()):
            raise InputError(
                f"{record.place}: {quote(path)} is {quote(cell)}, whose comma may mark decimals or "
                "thousands. Save the numbers with a decimal point and no commas"
            )


def _is_empty(cell: object) -> bool:
    is_nan = cell != cell  # pandas' mark for an empty cell, and the only value unequal to itself
    return cell is None or is_nan or not str(cell).strip()


def _means(numbers: Iterable[NamedNumber]) -> dict[str, float]:
    """Group the numbers by name, and return each name's mean."""
    by_name: dict[str, list[float]] = {}
    for name, number in numbers:
        by_name.setdefault(name, []).append(number)
    return {name: fmean(values) for name, values in by_name.items()}
