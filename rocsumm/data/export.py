"""Examples as the JSON objects that users feed to their models."""

from collections.abc import Iterable, Iterator

from rocsumm.documents import Document, Example
from rocsumm.tasks import Task


def document_row(document: Document, sentences: bool) -> dict[str, object]:
    row: dict[str, object] = {"id": document.id, "text": document.text}
    return {**row, "sentences": document.sentences} if sentences else row


def example_rows(
    examples: Iterable[Example], task: Task, with_references: bool
) -> Iterator[dict[str, object]]:
    """Stories come with their sentences. An article's are only our splitter's guess."""
    for example in examples:
        row = document_row(example.document, sentences=task.protocol.clip_words is not None)
        yield {**row, "references": example.references} if with_references else row
