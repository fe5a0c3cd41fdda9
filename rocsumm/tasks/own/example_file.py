"""The reader of one file of a user's documents, references, or both."""

import re
from collections import deque
from collections.abc import Iterator, Mapping
from dataclasses import replace
from enum import Enum

from rocsumm.errors import InputError, count, first_few, naming_source
from rocsumm.files.readers.dispatch import open_records, source_name
from rocsumm.files.readers.field_paths import leaves
from rocsumm.files.readers.records import ID_NAMES, Record, Schema, listed, matching, plain_name
from rocsumm.files.readers.values import as_text, is_null
from rocsumm.tasks.own import mturk_results
from rocsumm.tasks.own.read_options import ReadOptions, SummaryReader, in_fields
from rocsumm.tasks.own.reference_fields import (
    REFERENCE_NAMES,
    SOURCE_NAMES,
    lacks_references,
    reference_layout,
    reference_values,
    source_fields,
    usual_reference_fields,
)
from rocsumm.tasks.own.rows import FileRows, Row
from rocsumm.tasks.own.unusable_references import UnusableReference, has_letter_or_digit
from rocsumm.text.tokens import UNICODE

_ID_NAMES = (*ID_NAMES, "Input.id")  # `Input.id` is the id in Mechanical Turk's results
_CERTAIN_REFERENCE_NAME = re.compile(r"highlights|references|reference\d*")
"""Field names that always mean a reference. `summary` may mean a prediction too."""
# `_may_be_summary` looks for at least this many tokens in a text's first characters.
_INSPECTED_CHARACTERS = 200
_MIN_SUMMARY_TOKENS = 3


class Expected(Enum):
    """What a file is expected to hold. The value is the word for that in messages."""

    REFERENCES = "references"
    """References, with or without their sources, as `--references` takes."""
    DOCUMENTS = "documents"
    """Sources only, as `--documents` takes."""
    EXAMPLES = "examples"
    """Sources with their references, as a task's split holds."""


class ExampleFile:
    """A user's file, folder or Python object of documents or references, read in two steps.

    Opening it loads the records, so that their fields can be inspected. `read_rows` then turns them
    into documents. It frees each record as it goes, so it can be called only once.
    """

    records: deque[Record]
    """The records that `read_rows` has not taken yet."""
    numbered: bool
    """Whether the file has no ids, so that its rows are numbered from 1."""

    def __init__(self, source: object, expected: Expected, reading: ReadOptions) -> None:
        self.name = source_name(source, expected.value)
        self._expected = expected
        self._reading = reading
        schema = _schema(expected, reading)
        with open_records(source, schema, expected.value) as opened:
            self.records = deque(opened)
            blank_end = _remove_blank_end(self.records)
            if not self.records:
                raise InputError(f"it holds no {expected.value}")
            self.first_record = self.records[0]
            self._schema = replace(schema, id_names=_id_names(self.first_record, reading))
            self.numbered = self._schema.id_of(self.first_record) is None
        self.in_encoding = opened.in_encoding
        self._form = opened.form
        if expected is not Expected.DOCUMENTS:
            self._adopt_tool_layout()
        self._field_names = {name for record in self.records for name in record.fields}
        # Blank lines matter only where a document is known by its position.
        self._skipped_blank_lines = opened.skipped_blank_lines if self.numbered else ()
        self._blank_end: list[str] = []
        if expected is Expected.DOCUMENTS:
            self._take_bare_values_as_sources()
        elif self.numbered:
            self._blank_end = [f"{self.name}: {place}" for place in blank_end]

    def has_field(self, *names: str) -> bool:
        """Whether any record has a field with one of these names."""
        return bool(matching(self._field_names, names))

    @property
    def listed_fields(self) -> str:
        """The first record's field names, quoted for a message."""
        return listed(self.first_record.fields)

    def holds_only_sources(self) -> bool:
        """Whether the file has only texts to summarize, and no field that may hold a reference."""
        with naming_source(self.name):
            return all(map(self._is_only_a_source, self.records))

    def read_rows(self, *, references_optional: bool = False) -> FileRows:
        """Turn the records into one `Row` for each document.

        A file that should have sources or references, and lacks them, is an error. With
        `references_optional`, an example needs no reference, as in a training split.
        """
        with_references = self._expected is not Expected.DOCUMENTS
        if references_optional:
            self._take_bare_values_as_sources()
            with_references = self._has_reference_field
        elif self._expected is Expected.EXAMPLES:
            self._check_has_reference_field()
        summaries = SummaryReader("reference", self._reading.strip_markers)
        reference_fields = self._reference_fields()
        sources_seen: dict[str, None] = {}  # the fields that held a source, in order
        rows: dict[str, Row] = {}
        with naming_source(self.name):
            for id, record in self._take_records():
                place = f"{self.name}: {record.place}"
                row = rows.setdefault(id, Row(place))
                for name in source_fields(record, self._reading.source_field):
                    sources_seen[name] = None
                    source = as_text(record.fields[name], record.place, "source")
                    row.set_source(source, record.place)
                if not with_references:
                    continue
                if references_optional and lacks_references(record, self._reading):
                    continue
                for text in self._references(record, reference_fields, summaries):
                    if text:
                        row.references.append(text)
                    if not has_letter_or_digit(text):
                        row.unusable.append(UnusableReference(place, text))
        self._check_rows(rows, references_optional)
        log_line = self._log_line(rows, list(sources_seen), summaries if with_references else None)
        return FileRows(
            self.name, rows, self.numbered, self._blank_end, self._row_count_hint(), log_line
        )

    @property
    def _has_reference_field(self) -> bool:
        """Whether any record has a reference field: one that the user named, or a usual one."""
        if self._reading.reference_fields:
            return self.has_field(*self._reading.reference_fields)
        return bool(usual_reference_fields(self._field_names))

    def _adopt_tool_layout(self) -> None:
        """If a known tool wrote the file, use its reference field as `--reference-field`."""
        layout = reference_layout(self.first_record, self._reading)
        if layout is None:
            return
        self._form += f" (laid out as {layout.name})"
        self._reading = replace(self._reading, reference_fields=(layout.reference,))
        for record in self.records:
            record.fields = {**record.fields, layout.reference: layout.reference_in(record.fields)}

    def _take_bare_values_as_sources(self) -> None:
        """Treat records with no fields, such as lines of plain text, as sources, not references."""
        for record in self.records:
            if not record.fields:
                record.fields = {"text": record.value}
                self._field_names.add("text")

    def _take_records(self) -> Iterator[tuple[str, Record]]:
        """Remove each record from `records`, and yield it with its id or its number."""
        for number in range(1, len(self.records) + 1):
            record = self.records.popleft()
            id = self._schema.id_of(record)
            if (id is None) != self.numbered:
                raise InputError(f"{record.place}: some rows have an id and some have none")
            yield id or str(number), record

    def _reference_fields(self) -> set[str]:
        """Return the names of the fields that hold references, looking at all of the records."""
        names = self._field_names
        named_by_user = matching(names, self._reading.reference_fields)
        certain = [name for name in names if _CERTAIN_REFERENCE_NAME.fullmatch(plain_name(name))]
        return set(named_by_user or certain or matching(names, REFERENCE_NAMES))

    def _references(self, record: Record, fields: set[str], summaries: SummaryReader) -> list[str]:
        """Return a record's references, with an empty text for each that is null or absent."""
        if record.fields and fields and fields.isdisjoint(record.fields):
            return [""]  # do not fall back on another field, which may be the prediction
        texts = []
        for name, value in reference_values(record, self._reading):
            text = summaries.text("" if is_null(value) else value, record.place, name)
            # A blank line is no fault yet, since another file may have that document's reference.
            is_blank_line = not text and value is record.value
            if not is_blank_line:
                texts.append(text)
        return texts

    def _is_only_a_source(self, record: Record) -> bool:
        used = source_fields(record, self._reading.source_field)
        used += self._schema.id_fields(record.fields)
        used += [path.partition(".")[0] for path in used]  # `meta` holds the source `meta.body`
        others = (value for name, value in record.fields.items() if name not in used)
        return lacks_references(record, self._reading) and not any(map(_may_be_summary, others))

    def _check_has_reference_field(self) -> None:
        """Refuse examples with no field for references, and say which option would help."""
        if self._has_reference_field:
            return
        if self._reading.reference_fields:
            raise InputError(
                f"{self.name} has none of the fields {listed(self._reading.reference_fields)}; its "
                f"fields are {self.listed_fields}. Add its own with --reference-field"
            )
        if self.first_record.fields:
            raise InputError(
                f"{self.name} has no field 'reference', 'references' or 'highlights'; its fields "
                f"are {self.listed_fields}. Name each reference's field with "
                "--reference-field, or for a test file that has none say --no-references"
            )

    def _check_rows(self, rows: Mapping[str, Row], references_optional: bool) -> None:
        """Refuse a file that should have sources but has none.

        In a task's split, also refuse a document with no source, or with no reference unless
        `references_optional`.
        """
        has_sources = any(row.source for row in rows.values())
        if self._expected is Expected.DOCUMENTS and not has_sources:
            raise InputError(
                f"{self.name} has no text in a field {self._schema.text_names[0]!r}; its fields "
                f"are {self.listed_fields}. Name the texts' field with --source-field"
            )
        if self._expected is not Expected.EXAMPLES:
            return
        if not has_sources:
            raise InputError(
                f"{self.name} has no sources: a task needs the text of each document. Its fields "
                f"are {self.listed_fields}; name the right one with --source-field"
            )
        for row in rows.values():
            if not row.source:
                raise InputError(f"{row.place}: the source is empty")
            if not row.references and not references_optional:
                raise InputError(str(UnusableReference(row.place)))

    def _log_line(
        self, rows: Mapping[str, Row], sources_seen: list[str], summaries: SummaryReader | None
    ) -> str:
        """Say what was read from which fields. `summaries` is None if no references were read."""
        documents = count(len(rows), "document")
        id_fields = self._schema.id_fields(self.first_record.fields)
        order = "numbered by position" if self.numbered else f"with ids{in_fields(id_fields)}"
        if summaries is None:
            documents += in_fields(sources_seen)
            line = f"Read {self.name} as {self._form}: {documents}, {order}."
        else:
            total = sum(len(row.references) for row in rows.values())
            sources = f"sources{in_fields(sources_seen)}" if sources_seen else "no sources"
            details = f"for {documents} {order}, {sources}"
            line = summaries.log_line(self.name, self._form, total, details)
        if self._skipped_blank_lines:
            places = [f"line {number}" for number in self._skipped_blank_lines]
            line += f" Skipped {count(len(places), 'blank row')}: {first_few(places)}."
        return line

    def _row_count_hint(self) -> str:
        # A skipped blank row may have been a document with no reference, or only spacing.
        if not self._skipped_blank_lines:
            return ""
        line = self._skipped_blank_lines[0]
        return f"Line {line} of {self.name} is a blank row, which does not count as a document. "


def _schema(expected: Expected, reading: ReadOptions) -> Schema:
    """Return the field names by which a file with this expected is recognised."""
    references = (*(reading.reference_fields or REFERENCE_NAMES), *mturk_results.SUMMARY_COLUMNS)
    named_source = (reading.source_field,) if reading.source_field else ()
    named_id = (reading.id_field,) if reading.id_field else ()
    text_names = {
        Expected.REFERENCES: references,
        Expected.DOCUMENTS: named_source or SOURCE_NAMES,
        Expected.EXAMPLES: references + SOURCE_NAMES + named_source,
    }
    return Schema(
        text_names=text_names[expected],
        id_names=named_id + _ID_NAMES,
        named=(*named_id, *named_source, *reading.reference_fields),
        encoding=reading.encoding,
    )


def _id_names(first_record: Record, reading: ReadOptions) -> tuple[str, ...]:
    """Return the names that the id's field may have in this file.

    `--id-field` is used only if the file has that field, since it may be meant for the predictions.
    """
    if reading.id_field and (names := matching(first_record.fields, (reading.id_field,))):
        return tuple(names)
    return _ID_NAMES


def _remove_blank_end(records: deque[Record]) -> list[str]:
    """Remove the blank lines from the end of the records. Return their places, such as `line 9`."""
    places = []
    while records and records[-1].key is None and records[-1].value == "":
        places.append(records.pop().place)
    return places[::-1]


def _may_be_summary(value: object) -> bool:
    """Whether a value holds a text of several words that does not start with a digit."""
    for _, text in leaves(value):
        if not isinstance(text, str) or text[:1].isdigit():
            continue
        if len(UNICODE.tokens(text[:_INSPECTED_CHARACTERS])) >= _MIN_SUMMARY_TOKENS:
            return True
    return False
