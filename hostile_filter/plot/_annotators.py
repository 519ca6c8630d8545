"""Each annotator's noise rate, with its interval."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from hostile_filter.plot._canvas import axes, class_style, texts

if TYPE_CHECKING:
    from matplotlib.axes import Axes

MAX_ANNOTATORS = 25


def draw_annotators(
    annotators: Sequence[tuple[object, float, float, float]], ax: "Axes | None"
) -> "Axes":
    """Each is a name, a rate, and the ends of its interval. The first is drawn at the top."""
    names, rates, lows, highs = zip(*annotators[:MAX_ANNOTATORS], strict=True)
    places, colour = -np.arange(len(names)), class_style(0)["color"]
    ax = axes(ax, 0.8 + 0.22 * len(names))
    ax.hlines(places, lows, highs, color=colour, alpha=0.35, linewidth=4)
    ax.plot(rates, places, "o", color=colour, markersize=5, clip_on=False)
    ax.set_yticks(places, texts("(not named)" if name is None else name for name in names), size=8)
    ax.set(xlim=(0, None), ylim=(places[-1] - 0.6, 0.6), xlabel="Share of wrong labels")
    ax.xaxis.set_major_formatter(lambda share, _: f"{100 * share:g}%")
    return ax
