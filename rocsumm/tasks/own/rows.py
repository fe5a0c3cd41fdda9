"""Documents and references as they were read, and how those of several files are combined.

`join_files` is for files that describe the same documents, such as each `--references`.
`concatenate_files` is for files that each hold a part of a split, such as each `--train`.
"""

import itertools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from rocsumm.errors import InputError, count, quote
from rocsumm.tasks.documents import Document, Example
from rocsumm.tasks.own.unusable_references import UnusableReference


@dataclass(slots=True)
class Row:
    """What has been read so far of one document. Records that share an id add to the same row."""

    place: str
    """The file and line where the document first appears, for messages."""
    source: str = ""
    references: list[str] = field(default_factory=list)
    unusable: list[UnusableReference] = field(default_factory=list)
    """The document's references that are empty, or have no letter or digit."""

    def set_source(self, source: str, place: str) -> None:
        """Set the source if it is still empty. Refuse a second source whose words differ."""
        if not self.source:
            self.source = source
        elif source not in ("", self.source) and source.split() != self.source.split():
            raise InputError(
                f"{place} has another source than {self.place}, but stands for the same document. "
                "Give different documents different ids"
            )


@dataclass(frozen=True)
class FileRows:
    """The documents that one file holds."""

    name: str
    rows: dict[str, Row]
    """Each document's row by its id, in the file's order."""
    numbered: bool
    """Whether the file has no ids, so that its rows are numbered from 1."""
    blank_end: Sequence[str]
    """The blank lines at the file's end, each as in `gold.txt: line 9`. They are not in `rows`."""
    row_count_hint: str
    """A sentence that names a table's first skipped blank row, for errors about row counts."""
    log_line: str
    """The line that tells the user what was read, and from which fields."""


def to_examples(rows: Mapping[str, Row]) -> list[Example]:
    """Make an `Example` from each row's id, source and references."""
    return [Example(Document(id, row.source), tuple(row.references)) for id, row in rows.items()]


def concatenate_files(files: Sequence[FileRows], split: str) -> dict[str, Row]:
    """Return the documents of all the files. Those with no id are called `SPLIT-1` and so on.

    If an id is in several files, its references are merged without duplicates.
    """
    combined: dict[str, Row] = {}
    numbers = itertools.count(1)
    for file in files:
        for id, row in file.rows.items():
            if file.numbered:
                id = f"{split}-{next(numbers)}"
            if id not in combined:
                combined[id] = row
                continue
            first = combined[id]
            first.set_source(row.source, row.place)
            first.references += [text for text in row.references if text not in first.references]
            first.unusable += row.unusable
    return combined


def join_files(files: Sequence[FileRows]) -> dict[str, Row]:
    """Merge files about the same documents: by id where they have ids, or else by position."""
    if len(files) == 1:
        return files[0].rows
    # The first file with ids gives the documents their ids and their order.
    lead = next((file for file in files if not file.numbered), files[0])
    joined = {id: Row(row.place) for id, row in lead.rows.items()}
    for file in files:
        _check_same_documents(file, lead)
        ids = joined if file.numbered else file.rows
        for id, row in zip(ids, file.rows.values(), strict=True):
            joined[id].set_source(row.source, row.place)
            joined[id].references += row.references
            joined[id].unusable += row.unusable
    return joined


def _check_same_documents(file: FileRows, lead: FileRows) -> None:
    difference = ""
    if file.numbered:
        if len(file.rows) == len(lead.rows):
            return
    else:
        unshared_ids = file.rows.keys() ^ lead.rows.keys()
        if not unshared_ids:
            return
        difference = f"; only one has the id {quote(min(unshared_ids))}"
    shorter = file if len(file.rows) < len(lead.rows) else lead
    raise InputError(
        f"{file.name} has {count(len(file.rows), 'document')} and {lead.name} has "
        f"{len(lead.rows):,}{difference}. {shorter.row_count_hint}Each file must be for the same "
        "documents"
    )


def restore_blank_ends(files: Sequence[FileRows], *, allow_missing: bool) -> tuple[str, ...]:
    """Turn blank lines at the end of the shorter files into empty rows, to match the longest file.

    Return the places of the blank lines that all of the files have beyond that length. Each may be
    a document with no reference or a stray line, and becomes a row only with `allow_missing`.
    """
    documents = max(len(file.rows) for file in files)
    leftovers = [file.blank_end[documents - len(file.rows) :] for file in files]
    shared = leftovers[0][: min(map(len, leftovers))]
    if allow_missing:
        documents += len(shared)
    for file in files:
        for place in file.blank_end[: documents - len(file.rows)]:
            file.rows[str(len(file.rows) + 1)] = Row(place)
    return tuple(shared)
