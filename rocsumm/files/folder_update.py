"""Replace a folder's files, so that neither a kill nor a second process can lose data.

Leaderboard entries, task folders and built sites are all written in these steps:

1. `updating` takes a lock, and clears up after any update that was killed.
2. `FolderUpdate.add` writes each new file into a hidden draft folder, where no reader looks.
3. One rename makes all of them current. Readers take no lock, and see the old files or the new.

What is renamed in step 3 depends on how readers find the files. An entry or a task has an `Index`
file that lists them, so `commit` replaces that file. A site has none, so `swap` replaces the
folder.
"""

import json
import os
import re
import shutil
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from rocsumm.errors import InputError
from rocsumm.files.atomic import (
    HIDDEN_PREFIX,
    as_bytes,
    explaining_write_errors,
    is_input,
    locked_folder,
    remove_drafts,
    sha256_of,
    sync_to_disk,
    write_files,
)

_JOURNAL = f"{HIDDEN_PREFIX}journal"
"""The file that lists what `commit` is adding or removing, for cleaning up after a kill."""
_JOURNAL_FORMAT = 1
_MAX_JOURNAL_BYTES = 64 * 2**10


@dataclass(frozen=True)
class Index:
    """A folder's index: the file that lists its current data files, such as `submission.toml`."""

    name: str
    data_names: re.Pattern[str]
    """Matches the path of any data file, relative to the folder. No other file is ever deleted."""
    parse: Callable[[bytes], Collection[str] | None]
    """Takes the index's bytes, and returns the files that it lists, or None if it is broken."""
    spare_prefix: str = ""
    """The prefix of the spare name that a new data file has while the old file is still in use."""


class FolderUpdate:
    """The new files of a folder, which wait in a hidden draft folder. Get one from `updating`."""

    def __init__(self, folder: Path, index: Index | None, beside: bool) -> None:
        self.folder = folder
        self.beside = beside
        self.files: dict[str, Path] = {}
        """The path in the draft folder of each added file, by the file's name."""
        self._index = index
        self._old = folder.parent / f"{HIDDEN_PREFIX}{folder.name}.old"
        if beside:
            self.draft = self._old.with_suffix(".new")
        else:
            self.draft = folder / f"{HIDDEN_PREFIX}new"

    def add(self, name: str, content: str | bytes | Iterable[str]) -> None:
        """Write one new file into the draft folder. An iterable is written piece by piece."""
        chunks = [content] if isinstance(content, str | bytes) else content
        self.files[name] = self.draft / name
        with explaining_write_errors(self.folder / name):
            _write_chunks(self.draft / name, chunks)

    def swap(self, keep: Iterable[Path] = ()) -> bool:
        """Replace the folder with the draft folder, and return True.

        Of the old folder, only the files in `keep` stay. They must be at its top level. Return
        False, with the folder unchanged, if it cannot be moved or the draft is inside it.
        """
        if not self.beside:
            return False
        if self.folder.exists():
            try:
                shutil.copymode(self.folder, self.draft)
                for path in keep:
                    os.link(path, self.draft / path.name, follow_symlinks=False)
                self.folder.rename(self._old)
            except OSError:  # such as a mount point, or a disk without hard links
                return False
        self.draft.rename(self.folder)
        return True

    def commit(
        self, index_text: Callable[[Mapping[str, str]], str], remove: Collection[str] = ()
    ) -> list[str]:
        """Move the added files in, and replace the index. Return the changed files' names.

        `index_text` takes a mapping from each added file's name to its name on disk, and returns
        the index's text. The files in `remove` are deleted once the index no longer lists them.
        """
        index = self._index
        if index is None:
            raise TypeError("only a folder with an index can be committed")
        final_names = {name: name for name in self.files}
        if not self.folder.exists():
            self.add(index.name, index_text(final_names))
            self.draft.rename(self.folder)
            return list(final_names)

        changed = [name for name in self.files if self._differs(name)]
        listed = self._listed(index) or ()
        in_use = [name for name in changed if name in listed or (self.folder / name).exists()]
        spare_names = {name: self._spare_name(name, index) for name in in_use}
        first_names = final_names | spare_names
        journal = {
            "format": _JOURNAL_FORMAT,
            "files": sorted({*remove, *(first_names[name] for name in changed)}),
        }
        with explaining_write_errors(self.folder):
            _write_chunks(self.folder / _JOURNAL, [json.dumps(journal)])

        # A file that the old index may name cannot be overwritten yet, so it gets a spare name.
        # Readers see the new files from the moment that the index is replaced.
        files = {self.folder / first_names[name]: self.files[name] for name in changed}
        write_files({**files, self.folder / index.name: index_text(first_names)}, state=True)
        if spare_names:  # the index no longer lists the old files, so they can be replaced
            files = {self.folder / name: self.files[name] for name in spare_names}
            write_files({**files, self.folder / index.name: index_text(final_names)}, state=True)
        self._remove_journaled(index)
        return changed

    def clean_up(self) -> None:
        """Remove an update's leftover files, whether it ended, failed or was killed.

        If it was killed after moving the old folder aside, and no folder took its place, move the
        old folder back.
        """
        if self.beside and self._old.exists():
            self._restore_or_remove_old()
        shutil.rmtree(self.draft, ignore_errors=True)
        # We hold the lock, so any other draft here is a leftover too. Keep one that has a `.old`
        # folder beside it: `_restore_or_remove_old` needs it to see that a swap was cut short.
        for draft in self.draft.parent.glob(f"{HIDDEN_PREFIX}*new"):
            if not draft.with_suffix(".old").exists():
                shutil.rmtree(draft, ignore_errors=True)
        if self._index is not None:
            self._remove_journaled(self._index)

    def _restore_or_remove_old(self) -> None:
        """Recover from a killed swap: restore the old folder, or delete it if the swap ended."""
        if not self.folder.exists():
            self._old.rename(self.folder)
        elif self.draft.exists():
            raise InputError(
                f"a command was killed while it replaced {self.folder}, and the earlier files are "
                f"in {self._old}. Take your own files out of that folder, and delete it"
            )
        else:
            shutil.rmtree(self._old, ignore_errors=True)

    def _remove_journaled(self, index: Index) -> None:
        """Delete the files that the journal names and the index does not, and then the journal."""
        journal = self.folder / _JOURNAL
        if not os.path.lexists(journal):
            return
        names = journaled_files(self.folder, index.data_names)
        listed = self._listed(index)
        for name in names:
            path = self.folder / name
            if listed is not None and name not in listed and not is_input(path):
                path.unlink(missing_ok=True)
        for parent in {self.folder, *((self.folder / name).parent for name in names)}:
            remove_drafts(parent)
        journal.unlink()

    def _listed(self, index: Index) -> Collection[str] | None:
        """The data files that the index on disk lists, or None if it is too broken to tell."""
        path = self.folder / index.name
        return index.parse(path.read_bytes()) if path.exists() else ()

    def _differs(self, name: str) -> bool:
        """Whether the file is missing from the folder, or differs from its draft."""
        path = self.folder / name
        return not path.is_file() or sha256_of(path) != sha256_of(self.files[name])

    def _spare_name(self, name: str, index: Index) -> str:
        """Return an unused temporary name for a new file, in the same folder as `name`."""
        path = self.folder / name
        taken = [path.name, *(other.name for other in path.parent.glob("*"))]
        return Path(name).with_name(free_name(index.spare_prefix + path.name, taken)).as_posix()


@contextmanager
def updating(folder: Path, index: Index | None = None, *, beside: bool) -> Iterator[FolderUpdate]:
    """Lock a folder and start an update of it. Nothing changes until `commit` or `swap`.

    With `beside`, the lock and the draft folder are made in the folder's parent. `swap` needs that,
    and a new folder then appears all at once. Without it, nothing is written outside the folder.
    """
    update = FolderUpdate(folder, index, beside)
    with locked_folder(update.draft.parent):
        update.clean_up()
        try:
            with explaining_write_errors(folder):
                # An existing folder may be private, so others may not look into its draft.
                update.draft.mkdir(mode=0o700 if folder.exists() else 0o777)
            yield update
        finally:
            update.clean_up()


def journaled_files(folder: Path, data_names: re.Pattern[str]) -> set[str]:
    """Return the data files that an unfinished `FolderUpdate.commit` was adding or removing.

    Only names that match `data_names` are returned, since the journal file that lists them may have
    come in a stranger's pull request.
    """
    journal = folder / _JOURNAL
    # A half-written journal counts as empty, since `commit` touches no file until it is complete.
    with suppress(OSError, ValueError, LookupError, TypeError, RecursionError):
        if not journal.is_symlink() and journal.stat().st_size <= _MAX_JOURNAL_BYTES:
            names = json.loads(journal.read_bytes())["files"]
            return {name for name in names if data_names.fullmatch(name)}
    return set()


def free_name(name: str, taken: Iterable[str]) -> str:
    """Return a JSON Lines file's name if it is not taken, or else `NAME.2.jsonl` and so on."""
    lowered = {other.lower() for other in taken}  # some disks do not tell cases apart
    candidate = name
    number = 1
    while candidate.lower() in lowered:
        number += 1
        stem, extension, compression = name.rpartition(".jsonl")
        candidate = f"{stem}.{number}{extension}{compression}"
    return candidate


def _write_chunks(path: Path, chunks: Iterable[str | bytes]) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("wb") as stream:
        stream.writelines(map(as_bytes, chunks))
        sync_to_disk(stream)
