"""Accuracy against the number of features."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from hostile_filter.plot._canvas import axes, class_style

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def draw_curve(
    points: Sequence[tuple[int, float, float]], selected: int, ax: "Axes | None"
) -> "Axes":
    """Each point is a number of features, their accuracy and its standard error."""
    counts, accuracy, error = np.array(points).T
    ax, style = axes(ax, 2.9), class_style(0)
    ax.fill_between(
        counts, accuracy - error, accuracy + error, color=style["color"], alpha=0.15, lw=0
    )
    ax.plot(counts, accuracy, markersize=4, **style)
    if selected <= counts[-1]:
        ax.axvline(selected, color="#555555", linestyle="--", linewidth=1)
        ax.text(selected, 1.02, "selected", size=8, ha="center", transform=ax.get_xaxis_transform())
    ax.set(xscale="log", xlabel="Number of features", ylabel="Balanced accuracy")
    ticks = counts[:: 1 + len(counts) // 14]
    ax.set_xticks(ticks, [f"{count:.0f}" for count in ticks])
    ax.minorticks_off()
    return ax
