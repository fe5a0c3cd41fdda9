"""The `Record` that every file format is read into, and how its id and text fields are found."""

import re
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache

from rocsumm.errors import InputError, first_few, quote

ID_NAMES = ("id", "storyid", "story_id", "doc_id")
"""The fields that hold a record's id, unless the user names another."""
_CORPUS_ID = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}|[0-9a-f]{40}")
"""An id of a built-in corpus: a UUID in ROCStories, or a SHA-1 digest in CNN/DailyMail."""


@dataclass(slots=True)  # not frozen, which would slow the reading of every line
class Record:
    """One line, row or list item of a file. Its content is in `fields`, or if none, in `value`."""

    place: str
    """Where the record is in its file, for messages, such as `line 12`."""
    fields: Mapping[str, object] = field(default_factory=dict)
    key: object = None
    """The id, if no field holds it: a mapping's key, a file's name, or the id of `[id, text]`."""
    value: object = None
    """The content of a record with no fields, such as a line of plain text."""


@dataclass(frozen=True)
class Records:
    """The records of one file or Python object. They can be iterated over only once."""

    kind: str
    """The name of the format, such as `JSON Lines`."""
    rows: Iterator[Record]
    encodings: Collection[str] = ()
    """The encoding that the text was read in. A folder's files may have several."""
    skipped_blank_lines: Sequence[int] = ()
    """The line numbers of the blank rows that a table's reader has skipped so far."""

    @property
    def in_encoding(self) -> str:
        """The encoding as words for a message, such as ` in cp1251`. It is empty for Unicode.

        Messages name the encoding so that the user can notice a wrong guess.
        """
        code_pages = sorted(name for name in self.encodings if not name.startswith("utf"))
        return f" in {' and '.join(code_pages)}" if code_pages else ""

    @property
    def form(self) -> str:
        """The format and any unusual encoding, for messages, such as `CSV in cp1251`."""
        return self.kind + self.in_encoding

    def __iter__(self) -> Iterator[Record]:
        return self.rows


@lru_cache(maxsize=1024)
def plain_name(name: str) -> str:
    """Remove case and separators from a field's name, so that `Story ID` equals `storyId`."""
    return re.sub(r"[\W_]+", "", name.lower())


def plain_id(value: object) -> str | None:
    """Return an id as text with no padding, or None if the value cannot be an id."""
    if isinstance(value, str):
        return value.strip().strip("\u200b\ufeff") or None  # a zero-width space, or a BOM
    if isinstance(value, float) and value.is_integer():  # a spreadsheet makes 7.0 of 7
        value = int(value)
    return str(value) if isinstance(value, int) and not isinstance(value, bool) else None


class KnownIds:
    """Finds the id that a file means. Case counts only among ids that differ by case alone."""

    def __init__(self, ids: Collection[str]) -> None:
        self._by_spelling = {id.lower(): id for id in ids} | {id: id for id in ids}

    def find(self, written: str) -> str | None:
        """Return the known id that is written so, or None if there is none."""
        return self._by_spelling.get(written) or self._by_spelling.get(written.lower())


@dataclass(frozen=True)
class Schema:
    """The fields and ids that the caller expects in a file.

    Readers use it to find a table's header, and to tell whether a JSON object's keys are field
    names or ids.
    """

    text_names: tuple[str, ...]
    """The names that the field with the text may have."""
    id_names: tuple[str, ...] = ID_NAMES
    """The names that the field with the id may have."""
    known_ids: Collection[str] = ()
    """The ids that are expected, in lower case."""
    named: tuple[str, ...] = ()
    """The fields that the user named, with options such as `--text-field`."""
    encoding: str | None = None
    """The encoding that the user named with `--encoding`. None means that it is detected."""

    @property
    def paths(self) -> tuple[str, ...]:
        """The fields in `named` that may be paths into a record, such as `a.b`, `*` or `-1`."""
        return tuple(
            name for name in self.named if "." in name or name == "*" or name.lstrip("-").isdigit()
        )

    def is_id(self, value: object) -> bool:
        """Whether a value is an expected id, or has the shape of a built-in corpus's ids."""
        text = (plain_id(value) or "").lower()
        return text in self.known_ids or _CORPUS_ID.fullmatch(text) is not None

    def id_fields(self, names: Iterable[str]) -> list[str]:
        """Return the `names` that match one of `id_names`, ignoring case and separators."""
        return matching(names, self.id_names)

    def text_fields(self, names: Iterable[str]) -> list[str]:
        """Return the `names` that match one of `text_names`, ignoring case and separators."""
        return matching(names, self.text_names)

    def id_of(self, record: Record) -> str | None:
        """Return a record's id, or None if it has none. Refuse an empty or ambiguous id."""
        names = _matching(tuple(record.fields), self.id_names)
        if not names and record.key is None:
            return None
        values = [record.fields[name] for name in names] or [record.key]
        if len(values) > 1:  # a row number called `id` often stands beside the real `storyid`
            values = [value for value in values if self.is_id(value)] or values
            if len({(plain_id(value) or "").lower() for value in values}) > 1:
                raise InputError(
                    f"{record.place}: {listed(names)} could each be the id; choose with --id-field"
                )
        id = plain_id(values[0])
        if id is None:
            raise InputError(f"{record.place}: the id is empty or not text: {quote(values[0])}")
        return id


def matching(names: Iterable[str], wanted: tuple[str, ...]) -> list[str]:
    """Return the `names` that equal one of `wanted`, ignoring case and separators."""
    return list(_matching(tuple(names), wanted))


@lru_cache(maxsize=256)  # the records of a file nearly all have the same names
def _matching(names: tuple[str, ...], wanted: tuple[str, ...]) -> tuple[str, ...]:
    plain = set(map(plain_name, wanted))
    return tuple(name for name in names if plain_name(name) in plain)


def listed(names: Iterable[str]) -> str:
    """Quote the first few field names for a message, as in `'id', 'text'`."""
    return first_few([quote(name) for name in names], most=8) or "none"
