"""Rows that are identical in every used column."""

import numpy as np
import pandas as pd

from hostile_filter._runtime import kernel


@kernel
def _hashes(words: np.ndarray) -> np.ndarray:
    hashes = np.empty(len(words), np.uint64)
    for row in range(len(words)):
        state = np.uint64(0)
        for word in words[row]:
            state = (state ^ word) * np.uint64(0x9E3779B97F4A7C15)
            state ^= state >> np.uint64(29)
        hashes[row] = state
    return hashes


def twins(points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the rows that have an identical row, and for each the number of its group."""
    hashes = _hashes(points.view(np.uint64))
    ordered = np.sort(hashes)
    repeated = ordered[1:][ordered[1:] == ordered[:-1]]
    if len(repeated) == 0:
        return np.empty(0, int), np.empty(0, int)
    rows = np.flatnonzero(pd.Series(hashes).isin(np.unique(repeated)))
    return rows, pd.factorize(hashes[rows])[0]


def label_counts(groups: np.ndarray, codes: np.ndarray, n_classes: int) -> np.ndarray:
    """Count the rows of each class in each group."""
    size = (int(groups.max(initial=-1)) + 1) * n_classes
    return np.bincount(groups.astype(np.int64) * n_classes + codes, minlength=size).reshape(
        -1, n_classes
    )


def average_within(values: np.ndarray, rows: np.ndarray, groups: np.ndarray) -> None:
    """Replace `values[rows]` by the mean of each row's group, in place."""
    groups = pd.factorize(groups)[0]
    sizes = np.bincount(groups)
    for column in values.T:
        column[rows] = (np.bincount(groups, column[rows]) / sizes)[groups]
