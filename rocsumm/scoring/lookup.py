"""Find the systems that a user typed: files, built-ins, entries, and folders of seeds."""

import os
import re
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import replace
from difflib import get_close_matches
from pathlib import Path
from typing import NamedTuple

from rocsumm.errors import InputError, count, first_few, naming_source, quote
from rocsumm.files.atomic import protect
from rocsumm.files.readers.folders import seed_files
from rocsumm.scoring.baselines.registry import BASELINES
from rocsumm.scoring.benchmark import Benchmark, check_standard_input
from rocsumm.scoring.options import Options
from rocsumm.scoring.system import METADATA_FILE, System, entry_systems
from rocsumm.tasks import TASKS, Task
from rocsumm.tasks.cnndm import SMALL_TEST

_EXTENSIONS = re.compile(r"(\.(jsonl?|[ct]sv|txt|xlsx|parquet))?(\.gz)?$", re.IGNORECASE)
# A file name such as `test.seed0`, which says nothing of the system.
_ONLY_A_SEED = re.compile(r"((test|valid)[\w.-]*\.)?seed[_-]?\d+(\.\d+)?")


class _Argument(NamedTuple):
    """One SYSTEM of a command line, which is `TARGET` or `NAME=TARGET`."""

    name: str
    """The `NAME` of `NAME=TARGET`, which labels the system, or "" if there is only a `TARGET`."""
    target: str
    """A path, or the name of a built-in system."""


def open_systems(
    arguments: Sequence[str], options: Options, *, taken: Collection[str] = ()
) -> tuple[Benchmark, list[System]]:
    """Open the benchmark that `options` name, and find the systems that `arguments` name.

    A leaderboard entry gives one system for each of its training budgets. No two arguments get the
    same name, and none gets a name in `taken`.
    """
    parsed = [_parse(argument) for argument in arguments]
    targets = [argument.target for argument in parsed]
    check_standard_input(*targets, options.references, options.sources)
    benchmark = Benchmark.open(options, needs_references=False)
    groups = [_find(target, benchmark, options.split) for target in targets]
    names = _distinct_names(parsed, [group[0].name for group in groups], taken)
    systems = []
    for name, group in zip(names, groups, strict=True):
        systems += [replace(system, name=name) for system in group]
    return benchmark, systems


def find_system(target: str, benchmark: Benchmark, split: str, budget: str | int | None) -> System:
    """Find the one system that `target` means: a path, or a built-in baseline's name.

    If it is a leaderboard entry with runs at several training budgets, `budget` chooses one.
    """
    systems = _find(target, benchmark, split)
    budgets = ", ".join(system.budget for system in systems if system.budget) or "none"
    if budget is not None:
        wanted = benchmark.task.budget(budget).name
        systems = [system for system in systems if system.budget == wanted]
    if not systems:
        raise InputError(f"{target} has no run at the budget {budget}; its budgets are {budgets}")
    if len(systems) > 1:
        raise InputError(
            f"{target} is several systems, with the budgets {budgets}. Choose one with `budget`, "
            "or give one run's file"
        )
    return systems[0]


def _distinct_names(
    arguments: Sequence[_Argument], defaults: Sequence[str], taken: Collection[str]
) -> list[str]:
    """Choose a distinct name for each argument.

    A name that the user gave comes first, and then the default name. If the default clashes with
    another name, the argument's path is used.
    """
    chosen_by_user = [argument.name for argument in arguments]
    preferred = [name or default for name, default in zip(chosen_by_user, defaults, strict=True)]
    uses = Counter([*preferred, *taken])
    names: list[str] = []
    for argument, name in zip(arguments, preferred, strict=True):
        if argument.name:
            if name in taken or chosen_by_user.count(name) > 1:
                raise InputError(f"the name {quote(name)} is taken; give each system its own")
        else:
            if not name or uses[name] > 1:
                name = argument.target
            while name in names or name in taken:  # the same path was given twice
                name += "'"
        names.append(name)
    return names


def find_rival(
    systems: Sequence[System], argument: str, benchmark: Benchmark, split: str
) -> System:
    """Find the system that `--against` names: one of `systems` if it matches, or a new one."""
    name, target = _parse(argument)
    candidates = (
        [system for system in systems if system.label == argument]
        or [system for system in systems if system.name == argument]
        or _find(target, benchmark, split)
    )
    if len(candidates) > 1:
        names = ", ".join(quote(system.label) for system in candidates)
        raise InputError(
            f"{argument} is several systems; put it in the table and name one: {names}"
        )
    [rival] = candidates
    if rival in systems:
        return rival
    for system in systems:
        if _identity(system) == _identity(rival):
            return system
    if not name:
        name_is_taken = any(system.label == rival.name for system in systems)
        name = target if name_is_taken else rival.name
    return replace(rival, name=name)


def _identity(system: System) -> list[Path] | str:
    """What makes two systems the same, whatever their names: their files, or a built-in's name."""
    return [Path(file).resolve() for file in system.files] or system.folder


def _parse(argument: str) -> _Argument:
    """Split `NAME=TARGET`, unless the whole argument is a path, such as `runs/lr=3.jsonl`."""
    name, _, target = argument.partition("=")
    is_whole_path = _exists(argument) or ("/" in name and not _exists(target))
    if name and target and not is_whole_path:
        return _Argument(name, target)
    return _Argument("", argument)


def _exists(path: str) -> bool:
    """Whether anything has this path, even a broken link. Unlike `Path.exists`, it never raises."""
    return os.path.lexists(os.path.expanduser(path))  # noqa: PTH111


def _find(target: str, benchmark: Benchmark, split: str) -> list[System]:
    """Find the systems at a path, or the built-in baseline of that name if no such path exists."""
    if not _exists(target):
        if target in BASELINES:
            return [BASELINES[target]]
        similar = get_close_matches(target, BASELINES, n=1, cutoff=0.8)
        if similar and "." not in target:
            raise InputError(
                f"there is no file {quote(target)}; for the built-in, write {similar[0]}"
            )
        return [_system_in_file(target)]  # reading it will say what is wrong
    path = Path(target).expanduser()
    if not path.is_dir():
        return [_system_in_file(target)]
    if (path / METADATA_FILE).exists():
        return _systems_of_entry(path, benchmark.task, benchmark.task.scored_split(split))
    return [_system_in_folder(target, benchmark)]


def _system_in_file(target: str) -> System:
    """Make a system from one file, named after the file.

    A file that is named only by its seed, or lies in a leaderboard entry, takes its folder's name.
    """
    path = Path(target).expanduser()
    name = _EXTENSIONS.sub("", path.name)
    is_seed_in_folder = _ONLY_A_SEED.fullmatch(name) and len(path.parts) > 1
    if is_seed_in_folder or _exists(str(path.parent / METADATA_FILE)):
        name = path.absolute().parent.name
    return System(name, files=(target,))


def _system_in_folder(target: str, benchmark: Benchmark) -> System:
    """Make a system from a folder: one seed per file, or else the whole folder as one seed."""
    path = Path(target).expanduser()
    split = benchmark.split
    with naming_source(target):
        seeds = seed_files(path, split.ids + split.ignored_ids)
    if not seeds:
        return System(path.resolve().name, files=(target,))
    names = first_few([seed.name for seed in seeds])
    benchmark.on_read(f"Taking {target} as {count(len(seeds), 'seed')} of one system: {names}.")
    advice = (
        f"{path} was read as one file for each seed, since it has {count(len(seeds), 'file')} and "
        f"{split} has {count(len(split.ids), 'document')}."
    )
    return System(path.resolve().name, files=tuple(seeds), advice=advice)


def _systems_of_entry(folder: Path, task: Task, split: str) -> list[System]:
    """Read the systems that a leaderboard entry has on this split: one for each training budget.

    Runs that were trained on a partial copy of the corpus make a system of their own.
    """
    from rocsumm.scoring.entry import parse_metadata  # it imports pydantic, which is slow

    parent = folder.resolve().parent.name
    if parent in TASKS and parent != task.name and not task.folder:
        raise InputError(f"{folder} is an entry for {parent}: use --task {parent}")
    metadata = folder / METADATA_FILE
    protect(metadata)
    submission, runs, problems = parse_metadata(metadata.read_bytes(), task)
    if submission is None:
        raise InputError(f"{metadata} is not an entry for {task.name}:", *problems)
    on_every_split = entry_systems(submission, folder, task)
    systems = [system for system in on_every_split if system.runs[0].split == split]
    if not systems and split == SMALL_TEST:  # the whole test split includes `test-500`
        systems = [system for system in on_every_split if system.runs[0].split == "test"]
    if not systems:
        others = " or ".join(dict.fromkeys(f"--split {run.split}" for run in runs))
        raise InputError(f"{folder} has no run on {split}: use {others}")
    return [replace(system, suffix=_suffix(system, systems)) for system in systems]


def _suffix(system: System, siblings: Sequence[System]) -> str:
    """The end of a label, such as ` at 1%`, that tells apart the systems of one entry, or ""."""
    suffix = ""
    if system.budget and len(siblings) > 1:
        suffix += f" at {system.budget}"
    same_budget = [sibling for sibling in siblings if sibling.budget == system.budget]
    if system.partial and len(same_budget) > 1:
        suffix += " (partial)"
    return suffix
