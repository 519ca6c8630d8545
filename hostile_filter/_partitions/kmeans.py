"""The hierarchy of Lancho, Martín de Diego, Cuesta, Aceña and Moguerza (2023)."""

import warnings

import numpy as np

from hostile_filter._data.encoding import without_zero_columns
from hostile_filter._messages import DataError
from hostile_filter._partitions.hierarchy import Hierarchy, bisect
from hostile_filter._runtime.blas import serial
from hostile_filter._runtime.progress import report
from hostile_filter._targets.protocol import Target

MAX_ROWS = 50_000
# Up to this many rows × clusters, k-means++ is cheap.
MAX_PLUS_PLUS = 4_000_000
# Beyond that, it starts from recursive 2-means. Further steps than these move the hostility no more
# than another seed does.
STEPS_AFTER_BISECTING = 5
LAYER_TOLERANCE = 0.25


def check_size(n_rows: int) -> None:
    if n_rows > MAX_ROWS:
        raise DataError(
            f"The method 'paper' takes quadratic time and is limited to {MAX_ROWS:,} rows; this "
            f"table has {n_rows:,}. Use the method 'ensemble', or a sample."
        )


def recursive_kmeans(
    points: np.ndarray, labels: Target, sigma: float, k_min: int, rng: np.random.Generator
) -> Hierarchy:
    fewest = max(len(labels.classes), k_min)
    report("Clustering")
    # Identical rows count once, with a weight, so that k never exceeds the distinct rows.
    distinct, inverse, copies = np.unique(points, axis=0, return_inverse=True, return_counts=True)
    k = min(max(int(len(points) / sigma), fewest), len(distinct))
    leaf_of, centres = _kmeans(distinct, copies, k, rng)
    layers = [np.arange(len(centres))]
    while (k := int(k / sigma)) > fewest:
        parents, centres = _kmeans(centres, np.ones(len(centres)), min(k, len(centres)), rng)
        layers.append(parents[layers[-1]])
    leaf_of, n_classes = leaf_of[inverse.ravel()], len(labels.classes)
    return Hierarchy.count(leaf_of, np.array(layers, np.int32), labels.codes, n_classes)


def stable_layer(class_hostility: np.ndarray) -> int:
    """Return the last layer, from 0, whose class hostilities stay within 25% of the first's.

    >>> stable_layer(np.array([[0.2, 0.4], [0.24, 0.3], [0.2, 0.1]]))
    1
    """
    first = class_hostility[0]
    stable = (np.abs(class_hostility - first) <= LAYER_TOLERANCE * first + 1e-12).all(axis=1)
    return int(np.flatnonzero(stable)[-1])


def _kmeans(
    points: np.ndarray, weights: np.ndarray, k: int, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    # scikit-learn takes a second to import, and the default method does without it.
    from sklearn.cluster import KMeans
    from sklearn.exceptions import ConvergenceWarning

    seed = int(rng.integers(2**31))
    dense = without_zero_columns(points) if points.any() else points
    start: str | np.ndarray
    if len(points) * k <= MAX_PLUS_PLUS:
        start, steps = "k-means++", 300
        dense = dense.astype(float)  # It would convert at every step.
    else:
        leaf_of, steps = bisect(points, k, seed)[0], STEPS_AFTER_BISECTING
        # The kernel may fall a few clusters short; random rows make up the number.
        start = np.vstack([_means(dense, leaf_of, weights), rng.permutation(dense)])[:k]
    # With several threads, the order of scikit-learn's sums depends on their number.
    with (
        serial(),
        warnings.catch_warnings(action="ignore", category=ConvergenceWarning),
    ):
        found = KMeans(k, init=start, n_init=1, max_iter=steps, random_state=seed)
        found.fit(dense, None, weights)
    clusters = np.unique(found.labels_, return_inverse=True)[1]
    return clusters, _means(points, clusters, weights)


def _means(points: np.ndarray, clusters: np.ndarray, weights: np.ndarray) -> np.ndarray:
    sums = np.zeros((clusters.max() + 1, points.shape[1]))
    np.add.at(sums, clusters, points * weights[:, None])
    return (sums / np.bincount(clusters, weights)[:, None]).astype(np.float32)
