"""The options for reading a user's files, and `SummaryReader`, which cleans each text read."""

import re
from collections.abc import Collection
from dataclasses import dataclass, field

from rocsumm.errors import count
from rocsumm.files import limits
from rocsumm.files.readers.records import listed
from rocsumm.files.readers.values import as_text
from rocsumm.text.answers.markers import without_markers


@dataclass(frozen=True)
class ReadOptions:
    """How to read files of predictions, references and documents.

    Each field up to `source_field` is the command-line option of the same name. The last three are
    not options: the caller sets them to describe a file of predictions.
    """

    allow_missing: bool = False
    """Whether a missing prediction scores 0, and a document with no reference is left out."""
    strip_markers: bool = False
    """Whether markers such as `<t>` and `</s>` are removed from references."""
    as_given: bool = False
    """Whether predictions are scored as written.

    If so, no preamble or reasoning is cut off, and rows are not checked for being out of order.
    """
    encoding: str | None = None
    text_field: str | None = None
    """The field that holds the prediction."""
    id_field: str | None = None
    reference_fields: tuple[str, ...] = ()
    source_field: str | None = None
    needs_all: bool = False
    """Whether every document needs a prediction, so that errors do not suggest --allow-missing."""
    stored: bool = False
    """Whether the file is a leaderboard entry's, where `summary` is always the prediction."""
    holds_references: bool = False
    """Whether the file of predictions is also the file that the references were read from."""


@dataclass
class SummaryReader:
    """Turns one file's values into texts to score, and counts what it did for `log_line`."""

    what: str
    """What messages call each text: "summary" or "reference"."""
    strip_markers: bool = False
    scored_whole: bool = True
    """Whether to refuse a text that is too long to score.

    It is false for a model's raw output, whose length is checked once its answer is extracted.
    """
    _fields: dict[str, None] = field(default_factory=dict, init=False)
    """The fields that texts were taken from, as a set that keeps their order."""
    _stripped: int = field(default=0, init=False)
    """How many texts had markers removed."""

    def text(self, value: object, place: str, name: str = "") -> str:
        """Return a value as a text to score. `name` is the field that it came from, if any."""
        text = as_text(value, place, self.what)
        if name:
            self._fields[name] = None
        if self.strip_markers:
            stripped = without_markers(text)
            if stripped != text:
                self._stripped += 1
                text = re.sub(r"\n+", "\n", stripped)
        if self.scored_whole:
            limits.check_summary(text, place, self.what)
        return text

    def log_line(self, name: str, form: str, number: int, details: str) -> str:
        """Return a line such as `Read a.csv as CSV: 3 summaries in 'output', matched by id.`"""
        line = f"Read {name} as {form}: {self._count(number)}{in_fields(self._fields)}, {details}."
        if self.strip_markers:
            line += f" Removed markers from {self._count(self._stripped)}."
        return line

    def _count(self, number: int) -> str:
        return count(number, self.what, "summaries" if self.what == "summary" else "")


def in_fields(names: Collection[str]) -> str:
    """Return words such as ` in 'text'` to follow a noun in a message, or nothing for no fields."""
    return f" in {listed(names)}" if names else ""
