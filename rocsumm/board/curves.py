"""Learning curves: the ranking metric against the number of training examples."""

from itertools import cycle

from matplotlib.axes import Axes

from rocsumm.board.leaderboard import Board
from rocsumm.metrics.rouge import label
from rocsumm.reporting.plots import INK, MARKERS, MUTED, SERIES, legend_below, legend_label
from rocsumm.systems.published import published
from rocsumm.systems.system import System
from rocsumm.tasks.task import LOW_RESOURCE


def draw_curves(axes: Axes, board: Board) -> None:
    curves: dict[tuple[str, bool], list[System]] = {}
    for entry in board.best_submitted:
        if entry.track == LOW_RESOURCE:
            curves.setdefault((entry.name, entry.partial), []).append(entry)
    for ((name, partial), entries), color in zip(curves.items(), SERIES, strict=False):
        entries.sort(key=lambda entry: board.task.budget(entry.budget))
        sizes = [board.task.budget(entry.budget).size for entry in entries]
        seeds = [[result.score(board.metric) for result in entry.results] for entry in entries]
        means = [entry.result.score(board.metric) for entry in entries]
        name = legend_label(name) + (" (partial copy)" if partial else "")
        axes.plot(sizes, means, marker="o", markersize=4, color=color, label=name)
        axes.vlines(sizes, list(map(min, seeds)), list(map(max, seeds)), color=color)

    cited: dict[str, list[tuple[int, float]]] = {}
    for row in published(board.split.task):
        if row.budget and board.metric in row.figures:
            point = board.task.budget(row.budget).size, row.figures[board.metric]
            cited.setdefault(row.name, []).append(point)
    several = {name: points for name, points in cited.items() if len(points) > 1}
    for (name, points), marker in zip(several.items(), cycle(MARKERS[1:])):
        x, y = zip(*points, strict=True)
        axes.plot(x, y, marker, color=MUTED, markerfacecolor="none", label=f"{name}, cited")
    for entry in board.entries:
        if entry.kind == "baseline":
            score = entry.result.score(board.metric)
            axes.axhline(score, color=INK, linestyle="--", linewidth=1, label=entry.name)
    axes.set(xscale="log", xlabel="Training articles", ylabel=label(board.metric))
    ticks = {10: "10", 100: "100"} | {board.task.budget(b).size: b for b in ("1%", "10%", "100%")}
    axes.set_xticks(list(ticks), list(ticks.values()))
    axes.minorticks_off()
    axes.set_ylim(bottom=0)
    legend_below(axes, columns=1)
