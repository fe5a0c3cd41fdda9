"""Render every HTML page of the site from the templates in `leaderboard/templates/`."""

import math
import shlex
from collections.abc import Iterator, Sequence
from typing import Any
from urllib.parse import urlencode

from jinja2 import Environment

from rocsumm.board.leaderboard import METRIC_COMMAND, Board, rank_text
from rocsumm.board.papers import paper_departures, paper_row
from rocsumm.board.review import REFUSED_FLAGS
from rocsumm.board.site.axis import Axis
from rocsumm.board.site.examples import browsable_systems, data_folder
from rocsumm.board.site.highlights import context_groups, highlights
from rocsumm.board.site.plots import board_plots
from rocsumm.board.site.sections import Section, anchor, examples_page, system_link, system_page
from rocsumm.board.site.templates import load_templates
from rocsumm.board.unstored import INSTALL_COMMAND, unstored
from rocsumm.errors import as_printed, shorten
from rocsumm.files.bundled import bundled
from rocsumm.files.toml_file import parse_toml
from rocsumm.metrics.metric import Metric
from rocsumm.metrics.neural.fluency import MIN_FLUENT_PERCENT
from rocsumm.metrics.rouge import label
from rocsumm.report.published import published
from rocsumm.scoring.audit import CLIP_FLAGS, FLAGS
from rocsumm.scoring.baselines.registry import why_no_rank
from rocsumm.scoring.leaks import LEAKED
from rocsumm.scoring.system import System
from rocsumm.tasks import TASKS, Task, get_task
from rocsumm.tasks.task import LOW_RESOURCE
from rocsumm.text.sentences import RULES

_LEDE_CHARACTERS = 120

_Page = tuple[str, str, dict[str, Any]]
"""A page's path, its template, and the values for that template."""


def html_pages(
    sections: Sequence[Section], refused: Sequence[str], repository: str
) -> Iterator[tuple[str, str]]:
    """Yield each page's path and HTML. `refused` has the `task/folder` of each entry left out."""
    templates = _environment()

    def render(path: str, template: str, **values: object) -> tuple[str, str]:
        root = "../" * path.count("/")  # links are relative, so the site works from any folder
        shared = {"path": path, "root": root, "sections": sections, "repository": repository}
        return path, templates.get_template(template).render(shared | values)

    for section in sections:
        for path, template, values in _section_pages(section, refused):
            yield render(path, template, section=section, **values)
    own_task = sections[0].task if sections[0].task.folder else None
    yield render(
        "submit.html",
        "submit.html",
        section=None,
        own_task=own_task,
        hides_references=own_task is not None and own_task.hides_references,
        cnndm=get_task("cnndm"),
    )


def _section_pages(section: Section, refused: Sequence[str]) -> Iterator[_Page]:
    """Yield one task's pages: its rankings, plots and example browsers, and one for each system."""
    left_out = [key for key in refused if key.startswith(f"{section.task.name}/")]
    # Cited n-gram overlaps belong to the novelty plot, and not to the table of scores.
    cited = [row for row in published(section.task) if "overlap.10" not in row.figures]
    for path, boards in section.rankings.items():
        yield path, "board.html", {"boards": boards, "cited": cited, "left_out": left_out}
    if section.boards:
        plots = [(board, list(board_plots(board))) for board in section.boards]
        yield section.plots_page, "plots.html", {"plots": plots}

    rows_by_page: dict[str, list[tuple[Board, System]]] = {}
    for board in section.boards:
        if section.task.shows_examples:
            yield examples_page(board), "examples.html", {"board": board}
        for entry in board.entries:
            rows_by_page.setdefault(system_page(board, entry), []).append((board, entry))
    for path, rows in rows_by_page.items():
        yield path, "system.html", {"rows": rows}


def _environment() -> Environment:
    """The templates, with all the constants, functions and filters that they use."""
    templates = load_templates()
    templates.globals.update(
        site=parse_toml((bundled("leaderboard") / "site.toml").read_text("utf-8")),
        clip_flags=CLIP_FLAGS,
        flags=FLAGS,
        fluency_gate=MIN_FLUENT_PERCENT,
        install_command=INSTALL_COMMAND,
        leaked_flag=LEAKED,
        metric_command=METRIC_COMMAND,
        refused_flags=REFUSED_FLAGS,
        anchor=anchor,
        as_printed=as_printed,
        axis_of=Axis.of,
        browsable_systems=browsable_systems,
        context_groups=context_groups,
        data_folder=data_folder,
        examples_link=_examples_link,
        examples_page=examples_page,
        headline_board=_headline_board,
        label=label,
        lede=_lede,
        paper_departures=paper_departures,
        paper_row=paper_row,
        raised_flags=_raised_flags,
        highlights=highlights,
        system_link=system_link,
        task_option=_task_option,
        tracks=_open_tracks,
        unstored=unstored,
        why_no_rank=why_no_rank,
        zip=zip,
    )
    templates.filters.update(
        bertscore=_bertscore,
        figure=_figure,
        p_value=lambda value: "< 0.001" if value < 0.001 else f"{value:.3f}",
        rank=lambda value: rank_text(value, "\N{EN DASH}"),
        shorten=shorten,
        signed=lambda value: f"{value:+z.2f}".replace("-", "\N{MINUS SIGN}"),
        thousands=lambda value: f"{value:,}",
    )
    return templates


def _task_option(task: Task) -> str:
    """The `--task NAME` to show in a page's example commands. It never reveals a local path."""
    has_built_in_name = task.folder and task.name.lower() in TASKS
    argument = f"./{task.name}" if has_built_in_name else task.name
    return f"--task {shlex.quote(argument)}"


def _lede(task: Task) -> str:
    """The opening of a task's description, short enough to leave the table on the first screen."""
    sentences = RULES.split(task.about)
    return shorten(sentences[0], _LEDE_CHARACTERS) if sentences else ""


def _open_tracks(task: Task) -> list[str]:
    """The tracks that can be entered. Low-resource needs a training split."""
    return [track for track in task.tracks if track != LOW_RESOURCE or task.training_splits]


def _headline_board(boards: Sequence[Board]) -> Board:
    """Choose the board for a page's summary: the one with the most submitted entries.

    Excluded entries do not count. The valid split is chosen only if there is no other.
    """
    test_boards = [board for board in boards if board.split.name != "valid"]
    return max(test_boards or boards, key=lambda board: len(board.best_submitted))


def _raised_flags(boards: Sequence[Board]) -> set[str]:
    """The names of the `FLAGS` (signs of gaming the score) that any row of these boards has."""
    flags: set[str] = set()
    for board in boards:
        for result in board.scores.values():
            flags.update(result.flags)
    return flags


def _bertscore(board: Board) -> Metric | None:
    """The board's BERTScore metric, if it has one."""
    return next((metric for metric in board.metrics if metric.name == "bertscore"), None)


def _figure(value: float | None, digits: int = 2) -> str:
    """A number as a page shows it, or a dash for none."""
    if value is None or math.isnan(value):
        return "\N{EN DASH}"
    return f"{value:z.{digits}f}"


def _examples_link(board: Board, a: System, b: System | None = None) -> str:
    """Link to system `a` in the example browser. With `b`, start where `a` is furthest ahead."""
    state = {"a": a.key}
    if b is not None:
        state |= {"b": b.key, "metric": board.metric, "sort": "gap"}
    return f"{examples_page(board)}#{urlencode(state, safe=':')}"
