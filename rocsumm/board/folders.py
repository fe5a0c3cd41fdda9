"""Find the entries in a submissions folder, and check the names, kinds and sizes of their files.

A pull request controls that folder, so no symbolic link in it is ever followed.
"""

import stat
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from rocsumm.errors import InputError, quote
from rocsumm.files.atomic import HIDDEN_PREFIX
from rocsumm.scoring.entry import (
    FOLDER_NAME,
    MAX_PREDICTIONS_BYTES,
    MAX_TEXT_BYTES,
    PREDICTIONS_NAME,
    README,
)
from rocsumm.scoring.system import METADATA_FILE
from rocsumm.tasks import TASKS, Task
from rocsumm.text import escaping

TEXT_TOO_LARGE = f"it is over the limit of {MAX_TEXT_BYTES >> 10} KB; shorten it"
_IS_A_LINK = "it is a symbolic link; put the real thing in its place"
_IGNORED_FILES = (".DS_Store", ".gitkeep", "Thumbs.db")


@dataclass(frozen=True)
class Problem:
    """One reason why `rocsumm submissions check` refuses an entry."""

    place: str
    """Where it is, such as `task/entry/file`."""
    message: str

    def __str__(self) -> str:
        return escaping.one_line(f"{self.place}: {self.message}")


@dataclass(frozen=True)
class EntryFolder:
    """The folder of one entry, which need not exist yet."""

    task: Task
    path: Path

    @property
    def key(self) -> str:
        """The entry's name in messages: `task/folder`."""
        return f"{self.task.name}/{self.path.name}"

    def problem(self, file: str, message: str) -> Problem:
        """Describe a problem with one file, or with the whole entry if `file` is empty."""
        return Problem(f"{self.key}/{file}" if file else self.key, message)

    def children(self) -> list[Path]:
        """Return the folder's items, except files to ignore, such as `.DS_Store`."""
        return _children(self.path)

    def files(self) -> tuple[dict[str, Path], list[Problem]]:
        """Return the files that are safe to open, by name, and what is wrong with the others."""
        safe = {}
        problems = []
        for path in self.children():
            if fault := _file_fault(path):
                problems.append(self.problem(path.name, fault))
            else:
                safe[path.name] = path
        return safe, problems


def discover(root: Path, only: Task | None = None) -> tuple[list[EntryFolder], list[Problem]]:
    """Return the entry folders under `root`, and a problem for each item that is not one.

    `root` may be a submissions folder, a task's folder within it, or one entry. With `only`, the
    entries of other tasks are skipped.
    """
    if root.is_symlink():
        return [], [Problem(root.name, _IS_A_LINK)]
    if not root.is_dir():
        raise InputError(f"there is no folder {root}; `rocsumm submit` makes one")
    folders = []
    problems = []
    for item in _walk(root.resolve(), only):
        if isinstance(item, Problem):
            problems.append(item)
        elif only in (None, item.task):
            folders.append(item)
    return folders, problems


def _walk(root: Path, only: Task | None) -> Iterator[EntryFolder | Problem]:
    is_entry = (root / METADATA_FILE).exists()
    if only and only.folder:  # a user's own task has no <task>/ level above its entries
        yield from [_entry(only, root)] if is_entry else _entries(only, root)
    elif is_entry and root.parent.name in TASKS:
        yield _entry(TASKS[root.parent.name], root)
    elif root.name in TASKS and any(root.glob(f"*/{METADATA_FILE}")):
        yield from _task_entries(root)
    else:
        for path in _children(root):
            if only is None or path.name == only.name:
                yield from _task_entries(path)


def _task_entries(path: Path) -> Iterator[EntryFolder | Problem]:
    """The entries in `path`, which should be a folder with a built-in task's name."""
    if path.is_symlink():
        yield Problem(path.name, _IS_A_LINK)
    elif path.name in TASKS and path.is_dir():
        yield from _entries(TASKS[path.name], path)
    elif path.name != README or not path.is_file():
        yield Problem(
            path.name, f"move it to <task>/<name>/, where the task is one of {', '.join(TASKS)}"
        )


def _entries(task: Task, parent: Path) -> Iterator[EntryFolder | Problem]:
    seen = set()
    for path in _children(parent):
        if path.name.lower() in seen:
            place = f"{task.name}/{path.name}"
            yield Problem(place, "another entry differs only in case; rename it")
        elif not (task.folder and path.name == README):
            yield _entry(task, path)
        seen.add(path.name.lower())


def _entry(task: Task, path: Path) -> EntryFolder | Problem:
    folder = EntryFolder(task, path)
    if path.is_symlink():
        return folder.problem("", _IS_A_LINK)
    if not path.is_dir():
        return folder.problem("", "a submission is a folder; make one with `rocsumm submit`")
    if not FOLDER_NAME.fullmatch(path.name):
        return folder.problem(
            "", f"rename {quote(path.name)} with up to 80 letters, digits, '.', '_' and '-'"
        )
    return folder


def _children(folder: Path) -> list[Path]:
    """List a folder's items, except `_IGNORED_FILES` and the hidden working files of `submit`.

    A symbolic link is listed whatever its name, so that it can be refused.
    """
    children = []
    for path in sorted(folder.iterdir()):
        ignored = path.name in _IGNORED_FILES or path.name.startswith(HIDDEN_PREFIX)
        if not ignored or path.is_symlink():
            children.append(path)
    return children


def _file_fault(path: Path) -> str:
    """Why an entry may not hold this file, or "" if it may."""
    status = path.lstat()
    if stat.S_ISLNK(status.st_mode):
        return _IS_A_LINK
    is_run = PREDICTIONS_NAME.fullmatch(path.name)
    if not stat.S_ISREG(status.st_mode) or not (is_run or path.name in (METADATA_FILE, README)):
        allowed = f"{METADATA_FILE}, {README}, .jsonl and .jsonl.gz files"
        return f"remove it: a submission holds only {allowed}"
    if is_run and status.st_size > MAX_PREDICTIONS_BYTES:
        return f"it is over the limit of {MAX_PREDICTIONS_BYTES >> 20} MB; gzip it"
    if not is_run and status.st_size > MAX_TEXT_BYTES:
        return TEXT_TOO_LARGE
    return ""
