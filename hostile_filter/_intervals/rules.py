"""An interval as a rule, in the column's own units."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from hostile_filter._data.columns import MISSING, Column
from hostile_filter._data.roles import Role
from hostile_filter._messages import listed

# Fewer rows than this make no rule, unless they are this share of a small table.
LEAST_ROWS, LEAST_SHARE = 5, 0.02


@dataclass(frozen=True)
class Interval:
    """The values of one feature that point to one class.

    Attributes
    ----------
    ranges : tuple of (low, high)
        Closed ranges, infinite where they reach the column's end. Dates are seconds since 1970.
    categories : tuple of str
        For a categorical feature.
    missing : bool
        Whether missing cells point to the class too.
    rule : str
        The same in words, such as ``petal_width ≤ 0.6``.
    """

    ranges: tuple[tuple[float, float], ...]
    categories: tuple[str, ...]
    missing: bool
    rule: str

    def __repr__(self) -> str:
        return self.rule


def rows_in(
    interval: Interval, column: Column, rows: np.ndarray | slice = slice(None)
) -> np.ndarray:
    values = column.values[rows]
    if column.role is Role.CATEGORY:
        categories = set(interval.categories)
        codes = [at for at, level in enumerate(column.levels) if level in categories]
        return np.isin(values, codes) | ((values <= MISSING) & interval.missing)
    marked = np.isnan(values) & interval.missing
    for low, high in interval.ranges:
        marked |= (low <= values) & (values <= high)
    return marked


def holds(interval: Interval | None, column: Column, row: int) -> bool:
    return interval is not None and bool(rows_in(interval, column, slice(row, row + 1))[0])


def cell_rule(column: Column, row: int) -> str:
    """Say what one cell holds, in the words of a rule."""
    value = column.values[row]
    if column.role is Role.CATEGORY and value >= 0:
        return f"{column.name} = {column.levels[value]}"
    if column.role is Role.CATEGORY or np.isnan(value):
        return f"a missing {column.name}"
    return f"{column.name} = {shown(value, column.role)}"


def without_slivers(codes: np.ndarray, claimed: np.ndarray) -> np.ndarray:
    """Give the few rows at either end of a column to the interval that lies next to them."""
    sizes, claimed = np.bincount(codes, None, len(claimed))[:-1], claimed.copy()
    least = min(LEAST_ROWS, LEAST_SHARE * len(codes))
    for step in (1, -1):
        from_end = claimed[:-1][::step]
        if (inner := np.searchsorted(sizes[::step].cumsum(), least)) < len(sizes):
            from_end[:inner] = from_end[inner]
    return claimed


def conditions(interval: Interval) -> Iterator[Interval]:
    """Yield each condition that the interval joins with "or", as an interval without words."""
    nothing = Interval((), (), False, "")
    if interval.categories:
        yield replace(nothing, categories=interval.categories)
    for ends in interval.ranges:
        yield replace(nothing, ranges=(ends,))
    if interval.missing:
        yield replace(nothing, missing=True)


def condition_in_words(condition: Interval, column: Column) -> str:
    if condition.categories:
        one_of = "one of " if len(condition.categories) > 1 else ""
        return f"{column.name} is {one_of}{listed(condition.categories, 5)}"
    if condition.missing:
        return f"{column.name} is missing"
    values = column.values[rows_in(condition, column)]
    span = values.min(), values.max()
    return _range_rule(str(column.name), column.role, span, condition.ranges[0])


def describe(column: Column, codes: np.ndarray, claimed: np.ndarray) -> list[Interval | None]:
    """Return each class's interval, or None where the class has none."""
    name, intervals = str(column.name), list[Interval | None]()
    (lows, highs), values = np.full((2, len(claimed)), np.nan), column.values.astype(float)
    np.fmin.at(lows, codes, values)
    np.fmax.at(highs, codes, values)
    for is_claimed in claimed.T:
        ranges: list[tuple[float, float]] = []
        categories: list[str] = []
        if column.role is Role.CATEGORY:
            categories = sorted(column.levels[code] for code in np.flatnonzero(is_claimed[:-1]))
            parts = [_category_rule(name, categories)] if categories else []
        else:
            edges = np.flatnonzero(np.diff(is_claimed[:-1], prepend=False, append=False)).reshape(
                -1, 2
            )
            spans = [(lows[first], highs[stop - 1]) for first, stop in edges]
            ranges = [
                (-np.inf if first == 0 else low, np.inf if stop == len(is_claimed) - 1 else high)
                for (first, stop), (low, high) in zip(edges, np.array(spans).tolist(), strict=True)
            ]
            parts = [
                _range_rule(name, column.role, span, ends)
                for span, ends in zip(spans, ranges, strict=True)
            ]
        if is_claimed[-1]:
            parts.append(f"{name} is missing")
        interval = Interval(
            tuple(ranges), tuple(categories), bool(is_claimed[-1]), " or ".join(parts)
        )
        intervals.append(interval if parts else None)
    return intervals


def _category_rule(name: str, categories: list[str]) -> str:
    if len(categories) == 1:
        return f"{name} = {categories[0]}"
    return f"{name} in {{{listed(categories, 5)}}}"


def _range_rule(name: str, role: Role, span: tuple[float, float], ends: tuple[float, float]) -> str:
    low, high = (shown(value, role) for value in span)
    if span[0] == span[1]:
        return f"{name} = {low}"
    if ends == (-np.inf, np.inf):
        return f"{name} is filled in"
    if ends[0] == -np.inf:
        return f"{name} ≤ {high}"
    return f"{name} ≥ {low}" if ends[1] == np.inf else f"{low} ≤ {name} ≤ {high}"


def shown(value: float, role: Role) -> str:
    if role is Role.DATE:
        return str(pd.Timestamp(np.datetime64(int(value), "s"))).removesuffix(" 00:00:00")
    return f"{value:.0f}" if 1e6 <= abs(value) < 1e15 else f"{value:.6g}"
