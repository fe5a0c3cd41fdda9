"""Summaries are noted as they are written, so that decoding goes on after an interruption."""

import hashlib
import json
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, Protocol

from rocsumm.atomic import append_text, check_output, is_stream, json_line, write_jsonl
from rocsumm.documents import Document, fingerprint
from rocsumm.errors import InputError

FORMAT = 1


class Summarizing(Protocol):
    def summaries(
        self, documents: Sequence[Document], decoding: Any
    ) -> Iterator[dict[int, str]]: ...

    def overlong(self, documents: Sequence[Document], decoding: Any) -> list[str]: ...


def write_predictions(
    output: Path,
    model: Summarizing,
    documents: Sequence[Document],
    decoding: object,
    *,
    identity: object,
    report: Callable[[int, int], None] = lambda done, total: None,
) -> None:
    """`identity` is JSON that changes with the weights. `report` hears of each batch."""
    check_output(output)
    inputs = fingerprint([document.id, document.text] for document in documents)
    job = hashlib.sha256(json.dumps([identity, repr(decoding), inputs]).encode()).hexdigest()
    # One for each job, so that a change of settings neither reuses nor destroys earlier work.
    journal = output.with_name(f"{output.name}.{job[:12]}.partial")
    if is_stream(output):  # with nowhere beside it to write
        journal = Path(journal.name)
    texts = _read(journal)
    write_jsonl(journal, [{"format": FORMAT, "summaries": texts}])  # without a cut last line
    left = [document for document in documents if document.id not in texts]
    report(len(texts), len(documents))
    try:
        for batch in model.summaries(left, decoding):
            new = {left[place].id: text for place, text in batch.items()}
            append_text(journal, json_line({"format": FORMAT, "summaries": new}))
            texts |= new
            report(len(texts), len(documents))
    finally:
        if not texts:
            journal.unlink()
    write_jsonl(output, ({"id": one.id, "summary": texts[one.id]} for one in documents))
    journal.unlink(missing_ok=True)


def _read(journal: Path) -> dict[str, str]:
    """A line is a whole batch, so what is left falls into the same batches as it would have."""
    texts: dict[str, str] = {}
    for line in journal.read_bytes().splitlines() if journal.is_file() else ():
        row = None
        with suppress(ValueError):  # a kill may have cut the last line
            row = json.loads(line)
        if isinstance(row, dict) and row.get("format") != FORMAT:
            raise InputError(f"{journal} has format {row.get('format')}; a newer rocsumm is needed")
        if isinstance(row, dict) and isinstance(row.get("summaries"), dict):
            texts |= row["summaries"]
    return texts
