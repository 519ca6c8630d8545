"""Spreadsheets often end in a row of totals, which is no observation."""

import numpy as np
import pandas as pd

from hostile_filter._messages import Notice

# In fewer rows, a number is too often the sum of those above it by chance.
MIN_ROWS = 6


def totals_notices(frame: pd.DataFrame) -> list[Notice]:
    if len(frame) < MIN_ROWS:
        return []
    numbers = frame.select_dtypes(["integer", "floating"], "timedelta").iloc[:, :50]
    columns = (cells.to_numpy(float, na_value=np.nan) for _, cells in numbers.items())
    with np.errstate(all="ignore"):
        # A column that is nearly all 0 says nothing either way.
        are_sums = [
            np.isclose(own[-1], np.nansum(own[:-1]), rtol=1e-3, atol=0)
            for own in columns
            if np.isfinite(own[-1]) and np.count_nonzero(np.abs(own[:1_000]) > 0) >= MIN_ROWS
        ]
    if 2 * sum(are_sums) <= len(are_sums):
        return []
    text = f"Row {len(frame):,} was read as data, but holds the totals of the others. Delete it."
    return [Notice("totals-row", text)]
