"""Documents, their references, and the splits that they form."""

import hashlib
import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

from rocsumm.errors import InputError
from rocsumm.text.sentences import RULES, Splitter

_ROWS_IN_A_PIECE = 1000


@dataclass(frozen=True, init=False)
class Document:
    """A text to summarize, with its id. It is all that a system sees, and holds no reference."""

    id: str
    text: str
    splitter: Splitter = field(compare=False, repr=False)

    def __init__(
        self, id: str, text: str, sentences: Sequence[str] | None = None, splitter: Splitter = RULES
    ) -> None:
        """Make a document. Give `sentences` if the corpus marks them, or else a `splitter`."""
        # The class is frozen, so write to `__dict__`, where `cached_property` keeps its value too.
        vars(self).update(id=id, text=text, splitter=splitter)
        if sentences is not None:
            vars(self)["sentences"] = tuple(sentences)

    @cached_property
    def sentences(self) -> tuple[str, ...]:
        """The document's sentences. Unless the corpus marks them, they are split on first use."""
        return tuple(self.splitter.split(self.text))


@dataclass(frozen=True)
class Example:
    """A document with its reference summaries. A training example may have none."""

    document: Document
    references: tuple[str, ...]

    @property
    def id(self) -> str:
        """The document's id."""
        return self.document.id

    @property
    def text(self) -> str:
        """The document's text."""
        return self.document.text

    @property
    def sentences(self) -> tuple[str, ...]:
        """The document's sentences."""
        return self.document.sentences

    def split_by(self, splitter: Splitter) -> "Example":
        """Return this example with its sentences found by `splitter`."""
        if splitter == self.document.splitter:
            return self
        return replace(self, document=Document(self.id, self.text, splitter=splitter))


@dataclass(frozen=True)
class Split:
    """The examples that a set of predictions is scored on."""

    task: str
    """The name of the task that the split belongs to."""
    name: str
    """The split's name, such as `test`. It is `custom` for a user's `--references`."""
    examples: tuple[Example, ...]
    warnings: tuple[str, ...] = ()
    """Warnings about this copy of the data, such as that it is partial. Results repeat them."""
    numbered: bool = False
    """Whether the ids are row numbers, because the user's file had no ids."""
    ignored_ids: tuple[str, ...] = ()
    """The ids whose predictions are ignored: those past `--limit`, or with no reference."""
    row_ids: tuple[str, ...] = ()
    """The id for each row of a predictions file that has no ids, up to `--limit`.

    Unlike `ids`, it includes the documents that were left out for having no reference. It is empty
    if no reference was left out, and the rows then follow `ids`.
    """
    blank_end: tuple[str, ...] = ()
    """The blank lines at the end of the references file, each as in `gold.txt: line 9`.

    Each may be a document with no reference, or only a stray line.
    """
    row_count_hint: str = ""
    """A hint to add to the error when predictions without ids have the wrong number of rows.

    It names a blank row that was skipped in a table of references, and is otherwise empty.
    """

    def first(self, limit: int) -> "Split":
        """Return the split cut to its first `limit` documents.

        Documents that were left out for having no reference count too, since a file of predictions
        has rows for them.
        """
        rows = self.row_ids or self.ids
        if limit >= len(rows):
            return self
        past_limit = set(rows[limit:])
        examples = tuple(example for example in self.examples if example.id not in past_limit)
        if not examples:
            raise InputError(f"of the first {limit:,} documents, none has a reference")
        warning = f"These are only the first {limit:,} documents of {len(rows):,}."
        return replace(
            self,
            examples=examples,
            warnings=(*self.warnings, warning),
            ignored_ids=(*self.ignored_ids, *self.ids[len(examples) :]),
            row_ids=self.row_ids[:limit],
        )

    @cached_property
    def ids(self) -> tuple[str, ...]:
        """The id of each example."""
        return tuple(example.id for example in self.examples)

    @cached_property
    def documents(self) -> list[Document]:
        """The document of each example."""
        return [example.document for example in self.examples]

    @cached_property
    def references(self) -> list[tuple[str, ...]]:
        """The references of each example."""
        return [example.references for example in self.examples]

    @cached_property
    def fingerprint(self) -> str:
        """A digest of the examples' ids and references, whatever the order of the examples.

        For an example with no references, the source text is used instead.
        """
        rows = []
        for example in self.examples:
            texts = example.references or (example.text,)
            rows.append((example.id, *texts))
        return fingerprint(rows)

    def __str__(self) -> str:
        return f"{self.task} {self.name}"


def sources_fingerprint(documents: Iterable[Document]) -> str:
    """Return a digest of the documents' ids and texts, in any order."""
    return fingerprint([document.id, document.text] for document in documents)


def fingerprint(rows: Iterable[Sequence[str]]) -> str:
    """Return a digest of twelve hex digits that depends on the rows but not on their order."""
    ordered = sorted(map(tuple, rows))
    # This hashes `json.dumps(ordered)` in pieces, which saves two copies of a large corpus.
    digest = hashlib.sha256(b"[")
    for start in range(0, len(ordered), _ROWS_IN_A_PIECE):
        piece = json.dumps(ordered[start : start + _ROWS_IN_A_PIECE])[1:-1]
        digest.update(f", {piece}".encode() if start else piece.encode())
    digest.update(b"]")
    return digest.hexdigest()[:12]
