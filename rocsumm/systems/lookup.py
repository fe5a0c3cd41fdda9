"""Find the systems that a user typed: files, built-ins, entries, and folders of seeds."""

import os
import re
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from rocsumm.atomic import protect
from rocsumm.errors import InputError, blame
from rocsumm.evaluation.benchmark import Benchmark, check_standard_input
from rocsumm.inputs.predictions import Predictions
from rocsumm.reporting.formatting import count, first_few, quote
from rocsumm.systems.submission import METADATA, Submission, SubmittedRun
from rocsumm.systems.system import System
from rocsumm.tasks import TASKS, Task

_EXTENSIONS = re.compile(r"(\.(jsonl?|[ct]sv|txt|parquet))?(\.gz)?$", re.IGNORECASE)
_ONLY_A_SEED = re.compile(r"((test|valid)[\w.-]*\.)?seed[_-]?\d+(\.\d+)?")


@dataclass(frozen=True)
class Found:
    """A system that has not been read yet."""

    name: str
    files: tuple[str | Path, ...] = ()
    """One for each seed."""
    baseline: str = ""
    """The built-in system that it is, if it has no files."""
    runs: tuple[SubmittedRun, ...] = ()
    submission: Submission | None = None
    seeds_of: Path | None = None
    """The folder, if it was taken for seeds for want of another form."""

    def read(self, benchmark: Benchmark) -> list[Predictions]:
        if self.baseline:
            result = self.score(replace(benchmark, novelty=False)).result
            return [Predictions(dict(zip(result.ids, result.predictions, strict=True)))]
        try:
            return [benchmark.read(file, stored=bool(self.runs)) for file in self.files]
        except InputError as error:
            if not self.seeds_of:
                raise
            why = (
                f"{self.seeds_of} was read as one file for each seed, since it has "
                f"{count(len(self.files), 'file')} and {benchmark.split} has "
                f"{count(len(benchmark.split.ids), 'document')}."
            )
            raise InputError(*error.args, why) from None

    def score(self, benchmark: Benchmark) -> System:
        if self.baseline:
            from rocsumm.systems.baselines import run_baseline

            return replace(run_baseline(self.baseline, benchmark).system, name=self.name)
        results = tuple(map(benchmark.score, self.read(benchmark)))
        track = self.submission.track if self.submission else ""
        return System(
            self.name, self.name, "submission", results, track, self.runs, self.submission
        )


def open_systems(
    arguments: Sequence[str], *, taken: Collection[str] = (), **options: Any
) -> tuple[Benchmark, dict[str, Found]]:
    """The benchmark that `options` open, and the systems on it under distinct names."""
    parsed = list(map(_parse, arguments))
    check_standard_input(*(target for _, target in parsed), options.get("references"))
    benchmark = Benchmark.open(**options)
    split = options.get("split", "test")
    groups = [_find(target, benchmark, split) for _, target in parsed]
    wishes = [name or group[0].name for (name, _), group in zip(parsed, groups, strict=True)]
    uses = Counter([*wishes, *taken])
    systems: dict[str, Found] = {}
    names = set(taken)
    for (given, target), wish, group in zip(parsed, wishes, groups, strict=True):
        if given and (given in taken or [name for name, _ in parsed].count(given) > 1):
            raise InputError(f"the name {quote(given)} is taken; give each system its own")
        name = wish if given or (wish and uses[wish] == 1) else target
        while not given and name in names:
            name += "'"
        names.add(name)
        for found in group:
            systems[name + _setting(found, group)] = replace(found, name=name)
    return benchmark, systems


def add_system(systems: dict[str, Found], argument: str, benchmark: Benchmark, split: str) -> str:
    """The name of the system that this one is, after adding it if it is new."""
    if argument in systems:
        return argument
    name, target = _parse(argument)
    group = [f for f in systems.values() if f.name == argument] or _find(target, benchmark, split)
    if len(group) > 1:
        names = ", ".join(quote(group[0].name + _setting(found, group)) for found in group)
        raise InputError(
            f"{argument} is several systems; put it in the table and name one: {names}"
        )
    [new] = group
    if known := next((key for key, found in systems.items() if _is_same(found, new)), None):
        return known
    name = name or (target if new.name in systems else new.name)
    systems[name] = replace(new, name=name)
    return name


def _is_same(a: Found, b: Found) -> bool:
    files = [[Path(file).resolve() for file in found.files] for found in (a, b)]
    return a.baseline == b.baseline and files[0] == files[1]


def _parse(argument: str) -> tuple[str, str]:
    """`NAME=PATH`, unless it is a path as it stands."""
    name, equals, target = argument.partition("=")
    named = equals and name and target and not _exists(argument)
    return (name, target) if named and ("/" not in name or _exists(target)) else ("", argument)


def _exists(path: str) -> bool:
    return os.path.lexists(os.path.expanduser(path))  # noqa: PTH111


def _is_baseline(target: str) -> bool:
    return not _exists(target) and target in _baseline_names()


def _baseline_names() -> Collection[str]:
    from rocsumm.systems.baselines import BASELINES  # which a user's own file never needs

    return BASELINES


def _setting(found: Found, group: Sequence[Found]) -> str:
    """What tells one of an entry's systems from the others."""
    if len(group) == 1:
        return ""
    run = found.runs[0]
    twins = sum(other.runs[0].budget == run.budget for other in group) > 1
    return (f" at {run.budget}" if run.budget else "") + (
        " (partial)" if twins and run.partial else ""
    )


def _find(target: str, benchmark: Benchmark, split: str) -> list[Found]:
    if _is_baseline(target):
        return [Found(target, baseline=target)]
    if not _exists(target):
        from difflib import get_close_matches

        if "." not in target and (near := get_close_matches(target, _baseline_names(), 1, 0.8)):
            raise InputError(f"there is no file {quote(target)}; for the built-in, write {near[0]}")
        return [Found(_EXTENSIONS.sub("", Path(target).name), (target,))]
    path = Path(target).expanduser()
    if not path.is_dir():
        stem = _EXTENSIONS.sub("", path.name)
        in_folder = _ONLY_A_SEED.fullmatch(stem) and len(path.parts) > 1
        in_entry = in_folder or (path.parent / METADATA).is_file()
        return [Found(path.absolute().parent.name if in_entry else stem, (target,))]
    if (path / METADATA).exists():
        return _entry(path, benchmark.task, benchmark.task.scored_split(split))
    from rocsumm.inputs.folders import seed_files

    with blame(target):
        seeds = seed_files(path, benchmark.split.ids)
    name = path.resolve().name
    if seeds:
        files = first_few([seed.name for seed in seeds])
        benchmark.tell(f"Taking {target} as {count(len(seeds), 'seed')} of one system: {files}.")
    return [Found(name, tuple(seeds), seeds_of=path) if seeds else Found(name, (target,))]


def _entry(folder: Path, task: Task, split: str) -> list[Found]:
    """One system for each budget that the entry has on this split."""
    from rocsumm.systems.metadata import parse_metadata  # which imports pydantic

    home = folder.resolve().parent.name
    if home in TASKS and home != task.name and not task.folder:
        raise InputError(f"{folder} is an entry for {home}: use --task {home}")
    protect(metadata := folder / METADATA)
    submission, runs, problems = parse_metadata(metadata.read_bytes(), task)
    if submission is None:
        raise InputError(f"{metadata} is not an entry for {task.name}:", *problems)
    settings: dict[object, list[SubmittedRun]] = {}
    for run in sorted(
        runs, key=lambda run: (task.budget(run.budget).size if run.budget else 0, run.seed)
    ):
        if run.split == split:
            settings.setdefault(run.setting, []).append(run)
    if not settings:
        others = " or ".join(dict.fromkeys(f"--split {run.split}" for run in runs))
        raise InputError(f"{folder} has no run on {split}: use {others}")
    return [
        Found(submission.name, tuple(folder / run.file for run in own), "", tuple(own), submission)
        for own in settings.values()
    ]
