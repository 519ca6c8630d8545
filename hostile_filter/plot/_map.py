"""The rows on a plane."""

from typing import TYPE_CHECKING, Any

import numpy as np

from hostile_filter._evidence.folds import coordinate_relevance
from hostile_filter._evidence.views import discriminant_view
from hostile_filter._tables.encoding import encode
from hostile_filter._tables.table import Table, read_table
from hostile_filter.plot._canvas import axes, class_style, legend, texts

if TYPE_CHECKING:
    from matplotlib.axes import Axes

MAP_ROWS = 3_000


def row_map(X: Any, y: Any, flagged: Any = None, *, ax: "Axes | None" = None) -> "Axes":
    """Draw up to 3,000 rows on the plane that best separates the classes.

    `flagged` is a boolean for each row, such as ``cleaner.error_probability_ >= 0.5``; those
    rows get a ring.
    """
    return draw_map(read_table(X, y), flagged, ax)


def draw_map(table: Table, flagged: Any, ax: "Axes | None") -> "Axes":
    rows = np.random.default_rng(0).permutation(len(table.rows))[: 3 * MAP_ROWS]
    codes = table.labels.codes[rows]
    place = _plane(encode(table, "robust")[rows], codes)[:MAP_ROWS]
    rows, codes = rows[:MAP_ROWS], codes[:MAP_ROWS]
    ax = axes(ax, 4 + 0.06 * len(table.labels.classes))
    size = float(np.clip(9_000 / len(rows), 5, 18))
    dots = [
        ax.scatter(
            place[codes == at, 0],
            place[codes == at, 1],
            s=size,
            alpha=0.75,
            linewidths=0,
            rasterized=True,
            **class_style(at),
        )
        for at in range(len(table.labels.classes))
    ]
    names = texts(table.labels.classes)
    if flagged is not None and np.any(flagged):
        ringed = place[np.asarray(flagged, bool)[rows]]
        ring: dict[str, Any] = {"facecolors": "none", "edgecolors": "black", "linewidths": 0.5}
        dots.append(ax.scatter(ringed[:, 0], ringed[:, 1], s=3 * size, rasterized=True, **ring))
        names.append("flagged")
    ax.set(
        xticks=[], yticks=[], xlabel="Direction that best separates the classes", ylabel="Next best"
    )
    legend(ax, dots, names, scale=float(np.sqrt(36 / size)))
    return ax


def _plane(points: np.ndarray, codes: np.ndarray) -> np.ndarray:
    """Return two coordinates a row that show the classes apart."""
    from sklearn.utils.extmath import randomized_svd  # Slow to import, and `rank` does without it.

    codes = np.unique(codes, return_inverse=True)[1]
    points = points - points.mean(axis=0)
    every = np.arange(len(codes))
    ranking = coordinate_relevance(points, codes, every)[1]
    seen = discriminant_view(points, codes, every, ranking).see(points)
    if seen.shape[1] > 1:
        return seen[:, :2]
    # Two classes have one discriminant; the widest spread that is left gives the other axis.
    first = seen[:, :1]
    rest = points - first @ (first.T @ points) / max((first**2).sum(), 1e-30)
    return np.hstack([first, randomized_svd(rest, 1, random_state=0)[0]])
