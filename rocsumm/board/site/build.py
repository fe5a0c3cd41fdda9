"""Rescore every submission, and write the site."""

import json
import shutil
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from rocsumm.atomic import DRAFT, check_folder, write_files, write_text
from rocsumm.board.benchmark_cache import BenchmarkCache
from rocsumm.board.exports import leaderboard_csv, leaderboard_json
from rocsumm.board.review import Review, review_all
from rocsumm.board.site.examples import example_files
from rocsumm.board.site.pages import pages
from rocsumm.board.site.sections import make_sections
from rocsumm.data.bundled import bundled
from rocsumm.errors import CheckFailed, DataError, InputError
from rocsumm.metrics.metric import Metric
from rocsumm.systems.metadata import WEB_ADDRESS
from rocsumm.tasks.custom import SETTINGS

RECORD = ".rocsumm-site.json"


@dataclass(frozen=True)
class Built:
    index: Path
    entries: int
    warnings: list[str]
    notes: list[str]


def build_site(
    submissions: Path | None,
    output: Path,
    benchmarks: BenchmarkCache,
    *,
    strict: bool = False,
    repository: str = "",
    force: bool = False,
    metrics: Sequence[Metric] = (),
) -> Built:
    """Without `strict`, a refused submission or absent data becomes a notice on the site."""
    if repository and not WEB_ADDRESS.fullmatch(repository):
        raise InputError("the repository's address must start with https:// or http://")
    if submissions and output.resolve().is_relative_to(submissions.resolve()):
        raise InputError(f"{output} is inside {submissions}; build the site somewhere else")
    if metrics:  # before hours of scoring
        _check_output([output / "index.html"], output, force)
    review = review_all(submissions, benchmarks) if submissions else Review()
    problems = list(map(str, review.problems))
    if strict and problems:
        raise CheckFailed("some submissions do not pass the check:", *problems)
    sections = make_sections(review.entries, benchmarks, fetch=strict, metrics=metrics)
    notices = [section.notice for section in sections if section.absent]
    reasons = [
        benchmarks.absent[key]
        for section in sections
        for name in section.absent
        if (key := (section.task.name, name)) in benchmarks.absent
    ]
    if strict and notices:
        raise DataError("\n".join(reasons))

    boards = [board for section in sections for board in section.boards]
    refused = sorted({"/".join(problem.place.split("/")[:2]) for problem in review.problems})
    assets = sorted((bundled("leaderboard") / "assets").iterdir())
    files = {f"assets/{path.name}": path.read_text("utf-8") for path in assets}
    files.update(piece for one in boards if one.task.shows_examples for piece in example_files(one))
    files.update(pages(sections, refused, repository))
    files["leaderboard.json"] = leaderboard_json(boards, notices)
    files["leaderboard.csv"] = leaderboard_csv(boards)
    _write(files, output, force)
    warnings = [*(f"left out: {problem}" for problem in problems), *reasons, *notices]
    private = [section.task for section in sections if not section.task.shows_examples]
    notes = [
        f"It shows scores only. For examples, set publish_texts = true in {task.folder}/{SETTINGS}."
        for task in private
    ]
    return Built(output / "index.html", len(review.entries), warnings, notes)


def _write(files: Mapping[str, str], output: Path, force: bool) -> None:
    """Replace what an earlier build wrote, and nothing else: a CNAME or a .git folder stays."""
    earlier = _recorded(output)
    _check_output([output / name for name in files], output, force)
    for folder in {(output / name).parent for name in earlier} | {output}:
        for draft in folder.glob(f"{DRAFT}*"):  # from a build that was killed
            if draft.name != RECORD and draft.resolve().is_relative_to(output.resolve()):
                shutil.rmtree(draft) if draft.is_dir() else draft.unlink()
    _record(output, earlier | files.keys())  # so that a build can follow one that was killed
    write_files({output / name: text.encode("utf-8", "replace") for name, text in files.items()})
    for path in (output / name for name in earlier - files.keys()):
        if path.resolve().is_relative_to(output.resolve()):
            path.unlink(missing_ok=True)
    _record(output, set(files))


def _check_output(paths: Sequence[Path], output: Path, force: bool) -> None:
    ours = {output / name for name in _recorded(output)}
    check_folder(paths, ours.__contains__, force=force, instead="is not from an earlier build")


def _recorded(output: Path) -> set[str]:
    try:
        return set(map(str, json.loads((output / RECORD).read_bytes())["files"]))
    except (OSError, ValueError, LookupError, TypeError):
        return set()


def _record(output: Path, names: set[str]) -> None:
    write_text(output / RECORD, json.dumps({"format": 1, "files": sorted(names)}) + "\n")
