"""Distances between very wide rows, from a few coordinates."""

import numpy as np

from hostile_filter import _tuning as tuning


def sketch(points: np.ndarray, weights: np.ndarray, seed: int) -> tuple[np.ndarray, np.ndarray]:
    """Return points and weights with about the same squared distances. Narrow ones stay.

    The weightiest coordinates are kept. The others are added up into a few, with random signs.
    """
    if len(weights) <= tuning.MAX_INPUTS:
        return points, weights
    rng, width = np.random.default_rng(seed), tuning.SKETCH
    kept = np.sort(np.argsort(-weights, kind="stable")[:width])
    factors = np.sqrt(weights) * rng.choice(np.array([-1, 1], np.float32), len(weights))
    factors[kept], n_whole = 0, len(weights) // width * width
    stacked = points[:, :n_whole].reshape(len(points), -1, width)
    sums = np.einsum("rsw,sw->rw", stacked, factors[:n_whole].reshape(-1, width))
    sums[:, : len(weights) - n_whole] += points[:, n_whole:] * factors[n_whole:]
    both = np.hstack([points.take(kept, axis=1), sums])
    return np.ascontiguousarray(both), np.append(weights[kept], np.ones(width, np.float32))
