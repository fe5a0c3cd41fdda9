"""Write predictions into a leaderboard entry's folder. This is the core of `rocsumm submit`.

They become one run: a file of predictions for one split, training budget and seed.
"""

import datetime
import gzip
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from rocsumm.board.benchmark_cache import BenchmarkCache
from rocsumm.board.folders import TEXT_TOO_LARGE, EntryFolder
from rocsumm.board.metadata_edit import edit_metadata
from rocsumm.board.names import ascii_part, folder_name, skeleton
from rocsumm.board.review import check_entry_size, run_faults
from rocsumm.errors import CheckFailed, InputError, naming_source, quote
from rocsumm.files.atomic import is_input
from rocsumm.files.folder_update import Index, free_name, updating
from rocsumm.files.readers.unpacking import open_unpacked
from rocsumm.files.toml_file import parse_toml
from rocsumm.scoring.baselines.registry import BASELINES
from rocsumm.scoring.entry import (
    FOLDER_NAME,
    MAX_PREDICTIONS_BYTES,
    MAX_TEXT_BYTES,
    PREDICTIONS_NAME,
    README,
    TEMPLATE,
    Submission,
    SubmittedRun,
    documents_fingerprint,
    outdated_runs,
    parse_format,
    run_file_content,
    run_file_name,
)
from rocsumm.scoring.result import Result
from rocsumm.scoring.system import METADATA_FILE
from rocsumm.tasks import Task

_GZIP_FROM_BYTES = 2**20


@dataclass(frozen=True)
class Submitted:
    """An entry as `submit` left it, and warnings about what may be a mistake."""

    submission: Submission
    warnings: list[str]


def locate(root: Path, task: Task, name: str, *, replacing: bool) -> EntryFolder:
    """Return the folder of the entry with this name. Unless `replacing`, it must be a new entry."""
    slug = folder_name(name)
    if not FOLDER_NAME.fullmatch(slug) or ".." in name or name.startswith(("/", "\\")):
        raise InputError(f"the name {quote(name)} needs letters or digits, and is not a path")
    parent = task.entries(root)
    folder = EntryFolder(task, _in_any_case(parent, slug))
    if ascii_part(name) not in ("", slug):
        # An older entry's folder may lack the hash that `folder_name` adds. Keep using that folder.
        earlier = EntryFolder(task, _in_any_case(parent, ascii_part(name)))
        if _has_name(earlier, name):
            folder = earlier
    if folder.path.is_symlink() or folder.path.is_file():
        raise InputError(f"{folder.path} is in the way, and is not a submission")
    if not replacing:
        _refuse_existing(folder)
    return folder


def _in_any_case(parent: Path, name: str) -> Path:
    """The path of this name in `parent`, spelled as it is on disk if it exists."""
    existing = (path for path in parent.glob("*") if path.name.lower() == name.lower())
    return next(existing, parent / name)


def _has_name(folder: EntryFolder, name: str) -> bool:
    """Whether the folder holds a readable entry of this name."""
    with suppress(InputError):
        return not folder.path.is_symlink() and stored_fields(folder).get("name") == name
    return False


def stored_fields(folder: EntryFolder) -> dict[str, Any]:
    """Return the fields of the entry's `submission.toml`, unchecked. A new entry has none."""
    return parse_toml(_stored_text(folder))


def new_run(
    split: str, seed: int = 0, budget: str = "", fingerprint: str = "", partial: bool = False
) -> SubmittedRun:
    """Make a run's record, with its default file name. It is not validated until `submit`."""
    return SubmittedRun.model_construct(
        file=run_file_name(split, seed, budget, partial),
        split=split,
        seed=seed,
        budget=budget,
        fingerprint=fingerprint,
        partial=partial,
    )


def submit(
    folder: EntryFolder,
    *,
    result: Result,
    run: SubmittedRun,
    details: Mapping[str, Any],
    benchmarks: BenchmarkCache,
    add: bool = False,
    force: bool = False,
) -> Submitted:
    """Write the result's predictions into the entry as `run`, or refuse and change nothing.

    `details` are fields of `Submission` to set. `add` keeps the entry's other runs. `force` alone
    replaces all its runs. With both, only a run of the same split, budget and seed is replaced.
    """
    run = run.model_copy(update={"documents": documents_fingerprint(folder.task, run.split)})
    lines = run_file_content(result.ids, result.raw)
    content = lines
    if len(lines) > _GZIP_FROM_BYTES:
        content = gzip.compress(lines, mtime=0)
        run = run.model_copy(update={"file": f"{run.file}.gz"})
    faults = list(run_faults(folder.task, run, result, benchmarks))
    if len(content) > MAX_PREDICTIONS_BYTES:
        faults.append(f"gzipped, it is over the limit of {MAX_PREDICTIONS_BYTES >> 20} MB")
    if faults:
        raise CheckFailed(_refusal(folder, run.file, faults))

    make_plan = partial(_plan, folder, run, content, details, add=add, force=force)
    if not folder.path.parent.exists():
        make_plan()  # fail before the lock creates that folder, so as to leave nothing behind
    index = Index(METADATA_FILE, PREDICTIONS_NAME, partial(_listed_files, folder.task))
    # Lock the parent folder, so that two submits cannot give two entries the same name.
    with updating(folder.path, index, beside=True) as update:
        plan, submission = make_plan()
        other_files = [folder.path / kept.file for kept in plan.kept]
        with naming_source(folder.key):
            check_entry_size(other_files, extra_bytes=len(lines))
        update.add(plan.run.file, content)
        update.commit(lambda stored_as: plan.metadata(stored_as[plan.run.file]), plan.dropped)
        warnings = [
            *_run_warnings(plan.run, lines, other_files),
            *_entry_warnings(folder, submission, plan.kept),
        ]
    return Submitted(submission, warnings)


@dataclass(frozen=True)
class _Plan:
    """What an entry will hold after a submit."""

    old_text: str
    """The `submission.toml` to edit."""
    details: Mapping[str, Any]
    run: SubmittedRun
    """The new run, under a file name that is free."""
    kept: list[SubmittedRun]
    dropped: list[str]
    """The files of the runs that are replaced."""

    def metadata(self, file: str) -> str:
        """Return the new text of `submission.toml`, with `file` as the new run's file."""
        run = self.run.model_copy(update={"file": file})
        return edit_metadata(self.old_text, self.details, [kept.file for kept in self.kept], run)


def _plan(
    folder: EntryFolder,
    run: SubmittedRun,
    content: bytes,
    details: Mapping[str, Any],
    *,
    add: bool,
    force: bool,
) -> tuple[_Plan, Submission]:
    """Plan a submit from the entry as it is on disk, without writing anything.

    Return the plan and the metadata that it would give. Raise `InputError` if it is not allowed.
    """
    text = _stored_text(folder)
    if not (add or force):
        _refuse_existing(folder)
    stored = parse_toml(text)
    details = {"date": datetime.date.today(), **details}
    details["name"] = _entry_name(folder, details["name"], stored.get("name"))

    _, runs, problems = parse_format(text.encode(), folder.task)
    kept = []
    if add and text:
        track = stored.get("track")
        if track in folder.task.tracks and details["track"] != track and not force:
            raise InputError(f"{folder.path.name} is in the {track} track; use another --name")
        run_tables = stored.get("runs", [])
        if not isinstance(run_tables, list) or len(run_tables) > len(runs):
            raise InputError(
                _refusal(folder, METADATA_FILE, problems)
            )  # an invalid run would be lost
        kept = [old for old in runs if old.identity != run.identity]
        if len(kept) < len(runs) and not force:
            raise InputError(
                f"{folder.path.name} has a run with this split, budget and seed. Give another "
                "--seed, or replace that run with --add --force"
            )
    dropped = [old.file for old in runs if old not in kept and not is_input(folder.path / old.file)]

    file = _free_file_name(folder, run.file, content, kept, dropped)
    plan = _Plan(text or TEMPLATE, details, run.model_copy(update={"file": file}), kept, dropped)
    return plan, _checked_submission(folder, plan)


def _checked_submission(folder: EntryFolder, plan: _Plan) -> Submission:
    """Parse the planned `submission.toml`. Raise if `rocsumm submissions check` would refuse it."""
    metadata = plan.metadata(plan.run.file).encode("utf-8", "replace")
    submission, _, faults = parse_format(metadata, folder.task)
    if len(metadata) > MAX_TEXT_BYTES:
        faults.append(TEXT_TOO_LARGE)
    if plan.kept:
        files, _ = folder.files()
        missing = [run.file for run in plan.kept if run.file not in files]
        faults += [f"a run names {file}, which is not there" for file in missing]
    if faults or submission is None:
        raise InputError(_refusal(folder, METADATA_FILE, faults))
    return submission


def _free_file_name(
    folder: EntryFolder,
    usual_name: str,
    content: bytes,
    kept: Sequence[SubmittedRun],
    dropped: Collection[str],
) -> str:
    """Return the usual file name for the new run, or a numbered name if that one is taken."""
    taken = {run.file for run in kept}
    for path in folder.path.glob("*"):
        replaceable = path.name in dropped or (path.name == usual_name and _holds(path, content))
        if not (replaceable and _is_plain_file(path)):
            taken.add(path.name)
    return free_name(usual_name, taken)


def _is_plain_file(path: Path) -> bool:
    return path.is_file() and not path.is_symlink()


def _holds(path: Path, content: bytes) -> bool:
    same_size = _is_plain_file(path) and path.stat().st_size == len(content)
    return same_size and path.read_bytes() == content


def _listed_files(task: Task, metadata: bytes) -> set[str] | None:
    """The files that a `submission.toml` names, or None if it is too broken to tell."""
    submission, runs, _ = parse_format(metadata, task)
    return {run.file for run in runs} if submission else None


def _refuse_existing(folder: EntryFolder) -> None:
    if (folder.path / METADATA_FILE).exists():
        raise InputError(
            f"{folder.path} exists. Add a run to it with --add, replace it with --force, or choose "
            "another --name"
        )


def _stored_text(folder: EntryFolder) -> str:
    """The text of the entry's `submission.toml`, or "" if it has none. It must be valid TOML."""
    path = folder.path / METADATA_FILE
    if not (path.exists() or path.is_symlink()):
        return ""
    files, problems = folder.files()
    if METADATA_FILE not in files:
        faults = [problem.message for problem in problems if problem.place.endswith(METADATA_FILE)]
        raise InputError(_refusal(folder, METADATA_FILE, faults))
    content = path.read_bytes()
    try:
        text = content.decode("utf-8-sig")
        parse_toml(text)
    except (UnicodeDecodeError, InputError):
        faults = parse_format(content, folder.task).problems
        raise InputError(_refusal(folder, METADATA_FILE, faults)) from None
    return text


def _entry_name(folder: EntryFolder, name: str, stored_name: object) -> str:
    """Return the name to store for `--name`. Refuse a name that looks like another system's."""
    if isinstance(stored_name, str) and stored_name.strip():
        if name == stored_name or name.lower() == folder.path.name.lower():
            return stored_name  # giving the folder's name as --name does not rename the entry
        # A folder's name lacks some of a name's characters, so two names can lead to one folder.
        if skeleton(name) != skeleton(stored_name) and not name.isascii():
            raise InputError(
                f"{folder.path} holds {quote(stored_name)}, and {quote(name)} would get the same "
                "folder; choose another --name"
            )
    for other, holder in _names_in_use(folder).items():
        if skeleton(other) == skeleton(name):
            likeness = "is the name" if other == name else f"looks like {quote(other)}, the name"
            raise InputError(f"{name!a} {likeness} of {holder}; choose another --name")
    return name


def _names_in_use(folder: EntryFolder) -> dict[str, str]:
    """The names of the board's other rows, each with a phrase that says who has it."""
    holders = dict.fromkeys(BASELINES, "a built-in system")
    for path in sorted(folder.path.parent.glob("[!.]*")):
        if path == folder.path or path.is_symlink():
            continue
        with suppress(InputError):  # a broken entry has no row
            name = stored_fields(EntryFolder(folder.task, path)).get("name")
            if isinstance(name, str):
                holders[name] = f"the entry {path}"
    return holders


def _refusal(folder: EntryFolder, file: str, faults: Sequence[str]) -> str:
    problems = (str(folder.problem(file, fault)) for fault in faults)
    return "\n  ".join(["the entry would not pass the check, so nothing was changed:", *problems])


def _run_warnings(run: SubmittedRun, lines: bytes, other_files: Sequence[Path]) -> Iterator[str]:
    """Yield a warning if a run is on the valid split, or has the same predictions as another."""
    if run.split == "valid":
        yield (
            "This run is on valid, which has a board of its own. For the main board, predict on "
            "test and submit that with --add."
        )
    for path in other_files:
        with suppress(InputError), open_unpacked(path) as stream:
            if stream.read(len(lines) + 1) == lines:
                yield f"These are the same predictions as {path.name}. Check --seed and --budget."


def _entry_warnings(
    folder: EntryFolder, submission: Submission, kept: Sequence[SubmittedRun]
) -> Iterator[str]:
    """Yield a warning for each leftover that will make `submissions check` refuse the entry.

    Those are runs that were made for documents which have since changed, and unlisted files.
    """
    # Only warn, so that an entry's outdated seeds can be replaced one at a time.
    for message in outdated_runs(kept, folder.task):
        yield f"The check still refuses the entry: {message}."
    listed = {METADATA_FILE, README, *(run.file for run in submission.runs)}
    for path in folder.children():
        if path.name not in listed:
            yield (
                f"{path} is not listed in {METADATA_FILE}, and was left where it is. Move it out "
                "before the pull request: the check refuses it."
            )
