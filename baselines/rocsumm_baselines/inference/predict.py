"""Write a model's predictions.

Each batch is appended to a journal, a `.partial` file beside the output, so that an interrupted
command can go on where it stopped.
"""

import hashlib
import json
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any, Protocol

from rocsumm.errors import InputError, check_format, quote
from rocsumm.files.atomic import append_text, check_output, is_stream, json_line, write_jsonl
from rocsumm.llm.replies import CUT_OFF, STOP, Reply
from rocsumm.tasks.documents import Document, sources_fingerprint
from rocsumm_baselines.shared.cut_off import CutOff

FORMAT = 1
"""The version of the lines in a journal, the file that keeps the predictions made so far."""
Answer = str | Reply
"""A summary from a model on this machine, or a server's reply with its summary."""


class Summarizer(Protocol):
    """What `predict` needs of a model, whether it is trained, prompted or served."""

    def summaries(
        self, documents: Sequence[Document], decoding: Any
    ) -> Iterator[Mapping[int, Answer]]:
        """Yield answers a batch at a time, in any order, keyed by their document's index."""

    def length_warnings(self, documents: Sequence[Document], decoding: Any) -> list[str]:
        """Return a warning for each document that has more tokens than the model reads."""


def write_predictions(
    output: Path,
    model: Summarizer,
    documents: Sequence[Document],
    decoding: object,
    *,
    identity: object,
    report: Callable[[int, int], None] = lambda done, total: None,
) -> dict[str, Answer]:
    """Summarize the documents, and write a JSONL file of their ids and summaries.

    `identity` is any value that changes when the model does. A call with the same identity,
    decoding and documents resumes an interrupted one. Return the answers that were written, by
    document id.
    """
    check_output(output)
    journal = _journal_path(output, [identity, decoding, sources_fingerprint(documents)])
    answers = _read_journal(journal)
    write_jsonl(journal, [_journal_row(answers)])  # this drops a last line that a kill cut short
    remaining = [document for document in documents if document.id not in answers]
    served_models = _served_models(answers.values())
    report(len(answers), len(documents))
    try:
        for batch in model.summaries(remaining, decoding):
            new = {remaining[index].id: answer for index, answer in batch.items()}
            _check_one_model(served_models, _served_models(new.values()), journal)
            served_models |= _served_models(new.values())
            append_text(journal, json_line(_journal_row(new)))
            answers |= new
            report(len(answers), len(documents))
    finally:
        if not answers:
            journal.unlink()
    if not answers and documents:
        raise InputError(f"no document was answered, so {output} was not written")

    ordered = {doc.id: answers[doc.id] for doc in documents if doc.id in answers}
    write_jsonl(output, (_output_row(id, answer) for id, answer in ordered.items()))
    if len(ordered) == len(documents):
        journal.unlink(missing_ok=True)
    return ordered


def ending(answer: Answer) -> str:
    """Say why an answer ends: `STOP`, `CUT_OFF` or `REFUSED`."""
    if isinstance(answer, Reply):
        return answer.ending
    return CUT_OFF if isinstance(answer, CutOff) else STOP


def _output_row(id: str, answer: Answer) -> dict[str, str]:
    row = {"id": id, "summary": _text(answer)}
    if ending(answer) != STOP:
        row["ending"] = ending(answer)
    return row


def _served_models(answers: Iterable[Answer]) -> set[str]:
    """Collect the models that a server says wrote these answers."""
    return {answer.model for answer in answers if isinstance(answer, Reply) and answer.model}


def _check_one_model(saved: set[str], new: set[str], journal: Path) -> None:
    """Raise an `InputError` unless the server named one model for the saved and the new answers."""
    if len(saved | new) > 1:
        raise InputError(
            f"the server now answers as {' and '.join(map(quote, sorted(new)))}, but the answers "
            f"so far are from {' and '.join(map(quote, sorted(saved)))}",
            f"Serve that model again, or delete {journal} to start anew",
        )


def _text(answer: Answer) -> str:
    return answer if isinstance(answer, str) else answer.text


def _journal_path(output: Path, job: object) -> Path:
    """Return the path of the file that keeps the predictions made so far.

    Its name has a hash of `job`, so that another model, decoding or set of documents starts afresh.
    """
    digest = hashlib.sha256(repr(job).encode()).hexdigest()
    name = f"{output.name}.{digest[:12]}.partial"
    if is_stream(output):  # a pipe or a device has no folder to write in
        return Path(name)
    return output.with_name(name)


def _journal_row(answers: Mapping[str, Answer]) -> dict[str, Any]:
    replies = {id: asdict(answer) for id, answer in answers.items() if isinstance(answer, Reply)}
    summaries = {id: _text(answer) for id, answer in answers.items()}
    cut_off = [id for id, answer in answers.items() if isinstance(answer, CutOff)]
    return {"format": FORMAT, "summaries": summaries, "replies": replies, "cut_off": cut_off}


def _read_journal(journal: Path) -> dict[str, Answer]:
    """Read the answers that an interrupted call saved, by document id.

    A line holds a whole batch, so the remaining documents fall into the same batches as before.
    """
    answers: dict[str, Answer] = {}
    if not journal.is_file():
        return answers
    for line in journal.read_bytes().splitlines():
        try:
            row = json.loads(line)
        except ValueError:
            continue  # a kill may have cut the last line
        if not isinstance(row, dict):
            continue
        check_format(row.get("format"), FORMAT, journal)
        if isinstance(row.get("summaries"), dict):
            answers |= row["summaries"]
            answers |= {id: CutOff(row["summaries"][id]) for id in row.get("cut_off", ())}
            answers |= {id: Reply(**reply) for id, reply in row.get("replies", {}).items()}
    return answers
