"""Scores on disk, each under its metric's signature and the texts that it read."""

import hashlib
import json
import sqlite3
import warnings
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import closing
from pathlib import Path
from typing import TypeVar

from rocsumm.data.locations import Locations
from rocsumm.errors import DataWarning

FORMAT = 1
Texts = TypeVar("Texts", bound=tuple[str, ...])
T = TypeVar("T")


def cached(
    signature: str,
    wanted: Sequence[Texts],
    compute: Callable[[list[Texts]], Iterable[Mapping[Texts, list[float]]]],
) -> list[list[float]]:
    """The scores of `wanted`. `compute` gets those that are not stored, and yields them in batches.

    Each batch is stored at once, so a run that is stopped loses nothing.
    """
    keys = {texts: _digest(json.dumps([signature, *texts]).encode()) for texts in wanted}
    scores = _with_database(lambda database: _read(database, keys)) or {}
    if missing := [texts for texts in keys if texts not in scores]:
        for batch in compute(missing):
            scores |= batch
            _write({keys[texts]: json.dumps(values).encode() for texts, values in batch.items()})
    return [scores[texts] for texts in wanted]


def cache_file() -> Path:
    return Locations.from_environment().cache / "scores" / f"format-{FORMAT}.sqlite"


def _read(database: sqlite3.Connection, keys: Mapping[Texts, bytes]) -> dict[Texts, list[float]]:
    query = "SELECT CAST(value AS BLOB), CAST(checksum AS BLOB) FROM scores WHERE key = ?"
    return {
        texts: json.loads(value)
        for texts, key in keys.items()
        for value, checksum in database.execute(query, [key])
        if value and checksum == _digest(key + value)  # SQLite would not notice a changed digit
    }


def _write(values: Mapping[bytes, bytes]) -> None:
    rows = [(key, value, _digest(key + value)) for key, value in values.items()]
    _with_database(
        lambda database: database.executemany("REPLACE INTO scores VALUES (?,?,?)", rows)
    )


def _with_database(use: Callable[[sqlite3.Connection], T]) -> T | None:
    """None if the cache cannot be used: a score is never worth less for that."""
    path = cache_file()
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            return _transaction(path, use)
        except (sqlite3.DatabaseError, UnicodeError) as error:
            if _is_sound(error):
                raise
            warnings.warn(f"{path} was damaged, so its scores are computed again.", DataWarning, 2)
            path.unlink(missing_ok=True)
            return _transaction(path, use)
    except (sqlite3.DatabaseError, OSError) as error:
        warnings.warn(f"Scores are not cached, since {path} is unusable: {error}", DataWarning, 2)
        return None


def _transaction(path: Path, use: Callable[[sqlite3.Connection], T]) -> T:
    with closing(sqlite3.connect(path, timeout=60)) as database, database:
        database.execute(
            "CREATE TABLE IF NOT EXISTS scores (key PRIMARY KEY, value, checksum) WITHOUT ROWID"
        )
        return use(database)


def _is_sound(error: Exception) -> bool:
    """Whether the file is whole, and only locked, read-only or on a full disk."""
    causes = ("BUSY", "LOCKED", "READONLY", "FULL", "CANTOPEN", "IOERR", "PERM")
    name: str = getattr(error, "sqlite_errorname", "")
    return name.removeprefix("SQLITE_").startswith(causes)


def _digest(content: bytes) -> bytes:
    return hashlib.blake2b(content, digest_size=16).digest()
