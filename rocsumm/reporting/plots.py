"""One look for every plot, drawn without pyplot so that no display or global state is touched."""

import io
import struct
import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from itertools import cycle
from pathlib import Path
from typing import Any

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from rocsumm.atomic import atomic_file
from rocsumm.errors import InputError
from rocsumm.reporting import escaping
from rocsumm.reporting.formatting import shorten

Shares = Mapping[int, float | None]
INK, MUTED, GRID = "#1c2430", "#66707f", "#dfe3e8"
SERIES = ("#1f6fd0", "#d9620f", "#13906b", "#b5479b", "#8a6d00", "#6b55d4", "#c93245", "#0e8ca8")
MARKERS = "osD^vPX<"
_DPI = 160
_FORMATS = {"png": {}, "svg": {"Date": None}, "pdf": {"CreationDate": None}}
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
    """Axes in our style. Draw and save inside the block."""
    with matplotlib.rc_context(_STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        yield Figure((width, height), layout="constrained").subplots()


def legend_label(name: str) -> str:
    """matplotlib leaves a label that starts with an underscore out of the legend."""
    text = shorten(escaping.one_line(name), 44)
    return " " + text if text.startswith("_") else text


def legend_below(axes: Axes, columns: int = 2) -> None:
    axes.figure.legend(loc="outside lower center", ncols=columns, fontsize=9)


def check_plot_path(path: Path) -> str:
    format = path.suffix.lower().lstrip(".")
    if format not in _FORMATS:
        raise InputError(f"cannot draw {path}: end its name in .png, .svg or .pdf")
    return format


def rendered(axes: Axes, format: str, transparent: bool = False) -> bytes:
    stream = io.BytesIO()
    figure: Any = axes.figure
    metadata = _FORMATS[format]
    figure.savefig(stream, format=format, dpi=_DPI, metadata=metadata, transparent=transparent)
    return stream.getvalue()


def is_plot(path: Path, width: float, height: float) -> bool:
    """Whether a file is a PNG that `save` would draw at this size."""
    with path.open("rb") as stream:
        head = stream.read(200)
    size = struct.pack(">II", round(width * _DPI), round(height * _DPI))
    return head.startswith(b"\x89PNG") and head[16:24] == size and b"Matplotlib" in head


def save(axes: Axes, path: Path) -> None:
    content = rendered(axes, check_plot_path(path))
    with atomic_file(path) as stream:
        stream.write(content)


def draw_overlap(
    axes: Axes,
    systems: Mapping[str, Shares],
    references: Shares,
    cited: Mapping[str, float],
    *,
    as_novelty: bool = False,
) -> None:
    """Plot the share of n-grams that are copied, by n, or with `as_novelty` those that are not.

    `cited` holds papers' overlap at n = 10.
    """

    def points(shares: Shares) -> tuple[list[int], list[float]]:
        known = {n: share for n, share in shares.items() if share is not None}
        return list(known), [share if as_novelty else 100 - share for share in known.values()]

    for (name, shares), color, marker in zip(systems.items(), cycle(SERIES), cycle(MARKERS)):
        label = legend_label(name)
        axes.plot(*points(shares), color=color, marker=marker, markersize=4, label=label)
    axes.plot(*points(references), color=INK, linestyle="--", label="Human references")
    for (name, overlap), marker in zip(cited.items(), cycle("*h")):
        axes.plot(
            *points({10: 100 - overlap}),
            marker=marker,
            markersize=10,
            markerfacecolor="none",
            color=MUTED,
            linestyle="none",
            label=f"{name} (cited)",
        )
    kind = "Novel n-grams" if as_novelty else "n-grams copied from the source"
    axes.set(xlabel="n", ylabel=f"{kind} (%)", xticks=range(1, len(references) + 1), ylim=(-3, 103))
    legend_below(axes)
