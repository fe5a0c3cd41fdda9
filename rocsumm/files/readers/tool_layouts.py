"""Where other tools put the summary, the id and the reference in the rows that they write.

To read another tool's files, add a `ToolLayout` to `LAYOUTS`. Fields are given as dotted paths,
such as `result.message`.
"""

from collections.abc import Mapping
from typing import NamedTuple

from rocsumm.files.readers.chats import is_chat, reply_in, role_of
from rocsumm.files.readers.field_paths import value_at


class ToolLayout(NamedTuple):
    """How to recognise one tool's output rows, and which fields hold their summary and id."""

    name: str
    """What messages call a file that the tool wrote, such as "OpenAI's batch output"."""
    marks: tuple[str, ...]
    """The fields that identify the tool: a row that has all of them is taken to be the tool's."""
    summary: tuple[str, ...]
    """The fields that may hold the model's text or messages. The first with a value is used."""
    reference: str = ""
    id: str = ""
    """The field that holds the document's id, or "" if it has a usual name such as `id`."""
    errors: tuple[str, ...] = ()
    """The fields that have a value only if the row's request failed."""
    outer_marks: tuple[str, ...] = ()
    """If the tool puts all its rows in one JSON object, the keys that identify that object.

    The last of these keys holds the rows.
    """

    def summary_in(self, fields: Mapping[str, object]) -> tuple[str, object]:
        """Return the path of the field that holds a row's summary, and the summary or None.

        If the field holds chat messages, the summary is the assistant's reply.
        """
        for path in self.summary:
            value = value_at(fields, path)
            if value is not None:
                return path, _text_if_chat(value)
        return self.summary[0], None

    def reference_in(self, fields: Mapping[str, object]) -> object:
        """Return a row's reference or its list of them, or None if it has none."""
        return _text_if_chat(value_at(fields, self.reference)) if self.reference else None

    def failure_in(self, fields: Mapping[str, object]) -> str:
        """Return why the request to the model failed for this row, or "" if it did not fail."""
        for path in self.errors:
            if error := value_at(fields, path):
                return _error_message(error)
        if self.errors and self.summary_in(fields)[1] is None:  # such as an expired request
            return "no answer"
        return ""


LAYOUTS = (
    ToolLayout(
        "OpenAI's batch output",
        marks=("custom_id", "response"),
        # From the endpoints for chat completions, responses and completions.
        summary=(
            "response.body.choices.0.message",
            "response.body.output",
            "response.body.choices.0.text",
        ),
        id="custom_id",
        errors=("error", "response.body.error"),
    ),
    ToolLayout(
        "Anthropic's batch results",
        marks=("custom_id", "result"),
        summary=("result.message",),
        id="custom_id",
        errors=("result.error",),
    ),
    ToolLayout(
        "Inspect's log",
        marks=("id", "epoch", "target", "output"),
        summary=("output.choices.0.message",),
        reference="target",
        errors=("error", "output.error"),
        outer_marks=("eval", "samples"),
    ),
    ToolLayout(
        "LLaMA-Factory's predictions",
        marks=("predict", "label"),
        summary=("predict",),
        reference="label",
    ),
    ToolLayout(
        "ms-swift's results",
        marks=("response", "labels", "messages"),
        summary=("response",),
        reference="labels",
    ),
    # This is last, since the rows of several tools have `messages` too.
    ToolLayout("chat messages", marks=("messages",), summary=("messages",), reference="messages"),
)


def layout_of(fields: Mapping[str, object]) -> ToolLayout | None:
    """Recognise which tool wrote a row, and return its `ToolLayout`, or None if none fits."""
    for layout in LAYOUTS:
        if all(name in fields for name in layout.marks) and not _is_flat_copy(layout, fields):
            return layout
    return None


def rows_of_log(document: Mapping[str, object]) -> list[object] | None:
    """Return the rows of a JSON object that is a tool's whole log, or None for any other object."""
    for layout in LAYOUTS:
        if layout.outer_marks and all(name in document for name in layout.outer_marks):
            rows = document[layout.outer_marks[-1]]
            if isinstance(rows, list):
                return rows
    return None


def _is_flat_copy(layout: ToolLayout, fields: Mapping[str, object]) -> bool:
    """Whether a row has a plain value in the field where the tool puts an object or a list.

    A user's own script may reuse the tool's field names in this way, and its rows are not the
    tool's.
    """
    outer, dot, _ = layout.summary[0].partition(".")
    is_nested = bool(dot) or outer == "messages"
    return is_nested and not isinstance(fields[outer], Mapping | list | tuple | None)


def _text_if_chat(value: object) -> object:
    return reply_in(value) if role_of(value) or is_chat(value) else value


def _error_message(error: object) -> str:
    """Return the words of an error, which may be nested as in `{"error": {"message": ...}}`."""
    return str(value_at(error, "message") or value_at(error, "error.message") or error)
