"""Soft labels as any classifier takes them: a weighted copy of a row for each plausible class."""

from typing import NamedTuple

import numpy as np

from hostile_filter import _tuning as tuning


class SoftCopies(NamedTuple):
    rows: np.ndarray
    codes: np.ndarray
    # Those of one row sum to one.
    weights: np.ndarray

    @classmethod
    def of(cls, soft: np.ndarray, required: np.ndarray | None = None) -> "SoftCopies":
        """Each row gets a copy for its `required` class, however unlikely that is."""
        is_kept = soft >= soft.max(axis=1, keepdims=True).clip(max=tuning.LEAST_SOFT_WEIGHT)
        if required is not None:
            is_kept[np.arange(len(soft)), required] = True
        rows, codes = np.nonzero(is_kept)
        weights = soft[rows, codes].astype(float)
        return cls(rows, codes, weights / np.bincount(rows, weights)[rows])
