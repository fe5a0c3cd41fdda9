"""Learning curves: a metric against the number of training examples."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from itertools import count, cycle
from statistics import fmean
from typing import Any

from matplotlib.axes import Axes

from rocsumm.report.plots import INK, MARKERS, MUTED, legend_below, legend_label, series
from rocsumm.report.published import Cited
from rocsumm.scoring.scores import Scores
from rocsumm.scoring.system import System
from rocsumm.tasks import Task
from rocsumm.tasks.budgets import Budget

_DASHES = ("--", ":", "-.")
_TICK_INCHES = 0.7  # the room that one label of the x axis needs
_MARKER_WIDTH = 0.014  # as a share of the x axis
_MARKER_HEIGHT = 0.025  # as a share of the y axis

_Curve = tuple[str, bool]  # a system's name, and whether it was trained on a partial copy
_Seeds = Mapping[Budget, Sequence[float]]  # a curve's scores: each seed's, at each budget
_Point = tuple[str, float, float]  # a point's value as text, its x and its y


def draw_curves(
    axes: Axes,
    task: Task,
    scores: Scores,
    metric: str,
    cited: Sequence[Cited] = (),
    *,
    styled_first: Iterable[System] = (),
) -> list[_Point]:
    """Draw each system's score against its training size, and a horizontal line for each baseline.

    The systems in `styled_first` get the first line styles, so that they match another plot that
    uses `curve_styles` on them. Return the points that were drawn, as `label_points` takes them.
    """
    systems = sorted(scores, key=lambda system: -scores[system].score(metric))
    with_budgets = [system for system in systems if system.budget]
    curves: dict[_Curve, dict[Budget, list[float]]] = {}
    for system in with_budgets:
        curve = curves.setdefault((system.name, system.partial), {})
        curve[task.budget(system.budget)] = [seed.score(metric) for seed in scores[system].seeds]

    cited_curves = _cited_curves(cited, task, metric)
    # How many points each budget has.
    budgets = Counter(budget for curve in curves.values() for budget in curve)
    budgets.update(budget for _, figures in cited_curves for budget in figures)

    points = []
    styles = curve_styles([*styled_first, *with_budgets])
    shifts = _shifts(curves, budgets)
    for (name, partial), curve in curves.items():
        label = f"{legend_label(name)} (partial copy)" if partial else legend_label(name)
        points += _draw_curve(axes, curve, shifts[name, partial], label, styles[name, partial])
    for (name, figures), marker in zip(cited_curves, cycle(MARKERS[1:])):
        sizes = [budget.size for budget in figures]
        label = f"{name}, cited"
        axes.plot(
            sizes, [*figures.values()], marker, color=MUTED, markerfacecolor="none", label=label
        )
        points += [(str(figure), budget.size, figure) for budget, figure in figures.items()]
    baselines = [system for system in systems if system.kind == "baseline"]
    for system, dashes in zip(baselines, cycle(_DASHES)):
        score = scores[system].score(metric)
        label = f"{legend_label(system.name)}, {score:.1f}"
        axes.axhline(score, color=INK, linestyle=dashes, linewidth=1, label=label)

    axes.set(xscale="log", xlabel=f"Training {task.units}", ylabel=scores.first.label(metric))
    _set_ticks(axes, budgets)
    axes.set_ylim(bottom=min(0, axes.dataLim.y0), top=axes.get_ylim()[1] * 1.03)
    legend_below(axes, columns=3)
    return points


def curve_styles(systems: Iterable[System]) -> dict[_Curve, dict[str, Any]]:
    """Assign line styles in order, one to each distinct (system name, `partial`) pair."""
    curves = dict.fromkeys((system.name, system.partial) for system in systems)
    return {curve: series(number) for number, curve in enumerate(curves)}


def _shifts(curves: Mapping[_Curve, _Seeds], budgets: Counter[Budget]) -> dict[_Curve, float]:
    """Return a factor for each curve's x. It is 1, unless a lone point would hide another point.

    Such a point steps aside by a marker's width, or by several: first right, and then left.
    """
    shifts = dict.fromkeys(curves, 1.0)
    if not curves:
        return shifts
    span = max(max(budgets).size / min(budgets).size, 10)  # of the x axis, which is logarithmic
    highest = max(abs(fmean(seeds)) for curve in curves.values() for seeds in curve.values())
    taken: list[tuple[Budget, int, float]] = []  # each point's budget, steps aside and score
    # The curves with lines come first, since they stay where they are.
    for key, curve in sorted(curves.items(), key=lambda item: len(item[1]) == 1):
        steps = 0
        if len(curve) == 1:
            [(budget, seeds)] = curve.items()
            blocked = {
                other_steps
                for other_budget, other_steps, score in taken
                if other_budget == budget and abs(score - fmean(seeds)) <= _MARKER_HEIGHT * highest
            }
            steps = next(way for far in count() for way in (far, -far) if way not in blocked)
        taken += [(budget, steps, fmean(seeds)) for budget, seeds in curve.items()]
        shifts[key] = span ** (steps * _MARKER_WIDTH)
    return shifts


def _draw_curve(
    axes: Axes, curve: _Seeds, shift: float, label: str, style: Mapping[str, Any]
) -> list[_Point]:
    """Draw the seeds' mean at each budget, with a bar from the lowest seed to the highest."""
    budgets = sorted(curve)
    sizes = [shift * budget.size for budget in budgets]
    means = [fmean(curve[budget]) for budget in budgets]
    lowest = [min(curve[budget]) for budget in budgets]
    highest = [max(curve[budget]) for budget in budgets]
    axes.plot(sizes, means, markersize=4, label=label, **style)
    axes.vlines(sizes, lowest, highest, color=style["color"])
    return [(f"{mean:.1f}", size, mean) for size, mean in zip(sizes, means, strict=True)]


def _cited_curves(
    cited: Sequence[Cited], task: Task, metric: str
) -> list[tuple[str, dict[Budget, float]]]:
    """The name and the figures of each cited system that has the metric at several budgets."""
    by_name: dict[str, dict[Budget, float]] = {}
    for row in cited:
        if row.budget and metric in row.figures:
            by_name.setdefault(row.name, {})[task.budget(row.budget)] = row.figures[metric]
    return [(name, figures) for name, figures in by_name.items() if len(figures) > 1]


def _set_ticks(axes: Axes, budgets: Counter[Budget]) -> None:
    """Put a tick at each budget. Where labels would overlap, keep the budget with more points."""
    ticks: list[Budget] = []
    if budgets:
        # The axis is logarithmic, so a label's width translates into a least ratio between ticks.
        share = _TICK_INCHES / (axes.figure.bbox.width / axes.figure.dpi)
        least_ratio = (max(budgets).size / min(budgets).size) ** share
        for budget in sorted(budgets, key=lambda budget: (-budgets[budget], budget.size)):
            ratios = (max(budget.size / tick.size, tick.size / budget.size) for tick in ticks)
            if all(ratio > least_ratio for ratio in ratios):
                ticks.append(budget)
    ticks.sort()
    axes.set_xticks([budget.size for budget in ticks], [_tick_label(budget) for budget in ticks])
    axes.minorticks_off()


def _tick_label(budget: Budget) -> str:
    """Label a tick with the number of training documents, and the budget's percentage if any."""
    if "%" in budget.name:
        return f"{budget.size:,}\n({budget.name})"
    return f"{budget.size:,}"
