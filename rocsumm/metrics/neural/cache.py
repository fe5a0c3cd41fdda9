"""A cache of neural metrics' scores on disk, keyed by a metric's signature and its input texts."""

import hashlib
import json
import sqlite3
import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import TypeVar

from rocsumm.errors import DataWarning
from rocsumm.files.locations import Locations

FORMAT = 1
"""The version of the database's schema, which is part of its file's name."""
Texts = TypeVar("Texts", bound=tuple[str, ...])
"""The texts that one score depends on, such as a prediction and a reference."""


def cached(
    signature: str,
    wanted: Sequence[Texts],
    compute: Callable[[list[Texts]], Iterable[Mapping[Texts, list[float]]]],
) -> list[list[float]]:
    """Return a list of scores for each item of `wanted`, from the cache or else from `compute`.

    `compute` is given the items that are not stored, and yields their scores in batches. Each
    batch is stored at once, so a run that is stopped keeps its finished batches. An empty list
    means that the item got no score. It is not stored, so the next call tries again.
    """
    keys = {texts: _digest(json.dumps([signature, *texts]).encode()) for texts in wanted}
    scores = _read(keys)
    missing = [texts for texts in keys if texts not in scores]
    if missing:
        for batch in compute(missing):
            scores |= batch
            _store({keys[texts]: numbers for texts, numbers in batch.items() if numbers})
    return [scores[texts] for texts in wanted]


def cache_file() -> Path:
    """Return the path of the SQLite database that holds the scores."""
    return Locations.from_environment().cache / "scores" / f"format-{FORMAT}.sqlite"


def _read(keys: Mapping[Texts, bytes]) -> dict[Texts, list[float]]:
    """Read the scores that are stored under these keys. Leave out any whose checksum is wrong."""
    query = "SELECT CAST(value AS BLOB), CAST(checksum AS BLOB) FROM scores WHERE key = ?"
    scores = {}
    with _errors_as_warnings(), _connection() as database:
        for texts, key in keys.items():
            for value, checksum in database.execute(query, [key]):
                if value and checksum == _digest(key + value):  # SQLite cannot detect damage
                    scores[texts] = json.loads(value)
    return scores


def _store(scores: Mapping[bytes, list[float]]) -> None:
    """Store scores under their keys, in one transaction."""
    rows = []
    for key, numbers in scores.items():
        value = json.dumps(numbers).encode()
        rows.append((key, value, _digest(key + value)))
    with _errors_as_warnings(), _connection() as database:
        database.executemany("REPLACE INTO scores VALUES (?, ?, ?)", rows)
        database.commit()


@contextmanager
def _connection() -> Iterator[sqlite3.Connection]:
    """Open the database, and create it if it is not there."""
    cache_file().parent.mkdir(parents=True, exist_ok=True)
    with closing(sqlite3.connect(cache_file(), timeout=60)) as database:
        database.execute(
            "CREATE TABLE IF NOT EXISTS scores (key PRIMARY KEY, value, checksum) WITHOUT ROWID"
        )
        yield database


@contextmanager
def _errors_as_warnings() -> Iterator[None]:
    """Turn an error of the cache into a warning, since the scores can be computed without it."""
    try:
        yield
    except (sqlite3.Error, OSError, UnicodeError) as error:
        advice = f"Scores are not cached in {cache_file()} ({error}). It is safe to delete."
        warnings.warn(advice, DataWarning, stacklevel=2)


def _digest(content: bytes) -> bytes:
    return hashlib.blake2b(content, digest_size=16).digest()
