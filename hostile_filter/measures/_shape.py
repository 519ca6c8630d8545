"""The measures of a table's shape: its dimensions, and the balance of its classes."""

from functools import cached_property
from typing import Any

import numpy as np

from hostile_filter.measures._space import Space

VARIANCE_KEPT = 0.95
# Rows × columns × the smaller of the two.
MAX_WORK = 200_000_000_000


class Shape:
    def __init__(self, space: Space) -> None:
        self.space, self.shares = space, space.table.labels.sizes / len(space.codes)

    def t2(self) -> float:
        return float(self.space.points.shape[1] / len(self.space.codes))

    def t3(self) -> float:
        return self._n_components / len(self.space.codes)

    def t4(self) -> float:
        return float(self._n_components / self.space.points.shape[1])

    def c1(self) -> float:
        return max(float(1 + self.shares @ np.log(self.shares) / np.log(len(self.shares))), 0)

    def c2(self) -> float:
        ratio = (1 - 1 / len(self.shares)) * (self.shares / (1 - self.shares)).sum()
        return max(float(1 - 1 / ratio), 0)

    @cached_property
    def _n_components(self) -> int:
        points = self.space.points
        self.space.check_work("The PCA for T3 and T4", points.size * min(points.shape), MAX_WORK)
        centred = points - points.mean(axis=0)
        tall = centred if len(centred) >= centred.shape[1] else centred.T
        kept = np.linalg.eigvalsh(tall.T @ tall)[::-1].cumsum()
        return int((kept >= VARIANCE_KEPT * kept[-1]).argmax()) + 1


def t2(X: Any, y: Any) -> float:
    """Compute T2: columns over rows. It passes 1 in a table that is wider than long."""
    return Shape(Space.of(X, y)).t2()


def t3(X: Any, y: Any, *, scale: bool = True) -> float:
    """Compute T3: the principal components that keep 95% of the variance, over the rows."""
    return Shape(Space.of(X, y, scale)).t3()


def t4(X: Any, y: Any, *, scale: bool = True) -> float:
    """Compute T4: the number of those components over the number of columns."""
    return Shape(Space.of(X, y, scale)).t4()


def c1(X: Any, y: Any) -> float:
    """Compute C1: one minus the entropy of the class shares, as a share of its maximum."""
    return Shape(Space.of(X, y)).c1()


def c2(X: Any, y: Any) -> float:
    """Compute C2: one minus the inverse of the imbalance ratio.

    >>> c2([[1.5], [2.5], [3.5], [4.5]], list("aaab"))  # doctest: +NUMBER
    0.4
    """
    return Shape(Space.of(X, y)).c2()
