"""Overlap between grades: a bell that spreads each over its neighbours, with a fitted width.

Without it, the only way to a wide spread of grades in one place would be noise.
"""

from dataclasses import dataclass

import numpy as np

from hostile_filter import _tuning as tuning
from hostile_filter._targets.labels import Parameters

# A bell of this width, in steps, spreads nothing.
NARROWEST = 0.2


@dataclass(frozen=True)
class Blur:
    """Its one parameter is the log of the width. Classes without an order have none."""

    # [class, class]: how many steps apart two grades are.
    steps: np.ndarray | None
    prior: np.ndarray

    def parameters(self, rows: float) -> Parameters:
        count = len(self.prior)
        widths = np.array([tuning.GRADE_BLUR, 0, tuning.WIDEST_BLUR]).clip(max=tuning.WIDEST_BLUR)
        own = np.append(np.log(np.maximum(count * widths, NARROWEST)), rows / 5)
        return Parameters(*np.repeat(own[:, None], int(self.steps is not None), axis=1))

    def matrix(self, width: np.ndarray) -> np.ndarray | None:
        """Return P(true grade | the grade at the middle of the bell) as [middle, true]."""
        if self.steps is None:
            return None
        bells = self.prior * np.exp(-((self.steps / np.exp(width)) ** 2) / 2)
        return np.asarray(bells / bells.sum(axis=1, keepdims=True), np.float32)

    def slope(self, width: np.ndarray, by_matrix: np.ndarray) -> np.ndarray:
        """Turn a gradient by the matrix into one by the parameter."""
        matrix, squares = self.matrix(width), (self.steps / np.exp(width)) ** 2
        squares -= (matrix * squares).sum(axis=1, keepdims=True)
        return np.array([np.vdot(matrix * squares, by_matrix)])
