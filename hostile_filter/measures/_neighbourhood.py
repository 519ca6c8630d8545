"""The neighbourhood measures: kDN, R-value, N1, N2, N3 and LSC, on Euclidean distances."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from scipy.spatial.distance import cdist

from hostile_filter._messages import DataError, warn
from hostile_filter._runtime import slices
from hostile_filter._tables.encoding import encode, without_zero_columns
from hostile_filter._tables.table import Table, read_table

MAX_ROWS_FOR_SEARCH = 100_000
# N1 and LSC visit every pair of rows, a block at a time.
MAX_ROWS_FOR_PAIRS = 20_000
SHARED_NEIGHBOURS = 7


@dataclass(frozen=True, eq=False)
class MeasureResult:
    """A measure at each level. `float(result)` is the dataset value.

    Attributes
    ----------
    dataset : float
        The value for the table.
    instance : ndarray
        One value a row.
    per_class : Series
        The mean of each class's rows.
    """

    dataset: float
    instance: np.ndarray
    per_class: pd.Series

    def __float__(self) -> float:
        return self.dataset


class Neighbourhood:
    """One encoding and one neighbour search, shared by all the measures."""

    def __init__(self, table: Table, scale: bool = True) -> None:
        self.table, self.scale, self.codes = table, scale, table.labels.codes
        self._neighbours = np.empty((len(self.codes), 0), int)

    @cached_property
    def points(self) -> np.ndarray:
        scaled = encode(self.table, "standard" if self.scale else "none", dtype=np.float64)
        return without_zero_columns(scaled)

    def kdn(self, k: int = 5) -> MeasureResult:
        return self._result(self._strangers("kDN", k).mean(axis=1))

    def r_value(self, k: int = 7, theta: int = 3) -> MeasureResult:
        return self._result(self._strangers("R-value", k).sum(axis=1) > theta)

    def n3(self) -> MeasureResult:
        return self._result(self._strangers("N3", 1)[:, 0])

    def n2(self) -> MeasureResult:
        self._check_size("N2", MAX_ROWS_FOR_SEARCH)
        friend, enemy = np.zeros((2, len(self.codes)))
        for label in range(len(self.table.labels.classes)):
            own = self.codes == label
            mine, others = self.points[own], self.points[~own]
            enemy[own] = _search(others, 1).kneighbors(mine)[0][:, 0]
            if len(mine) > 1:
                friend[own] = _search(mine, 1).kneighbors()[0][:, 0]
        both = friend + enemy
        each = np.divide(friend, both, out=np.full(len(both), 0.5), where=both > 0)
        return self._result(each, friend.sum() / both.sum() if both.any() else 0.5)

    def n1(self) -> MeasureResult:
        """Grow the minimum spanning tree by Prim's method, one row of distances at a time."""
        self._check_size("N1", MAX_ROWS_FOR_PAIRS)
        points, rows = self.points.copy(), np.arange(len(self.codes))
        reach, parent = np.full(len(rows), np.inf), np.zeros(len(rows), int)
        border = np.zeros(len(rows), bool)
        for outside in range(len(rows) - 1, 0, -1):
            # Rows outside the tree fill the front of each array; the newest member comes next.
            distance = cdist(points[outside, None], points[:outside], "sqeuclidean")[0]
            closer = np.flatnonzero(distance < reach[:outside])
            reach[closer], parent[closer] = distance[closer], rows[outside]
            best, last = int(reach[:outside].argmin()), outside - 1
            if self.codes[rows[best]] != self.codes[parent[best]]:
                border[[rows[best], parent[best]]] = True
            for array in (points, rows, reach, parent):
                array[[best, last]] = array[[last, best]]
        return self._result(border)

    def lsc(self) -> MeasureResult:
        self._check_size("LSC", MAX_ROWS_FOR_PAIRS)
        n_rows = len(self.codes)
        sizes = np.empty(n_rows)
        for block in slices(n_rows, min(256, n_rows // 2)):
            distance = cdist(self.points[block], self.points, "sqeuclidean")
            friends = self.codes[block, None] == self.codes
            enemy = np.where(friends, np.inf, distance).min(axis=1, keepdims=True)
            sizes[block] = (distance < enemy).sum(axis=1)
        return self._result(1 - sizes / n_rows)

    def _strangers(self, name: str, k: int) -> np.ndarray:
        """Say which of each row's `k` nearest neighbours have another label."""
        self._check_size(name, MAX_ROWS_FOR_SEARCH)
        if k < 1:
            raise ValueError(f"k must be at least 1, not {k}.")
        wanted = min(max(k, SHARED_NEIGHBOURS), len(self.codes) - 1)
        if self._neighbours.shape[1] < wanted:
            self._neighbours = _search(self.points, wanted).kneighbors(return_distance=False)
        return self.codes[self._neighbours[:, :k]] != self.codes[:, None]

    def _check_size(self, name: str, limit: int) -> None:
        if len(self.codes) > limit:
            raise DataError(
                f"{name} takes quadratic time and is limited to {limit:,} rows; this table has "
                f"{len(self.codes):,}. Use a sample."
            )

    def _result(self, instance: np.ndarray, dataset: float | None = None) -> MeasureResult:
        labels, instance = self.table.labels, instance.astype(float)
        return MeasureResult(
            float(instance.mean() if dataset is None else dataset),
            instance,
            pd.Series(labels.means(instance), labels.index),
        )


def kdn(X: Any, y: Any, *, k: int = 5, scale: bool = True) -> MeasureResult:
    """Compute k-disagreeing neighbours: the share of a row's `k` neighbours with another label.

    >>> kdn([[0], [1], [3], [10], [11]], list("aabbb"), k=1).instance.tolist()
    [0.0, 0.0, 1.0, 0.0, 0.0]
    """
    return _neighbourhood(X, y, scale).kdn(k)


def r_value(X: Any, y: Any, *, k: int = 7, theta: int = 3, scale: bool = True) -> MeasureResult:
    """Compute the R-value: rows with more than `theta` strangers among `k` neighbours."""
    return _neighbourhood(X, y, scale).r_value(k, theta)


def n1(X: Any, y: Any, *, scale: bool = True) -> MeasureResult:
    """Compute N1: rows that the minimum spanning tree joins to another class."""
    return _neighbourhood(X, y, scale).n1()


def n2(X: Any, y: Any, *, scale: bool = True) -> MeasureResult:
    """Compute N2: r / (1 + r), for r the distance to the nearest friend over the nearest enemy.

    The dataset value takes the ratio of the summed distances.
    """
    return _neighbourhood(X, y, scale).n2()


def n3(X: Any, y: Any, *, scale: bool = True) -> MeasureResult:
    """Compute N3: the leave-one-out error of the nearest neighbour."""
    return _neighbourhood(X, y, scale).n3()


def lsc(X: Any, y: Any, *, scale: bool = True) -> MeasureResult:
    """Compute LSC: one minus the share of rows that are nearer than a row's nearest enemy."""
    return _neighbourhood(X, y, scale).lsc()


def _search(points: np.ndarray, count: int) -> Any:
    from sklearn.neighbors import NearestNeighbors  # Slow to import, and cleaning does without it.

    return NearestNeighbors(n_neighbors=count).fit(points)


def _neighbourhood(X: Any, y: Any, scale: bool) -> Neighbourhood:
    table = read_table(X, y)
    warn(table.notices(usable=table.distance_roles))
    return Neighbourhood(table, scale)
