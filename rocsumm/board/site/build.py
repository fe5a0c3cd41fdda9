"""Rescore every entry, and write the site. This is `rocsumm leaderboard build`."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from rocsumm.board.benchmark_cache import BenchmarkCache
from rocsumm.board.exports import leaderboard_files
from rocsumm.board.folders import Problem
from rocsumm.board.leaderboard import METRIC_COMMAND
from rocsumm.board.review import review_all
from rocsumm.board.site.examples import example_files
from rocsumm.board.site.pages import html_pages
from rocsumm.board.site.sections import Section, make_sections, require_data, why_absent
from rocsumm.board.unstored import unstored
from rocsumm.errors import CheckFailed, InputError, first_few
from rocsumm.files.bundled import bundled
from rocsumm.files.output_folder import OutputFolder
from rocsumm.metrics.metric import Metric
from rocsumm.scoring.entry import WEB_ADDRESS
from rocsumm.tasks.own.task import SETTINGS


@dataclass(frozen=True)
class BuiltSite:
    """Where the site is, and what the user should be told about it."""

    index: Path
    """The front page."""
    entries: int
    """How many submitted systems it shows."""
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
) -> BuiltSite:
    """Write the site into `output`, and compute `metrics` wherever they are not stored.

    A refused entry or absent data becomes a notice on the site, or with `strict` an error.
    """
    if repository and not WEB_ADDRESS.fullmatch(repository):
        raise InputError("the repository's address must start with https:// or http://")
    if submissions and output.resolve().is_relative_to(submissions.resolve()):
        raise InputError(f"{output} is inside {submissions}; build the site somewhere else")
    folder = OutputFolder(output, "site", force)
    if metrics:  # which may take hours
        folder.check_replace_all({"index.html": ""})

    review = review_all(submissions, benchmarks)
    if strict and review.problems:
        raise CheckFailed("some submissions do not pass the check:", *map(str, review.problems))
    sections = make_sections(review.scores, benchmarks, fetch=strict)
    if strict:
        require_data(sections, benchmarks)
    sections = [section.with_metrics(metrics) for section in sections]
    notices = [section.notice for section in sections if section.absent]

    folder.replace_all(_site_files(sections, review.problems, notices, repository))

    warnings = [f"left out: {problem}" for problem in review.problems]
    warnings += [*why_absent(sections, benchmarks), *notices]
    for section in sections:
        for board in section.boards:
            warnings += [gap.message("build") for gap in unstored(board) if gap.everywhere]
    return BuiltSite(output / "index.html", len(review.scores), warnings, _notes(sections))


def _site_files(
    sections: Sequence[Section],
    problems: Sequence[Problem],
    notices: Sequence[str],
    repository: str,
) -> Iterator[tuple[str, str]]:
    """Yield the path and text of each file of the site.

    They are made one at a time, since together they are several times the size of the data.
    """
    boards = [board for section in sections for board in section.boards]
    for path in sorted((bundled("leaderboard") / "assets").iterdir()):
        yield f"assets/{path.name}", path.read_text("utf-8")
    for board in boards:
        if board.task.shows_examples:
            yield from example_files(board)
    # A problem's place starts with its entry: task/entry/file.
    refused = sorted({"/".join(problem.place.split("/")[:2]) for problem in problems})
    yield from html_pages(sections, refused, repository)
    yield from leaderboard_files(boards, notices).items()


def _notes(sections: Sequence[Section]) -> list[str]:
    """Return notes on why the site shows no examples, and on ranks that await a fluency check."""
    notes = []
    provisional = []
    for section in sections:
        if section.task.hides_references:
            notes.append("It shows scores only, since the test references are hidden.")
        elif not section.task.shows_examples:
            settings = f"{section.task.folder}/{SETTINGS}"
            notes.append(
                f"It shows scores only. For examples, set publish_texts = true in {settings}."
            )
        for board in section.boards:
            submitted = (entry for entry in board.entries if entry.submission)
            provisional += [entry.name for entry in submitted if board.is_provisional(entry)]
    if provisional:
        notes.append(
            f"Provisional, until `{METRIC_COMMAND} fluency` checks them: {first_few(provisional)}."
        )
    return notes
