"""Labels that are no classes, such as numbers and tags.

The evidence and the comparison of batches count classes, so a few classes stand in for the values.
"""

from abc import abstractmethod
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd

from hostile_filter._targets.labels import UNCHECKED, WRONG, Labels


@dataclass(frozen=True, kw_only=True)
class Values(Labels):
    """A check says only whether a row is right. The true value, if named, is a correction."""

    # What a model would be trained on: one entry a row.
    values: np.ndarray
    # These are like `recorded`, and missing where there is none.
    corrections: np.ndarray | None = None

    @abstractmethod
    def read_further(self, y: Any) -> Self:
        """Read the labels of another table, into the same classes."""

    @abstractmethod
    def read_found(self, verified: Any, n_rows: int) -> np.ndarray:
        """Return the value that a check found for each row, like `recorded`, or a missing one."""

    @abstractmethod
    def are_same(self, one: np.ndarray, other: np.ndarray) -> np.ndarray:
        """Compare two arrays like `recorded`."""

    @property
    def targets(self) -> np.ndarray:
        return self.values

    @property
    def best_recorded(self) -> np.ndarray:
        """Each row's corrected value, or else its given one."""
        if self.corrections is None:
            return self.recorded
        return np.where(pd.isna(self.corrections), self.recorded, self.corrections)

    def corrected(self, found: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Turn the true values that checks found into answers and corrections."""
        is_right = self.are_same(found, self.recorded)
        answers = np.where(pd.isna(found), UNCHECKED, np.where(is_right, self.codes, WRONG))
        return answers.astype(np.int32), np.where(is_right, np.nan, found)

    def at(self, rows: np.ndarray | slice) -> Self:
        corrections = None if self.corrections is None else self.corrections[rows]
        return replace(super().at(rows), values=self.values[rows], corrections=corrections)
