"""The rows as points, which the classic measures share."""

from functools import cached_property
from typing import Any

import numpy as np

from hostile_filter._data.encoding import encode, without_zero_columns
from hostile_filter._inputs.table import Table, read_table
from hostile_filter._messages import DataError, warn
from hostile_filter._runtime.arrays import generator, rows_by_code


class Space:
    def __init__(self, table: Table, scale: bool = True, random_state: Any = 0) -> None:
        self.table, self.scale, self.random_state = table, scale, random_state
        self.codes, self.n_classes = table.labels.codes, len(table.labels.classes)

    @classmethod
    def of(cls, X: Any, y: Any, scale: bool = True, random_state: Any = 0) -> "Space":
        table = read_table(X, y)
        warn(table.notices(usable=table.distance_roles))
        return cls(table, scale, random_state)

    @cached_property
    def points(self) -> np.ndarray:
        scaled = encode(self.table, "standard" if self.scale else "none", dtype=np.float64)
        return without_zero_columns(scaled) if scaled.any() else scaled

    @cached_property
    def members(self) -> list[np.ndarray]:
        """The rows of each class."""
        return rows_by_code(self.codes, len(self.table.labels.classes))

    @cached_property
    def interpolated(self) -> np.ndarray:
        """For each row, a random point between two different rows of its class."""
        rng, points = generator(self.random_state), np.empty_like(self.points)
        for rows in self.members:
            first = rng.integers(len(rows), size=len(rows))
            second = (first + rng.integers(1, max(len(rows), 2), len(rows))) % len(rows)
            start, end = self.points[rows[first]], self.points[rows[second]]
            points[rows] = start + rng.random((len(rows), 1)) * (end - start)
        return points

    def check_rows(self, name: str, limit: int) -> None:
        if len(self.codes) > limit:
            raise DataError(
                f"{name} takes quadratic time and is limited to {limit:,} rows; this table has "
                f"{len(self.codes):,}. Use a sample."
            )

    def check_work(self, name: str, steps: int, limit: int) -> None:
        if steps > limit:
            raise DataError(
                f"{name} is too costly for this many rows, columns and classes (the limit is "
                f"{limit:.0e} steps). Use a sample of the rows, or fewer columns."
            )
