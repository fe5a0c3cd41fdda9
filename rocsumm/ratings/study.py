"""A study in which people rate the summaries of two systems, A and B, without knowing whose.

Each `Item` shows a document and its two summaries. The `Key` records which system wrote which.
"""

import hashlib
import json
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path

from rocsumm.errors import InputError, check_format
from rocsumm.files.readers.text_file import read_text
from rocsumm.tasks.budgets import seeded_order
from rocsumm.tasks.documents import Document

FORMAT = 1
"""The version of the key file's format."""
DIMENSIONS = {"fluency": "fluency", "information": "quality"}
"""The aspects that raters judge. Each maps to its name in the answer files, which is SummAE's."""
SCALE = range(1, 6)
"""The ratings that a rater can give."""
HUMAN = "human"
"""The name of the system whose summary of each document is its first reference."""


@dataclass(frozen=True)
class Item:
    """What a rater sees of one document. The fields are the columns of `batch.csv`."""

    item: str
    """The item's name, which reveals neither the document nor the systems."""
    story: str
    """The source, whether or not it is a story."""
    model_0: str
    """The summary that is shown first."""
    model_1: str
    """The summary that is shown second."""


@dataclass(frozen=True)
class Assignment:
    """The secret record of one `Item`: which document it shows, and which system comes first."""

    item: str
    """The item's name."""
    id: str
    """The document's id."""
    a_position: int
    """0 if system A is `model_0`, and 1 if it is `model_1`."""
    texts: str
    """A digest of the source and both summaries, to identify answers that lack the item's name."""


@dataclass(frozen=True)
class Key:
    """The content of `key.json`: which system wrote each summary. Raters must not see it."""

    a: str
    """The name of system A."""
    b: str
    """The name of system B."""
    task: str
    split: str
    seed: int
    """The seed that chose and shuffled the documents."""
    raters: int
    """How many raters each item should get."""
    items: tuple[Assignment, ...]

    def to_json(self) -> str:
        """Write the key as the text of its file."""
        return json.dumps({"format": FORMAT, **asdict(self)}, indent=1) + "\n"

    @classmethod
    def read(cls, path: Path) -> "Key":
        """Read a key file, or raise an `InputError` if the file is not a valid key."""
        not_a_key = InputError(f"{path} is not a key from `rocsumm human-eval prepare`")
        try:
            content = json.loads(read_text(path))
            check_format(content.pop("format"), FORMAT)
            items = tuple(Assignment(**fields) for fields in content.pop("items"))
            key = cls(**content, items=items)
        except InputError as error:
            raise InputError(f"the key {path}: {error}") from None
        except (ValueError, TypeError, LookupError, AttributeError, RecursionError):
            raise not_a_key from None
        if not isinstance(key.raters, int) or any(item.a_position not in (0, 1) for item in items):
            raise not_a_key
        return key


def texts_digest(*texts: str) -> str:
    """Hash texts to 16 hexadecimal digits. Differences in white space do not change the hash."""
    plain = [" ".join(text.split()) for text in texts]
    return hashlib.sha256(json.dumps(plain).encode()).hexdigest()[:16]


def sample_documents(documents: Sequence[Document], n: int, seed: int) -> list[Document]:
    """Choose `n` documents, in shuffled order. Studies with one seed get the same documents."""
    if n > len(documents):
        raise InputError(f"--n is {n:,}, but there are only {len(documents):,} documents")
    if blank := [document.id for document in documents if not document.text]:
        raise InputError(f"raters need each document's text, and {blank[0]} has none")
    by_id = {document.id: document for document in documents}
    return [by_id[id] for id in seeded_order(by_id, seed)[:n]]


def blind(
    documents: Sequence[Document], systems: Mapping[str, Mapping[str, str]], seed: int
) -> tuple[list[Item], tuple[Assignment, ...]]:
    """Return the items that raters see, and the secret record of each item's systems.

    `systems` maps the names of A and B to their summaries by id. Each system comes first in half
    of the items, so that position favours neither.
    """
    a, b = systems.values()
    ids = [document.id for document in documents]
    # Items' names come from a digest of the whole study, so that two studies never share one.
    study = texts_digest(*systems, str(seed), *(a[id] + b[id] for id in ids))
    shuffled = sorted(ids, key=lambda id: texts_digest(id, study))
    b_comes_first = set(shuffled[: len(ids) // 2])
    items = []
    assignments = []
    for document in documents:
        id = document.id
        name = "i" + texts_digest(study, id)[:10]  # a spreadsheet never takes "i..." for a number
        a_position = 1 if id in b_comes_first else 0
        shown = (a[id], b[id]) if a_position == 0 else (b[id], a[id])
        items.append(Item(name, document.text, *shown))
        assignments.append(Assignment(name, id, a_position, texts_digest(document.text, *shown)))
    return items, tuple(assignments)
