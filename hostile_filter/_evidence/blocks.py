"""Read some cells of the points a block at a time, so that no fold copies a wide table."""

from collections.abc import Iterator

import numpy as np

from hostile_filter._runtime.arrays import slices

BLOCK_CELLS = 2_000_000


def some_cells(points: np.ndarray, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
    if len(columns) == points.shape[1]:
        return points.take(rows, axis=0)
    if 4 * len(columns) > points.shape[1]:  # Whole rows are faster to copy than single cells.
        return points.take(rows, axis=0).take(columns, axis=1)
    return points[np.ix_(rows, columns)]


class Centred:
    """The cells less their `centre` and over their `size`, so that their squares stay finite."""

    def __init__(self, points: np.ndarray, rows: np.ndarray, columns: np.ndarray) -> None:
        self._points, self._rows, self._columns = points, rows, columns
        self._blocks = slices(len(rows), BLOCK_CELLS // len(columns))
        total, largest = np.zeros(len(columns)), 0.0
        for at in self._blocks:
            block = some_cells(points, rows[at], columns)
            total += block.sum(axis=0, dtype=float)
            largest = max(largest, float(block.max()), -float(block.min()))
        self.centre, self.size = (total / len(rows)).astype(np.float32), largest or 1

    def __iter__(self) -> Iterator[tuple[slice, np.ndarray]]:
        for at in self._blocks:
            block = some_cells(self._points, self._rows[at], self._columns)
            block -= self.centre
            block /= self.size
            yield at, block
