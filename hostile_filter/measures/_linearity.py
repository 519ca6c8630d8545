"""The linearity measures L1 to L3, from a support vector machine for each pair of classes."""

import warnings
from functools import cached_property
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np

from hostile_filter._messages import DataError
from hostile_filter._runtime.progress import report
from hostile_filter.measures._space import Space

MAX_CLASSES = 100
# Rows × columns × classes.
MAX_WORK = 200_000_000


class _Boundary(NamedTuple):
    """The rows of two classes, and the plane between them. `sides` is -1 or 1 for each row."""

    rows: np.ndarray
    sides: np.ndarray
    normal: np.ndarray
    offset: float

    def margins(self, points: np.ndarray) -> np.ndarray:
        """Return the distances from the plane, negative on the wrong side."""
        return np.asarray(self.sides * (points[self.rows] @ self.normal + self.offset))

    def error(self, points: np.ndarray) -> float:
        margins = self.margins(points)
        return float(np.mean(np.where(self.sides > 0, margins <= 0, margins < 0)))


class Linearity:
    def __init__(self, space: Space) -> None:
        self.space = space

    def check_size(self) -> None:
        space = self.space
        if space.n_classes > MAX_CLASSES:
            raise DataError(
                f"The linear fit for L1 to L3 is limited to {MAX_CLASSES} classes; this table has "
                f"{space.n_classes:,}. Merge rare classes."
            )
        space.check_work(
            "The linear fit for L1 to L3", space.points.size * space.n_classes, MAX_WORK
        )

    def l1(self) -> float:
        errors = [
            (-boundary.margins(self.space.points)).clip(0).mean() for boundary in self._boundaries
        ]
        return float(np.mean([error / (1 + error) for error in errors]))

    def l2(self) -> float:
        return float(np.mean([boundary.error(self.space.points) for boundary in self._boundaries]))

    def l3(self) -> float:
        return float(
            np.mean([boundary.error(self.space.interpolated) for boundary in self._boundaries])
        )

    def by_row(self) -> dict[str, np.ndarray]:
        worst = np.full(len(self.space.codes), -np.inf)
        for boundary in self._boundaries:
            worst[boundary.rows] = np.maximum(
                worst[boundary.rows], -boundary.margins(self.space.points)
            )
        return {"L1": worst}

    @cached_property
    def _boundaries(self) -> list[_Boundary]:
        from sklearn.exceptions import ConvergenceWarning
        from sklearn.svm import LinearSVC  # Slow to import, and cleaning does without it.

        self.check_size()
        boundaries, pairs = list[_Boundary](), list(combinations(self.space.members, 2))
        for one, other in pairs:
            report("Fitting lines", len(boundaries), len(pairs))
            rows, sides = np.append(one, other), np.repeat([-1, 1], [len(one), len(other)])
            with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
                fitted = LinearSVC(dual=False).fit(self.space.points[rows], sides)
            length = float(np.linalg.norm(fitted.coef_))
            # With no direction at all there is no distance, only the side of the larger class.
            length = length if length > 1e-9 else 1
            boundaries.append(
                _Boundary(rows, sides, fitted.coef_[0] / length, fitted.intercept_[0] / length)
            )
        return boundaries


def l1(X: Any, y: Any, *, scale: bool = True) -> float:
    """Compute L1: d / (1 + d), for d the mean distance by which rows lie on a line's wrong side."""
    return Linearity(Space.of(X, y, scale)).l1()


def l2(X: Any, y: Any, *, scale: bool = True) -> float:
    """Compute L2: the training error of a linear classifier, averaged over pairs of classes."""
    return Linearity(Space.of(X, y, scale)).l2()


def l3(X: Any, y: Any, *, scale: bool = True, random_state: Any = 0) -> float:
    """Compute L3: a linear classifier's error on random points between rows of one class."""
    return Linearity(Space.of(X, y, scale, random_state)).l3()
