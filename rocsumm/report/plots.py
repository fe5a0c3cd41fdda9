"""The look that every plot shares, and the plot of n-gram overlap.

Nothing here uses pyplot, so no display is needed and no global state is touched.
"""

import io
import math
import textwrap
import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import cycle
from pathlib import Path
from typing import Any

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.transforms import Bbox

from rocsumm.errors import InputError
from rocsumm.files.atomic import write_files
from rocsumm.metrics.novelty import MAX_N, Novelty
from rocsumm.stats.arrays import Floats
from rocsumm.text import escaping

INK = "#1c2430"
"""The colour of text, and of reference lines."""
MUTED = "#66707f"
"""The colour of axes, and of cited figures."""
GRID = "#dfe3e8"
"""The colour of grid lines."""
SERIES = ("#1f6fd0", "#d9620f", "#13906b", "#b5479b", "#8a6d00", "#6b55d4", "#c93245", "#0e8ca8")
"""The colours of systems, in the order of their use."""
MARKERS = "osD^vPX<"
"""matplotlib's codes for the shapes of points, in the order of their use."""
_DPI = 160
_LONGEST_LABEL = 44  # characters
_CLEARANCE = 12  # pixels between a label and any point but its own
# Each format's metadata. It has no date, so that every run gives the same bytes.
_METADATA = {"png": {}, "svg": {"Date": None}, "pdf": {"CreationDate": None}}
_STYLE: Any = {
    "axes.edgecolor": MUTED,
    "axes.grid": True,
    "axes.axisbelow": True,
    "axes.labelcolor": INK,
    "axes.spines.right": False,
    "axes.spines.top": False,
    "font.size": 10,
    "grid.color": GRID,
    "legend.frameon": False,
    "svg.fonttype": "none",
    "svg.hashsalt": "rocsumm",  # the same bytes on every run
    "text.color": INK,
    "text.parse_math": False,  # a $ in a system's name is a dollar sign
    "xtick.color": MUTED,
    "ytick.color": MUTED,
}


@contextmanager
def plot(width: float = 6.4, height: float = 4.2) -> Iterator[Axes]:
    """Make axes in our style, with a size in inches. Draw and save inside the `with` block."""
    with matplotlib.rc_context(_STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        yield Figure((width, height), layout="constrained").subplots()


def legend_label(name: str) -> str:
    """Make a system's name fit for a legend: on one line, and not too long."""
    text = escaping.one_line(name)
    if len(text) > _LONGEST_LABEL:  # the middle goes, since long names tend to differ at their ends
        half = _LONGEST_LABEL // 2
        text = f"{text[:half]}\u2026{text[-(half - 1) :]}"
    # matplotlib leaves a label out of the legend if it starts with an underscore.
    return " " + text if text.startswith("_") else text


def legend_below(axes: Axes, columns: int = 2) -> None:
    """Put the legend under the plot. If it is too wide, use fewer columns, and then wrap labels."""
    figure: Any = axes.figure
    handles, labels = axes.get_legend_handles_labels()
    # Each layout is a number of columns, and the characters after which a label is wrapped.
    layouts = [(number, 99) for number in range(columns, 0, -1)] + [(1, 30), (1, 18)]
    for ncols, characters in layouts:
        for earlier in figure.legends[:]:
            earlier.remove()
        wrapped = [textwrap.fill(label, characters) for label in labels]
        legend = figure.legend(
            handles, wrapped, loc="outside lower center", ncols=ncols, fontsize=9
        )
        box = legend.get_window_extent()
        # A browser sets an SVG's text in its own font, which may be wider.
        if box.width < 0.92 * figure.bbox.width:
            break
    # The legend may take a quarter of the figure's height. For any more, the figure grows.
    excess = box.height - 0.25 * figure.bbox.height
    if excess > 0:
        figure.set_figheight(figure.get_figheight() + excess / figure.dpi)


def series(number: int) -> dict[str, Any]:
    """The style of a plot's nth line. Once the colours run out, markers and dashes change too."""
    repeat, color = divmod(number, len(SERIES))
    dashes = ("-", "--", ":")
    return {
        "color": SERIES[color],
        "marker": MARKERS[repeat % len(MARKERS)],
        "linestyle": dashes[repeat % len(dashes)],
    }


def label_points(axes: Axes, points: Sequence[tuple[str, float, float]]) -> None:
    """Label each point (name, x, y) in the nearest free space. Call this after all other drawing.

    A label keeps clear of the other points. If it ends up far from its own, a line joins the two.
    """
    figure: Any = axes.figure
    figure.draw_without_rendering()
    figure.set_layout_engine("none")  # or the axes would move under the names
    # Places and distances are in pixels from here on.
    places = axes.transData.transform([(x, y) for _, x, y in points])
    occupied = [Bbox.from_bounds(x - 5, y - 5, 10, 10) for x, y in places]
    lines = [line for line in axes.lines if line.get_linestyle() != "None"]
    curves = [line.get_transform().transform_path(line.get_path()) for line in lines]
    characters = int(7 * figure.get_figwidth())  # per line, so that two names fit side by side

    def is_free(box: Bbox, other_places: Floats) -> bool:
        return (
            all(axes.bbox.contains(x, y) for x, y in box.get_points())
            and not box.padded(_CLEARANCE).count_contains(other_places)
            and not box.count_overlaps(occupied)
            and not any(curve.intersects_bbox(box, filled=False) for curve in curves)
        )

    for number, (name, data_x, data_y) in enumerate(points):
        x, y = places[number]
        other_places = np.delete(places, number, axis=0)
        label = textwrap.fill(legend_label(name), characters)
        text = axes.text(0, 0, label, fontsize=8.5, va="center")
        width, height = text.get_window_extent().expanded(1.08, 1.15).size  # with a margin
        for right, up in _offsets():
            is_on_left = right < -0.1
            left_edge = x + right - width if is_on_left else x + right
            box = Bbox.from_bounds(left_edge, y + up - height / 2, width, height)
            if is_free(box, other_places):
                break
        occupied.append(box)
        text_x, text_y = axes.transData.inverted().transform((x + right, y + up))
        text.set(position=(text_x, text_y), ha="right" if is_on_left else "left")
        if math.hypot(right, up) > 12:
            style: Any = {"color": MUTED, "linewidth": 0.4, "zorder": 1}
            axes.plot([data_x, text_x], [data_y, text_y], scalex=False, scaley=False, **style)


def _offsets() -> Iterator[tuple[float, float]]:
    """Yield (x, y) pixel offsets at which to try a label: nearest first, starting on the right."""
    for radius in range(9, 400, 9):
        for degrees in range(0, 181, 15):
            for angle in (math.radians(degrees), math.radians(-degrees)):
                yield radius * math.cos(angle), radius * math.sin(angle)


def check_plot_path(path: Path) -> str:
    """The format that a plot's file name asks for: `png`, `svg` or `pdf`. Any other is refused."""
    format = path.suffix.lower().lstrip(".")
    if format not in _METADATA:
        raise InputError(f"cannot draw {path}: end its name in .png, .svg or .pdf")
    return format


def rendered(axes: Axes, format: str, transparent: bool = False) -> bytes:
    """The bytes of the plot's file, in the format `png`, `svg` or `pdf`."""
    stream = io.BytesIO()
    figure: Any = axes.figure
    metadata = _METADATA[format]
    figure.savefig(stream, format=format, dpi=_DPI, metadata=metadata, transparent=transparent)
    return stream.getvalue()


def save(axes: Axes, path: Path) -> None:
    """Write the plot to a file, in the format that its extension names."""
    write_files({path: rendered(axes, check_plot_path(path))})


def draw_overlap(
    axes: Axes,
    systems: Mapping[str, Novelty],
    references: Novelty,
    cited: Mapping[str, float],
    *,
    as_novelty: bool = False,
    colors: Sequence[str] = SERIES,
) -> None:
    """Plot the share of n-grams copied from the source against n, or with `as_novelty` the rest.

    `systems` and `references` hold the percentages of novel n-grams, by n. `cited` holds the
    percentages of copied n-grams that papers report for the largest n.
    """

    def draw(novelty: Novelty, **style: Any) -> None:
        known = {n: share for n, share in novelty.items() if share is not None}
        shares = [share if as_novelty else 100 - share for share in known.values()]
        axes.plot(list(known), shares, **style)

    dashes = {color: cycle(("-", ":", "-.", "--")) for color in colors}  # for lines that share one
    for (name, novelty), color, marker in zip(systems.items(), cycle(colors), cycle(MARKERS)):
        draw(
            novelty,
            color=color,
            marker=marker,
            markersize=4,
            linestyle=next(dashes[color]),
            label=legend_label(name),
        )
    if references:
        draw(references, color=INK, linestyle="--", label="Human references")
    for (name, overlap), marker in zip(cited.items(), cycle("*h")):
        draw(
            {MAX_N: 100 - overlap},
            marker=marker,
            markersize=10,
            markerfacecolor="none",
            color=MUTED,
            linestyle="none",
            label=f"{name} (cited)",
        )
    kind = "Novel n-grams" if as_novelty else "n-grams copied from the source"
    sizes = sorted({n for novelty in (references, *systems.values()) for n in novelty})
    axes.set(xlabel="n", ylabel=f"{kind} (%)", xticks=sizes, ylim=(-3, 103))
    legend_below(axes)
