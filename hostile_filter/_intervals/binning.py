"""Replace each value by its place in the column's order, so that a round is one linear scan."""

from dataclasses import dataclass

import numpy as np

from hostile_filter._runtime import kernel

MAX_BINS = 255


@dataclass(frozen=True)
class Bins:
    """`codes[column, row]` lies below `sizes[column]`, or equals it where the cell is missing."""

    codes: np.ndarray
    sizes: np.ndarray
    is_category: np.ndarray


@kernel
def _assign(
    values: np.ndarray, ordered: np.ndarray, most: int, codes: np.ndarray, sizes: np.ndarray
) -> None:
    n_rows = values.shape[1]
    edges = np.empty(2 * min(most, n_rows) + 2)
    for column in range(len(values)):
        known = distinct = 0
        while known < n_rows and ordered[column, known] == ordered[column, known]:  # NaN is last.
            distinct += known == 0 or ordered[column, known] != ordered[column, known - 1]
            known += 1
        # A bin starts at each distinct value or, where those are too many, at each quantile.
        size, due = 0, 0.0
        for at in range(known):
            if at == 0 or (at >= due and ordered[column, at] != ordered[column, at - 1]):
                edges[size] = ordered[column, at]
                size += 1
                due = at + known / (most - 1) if distinct > most else 0.0
        span = 1
        while span < size:
            span *= 2
        for at in range(size, span):
            edges[at] = np.inf
        # A binary search, one step for many rows at a time, so that their loads overlap.
        for first in range(0, n_rows, 512):
            last, step = min(first + 512, n_rows), span // 2
            for row in range(first, last):
                codes[column, np.uintp(row)] = 0
            while step:
                for row in range(first, last):
                    code = codes[column, np.uintp(row)]
                    above = edges[np.uintp(code + step)] <= values[column, np.uintp(row)]
                    codes[column, np.uintp(row)] = code + step * above
                step //= 2
        for row in range(n_rows if known < n_rows else 0):
            if np.isnan(values[column, row]):
                codes[column, row] = size
        sizes[column] = size


def bin_values(
    values: np.ndarray, is_category: np.ndarray | None = None, *, exact: bool = False
) -> Bins:
    """Bin columns, given as the rows of `values`. Equal values always share a bin.

    >>> bin_values(np.array([[5.0, 1.0, np.nan, 5.0]])).codes.tolist()
    [[1, 0, 2, 1]]
    """
    values = np.ascontiguousarray(values, dtype=float)
    if is_category is None:
        is_category = np.zeros(len(values), bool)
    codes = np.empty(values.shape, np.uint32)
    sizes = np.empty(len(values), np.int64)
    _assign(values, np.sort(values, axis=1), values.shape[1] if exact else MAX_BINS, codes, sizes)
    for column in np.flatnonzero(is_category):
        sizes[column] = values[column].max() + 1
        codes[column] = np.where(values[column] < 0, sizes[column], values[column])
    return Bins(codes, sizes, is_category)
