"""Read a user's own references, to score data that is not ours by one of our protocols."""

import html
import re
from collections.abc import Callable, Iterable
from dataclasses import replace

from rocsumm.documents import Document, Example, Split
from rocsumm.errors import InputError
from rocsumm.inputs import turk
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
_COLLECTED = ("Answer.summary", turk.PACKED_ANSWERS)
_SOURCES = ("text", "article")


def read_references(
    source: object, *, task: Task, strip_markers: bool = False, id_field: str | None = None
) -> Split:
    """Records with no ids are numbered from 1."""
    schema = Schema(
        text_names=(*_ONE, *_MANY, "reference1", *_LAST_RESORT, *_COLLECTED),
        id_names=(id_field,) if id_field else (*ID_NAMES, "Input.id"),
    )
    with open_records(source, schema, "references") as records:
        rows = _listed(records, "references")
        collected = matching(rows[0].fields, _COLLECTED)
        examples = _collected(rows, schema) if collected else _examples(rows, schema, _references)
    if strip_markers:
        examples = [
            Example(example.document, tuple(map(without_markers, example.references)))
            for example in examples
        ]
    return Split(task, "custom", tuple(examples))


def read_documents(source: object, *, id_field: str | None = None) -> list[Document]:
    """Sources that have no references yet."""
    schema = Schema(text_names=_SOURCES, id_names=(id_field,) if id_field else ID_NAMES)
    with open_records(source, schema, "documents") as records:
        rows = [
            row if row.fields else replace(row, fields={"text": row.value})
            for row in _listed(records, "documents")
        ]
        return [example.document for example in _examples(rows, schema, lambda record: ())]


def numbering_note(split: Split) -> str:
    """Explains unknown ids, if the references may have got theirs from us."""
    if split.ids != tuple(str(number) for number in range(1, len(split.ids) + 1)):
        return ""
    return "References without ids are numbered from 1; name their id field with --id-field."


def _listed(records: Iterable[Record], what: str) -> list[Record]:
    rows = list(records)
    while rows and rows[-1].key is None and rows[-1].value == "":  # blank lines at the end
        rows.pop()
    if not rows:
        raise InputError(f"it holds no {what}")
    return rows


def _collected(rows: list[Record], schema: Schema) -> list[Example]:
    """The results of `human-eval prepare --collect`: one row for each summary written."""
    stories: dict[str, str] = {}
    written: dict[str, set[tuple[str, str]]] = {}
    for record in turk.accepted(rows):
        id = html.unescape(schema.id_of(record) or "")
        text = as_summary(turk.answer_text(record, "summary"), record.place)
        if not id or not text:
            raise InputError(f"{record.place}: Input.id or Answer.summary is empty or absent")
        stories[id] = turk.input_text(record, "story")
        written.setdefault(id, set()).add((text, str(turk.cell(record, "WorkerId"))))
    if not stories:
        raise InputError("every summary in it was rejected")
    return [
        Example(Document(id, story), tuple(text for text, _ in sorted(written[id])))
        for id, story in stories.items()
    ]


def _examples(
    rows: list[Record], schema: Schema, references_of: Callable[[Record], tuple[str, ...]]
) -> list[Example]:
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
        examples[id] = Example(_document(id, record), references_of(record))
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
