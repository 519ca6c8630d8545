"""The network measures, on the graph that joins near rows of one class."""

from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from scipy.spatial.distance import cdist

from hostile_filter._data.roles import Role
from hostile_filter._runtime.arrays import slices
from hostile_filter._runtime.blas import quiet_products
from hostile_filter._runtime.progress import report
from hostile_filter.measures._space import Space

# Two rows are joined if their Gower distance is below this.
EPSILON = 0.15
MAX_ROWS = 10_000
BLOCK_ROWS = 500


class _Class(NamedTuple):
    """Sums over one class's part of the graph."""

    degrees: float
    clustering: float
    eigenvalue: float
    hub_scores: float


class Network:
    def __init__(self, space: Space) -> None:
        self.space, self.n_rows = space, len(space.codes)

    def density(self) -> float:
        return 1 - sum(part.degrees for part in self._classes) / (self.n_rows * (self.n_rows - 1))

    def cls_coef(self) -> float:
        return 1 - sum(part.clustering for part in self._classes) / self.n_rows

    def hubs(self) -> float:
        """Only the parts of the graph with the largest eigenvalue have hubs."""
        top = max(part.eigenvalue for part in self._classes)
        leading = (part for part in self._classes if np.isclose(part.eigenvalue, top, 1e-6))
        return 1 - sum(part.hub_scores for part in leading) / self.n_rows

    @cached_property
    def _classes(self) -> list[_Class]:
        self.space.check_rows("The graph for Density, ClsCoef and Hubs", MAX_ROWS)
        numbers, categories = self._columns()
        return [_summed(_edges(numbers[rows], categories[rows])) for rows in self.space.members]

    def _columns(self) -> tuple[np.ndarray, np.ndarray]:
        """Return the numbers as shares of their ranges, and the categories' codes."""
        table = self.space.table
        used = [column for column in table.columns if column.role in table.distance_roles]
        if table.wide_sparse is not None or not all(column.is_scalar for column in used):
            numbers, categories = self.space.points, np.empty((self.n_rows, 0))
        else:
            values = table.values(table.scalars).T
            is_category = np.array([column.role is Role.CATEGORY for column in used])
            numbers, categories = values[:, ~is_category], values[:, is_category]
            numbers = np.where(np.isnan(numbers), np.nanmedian(numbers, axis=0), numbers)
        spans = np.ptp(numbers, axis=0)
        return (numbers - numbers.min(axis=0)) / np.where(spans > 0, spans, 1), categories


def _edges(numbers: np.ndarray, categories: np.ndarray) -> np.ndarray:
    edges = np.empty((len(numbers), len(numbers)), np.float32)
    for block in slices(len(edges), BLOCK_ROWS):
        report("Joining near rows", block.start, len(edges))
        distance = cdist(numbers[block], numbers, "cityblock") if numbers.size else 0
        if categories.size:
            distance += cdist(categories[block], categories, "hamming") * categories.shape[1]
        edges[block] = distance < EPSILON * (numbers.shape[1] + categories.shape[1])
    np.fill_diagonal(edges, 0)
    return edges


@quiet_products()
def _summed(edges: np.ndarray) -> _Class:
    from scipy.sparse.linalg import LinearOperator, eigsh

    degrees, links = edges.sum(axis=1, dtype=float), np.empty(len(edges))
    if not degrees.any():
        return _Class(0, 0, 0, 0)
    for block in slices(len(edges), BLOCK_ROWS):
        links[block] = (edges[block] @ edges * edges[block]).sum(axis=1, dtype=float)
    clustering = (links / np.maximum(degrees * (degrees - 1), 1)).sum()
    product = LinearOperator(edges.shape, lambda v: edges @ v.astype(np.float32), dtype=float)
    (value,), vector = eigsh(product, 1, which="LA", v0=degrees, tol=1e-6)
    scores = np.abs(vector) / np.abs(vector).max()
    return _Class(float(degrees.sum()), float(clustering), float(value), float(scores.sum()))


def density(X: Any, y: Any) -> float:
    """Compute Density: the share of all pairs of rows that the graph does not join.

    The graph joins two rows of one class if their Gower distance is below 0.15.
    """
    return Network(Space.of(X, y)).density()


def cls_coef(X: Any, y: Any) -> float:
    """Compute ClsCoef: one minus the mean clustering coefficient of the graph of `density`."""
    return Network(Space.of(X, y)).cls_coef()


def hubs(X: Any, y: Any) -> float:
    """Compute Hubs: one minus the mean hub score of the graph of `density`."""
    return Network(Space.of(X, y)).hubs()
