"""Columns that settle one tag by themselves."""

import numpy as np
import pandas as pd

from hostile_filter import _tuning as tuning
from hostile_filter._inputs.leaks import mark_leaks
from hostile_filter._runtime.blas import quiet_products
from hostile_filter._tables.columns import Column
from hostile_filter._tables.roles import Role

# Enough rows to see which tag a column is most like.
FEW_ROWS = 1_000


@quiet_products()
def mark_tag_leaks(columns: list[Column], values: np.ndarray, rows: np.ndarray) -> None:
    """Try each column against the one tag that it says most about."""
    some = np.random.default_rng(0).permutation(rows)[:FEW_ROWS]
    marks = values[some].astype(np.float32)
    if not len(tags := np.flatnonzero(marks.var(axis=0) * len(some) >= tuning.MIN_TAG_ROWS)):
        return
    marks = (marks[:, tags] - marks[:, tags].mean(axis=0)) / marks[:, tags].std(axis=0)
    for column in (each for each in columns if each.is_scalar):
        cells = column.values[some]
        if column.role is not Role.CATEGORY:
            cells = np.floor(10 * pd.Series(cells).rank(pct=True))
        levels = pd.factorize(cells, use_na_sentinel=False)[0]
        sums = np.eye(levels.max() + 1, dtype=np.float32)[levels].T @ marks
        explained = (sums**2 / np.bincount(levels)[:, None]).sum(axis=0) / len(some)
        if explained.max() >= tuning.LABEL_LIKE**2:
            mark_leaks([column], values[:, tags[explained.argmax()]].astype(np.int32), rows)
