"""Check leaderboard entries, and compute their scores from the predictions that they submit."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from rocsumm.board.benchmark_cache import BenchmarkCache
from rocsumm.board.folders import EntryFolder, Problem, discover
from rocsumm.errors import InputError, naming_source
from rocsumm.files import limits
from rocsumm.files.atomic import protect
from rocsumm.files.folder_update import journaled_files
from rocsumm.files.readers.text_file import TextFile
from rocsumm.files.readers.unpacking import open_unpacked, unpacked_size
from rocsumm.scoring.audit import FLAGS
from rocsumm.scoring.benchmark import Benchmark
from rocsumm.scoring.entry import PREDICTIONS_NAME, README, SubmittedRun, parse_metadata
from rocsumm.scoring.result import Result
from rocsumm.scoring.scores import Scores
from rocsumm.scoring.system import METADATA_FILE, entry_systems
from rocsumm.tasks.task import Task

REFUSED_FLAGS = {
    "fused_tokens": "Separate the words with spaces, and keep to 20 of them",
    "matches_references": "Submit a system's own summaries, made without the references",
}
"""The flags of `audit.FLAGS` (signs of gaming the score) for which an entry is refused.

Each comes with advice for the submitter. Any other flag is shown as a badge on the board.
"""
ONLY_TEST = "the participants' copy takes entries only on test. Score valid with `rocsumm evaluate`"
"""The error for a run on the valid split of the participants' copy of a task (`task publish`).

That copy's valid split may lack some of the documents that the organiser scores against.
"""


@dataclass
class Review:
    """The outcome of checking some entries."""

    scores: Scores = field(default_factory=Scores)
    """The results of the entries that have no problem."""
    problems: list[Problem] = field(default_factory=list)


def review_all(root: Path | None, benchmarks: BenchmarkCache) -> Review:
    """Check and score every entry under `root`. None stands for a folder with no entries."""
    if root is None:
        return Review()
    folders, problems = discover(root, benchmarks.only)
    review = review_each(folders, benchmarks)
    return Review(review.scores, problems + review.problems)


def review_each(folders: Iterable[EntryFolder], benchmarks: BenchmarkCache) -> Review:
    """Check and score these entries."""
    total = Review()
    for folder in folders:
        review = _review_entry(folder, benchmarks)
        total.scores.update(review.scores)
        total.problems += review.problems
    return total


def check_entry_size(files: Sequence[Path], extra_bytes: int = 0) -> None:
    """Raise `InputError` if an entry's prediction files, unpacked, total over `limits.MAX_BYTES`.

    `extra_bytes` is the size of a run that is about to be added.
    """
    size = extra_bytes
    for path in files:
        with naming_source(path.name), open_unpacked(path) as stream:
            size += unpacked_size(stream)
        if size > limits.MAX_BYTES:
            raise InputError(
                f"its runs are over the limit of {limits.MAX_BYTES >> 20} MB unpacked for one "
                "entry. Split it into several"
            )


def run_faults(
    task: Task, run: SubmittedRun, result: Result, benchmarks: BenchmarkCache
) -> Iterator[str]:
    """Yield each reason to refuse a scored run.

    It may raise one of `REFUSED_FLAGS`, or declare a training subset that is not the official one
    for its budget and seed.
    """
    for flag in result.flags:
        if flag in REFUSED_FLAGS:
            yield f"it raises {flag}: {FLAGS[flag]}. {REFUSED_FLAGS[flag]}"
    if run.budget and run.fingerprint and not run.partial:
        official = benchmarks.official_fingerprints(task, run)
        if official and run.fingerprint not in official:
            yield (
                f"the official subset for {run.budget} and seed {run.seed} has the fingerprint "
                f"{official[0]}, not {run.fingerprint}. Train on it, or declare `partial = true`"
            )


def _review_entry(folder: EntryFolder, benchmarks: BenchmarkCache) -> Review:
    """Check one entry, and go on after a problem wherever possible, so as to report them all."""
    files, problems = folder.files()
    protect(*files.values())
    refused = {problem.place for problem in problems}  # such files are there, but not in `files`

    def report_missing(file: str, message: str) -> None:
        problem = folder.problem(file, message)
        if problem.place not in refused:
            problems.append(problem)

    if METADATA_FILE not in files:
        report_missing(METADATA_FILE, "it is missing; `rocsumm submit` writes one")
        return Review(problems=problems)
    submission, runs, faults = parse_metadata(files[METADATA_FILE].read_bytes(), folder.task)
    problems += [folder.problem(METADATA_FILE, fault) for fault in faults]
    if submission:
        problems += _unlisted_files(folder, files, runs)
    try:
        check_entry_size([files[run.file] for run in runs if run.file in files])
    except InputError as error:
        problems.append(folder.problem("", _advice(error, folder.path)))
        return Review(problems=problems)

    results: dict[SubmittedRun, Result] = {}
    for run in runs:
        if run.file not in files:
            report_missing(run.file, "a run names it, but it is not there; add it")
            continue
        benchmark = benchmarks.benchmark(folder.task.name, run.split)
        if benchmark is None:  # `benchmarks.absent` says why
            continue
        try:
            results[run] = _score(files[run.file], benchmark)
        except InputError as error:
            problems.append(folder.problem(run.file, _advice(error, files[run.file])))
            continue
        for fault in run_faults(folder.task, run, results[run], benchmarks):
            problems.append(folder.problem(run.file, fault))
    if problems or submission is None:
        return Review(problems=problems)

    readme = files[README].read_text("utf-8-sig", "replace") if README in files else ""
    scores = Scores()
    for system in entry_systems(submission, folder.path, folder.task, readme):
        if system.runs[0] in results:
            scores[system] = system.mean_of_seeds([results[run] for run in system.runs])
    return Review(scores)


def _unlisted_files(
    folder: EntryFolder, files: Collection[str], runs: Sequence[SubmittedRun]
) -> list[Problem]:
    """Return a problem for each file that `submission.toml` does not list.

    Files that an interrupted `rocsumm submit` left behind are tolerated.
    """
    known = {METADATA_FILE, README, *(run.file for run in runs)}
    known |= journaled_files(folder.path, PREDICTIONS_NAME)
    advice = f"no run in {METADATA_FILE} names it; add one, or remove the file"
    return [folder.problem(name, advice) for name in sorted(files) if name not in known]


def _score(path: Path, benchmark: Benchmark) -> Result:
    """Score a run's file, which must be JSON Lines with ids.

    `evaluate` reads many other formats, but it then has to guess at fields, or match rows by their
    order, which may differ between copies of the data.
    """
    with naming_source(str(path)), open_unpacked(path) as stream:
        starts_as_json = TextFile(stream).head.lstrip().startswith("{")
    if starts_as_json:
        predictions = benchmark.read(path, needs_all=True, stored=True)
        if not predictions.by_position:
            return benchmark.score(predictions)
    raise InputError('it is not JSON Lines of {"id": ..., "summary": ...}')


def _advice(error: InputError, path: Path) -> str:
    """Reword an error in reading `path` for the submitter: one line, no path, and what to do."""
    cause, *details = error.args
    message = f"{cause.removeprefix(f'{path}: ')}. {' '.join(details)}".rstrip(". ")
    return f"{message}. Write the file again with `rocsumm submit --force`"
