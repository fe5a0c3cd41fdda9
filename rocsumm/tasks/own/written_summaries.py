"""Read the summaries that people wrote on a `human-eval prepare --collect` page, as references.

The files have one row for each writer and document. They have often been through a spreadsheet, and
a writer may have downloaded their answers several times. So an id, a source or a summary may come
in several versions, of which one must be chosen.
"""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from rocsumm.errors import InputError, count, first_few, naming_source, quote
from rocsumm.files.readers.records import Record, matching, plain_id
from rocsumm.tasks.documents import Document, Example
from rocsumm.tasks.own import mturk_results
from rocsumm.tasks.own.example_file import ExampleFile
from rocsumm.tasks.own.read_options import ReadOptions, SummaryReader
from rocsumm.tasks.own.unusable_references import UnusableReference, has_letter_or_digit


@dataclass(frozen=True)
class WrittenSummaries:
    """What was read from the writers' files."""

    examples: list[Example]
    """The documents, each with one reference for each of its writers."""
    unusable: dict[str, list[UnusableReference]]
    """The summaries that are empty or have no letter or digit, by their document's id."""
    log_line: str
    """The line that tells the user what was read."""
    warnings: list[str]


class _Version(NamedTuple):
    """One writer's summary of a document, from one of the files of answers that they downloaded."""

    text: str
    download_rows: int
    """How many rows the download has. A later download is taken to have more."""


@dataclass
class _WrittenDocument:
    """Everything that the rows say about one document."""

    sources: set[str] = field(default_factory=set)
    """Each version of the document's text. A spreadsheet may have changed some."""
    by_writer: dict[tuple[str, str], _Version] = field(default_factory=dict)

    def add_summary(self, worker: str, version: _Version) -> bool:
        """Record a writer's summary, unless a later one is known. Return True if the two differ."""
        # Writers who gave no name can be told apart only by what they wrote.
        writer = (worker, "" if worker else version.text)
        earlier = self.by_writer.setdefault(writer, version)
        if earlier.text == version.text:
            return False
        # There is no time to go by here, so the download with more rows is taken for the later.
        if version.download_rows >= earlier.download_rows:
            self.by_writer[writer] = version
        return True

    def to_example(self, id: str) -> Example:
        """Return the document with its most complete source, and its summaries sorted."""
        references = sorted(version.text for version in self.by_writer.values())
        return Example(Document(id, _most_complete(self.sources)), tuple(references))


def are_written_summaries(files: Sequence[ExampleFile]) -> bool:
    """Whether all the files hold summaries that people wrote on our page or on Mechanical Turk.

    They are recognised by a column such as `Answer.summary`. With no files, it is False.
    """
    return bool(files) and all(
        matching(file.first_record.fields, mturk_results.SUMMARY_COLUMNS) for file in files
    )


def read_written_summaries(files: Sequence[ExampleFile], reading: ReadOptions) -> WrittenSummaries:
    """Group the summaries that people wrote by document, with one reference for each writer.

    Rows that were rejected on Mechanical Turk, or that the writer later replaced, are left out.
    """
    rows = mturk_results.latest_downloads([(file.name, file.records) for file in files], "id")
    if not rows:
        raise InputError(f"{files[0].name}: every summary in it was rejected")
    summaries = SummaryReader("reference", reading.strip_markers)
    documents: dict[str, _WrittenDocument] = {}
    unusable: dict[str, list[UnusableReference]] = {}
    rewritten = []
    inputs = _ids_and_sources(rows)
    for row, (id, source), size in zip(rows, inputs, _download_sizes(rows), strict=True):
        place = row.record.place
        with naming_source(row.file):
            text = summaries.text(
                mturk_results.answer_text(row.record, "summary"), place, "Answer.summary"
            )
            if not id:
                raise InputError(f"{place}: Input.id is empty or absent")
        document = documents.setdefault(id, _WrittenDocument())
        document.sources.add(source)
        if not has_letter_or_digit(text):
            unusable.setdefault(id, []).append(UnusableReference(f"{row.file}: {place}", text))
        if text and document.add_summary(row.worker, _Version(text, size)):
            rewritten.append(f"{quote(row.worker)} on {quote(id)}")
    examples = [document.to_example(id) for id, document in documents.items()]
    warnings = _warnings(documents, list(dict.fromkeys(rewritten)))
    return WrittenSummaries(examples, unusable, _log_line(files, examples, summaries), warnings)


def _ids_and_sources(rows: Sequence[mturk_results.Answer]) -> list[tuple[str, str]]:
    """Return each row's document id and source.

    An id that a spreadsheet shortened, as 007 to 7, is restored from a row with the same source.
    """
    inputs = []
    longest_ids: dict[tuple[str, str], str] = {}
    for row in rows:
        with naming_source(row.file):
            id = _document_id(row.record)
            source = mturk_results.input_text(row.record, "story")
        key = (id.lstrip("0"), source)
        longest_ids[key] = max(longest_ids.get(key, ""), id, key=len)
        inputs.append(key)
    return [(longest_ids[short_id, source], source) for short_id, source in inputs]


def _document_id(record: Record) -> str:
    value = mturk_results.cell(record, "Input.id")
    if isinstance(value, str):
        return mturk_results.input_text(record, "id")
    return plain_id(value) or ""


def _download_sizes(rows: Sequence[mturk_results.Answer]) -> list[int]:
    """Return, for each row, the number of rows in the download that it came from.

    A download is one file of answers that a writer saved, and several may have been concatenated. A
    new one starts where the file or the writer changes, or where a document comes up again.
    """
    downloads = []  # the number of each row's download
    download = 0
    previous_writer = None
    seen_ids: set[str] = set()
    for row in rows:
        id = str(mturk_results.cell(row.record, "Input.id"))
        writer = (row.file, row.worker)
        if writer != previous_writer or id in seen_ids:
            download += 1
            seen_ids.clear()
        previous_writer = writer
        seen_ids.add(id)
        downloads.append(download)
    sizes = Counter(downloads)
    return [sizes[download] for download in downloads]


def _most_complete(texts: Iterable[str]) -> str:
    """Return the version of a text that has the most bytes in UTF-8.

    That version is the least damaged, since spreadsheets cut long cells and write ? for some
    letters.
    """
    return max(sorted(texts), key=lambda text: len(text.encode("utf-8", "replace")))


def _warnings(documents: Mapping[str, _WrittenDocument], rewritten: Sequence[str]) -> list[str]:
    """Warn of summaries and of sources that came in several versions."""
    warnings = []
    if rewritten:
        warnings.append(
            f"{count(len(rewritten), 'summary', 'summaries')} came in two versions under one name: "
            f"{first_few(rewritten)}. That of the download with more rows was kept. If these "
            "are two people, give them two names."
        )
    differing = []
    for id, document in documents.items():
        wordings = {tuple(source.split()) for source in document.sources}
        if len(wordings) > 1:
            differing.append(quote(id))
    if differing:
        warnings.append(
            f"The rows differ on the source of {count(len(differing), 'document')}: "
            f"{first_few(differing)}. The longest was kept. A spreadsheet may have changed the "
            "others, or they may be of another study."
        )
    return warnings


def _log_line(
    files: Sequence[ExampleFile], examples: Sequence[Example], summaries: SummaryReader
) -> str:
    names = first_few([file.name for file in files])
    total = sum(len(example.references) for example in examples)
    details = f"for {count(len(examples), 'document')} with ids"
    line = summaries.log_line(names, "writers' answers", total, details)
    in_code_pages = [file.name + file.in_encoding for file in files if file.in_encoding]
    if in_code_pages:
        line += f" Read {', '.join(in_code_pages)}."
    return line
