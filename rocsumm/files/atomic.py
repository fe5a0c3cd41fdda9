"""The one way to write a file: whole or not at all, and never over the command's own input."""

import hashlib
import json
import os
import re
import shutil
import sys
import uuid
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from contextvars import ContextVar
from pathlib import Path
from typing import IO

from rocsumm.errors import InputError

HIDDEN_PREFIX = ".rocsumm-"
"""The prefix of the hidden files that rocsumm makes, such as locks and half-written files."""
Content = str | bytes | Path
"""What to write into a file: text, bytes, or a copy of another file."""

_STDOUT, _STDERR = 1, 2
_inputs: ContextVar[set[Path] | None] = ContextVar("inputs", default=None)


@contextmanager
def protecting_inputs() -> Iterator[None]:
    """Within this block, refuse to write over any file that was passed to `protect`."""
    token = _inputs.set(set())
    try:
        yield
    finally:
        _inputs.reset(token)


def protect(*paths: Path) -> None:
    """Mark files as inputs of this command, so that they are not overwritten.

    It has no effect outside a `protecting_inputs` block.
    """
    inputs = _inputs.get()
    if inputs is not None:
        inputs.update(path.absolute() for path in paths)


def is_input(path: Path) -> bool:
    """Whether the file was passed to `protect`, under this name or through any link."""
    inputs = _inputs.get() or ()
    return path.is_file() and any(source.exists() and path.samefile(source) for source in inputs)


def check_output(path: Path) -> None:
    """Refuse an output path that is a folder, or one of this command's input files.

    Call it before long work, so that a bad path fails early.
    """
    if path.is_dir():
        raise InputError(f"cannot write {path}: it is a folder")
    if is_input(path):
        raise InputError(f"{path} is also an input; write to another file")


def is_stream(path: Path) -> bool:
    """Whether the path is a pipe, a device or an open descriptor, which is written to directly."""
    return _descriptor(path) is not None or (path.exists() and not path.is_file())


@contextmanager
def atomic_file(path: Path, *, state: bool = False) -> Iterator[IO[bytes]]:
    """Open a hidden temporary file (a draft), which replaces `path` if the block ends normally.

    A pipe or a device is written to directly. `state=True` skips `check_output`, for a file such as
    a cache, which the command both reads and replaces.
    """
    if not state:
        check_output(path)
    with explaining_write_errors(path):
        if is_stream(path):
            with _open_to_append(path) as stream:
                yield stream
            return
        target = path.resolve()  # so that a symbolic link stays one
        draft = target.with_name(f"{HIDDEN_PREFIX}{uuid.uuid4().hex}.draft")
        try:
            target.parent.mkdir(parents=True, exist_ok=True)
            with draft.open("xb") as stream:
                yield stream
                if not stream.closed:
                    sync_to_disk(stream)
            if target.exists():
                shutil.copymode(target, draft)
            draft.replace(target)
        finally:
            with suppress(OSError):
                draft.unlink()


def remove_drafts(folder: Path) -> None:
    """Delete the temporary files that `atomic_file` left in a folder when it was killed."""
    for draft in folder.glob(f"{HIDDEN_PREFIX}*.draft"):
        draft.unlink()


@contextmanager
def locked_folder(folder: Path) -> Iterator[None]:
    """Create the folder if need be, and lock it for this block. Other processes wait for the lock.

    The lock file is deleted afterwards.
    """
    from filelock import FileLock  # slow to import, and most commands lock nothing

    folder.mkdir(parents=True, exist_ok=True)
    lock_file = folder / f"{HIDDEN_PREFIX}lock"
    with FileLock(lock_file):
        try:
            yield
        finally:
            with suppress(OSError):  # a waiting process sees the file gone, and makes a new one
                lock_file.unlink()


def write_files(files: Mapping[Path, Content], *, state: bool = False) -> None:
    """Write all the files under temporary names, and then rename each into place, in order.

    `state` is as in `atomic_file`.
    """
    with ExitStack() as stack:
        # The stack closes its last draft first, hence the reversal.
        for path, content in reversed(list(files.items())):
            stream = stack.enter_context(atomic_file(path, state=state))
            if isinstance(content, Path):
                with content.open("rb") as source:
                    shutil.copyfileobj(source, stream)
            else:
                stream.write(as_bytes(content))
            sync_to_disk(stream)
            stream.close()  # a site has more files than a process may hold open


def write_text(path: Path, text: str, *, state: bool = False) -> None:
    """Write one file as UTF-8, whole or not at all."""
    write_files({path: text}, state=state)


def append_text(path: Path, text: str, *, state: bool = False) -> None:
    """Add text to the end of a log or a report, in one write."""
    if not state:
        check_output(path)
    with explaining_write_errors(path), _open_to_append(path) as stream:
        stream.write(as_bytes(text))


def json_line(row: Mapping[str, object]) -> str:
    """Format a row of JSON Lines, in ASCII so that no console or line splitter can damage it."""
    return json.dumps(row, allow_nan=False) + "\n"


def write_jsonl(path: Path, rows: Iterable[Mapping[str, object]]) -> None:
    """Write the rows as JSON Lines, whole or not at all."""
    with atomic_file(path) as stream:
        stream.writelines(json_line(row).encode() for row in rows)


def as_bytes(content: str | bytes) -> bytes:
    """Encode text as UTF-8. A lone surrogate, which UTF-8 lacks, is written as its escape."""
    if isinstance(content, bytes):
        return content
    return content.encode("utf-8", "backslashreplace")


def sha256_of(path: Path) -> str:
    """Return the SHA-256 of a file in hex, without holding the file in memory."""
    with path.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


def sync_to_disk(stream: IO[bytes]) -> None:
    """Wait until what was written is on the disk, so that a power cut cannot undo it."""
    stream.flush()
    if Path(str(stream.name)).is_file():  # a pipe cannot be synced
        os.fsync(stream.fileno())


@contextmanager
def explaining_write_errors(path: Path) -> Iterator[None]:
    """Turn an `OSError` in this block into an `InputError` that names `path`."""
    try:
        yield
    except BrokenPipeError:  # no failure: the reader, such as `head`, closed the pipe
        raise
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror or error}") from error


def _descriptor(path: Path) -> int | None:
    """Return the file descriptor that a path such as `/dev/stdout` refers to, or None.

    A plain file counts too, if the shell redirected standard output or error to that file.
    """
    if match := re.fullmatch(r"/(?:dev|proc/self)/fd/(\d+)", path.as_posix()):
        return int(match[1])
    for descriptor in (_STDOUT, _STDERR):
        with suppress(OSError):
            if os.path.samestat(path.stat(), os.fstat(descriptor)):
                return descriptor
    return None


def _open_to_append(path: Path) -> IO[bytes]:
    descriptor = _descriptor(path)
    if descriptor is None:
        return path.open("ab")
    sys.stdout.flush()
    return os.fdopen(os.dup(descriptor), "wb")  # reopening the path would lose the file position
