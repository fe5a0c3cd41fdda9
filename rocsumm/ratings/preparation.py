"""Everything that `human-eval prepare` writes, for either kind of study."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict

from rocsumm.atomic import json_line
from rocsumm.data.export import document_row
from rocsumm.documents import Document, Split
from rocsumm.ratings.batch import batch_files, displayable
from rocsumm.ratings.study import Key, blind, pick
from rocsumm.tasks import Task

PAPER_DOCUMENTS = 100


def rating_study(
    systems: Mapping[str, Mapping[str, str]], split: Split, *, n: int | None, seed: int, raters: int
) -> tuple[dict[str, str], Key]:
    """The files for raters, and the key. `systems` holds two systems' summaries by id."""
    available = [example.document for example in split.examples]
    chosen = pick(available, n or min(PAPER_DOCUMENTS, len(available)), seed)
    items, assignments = blind(
        [Document(document.id, displayable(document.text)) for document in chosen],
        {name: {d.id: displayable(texts[d.id]) for d in chosen} for name, texts in systems.items()},
        seed,
    )
    a, b = systems
    files = batch_files(list(map(asdict, items)), collect=False, one_sentence=False)
    return files, Key(a, b, split.task.name, split.name, seed, raters, assignments)


def writing_study(
    documents: Sequence[Document], task: Task, *, n: int | None, seed: int
) -> dict[str, str]:
    """The files for writers, and the chosen documents for models to summarize."""
    chosen = pick(documents, n or len(documents), seed)
    rows = [{"id": document.id, "story": document.text} for document in chosen]
    files = batch_files(rows, collect=True, one_sentence=task.protocol.clip_words is not None)
    lines = (json_line(document_row(document, sentences=False)) for document in chosen)
    return files | {"documents.jsonl": "".join(lines)}
