"""Decide which fields of a record hold its references, and which holds its source."""

import re
from collections.abc import Collection, Iterable

from rocsumm.errors import InputError
from rocsumm.files.readers.column_names import is_prose, suggests_reference
from rocsumm.files.readers.records import Record, listed, matching, plain_name
from rocsumm.files.readers.tool_layouts import ToolLayout, layout_of
from rocsumm.files.readers.values import as_list, is_null
from rocsumm.tasks.own.read_options import ReadOptions

_SINGULAR_NAMES = ("reference", "highlights")
"""Fields that hold one reference. A list in one of them is that reference's sentences."""
_PLURAL_NAMES = ("references", "summaries")
"""Fields in which a list is several references."""
_PREFERRED_NAMES = (*_SINGULAR_NAMES, "references")
_NUMBERED_NAME = re.compile(r"reference(\d{1,9})")
_FALLBACK_NAMES = ("summary", "summaries")  # beside `reference`, these would be predictions
REFERENCE_NAMES = (*_PREFERRED_NAMES, "reference1", *_FALLBACK_NAMES)
"""The fields that may hold references, unless the user names others."""

_PREFERRED_SOURCE_NAMES = ("text", "article")
_FALLBACK_SOURCE_NAMES = ("document", "story")  # these may also hold a title or a number
SOURCE_NAMES = (*_PREFERRED_SOURCE_NAMES, *_FALLBACK_SOURCE_NAMES)
"""The fields that may hold the source, unless the user names another."""


def reference_values(record: Record, reading: ReadOptions) -> list[tuple[str, object]]:
    """Return a (field's name, raw value) pair for each reference in a record.

    The name is "" if the record has no fields, as a line of plain text has none.
    """
    if not record.fields:
        return [("", value) for value in _items(record.value)]
    names = _fields_named(record, reading.reference_fields)
    if not names:
        names = _default_reference_fields(record)
        if not matching(names, _PLURAL_NAMES):  # each field is one reference, even if it is a list
            return _filled_cells(record, names)
    references = []
    for name, value in _filled_cells(record, names):
        items = [value] if matching([name], _SINGULAR_NAMES) else _items(value)
        references += [(name, item) for item in items]
    return references


def reference_layout(first: Record, reading: ReadOptions) -> ToolLayout | None:
    """Recognise a known tool's file by its first record, to find the field with its references.

    Return None if no such tool wrote it, if the user named a reference field, if the record has a
    usual one such as `reference`, or if it is a chat with no reply.
    """
    if reading.reference_fields or usual_reference_fields(first.fields):
        return None
    layout = layout_of(first.fields)
    if layout is None or not layout.reference:
        return None
    is_chat_with_no_reply = (
        layout.reference in layout.summary and layout.reference_in(first.fields) is None
    )
    return None if is_chat_with_no_reply else layout


def lacks_references(record: Record, reading: ReadOptions) -> bool:
    """Whether a record's reference fields are all absent or blank.

    These are the fields that the user named, or else the `usual_reference_fields`.
    """
    if reading.reference_fields:
        names = _fields_named(record, reading.reference_fields)
    else:
        names = usual_reference_fields(record.fields)
    return all(is_blank(record.fields[name]) or record.fields[name] == [] for name in names)


def usual_reference_fields(names: Collection[str]) -> list[str]:
    """Return those of a file's field names that may mean a reference, such as `Reference 2`."""
    return list(dict.fromkeys(matching(names, REFERENCE_NAMES) + _numbered_fields(names)))


def source_fields(record: Record, source_field: str | None) -> list[str]:
    """Return the name of the field with a record's text to summarize, as a list of one or none."""
    fields = record.fields
    if source_field:
        names = _fields_named(record, [source_field])
    else:
        names = matching(fields, _PREFERRED_SOURCE_NAMES)
        if not names:
            fallbacks = matching(fields, _FALLBACK_SOURCE_NAMES)
            names = [name for name in fallbacks if is_prose(fields[name])]
    if len(names) > 1:
        raise InputError(
            f"{record.place}: {listed(names)} could each be the source; choose with --source-field"
        )
    return [name for name in names if fields[name] is not None]


def is_blank(value: object) -> bool:
    """Whether a value is missing, or is text that holds only spaces."""
    return not value.strip() if isinstance(value, str) else is_null(value)


def _fields_named(record: Record, wanted: Iterable[str]) -> list[str]:
    """Return the record's fields with these names, without duplicates. Prefer exact spellings."""
    names = []
    for name in wanted:
        names += [name] if name in record.fields else matching(record.fields, (name,))
    return list(dict.fromkeys(names))


def _default_reference_fields(record: Record) -> list[str]:
    """Find the reference fields by their usual names. Raise an error if absent or ambiguous."""
    numbered = _numbered_fields(record.fields)
    # `reference1`, `reference2` and so on count as one candidate.
    candidates = matching(record.fields, _PREFERRED_NAMES) + numbered[:1]
    if not candidates:
        candidates = _fallback_candidates(record)
    if len(candidates) > 1:
        raise InputError(
            f"{record.place}: {listed(candidates)} could each be the reference; choose with "
            "--reference-field"
        )
    if not candidates:
        raise InputError(
            f"{record.place} has no field 'reference', 'references' or 'highlights'; its fields "
            f"are {listed(record.fields)}. Name each reference's field with --reference-field"
        )
    return numbered or candidates


def _numbered_fields(names: Iterable[str]) -> list[str]:
    """Return the fields such as `reference_1` and `Reference 2`, in the order of their numbers."""
    numbers = {}
    for name in names:
        if match := _NUMBERED_NAME.fullmatch(plain_name(name)):
            numbers[name] = int(match[1])
    return sorted(numbers, key=lambda name: numbers[name])


def _fallback_candidates(record: Record) -> list[str]:
    """Return the fields that may be the reference in a record with no field such as `reference`.

    These are `summary` or `summaries`, and any field such as `gold` that holds another text. The
    list is empty if the record has neither of the first two.
    """
    fields = record.fields
    names = matching(fields, _FALLBACK_NAMES)
    if not names:
        return []
    rivals = [
        name
        for name, value in fields.items()
        if suggests_reference(name) and is_prose(value) and value != fields[names[0]]
    ]
    return names + rivals


def _filled_cells(record: Record, names: list[str]) -> list[tuple[str, object]]:
    """Return (name, value) for each of the fields `names` that is not blank in this record.

    If all are blank, the first is kept so that the missing reference is reported.
    """
    cells = [(name, record.fields[name]) for name in names]
    return [(name, value) for name, value in cells if not is_blank(value)] or cells[:1]


def _items(value: object) -> list[object]:
    """Return a list's items, or any other value as the only item."""
    items = as_list(value)
    return [value] if items is None else items
