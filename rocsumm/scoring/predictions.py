"""Read a file of predictions: find each row's summary, and the answer in it."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import chain

from rocsumm.errors import InputError, naming_source
from rocsumm.files import limits
from rocsumm.files.readers.chats import is_chat, reply_in
from rocsumm.files.readers.column_names import is_prose, suggests_prediction
from rocsumm.files.readers.dispatch import open_records, source_name
from rocsumm.files.readers.field_paths import nested_texts
from rocsumm.files.readers.records import ID_NAMES, Record, Schema, listed, matching
from rocsumm.files.readers.tool_layouts import layout_of
from rocsumm.scoring.endings import EndingReader
from rocsumm.scoring.matching import Matcher, Rows
from rocsumm.scoring.tool_rows import ToolRows
from rocsumm.tasks.documents import Split
from rocsumm.tasks.own.read_options import ReadOptions, SummaryReader
from rocsumm.tasks.own.reference_fields import is_blank, lacks_references, reference_values
from rocsumm.text.answers.extract import Answer
from rocsumm.text.protocol import Protocol

TEXT_NAMES = (
    "summary",
    "prediction",
    "pred",
    "generated_text",
    "summary_text",
    "output",
    "hypothesis",
)
"""The fields in which a summary is looked for, unless the user names one."""
_FALLBACK_TEXT_NAMES = ("generated_summary", "predicted_summary", "predictions")
_ALSO_REFERENCE_NAMES = ("summary", "output")  # data sets often call their references so
_CANONICAL_FIELDS = {"id", "summary"}


@dataclass(frozen=True)
class Predictions:
    """One system's answer for each document of a split."""

    answers: Mapping[str, Answer]
    """The answers by id, in the split's order."""
    missing: tuple[str, ...] = ()
    """The ids that had no prediction. Their answers are empty."""
    by_position: bool = False
    """Whether the file had no ids, so that only its order ties it to the split."""
    description: str = ""
    """A line for the user that says what was read, and how it was matched."""
    endings: Mapping[str, str] = field(default_factory=dict)
    """By id, `cut off` or `refused` for each answer that the file's field `ending` marks so."""

    @classmethod
    def of(cls, outputs: Iterable[str], split: Split, protocol: Protocol) -> "Predictions":
        """Extract the answers from what a system wrote for each document of the split."""
        answers = {}
        for raw, document in zip(outputs, split.documents, strict=True):
            answer = protocol.answer(raw, document.text)
            limits.check_summary(answer.text, f"id {document.id!r}")
            answers[document.id] = answer
        return cls(answers)

    @cached_property
    def texts(self) -> dict[str, str]:
        """Each answer's whole text by id, even if the protocol scores only its first sentence."""
        return {id: answer.text for id, answer in self.answers.items()}


def read_predictions(
    source: object, matcher: Matcher, protocol: Protocol, reading: ReadOptions
) -> Predictions:
    """Read a prediction for each document of the matcher's split, from a path or an object."""
    split = matcher.split
    schema = _schema(split, reading)
    summaries = SummaryReader("summary", scored_whole=reading.as_given)
    endings = EndingReader()
    with open_records(source, schema, "predictions") as opened:
        records = _without_harness_logs(opened, schema)
        records = endings.without_endings(records)
        first = next(records, None)
        if first is None:
            raise InputError("it holds no predictions")
        # --text-field and --id-field apply to every file of a command, except a canonical one,
        # which has exactly the fields `id` and `summary`.
        canonical = first.fields.keys() == _CANONICAL_FIELDS
        if canonical:
            schema = Schema(("summary",), ("id",), schema.known_ids)
        rows: Rows = _with_summaries(chain([first], records), schema, reading, summaries, canonical)
        form = opened.form
        layout = None if reading.stored else layout_of(first.fields)
        tool = ToolRows(layout) if layout else None
        if tool:
            if tool.gives_summary(first, schema, reading):
                form += f" (laid out as {tool.layout.name})"
            schema = tool.schema(schema, first, reading)
            rows = _tool_summaries(tool, first, records, schema, reading, summaries)
        elif opened.kind == "JSON" and len(split.ids) == 1:
            _refuse_rows_as_one_summary(first, schema, reading)

        # A table that lacks the named id field gets an error, and is not matched by position.
        expects_ids = bool(reading.id_field) and len(first.fields) > 1
        by_position = schema.id_of(first) is None and not expects_ids
        if by_position:
            outputs = matcher.by_position(rows, schema)
            matched_by = "position"
        else:
            try:
                outputs = matcher.by_id(rows, schema, reading)
            except InputError as error:
                raise InputError(*error.args, *(tool.failure_notes if tool else ())) from None
            id_fields = schema.id_fields(first.fields)
            matched_by = listed(id_fields) if id_fields else "id"

    name = source_name(source, "predictions")
    with naming_source(name):
        predictions = Predictions.of((outputs.get(id, "") for id in split.ids), split, protocol)
    description = summaries.log_line(name, form, len(outputs), f"matched by {matched_by}")
    if tool:
        description = " ".join([description, *tool.failure_notes])
    return replace(
        predictions,
        missing=tuple(id for id in split.ids if id not in outputs),
        by_position=by_position,
        endings=endings.by_id(split.ids + split.ignored_ids, schema),
        description=description,
    )


def _schema(split: Split, reading: ReadOptions) -> Schema:
    """What the file readers should look for in a file of predictions."""
    text_field = reading.text_field
    id_field = reading.id_field
    return Schema(
        text_names=(text_field,) if text_field else TEXT_NAMES + _FALLBACK_TEXT_NAMES,
        id_names=(id_field,) if id_field else ID_NAMES,
        known_ids={id.lower() for id in split.ids + split.ignored_ids},
        named=tuple(name for name in (text_field, id_field) if name),
        encoding=None if reading.stored else reading.encoding,
    )


def _with_summaries(
    records: Iterable[Record],
    schema: Schema,
    reading: ReadOptions,
    summaries: SummaryReader,
    canonical: bool,
) -> Iterator[tuple[Record, str]]:
    """Pair each record with the text of its summary."""
    for record in records:
        fields = record.fields
        if not fields:  # a line of plain text, or a value of a mapping
            yield record, summaries.text(record.value, record.place)
            continue
        if canonical and fields.keys() == _CANONICAL_FIELDS and type(fields["summary"]) is str:
            name = "summary"  # the usual case, which needs no search
        else:
            name = _summary_field(record, schema, reading)
        if reading.holds_references:
            _refuse_summary_as_reference(record, name, reading)
        value = fields[name]
        if type(value) is not str and is_chat(value):
            value = _reply(value, record.place)
        yield record, summaries.text(value, record.place, name)


def _reply(chat: object, place: str) -> str:
    reply = reply_in(chat)
    if reply is None:
        raise InputError(f"{place}: the chat does not end with the assistant's turn")
    return reply


def _tool_summaries(
    tool: ToolRows,
    first: Record,
    others: Iterable[Record],
    schema: Schema,
    reading: ReadOptions,
    summaries: SummaryReader,
) -> Rows:
    """Pair each record that another tool wrote with its summary, and skip failed requests.

    A field that the user named, or that has a usual name, is preferred to the tool's own field.
    """
    records = tool.answered(chain([first], others), schema)
    uses_tool_field = tool.gives_summary(first, schema, reading)
    if reading.holds_references:
        names = tool.layout.summary if uses_tool_field else schema.text_fields(first.fields)
        for name in names:
            tool.refuse_summary_as_reference(first, name, reading)
    if uses_tool_field:
        return tool.with_summaries(records, summaries)
    return _with_summaries(records, schema, reading, summaries, canonical=False)


def _refuse_rows_as_one_summary(record: Record, schema: Schema, reading: ReadOptions) -> None:
    """Refuse a path such as `rows.*.output` that would make one document of a whole JSON file."""
    path = reading.text_field or ""
    outer, star, inner = path.partition(".*.")
    texts = record.fields.get(path)
    if star and isinstance(texts, list) and len(texts) > 1 and schema.id_of(record) is None:
        raise InputError(
            f"{path!r} would join the {len(texts):,} items of {outer!r} into one summary. If each "
            f"is a document, name its field alone: {inner!r}. If not, give the record an id"
        )


def _refuse_summary_as_reference(record: Record, name: str, reading: ReadOptions) -> None:
    """Raise an error if the field `name` would be read as both the summary and the reference.

    This is allowed if the user named the fields of both explicitly.
    """
    both_are_named = reading.text_field and reading.reference_fields
    if both_are_named or lacks_references(record, reading):
        return
    if any(name == field for field, _ in reference_values(record, reading)):
        raise InputError(
            f"{record.place}: {name!r} would be both the summary and its reference. Name one field "
            f"with --text-field and one with --reference-field; it has {listed(record.fields)}"
        )


def _summary_field(record: Record, schema: Schema, reading: ReadOptions) -> str:
    """Name the field that holds a record's summary. It is an error if none or several could."""
    fields = record.fields
    if reading.text_field:
        names = schema.text_fields(fields)
        if reading.text_field in names:  # the exact spelling wins
            names = [reading.text_field]
    else:
        names = matching(fields, TEXT_NAMES) or matching(fields, _FALLBACK_TEXT_NAMES)
        if len(fields) > 1 and not reading.stored and matching(names, _ALSO_REFERENCE_NAMES):
            names += _other_likely_predictions(fields, names)
    if len(names) > 1:
        raise InputError(
            f"{record.place}: {listed(names)} could each be the summary; choose with --text-field"
        )
    if not names:
        raise InputError(
            f"{record.place} has no field {schema.text_names[0]!r}; its fields are "
            f"{listed(fields)}. Name the summary's field with --text-field{_path_advice(fields)}"
        )
    [name] = names
    if _holds_objects(fields[name]) and not is_chat(fields[name]):
        raise InputError(
            f"{record.place}: the summary is an object, not text. Name a text inside it with "
            f"--text-field{_path_advice({name: fields[name]})}"
        )
    return name


def _other_likely_predictions(fields: Mapping[str, object], names: list[str]) -> list[str]:
    """List other fields that look like a prediction, since `summary` may hold the reference."""
    others = []
    for name, value in fields.items():
        if name in names or not suggests_prediction(name):
            continue
        is_other_text = is_prose(value) and value != fields[names[0]]
        # An empty `generated_summary` may be left by a run that failed.
        if is_other_text or (matching([name], _FALLBACK_TEXT_NAMES) and is_blank(value)):
            others.append(name)
    return others


def _holds_objects(value: object) -> bool:
    """Whether a value is a JSON object, or a list that starts with one."""
    first = value[0] if isinstance(value, list) and value else value
    return isinstance(first, dict)


def _path_advice(fields: Mapping[str, object]) -> str:
    """The end of an error message: the path of the longest text inside these fields, if any."""
    paths = nested_texts(fields)
    return f", which takes a path such as {paths[0][:200]}" if paths else ""


def _without_harness_logs(records: Iterable[Record], schema: Schema) -> Iterator[Record]:
    """Reduce each sample that lm-evaluation-harness logged to an id and a summary.

    Any other record passes unchanged.
    """
    for record in records:
        fields = record.fields
        if "alias" in fields and any("_stderr," in name for name in fields):
            raise InputError(
                "it looks like lm-evaluation-harness's results. Run the harness with "
                "--log_samples, and give the samples_*.jsonl file"
            )
        if "filtered_resps" in fields and isinstance(document := fields.get("doc"), Mapping):
            yield _from_harness_sample(record, document, schema)
        else:
            yield record


def _from_harness_sample(record: Record, document: Mapping[str, object], schema: Schema) -> Record:
    """Reduce one sample from lm-evaluation-harness's log to a record of its id and its response.

    The usual fields would mislead: a sample's `doc_id` is a row number, and its `document` may hold
    a reference under the name `summary`.
    """
    fields = record.fields
    named = schema.text_fields(fields)
    response = fields[named[0] if named else "filtered_resps"]
    while isinstance(response, list | tuple) and len(response) == 1:
        response = response[0]
    if not isinstance(response, str):
        raise InputError(
            f"{record.place}: the harness logged no single generated text. Its task must be "
            "`generate_until`, with one response for each document"
        )
    with_ids = document if schema.id_fields(document) else fields
    ids = {name: with_ids[name] for name in schema.id_fields(with_ids)}
    return Record(record.place, ids | {schema.text_names[0]: response})
