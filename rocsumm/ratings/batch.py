"""The files that `human-eval prepare` writes for people who will rate or write summaries.

Each study comes in two forms: one page that works offline, and a CSV batch with a template for a
platform that takes Mechanical Turk's format.
"""

import csv
import html
import io
import re
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined

from rocsumm.errors import InputError
from rocsumm.files.atomic import json_line
from rocsumm.files.output_folder import OutputFolder, refuse_changes
from rocsumm.ratings.study import Key, blind, sample_documents, texts_digest
from rocsumm.tasks import Task
from rocsumm.tasks.documents import Document, Split
from rocsumm.tasks.export import document_row
from rocsumm.tasks.own import mturk_results

PAPER_DOCUMENTS = 100
"""How many documents a rating study has by default, as in the SummAE paper."""
Rows = Sequence[Mapping[str, str]]
"""The rows of `batch.csv`: for each document, its texts by the name of their column."""
Files = dict[str, str]
"""The content of each of a study's files, by the file's name."""

# The characters that the batch writes as HTML entities.
_AS_ENTITY = re.compile(
    r"^[=+@-]"  # a spreadsheet would run the cell as a formula
    rf"|^{mturk_results.NUMBER_LIKE}"  # or would rewrite it as a number
    r"|\$"  # the platform reads ${name} as a placeholder
    r"|[\t\n]|[^\x00-\x7f]"  # and it may refuse these
)
_NOT_IN_HTML = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff]")  # controls, surrogates


def rating_study(
    systems: Mapping[str, Mapping[str, str]], split: Split, *, n: int | None, seed: int, raters: int
) -> tuple[Files, Key]:
    """Make the files for raters, and the secret `Key` that says which system wrote which summary.

    `systems` maps the names of two systems to their summaries by id.
    """
    available = split.documents
    chosen = sample_documents(available, n or min(PAPER_DOCUMENTS, len(available)), seed)
    # The key holds digests of the texts as raters see them, so they are cleaned before blinding.
    documents = [Document(document.id, displayable(document.text)) for document in chosen]
    summaries = {}
    for name, texts in systems.items():
        summaries[name] = {document.id: displayable(texts[document.id]) for document in chosen}
    items, assignments = blind(documents, summaries, seed)
    files = _study_files([asdict(item) for item in items], collect=False, one_sentence=False)
    a, b = systems
    return files, Key(a, b, split.task, split.name, seed, raters, assignments)


def writing_study(documents: Sequence[Document], task: Task, *, n: int | None, seed: int) -> Files:
    """Make the files that ask people to write summaries, and `documents.jsonl` for models."""
    chosen = sample_documents(documents, n or len(documents), seed)
    rows = [{"id": document.id, "story": document.text} for document in chosen]
    files = _study_files(rows, collect=True, one_sentence=task.protocol.clip_words is not None)
    lines = (json_line(document_row(document, sentences=False)) for document in chosen)
    return files | {"documents.jsonl": "".join(lines)}


def write_study(
    folder: Path, files: Mapping[str, str], keys: Mapping[Path, str], *, force: bool
) -> None:
    """Write a study's files into `folder`, and its `Key` file, if it has one.

    `keys` maps the key file's path to its text. Another study is overwritten only with `force`,
    since its ratings cannot be matched to systems once its key is lost.
    """
    study_paths = {(folder / name).resolve() for name in files}
    for path in keys:
        if path.resolve() in study_paths:
            raise InputError(f"{path} is one of the study's own files; choose another --key")
    # The pages are not compared, since a new release may write other pages for the same study.
    data = {folder / name: text for name, text in files.items() if not name.endswith(".html")}
    refuse_changes({**keys, **data}, "belongs to another study, or to you", force=force)
    key_files = {str(path.absolute()): text for path, text in keys.items()}
    OutputFolder(folder, "study", force).write({**key_files, **files})


def page_name(collect: bool) -> str:
    """Name the offline page: `write.html` if it collects summaries, or `rate.html` for ratings."""
    return "write.html" if collect else "rate.html"


def displayable(text: str) -> str:
    """Turn each character that HTML cannot hold into a space, and strip the text."""
    return _NOT_IN_HTML.sub(" ", text).strip()


def as_html(text: str) -> str:
    """Escape a text for the CSV batch, since platforms paste its cells into HTML unescaped."""
    return _AS_ENTITY.sub(lambda match: f"&#{ord(match[0])};", html.escape(displayable(text)))


def _study_files(rows: Rows, *, collect: bool, one_sentence: bool) -> Files:
    """Make `batch.csv` and `template.html` for Mechanical Turk, and the page that works offline.

    They ask for ratings, or with `collect` for summaries. `one_sentence` asks for one sentence.
    """
    batch = _batch_csv(rows)
    templates = Environment(
        loader=PackageLoader("rocsumm.ratings"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    # The browser keeps a person's answers under this id.
    study = {"id": texts_digest(batch), "items": [_page_item(row) for row in rows]}
    variables = {"collect": collect, "one_sentence": one_sentence, "study": study}
    return {
        "batch.csv": batch,
        "template.html": templates.get_template("turk.html").render(variables),
        page_name(collect): templates.get_template("page.html").render(variables),
    }


def _batch_csv(rows: Rows) -> str:
    stream = io.StringIO()
    writer = csv.DictWriter(stream, list(rows[0]))
    writer.writeheader()
    for row in rows:
        writer.writerow({column: as_html(text) for column, text in row.items()})
    return stream.getvalue()


def _page_item(row: Mapping[str, str]) -> dict[str, dict[str, str]]:
    """Return a row's texts for the offline page, in two forms.

    `shown` is for display. `input` is for the `Input.` columns of the CSV file that the page saves,
    and is escaped so that a spreadsheet does not change it.
    """
    shown = {column: displayable(text) for column, text in row.items()}
    return {
        "shown": shown,
        "input": {column: mturk_results.guarded(text) for column, text in shown.items()},
    }
