"""Rows that are identical in every used column."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from hostile_filter._runtime import kernel


class Twins(NamedTuple):
    """The rows that have an identical row, and for each the number of its set."""

    rows: np.ndarray
    sets: np.ndarray

    @classmethod
    def none(cls) -> "Twins":
        return cls(np.empty(0, int), np.empty(0, int))


@kernel
def _hashes(words: np.ndarray) -> np.ndarray:
    hashes = np.empty(len(words), np.uint64)
    for row in range(len(words)):
        state = np.uint64(0)
        for word in words[row]:
            state = (state ^ np.uint64(word)) * np.uint64(0x9E3779B97F4A7C15)
            state ^= state >> np.uint64(29)
        hashes[row] = state
    return hashes


def find_twins(points: np.ndarray) -> Twins:
    hashes = _hashes(points.view(np.uint32))
    ordered = np.sort(hashes)
    repeated = ordered[1:][ordered[1:] == ordered[:-1]]
    if len(repeated) == 0:
        return Twins.none()
    rows = np.flatnonzero(pd.Series(hashes).isin(np.unique(repeated)))
    return Twins(rows, pd.factorize(hashes[rows])[0])


def repeated_in(points: np.ndarray, others: np.ndarray) -> np.ndarray:
    """Mark the points that are also among the others."""
    own, known = (_hashes(each.view(np.uint32)) for each in (points, others))
    return pd.Series(own).isin(known).to_numpy()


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
