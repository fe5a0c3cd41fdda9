"""Read a user's own references, to score data that is not ours by one of our protocols."""

import re
from collections.abc import Iterable

from rocsumm.documents import Document, Example, Split
from rocsumm.errors import InputError
from rocsumm.inputs.formats import open_records
from rocsumm.inputs.markers import without_markers
from rocsumm.inputs.records import ID_NAMES, Record, Schema, listed, matching, plain_name
from rocsumm.inputs.values import as_list, as_summary, as_text
from rocsumm.phrases import quote
from rocsumm.tasks import Task

_ONE = ("reference", "highlights")
_MANY = ("references",)
_NUMBERED = re.compile(r"reference\d+")
_LAST_RESORT = ("summary", "summaries")  # beside `reference`, these would be predictions
_SOURCES = ("text", "article")


def read_references(
    source: object, *, task: Task, strip_markers: bool = False, id_field: str | None = None
) -> Split:
    """Records with no ids are numbered from 1."""
    schema = Schema(
        text_names=(*_ONE, *_MANY, "reference1", *_LAST_RESORT),
        id_names=(id_field,) if id_field else ID_NAMES,
    )
    with open_records(source, schema, "references") as records:
        examples = _examples(records, schema)
    if strip_markers:
        examples = [
            Example(example.document, tuple(map(without_markers, example.references)))
            for example in examples
        ]
    return Split(task, "custom", tuple(examples))


def numbering_note(split: Split) -> str:
    """Explains unknown ids, if the references may have got theirs from us."""
    if split.ids != tuple(str(number) for number in range(1, len(split.ids) + 1)):
        return ""
    return "References without ids are numbered from 1; name their id field with --id-field."


def _examples(records: Iterable[Record], schema: Schema) -> list[Example]:
    rows = list(records)
    while rows and rows[-1].key is None and rows[-1].value == "":  # blank lines at the end
        rows.pop()
    if not rows:
        raise InputError("it holds no references")
    numbered = schema.id_of(rows[0]) is None
    examples: dict[str, Example] = {}
    places: dict[str, str] = {}
    for number, record in enumerate(rows, 1):
        id = schema.id_of(record)
        if (id is None) != numbered:
            raise InputError(f"{record.place}: some references have an id and some have none")
        id = id or str(number)
        if id in examples:
            raise InputError(
                f"duplicate id {quote(id)} on {places[id]} and {record.place}. "
                "Give several references as one list, in a field `references`"
            )
        examples[id] = Example(_document(id, record), _references(record))
        places[id] = record.place
    return list(examples.values())


def _references(record: Record) -> tuple[str, ...]:
    fields = record.fields
    numbered = [name for name in fields if _NUMBERED.fullmatch(plain_name(name))]
    names = matching(fields, _ONE + _MANY) + numbered[:1] or matching(fields, _LAST_RESORT)
    values: list[object]
    if not fields:
        values = _each(record.value)
    elif len(names) > 1:
        raise InputError(f"{record.place}: {listed(names)} could each be the reference; keep one")
    elif not names:
        raise InputError(
            f"{record.place} has no field 'reference', 'references' or 'highlights'; "
            f"its fields are {listed(fields)}"
        )
    elif numbered:  # a table leaves cells empty where a document has fewer references
        values = [fields[name] for name in numbered if fields[name] not in ("", None)]
    elif matching(names, (*_MANY, "summaries")):
        values = _each(fields[names[0]])
    else:
        values = [fields[names[0]]]
    references = tuple(as_summary(value, record.place, "reference") for value in values)
    if not references or not all(references):
        raise InputError(f"{record.place}: a reference is empty, so nothing could match it")
    return references


def _each(value: object) -> list[object]:
    items = as_list(value)
    return [value] if items is None else items


def _document(id: str, record: Record) -> Document:
    names = matching(record.fields, _SOURCES)
    if len(names) > 1:
        raise InputError(f"{record.place}: {listed(names)} could each be the source; keep one")
    value = record.fields[names[0]] if names else None
    return Document(id, "" if value is None else as_text(value, record.place, "source"))
