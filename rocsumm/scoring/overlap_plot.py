"""The second paper's Figure 3: how many of a summary's n-grams are copied, by n."""

from collections.abc import Mapping
from itertools import cycle

from matplotlib.axes import Axes

from rocsumm.figures import INK, MARKERS, MUTED, SERIES, legend_below, legend_label
from rocsumm.scoring.novelty import MAX_N, Novelty


def draw_overlap(
    axes: Axes,
    systems: Mapping[str, Novelty],
    references: Novelty,
    cited: Mapping[str, float],
    *,
    as_novelty: bool = False,
) -> None:
    """`cited` holds papers' overlap at n = 10. With `as_novelty` the scale is turned over."""

    def points(shares: Novelty) -> tuple[list[int], list[float]]:
        known = {n: share for n, share in shares.items() if share is not None}
        return list(known), [share if as_novelty else 100 - share for share in known.values()]

    for (name, shares), color, marker in zip(systems.items(), cycle(SERIES), cycle(MARKERS)):
        label = legend_label(name)
        axes.plot(*points(shares), color=color, marker=marker, markersize=4, label=label)
    axes.plot(*points(references), color=INK, linestyle="--", label="Human references")
    for (name, overlap), marker in zip(cited.items(), cycle("*h")):
        axes.plot(
            *points({MAX_N: 100 - overlap}),
            marker=marker,
            markersize=10,
            markerfacecolor="none",
            color=MUTED,
            linestyle="none",
            label=f"{name} (cited)",
        )
    kind = "Novel n-grams" if as_novelty else "n-grams copied from the source"
    axes.set(xlabel="n", ylabel=f"{kind} (%)", xticks=range(1, MAX_N + 1), ylim=(-3, 103))
    legend_below(axes)
