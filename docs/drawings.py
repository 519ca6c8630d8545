"""Draw hostility and F5 on a few made-up rows. The figures in the drawings are computed."""

from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from scipy.spatial import ConvexHull
from sklearn.cluster import KMeans

from hostile_filter import f5

DOCS = Path(__file__).resolve().parent
NAMES, COLOURS, MARKERS = ("circle", "triangle"), ("#0072B2", "#E69F00"), "o^"


def scatter(ax: Axes, points: np.ndarray, labels: np.ndarray) -> None:
    for label, (colour, marker) in enumerate(zip(COLOURS, MARKERS, strict=True)):
        ax.scatter(*points[labels == label].T, color=colour, marker=marker, s=40, zorder=3)


def outline(ax: Axes, points: np.ndarray, is_named: bool) -> None:
    angles = np.linspace(0, 2 * np.pi, 24)
    padded = (points[:, None] + 0.16 * np.c_[np.cos(angles), np.sin(angles)]).reshape(-1, 2)
    fill = "#dddddd" if is_named else "none"
    ax.fill(*padded[ConvexHull(padded).vertices].T, facecolor=fill, edgecolor="#aaaaaa")


def draw_hostility() -> None:
    rng, labels = np.random.default_rng(3), np.repeat([0, 1], 38)
    points = np.c_[rng.uniform(0, 4, 76) + 3 * labels, rng.uniform(0, 4.5, 76)]
    named = {"A": (0.7, 3.2), "B": (3.6, 2.2), "C": (6.2, 1.2)}
    points[:3] = list(named.values())
    small = KMeans(15, n_init=10, random_state=0).fit(points)
    large = KMeans(3, n_init=10, random_state=0).fit(small.cluster_centers_)
    layers = {
        "Layer 1: small clusters": small.labels_,
        "Layer 2: clusters of those clusters": large.labels_[small.labels_],
    }
    figure = Figure(figsize=(9, 3.9), layout="constrained")
    for ax, (title, clusters) in zip(figure.subplots(1, 2), layers.items(), strict=True):
        for cluster in np.unique(clusters):
            outline(ax, points[clusters == cluster], cluster in clusters[:3])
        scatter(ax, points, labels)
        counts = []
        for row, name in enumerate(named):
            is_other = labels[clusters == clusters[row]] != labels[row]
            counts.append(f"{name}: {is_other.sum()} of {len(is_other)}")
            ring = {"boxstyle": "circle,pad=0.15", "color": COLOURS[0]}
            ax.text(
                *points[row], name, color="white", ha="center", va="center", bbox=ring, zorder=4
            )
        caption = "Triangles in the cluster of each named circle\n" + "      ".join(counts)
        ax.set(title=title, xlabel=caption, xticks=[], yticks=[], aspect="equal", frame_on=False)
    figure.savefig(DOCS / "hostility.png", dpi=110)


def draw_f5() -> None:
    labels = np.array([0, 0, 0, 0, 0, 0, 1, 0, 1, 1, 0, 1, 0, 1, 0, 1, 1, 1, 1, 1])
    heights = [9.5, 8.5, 7.5, 3.5, 4.5, 1.5, 9, 1, 4, 8, 2, 7, 3, 6, 5, 2.5, 0.5, 5.5, 6.5, 1.2]
    rows = pd.DataFrame({"width": np.arange(20) / 2, "height": heights})
    # Each round's feature, and the interval of each class along it.
    rounds = {"width": [(0, 2.5), (7.5, 9.5)], "height": [(1, 3), (6, 9)]}
    figure, is_left = Figure(figsize=(9, 3.9), layout="constrained"), np.ones(len(rows), bool)
    for number, (ax, name) in enumerate(zip(figure.subplots(2), rounds, strict=True), 1):
        values, n_before = rows[name].to_numpy(), is_left.sum()
        scatter(ax, np.c_[values, 0 * values][is_left], labels[is_left])
        for label, (low, high) in enumerate(rounds[name]):
            is_inside = is_left & (values >= low) & (values <= high)
            ax.axvspan(low - 0.2, high + 0.2, color=COLOURS[label], alpha=0.15, linewidth=0)
            ax.text((low + high) / 2, 0.5, f"{is_inside.sum()} {NAMES[label]}s", ha="center")
            is_left &= ~is_inside
        title = (
            f"Round {number}: of {n_before} rows, {name} discriminates {n_before - is_left.sum()}"
        )
        ax.set(title=title, xlabel=name, xlim=(-0.5, 10), ylim=(-1, 1), yticks=[])
        ax.spines[["left", "top", "right"]].set_visible(False)
    score = f5(rows, labels).score
    assert np.isclose(score, is_left.mean()), "the drawn intervals are not F5's"
    figure.supxlabel(f"{is_left.sum()} of the {len(rows)} rows are left, so F5 = {score:.1f}")
    figure.savefig(DOCS / "f5.png", dpi=110)


if __name__ == "__main__":
    draw_hostility()
    draw_f5()
