"""Columns whose cells are lists of numbers, all of one length, such as embeddings."""

from collections.abc import Hashable

import numpy as np
import pandas as pd

from hostile_filter._messages import DataError

_LISTS = (list, tuple, np.ndarray)


def read_vectors(cells: pd.Series) -> np.ndarray | None:
    """Return one row of floats for each cell, NaN where it is missing; None for other columns."""
    if cells.dtype.kind not in "OV" or isinstance(cells.dtype, pd.CategoricalDtype):
        return None
    filled = cells.notna().to_numpy()
    if not filled.any() or not isinstance(cells.iloc[filled.argmax()], _LISTS):
        return None
    lists = cells[filled].tolist()
    if isinstance(next(iter(lists[0]), ""), str):
        return None
    try:
        with np.errstate(over="ignore"):
            numbers = np.array(lists, np.float32)
    except (ValueError, TypeError, OverflowError):
        return None
    if numbers.ndim != 2:
        return None
    if filled.all():
        return numbers
    vectors = np.full((len(cells), numbers.shape[1]), np.nan, np.float32)
    vectors[filled] = numbers
    return vectors


def reread_vectors(name: Hashable, cells: pd.Series, length: int) -> np.ndarray:
    if cells.isna().all():
        return np.full((len(cells), length), np.nan, np.float32)
    vectors = read_vectors(cells)
    if vectors is None or vectors.shape[1] != length:
        raise DataError(
            f"Every filled cell of column '{name}' must be a list of {length:,} numbers."
        )
    return vectors
