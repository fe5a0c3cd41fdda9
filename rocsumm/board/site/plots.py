"""Draw the plots of a board, as inline SVG that takes the page's light or dark colours."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial

from markupsafe import Markup
from matplotlib.axes import Axes

from rocsumm.board.leaderboard import Board
from rocsumm.metrics.novelty import Novelty, novelty
from rocsumm.report import plots
from rocsumm.report.curves import curve_styles, draw_curves
from rocsumm.report.plots import (
    GRID,
    INK,
    MUTED,
    SERIES,
    draw_overlap,
    label_points,
    legend_below,
)
from rocsumm.report.published import cited_overlap, published
from rocsumm.scoring.system import System
from rocsumm.tasks.task import LOW_RESOURCE

_MAX_LINES = 6  # more lines than this cannot be told apart
_MAX_POINTS = 20  # how many entries' names fit on one plot
# Sizes are in inches.
_WIDE_SIZE = (10.5, 5.6)
_NARROW_WIDTH = 3.2
_CSS_VARIABLES = {INK: "ink", MUTED: "muted", GRID: "line"} | {
    color: f"series-{number}" for number, color in enumerate(SERIES)
}
"""For each colour that matplotlib draws with, the variable of `site.css` that replaces it."""
_POINT_STYLES = {
    "baseline": ("Extractive baselines", MUTED, "s", 5.5),
    "oracle": ("Extractive oracle", INK, "D", 5.5),
    "human": ("Humans", INK, "*", 9),
    "control": ("Controls: no summary at all", SERIES[6], "x", 5.5),
    "submission": ("Submissions", SERIES[0], "o", 5.5),
}
"""For each kind of system: its name in the legend, its colour, its marker and the marker's size."""

_Draw = Callable[[Axes], None]


@dataclass(frozen=True)
class Plot:
    """One figure of the plots page."""

    title: str
    caption: str
    wide: Markup
    """The plot as SVG."""
    narrow: Markup
    """The same plot for a phone, on which the wide one's text would be too small."""
    key: Sequence[str] = ()
    """The names of the points, in order, if the narrow plot labels them only with numbers."""


def board_plots(board: Board) -> Iterator[Plot]:
    """Yield a board's plots: learning curves if it has budgets, score by length, and novelty."""
    cited = published(board.task)
    if any(row.budget for row in cited) or any(entry.budget for entry in board.entries):
        caption = "Means over seeds, with bars from the lowest seed to the highest."
        if cited:
            caption += (
                " The paper's points are cited: they are for the whole test split, and for subsets "
                "that were never released."
            )
        yield _plot("Learning curves", caption, partial(_draw_curves, board), narrow_height=6)
    yield _length_plot(board)
    examples = board.split.examples
    pairs = ((reference, example.text) for example in examples for reference in example.references)
    reference_novelty = novelty(pairs, board.task.protocol.tokenizer) or {}
    yield _plot(
        "Novelty by n",
        f"The share of n-grams that the source lacks, for up to {_MAX_LINES} of the best systems. "
        "A line at 0 is pure copying.",
        partial(_draw_novelty, board, reference_novelty),
        narrow_height=4.5,
    )


def _plot(title: str, caption: str, draw: _Draw, narrow_height: float) -> Plot:
    return Plot(title, caption, _svg(draw, *_WIDE_SIZE), _svg(draw, _NARROW_WIDTH, narrow_height))


def _length_plot(board: Board) -> Plot:
    submitted = board.best_submitted[:_MAX_POINTS]
    shown = [entry for entry in board.best_first if entry in submitted or not entry.submission]
    names = [entry.full_name for entry in shown]
    numbers = [str(number) for number in range(1, len(shown) + 1)]
    return Plot(
        f"{board.label()} against length",
        "Length alone moves ROUGE. A system has done something only if it stands above what other "
        f"text of its length gets. It shows the built-in systems, and up to {_MAX_POINTS} of the "
        "best entries.",
        wide=_svg(partial(_draw_score_by_length, board, shown, names), *_WIDE_SIZE),
        narrow=_svg(partial(_draw_score_by_length, board, shown, numbers), _NARROW_WIDTH, 6.5),
        key=names,
    )


def _svg(draw: _Draw, width: float, height: float) -> Markup:
    with plots.plot(width, height) as axes:
        draw(axes)
        document = plots.rendered(axes, "svg", transparent=True).decode()
    svg = document[document.index("<svg") :]
    svg = re.sub(r"<metadata>.*?</metadata>", "", svg, count=1, flags=re.S)
    # Colours are replaced only inside tags, since a system's name may look like one.
    svg = re.sub(r"<[^>]*>", _with_css_colors, svg)
    return Markup(svg)  # matplotlib has escaped every name in it


def _with_css_colors(tag: re.Match[str]) -> str:
    text = tag[0]
    for color, variable in _CSS_VARIABLES.items():
        text = text.replace(color, f"var(--{variable})")
    return text


def _draw_curves(board: Board, axes: Axes) -> None:
    shown = [
        entry
        for entry in board.entries
        if (entry.track == LOW_RESOURCE and entry not in board.excluded) or not entry.submission
    ]
    points = draw_curves(
        axes,
        board.task,
        board.scores.select(shown),
        board.metric,
        published(board.task),
        styled_first=board.best_submitted[:_MAX_LINES],  # so they match the novelty plot's colours
    )
    label_points(axes, points)


def _draw_score_by_length(
    board: Board, shown: Sequence[System], labels: Sequence[str], axes: Axes
) -> None:
    words = {entry: board.scores[entry].length["words"] for entry in shown}
    for kind, (name, color, marker, size) in _POINT_STYLES.items():
        if entries := [entry for entry in shown if entry.kind == kind]:
            x = [words[entry] for entry in entries]
            y = [board.score(entry) for entry in entries]
            axes.plot(x, y, marker, color=color, markersize=size, label=name)
    axes.set(xlabel=f"{board.length_unit.capitalize()}, before any clipping", ylabel=board.label())
    axes.margins(0.1)
    legend_below(axes, columns=len(_POINT_STYLES))
    labelled = zip(labels, shown, strict=True)
    label_points(axes, [(label, words[entry], board.score(entry)) for label, entry in labelled])


def _draw_novelty(board: Board, reference_novelty: Novelty, axes: Axes) -> None:
    oracles = [entry for entry in board.entries if entry.kind == "oracle"]
    shown = board.best_submitted[:_MAX_LINES] or oracles
    styles = curve_styles(shown)
    by_name = {entry.full_name: entry for entry in shown}
    draw_overlap(
        axes,
        {name: board.scores[entry].scored_novelty for name, entry in by_name.items()},
        reference_novelty,
        cited_overlap(board.task, board.split),
        as_novelty=True,
        colors=[styles[entry.name, entry.partial]["color"] for entry in by_name.values()],
    )
