"""Write a command's files into a folder that may also hold the user's own files.

A hidden manifest holds the SHA-256 of each file that the command wrote. A file is replaced or
removed only if it still has that digest. `--force` lets the command replace any file.
"""

import hashlib
import json
import os
from collections.abc import Collection, Iterable, Mapping
from contextlib import AbstractContextManager, nullcontext, suppress
from dataclasses import dataclass
from pathlib import Path

from rocsumm.errors import InputError, check_format
from rocsumm.files.atomic import (
    HIDDEN_PREFIX,
    Content,
    as_bytes,
    check_output,
    locked_folder,
    remove_drafts,
    sha256_of,
    write_files,
)
from rocsumm.files.folder_update import FolderUpdate, updating

FORMAT = 2
Manifest = dict[str, list[str]]
"""The SHA-256 of each file that the command wrote, by the file's name.

During a write a file has two digests, for its old content and its new.
"""


@dataclass(frozen=True)
class OutputFolder:
    """One command's files in a folder. The user's files, and other commands', are left alone."""

    path: Path
    writer: str
    """A short name for the command. Each has its own manifest, so several can share a folder."""
    force: bool = False
    """Whether to replace files that the command did not write, or that were edited since."""

    @property
    def manifest(self) -> Path:
        """The hidden file that lists what the command wrote here."""
        return self.path / f"{HIDDEN_PREFIX}{self.writer}.json"

    def check(self, files: Mapping[str, Content]) -> None:
        """Raise the error that `write` would raise for these files, and write nothing."""
        self._check(self._read_manifest(), _digests(files))

    def write(self, files: Mapping[str, Content], *, prune: bool = False) -> list[Path]:
        """Write the files one by one, and return the existing files whose content changed.

        A name may be an absolute path, for a file outside the folder. With `prune`, files that the
        command wrote earlier are removed unless they are in `files`.
        """
        digests = _digests(files)
        # Files outside the folder are checked first, so that a refusal leaves no empty folder.
        # Files inside it are checked under the lock, since another write may be half done.
        self._check({}, {name: digests[name] for name in files if Path(name).is_absolute()})
        with locked_folder(self.path):
            return self._write_locked(files, digests, prune)

    def check_replace_all(self, files: Mapping[str, Content]) -> None:
        """Raise the error that `replace_all` would raise for these files, and write nothing."""
        with self._updating():
            self.check(files)

    def replace_all(self, files: Iterable[tuple[str, str]]) -> None:
        """Replace all of the command's files in one step, with these (name, text) pairs.

        Each text is written to a draft folder as it comes, and that folder is then renamed. If the
        old folder cannot be moved, or holds a folder of the user's such as `.git`, the files are
        replaced one by one instead.
        """
        with self._updating() as update:
            for name, text in files:
                update.add(name, text)
            drafts = dict(update.files)
            digests = _digests(drafts)
            if update.beside and self._swap(update, digests):
                return
            # With `beside`, the update has locked only the parent, so lock the folder too.
            with locked_folder(self.path) if update.beside else nullcontext():
                self._write_locked(drafts, digests, prune=True)

    def _updating(self) -> AbstractContextManager[FolderUpdate]:
        folder = self.path.resolve()
        # Never swap a folder that holds the current directory: the shell would be left in a
        # deleted folder.
        movable = not Path.cwd().is_relative_to(folder) and os.access(folder.parent, os.W_OK)
        return updating(folder, beside=movable or not folder.exists())

    def _swap(self, update: FolderUpdate, digests: Mapping[str, str]) -> bool:
        """Replace the folder with the update's draft folder, and keep the user's files.

        Return False if the folder cannot be moved, or the user has a subfolder or a file in one.
        """
        old = self._read_manifest()
        self._check(old, digests)
        users_files = self._users_files(old, digests)
        if any(path.parent != self.path or path.is_dir() for path in users_files):
            return False
        update.add(self.manifest.name, _manifest_text(_as_manifest(digests)))
        return update.swap(keep=users_files)

    def _write_locked(
        self, files: Mapping[str, Content], digests: Mapping[str, str], prune: bool
    ) -> list[Path]:
        old = self._read_manifest()
        changed = self._check(old, digests)
        if prune:
            for folder in {(self.path / name).parent for name in (*old, *files)}:
                remove_drafts(folder)
        # Both versions of a file count as ours until all are in place, in case this is killed.
        both = {name: [*old.get(name, ()), digest] for name, digest in digests.items()}
        self._write_manifest(old | both)
        write_files({self.path / name: content for name, content in files.items()})
        if prune:
            for name in old.keys() - files.keys():
                if _digest_on_disk(self.path / name) in old[name]:
                    (self.path / name).unlink()
            old = {}
        self._write_manifest(old | _as_manifest(digests))
        return changed

    def _check(self, old: Manifest, digests: Mapping[str, str]) -> list[Path]:
        """Return the existing files whose content would change, given the new content's `digests`.

        Without `force`, refuse to change a file whose digest is not in the `old` manifest.
        """
        changed = []
        for name, digest in digests.items():
            path = self.path / name
            check_output(path)
            on_disk = _digest_on_disk(path)
            if on_disk in (None, digest):
                continue
            if on_disk not in old.get(name, ()) and not self.force:
                raise _refusal(path, "was not written by this command, or was changed since")
            changed.append(path)
        return changed

    def _users_files(self, old: Manifest, names: Collection[str]) -> list[Path]:
        """List the files and folders that this command did not write, or that were edited since.

        Files in `names` are left out, since they are about to be replaced.
        """
        our_folders: set[Path] = set()
        for name in (*old, *names):
            our_folders.update(self.path / parent for parent in Path(name).parents)
        users_files = []
        for folder in filter(Path.is_dir, our_folders):
            for path in folder.iterdir():
                if path == self.manifest or (path in our_folders and not path.is_symlink()):
                    continue
                name = path.relative_to(self.path).as_posix()
                if name not in names and _digest_on_disk(path) not in old.get(name, ()):
                    users_files.append(path)
        return users_files

    def _read_manifest(self) -> Manifest:
        """Read the manifest. A missing or damaged manifest is treated as empty."""
        with suppress(OSError, json.JSONDecodeError, UnicodeError, LookupError, TypeError):
            stored = json.loads(self.manifest.read_bytes())
            root = self.path.resolve()
            names = [
                name for name in stored["files"] if (root / name).resolve().is_relative_to(root)
            ]
            if stored["format"] == 1:  # a site of 0.1.0 lists names only, so all count as unchanged
                return {name: [_digest_on_disk(root / name) or ""] for name in names}
            check_format(stored["format"], FORMAT, self.manifest)
            return {name: list(stored["files"][name]) for name in names}
        return {}

    def _write_manifest(self, manifest: Manifest) -> None:
        write_files({self.manifest: _manifest_text(manifest)}, state=True)


def refuse_changes(files: Mapping[Path, Content], why: str, *, force: bool) -> None:
    """Raise an error if a file exists with other content than that in `files`, unless `force`.

    Unlike `OutputFolder`, it does not matter who wrote the file. `why` follows the file's name in
    the message.
    """
    for path, content in files.items():
        check_output(path)
        if not force and _digest_on_disk(path) not in (None, _digest(content)):
            raise _refusal(path, why)


def _refusal(path: Path, why: str) -> InputError:
    return InputError(
        f"{path} {why}, so nothing was written. Move it, write to another folder, or replace it "
        "with --force"
    )


def _as_manifest(digests: Mapping[str, str]) -> Manifest:
    return {name: [digest] for name, digest in digests.items()}


def _manifest_text(manifest: Manifest) -> str:
    inside = {name: digests for name, digests in manifest.items() if not Path(name).is_absolute()}
    return json.dumps({"format": FORMAT, "files": inside}, sort_keys=True) + "\n"


def _digest_on_disk(path: Path) -> str | None:
    return sha256_of(path) if path.is_file() else None


def _digests(files: Mapping[str, Content]) -> dict[str, str]:
    return {name: _digest(content) for name, content in files.items()}


def _digest(content: Content) -> str:
    if isinstance(content, Path):
        return sha256_of(content)
    return hashlib.sha256(as_bytes(content)).hexdigest()
