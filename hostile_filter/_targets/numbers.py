"""One number a row.

The evidence, the ranking and the comparison of batches count classes. For them the numbers are cut
into a few ranges of equal size.
"""

from dataclasses import dataclass, field, replace
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd

from hostile_filter import _tuning as tuning
from hostile_filter._messages import DataError, NothingToScoreError, Notice, counted, quoted
from hostile_filter._tables import parsing
from hostile_filter._tables.columns import PLAIN, Column, Style, read_column
from hostile_filter._tables.containers import one_per_row, text_of
from hostile_filter._tables.roles import Role
from hostile_filter._targets.classes import one_column
from hostile_filter._targets.grades import GradeMatrix
from hostile_filter._targets.values import Values

MIN_RANGE_ROWS = 15


@dataclass(frozen=True, kw_only=True)
class Numbers(Values):
    kind: ClassVar = "continuous"
    stands_for: ClassVar = "range of values"
    # How the cells were read, and the highest value of each range but the last.
    column: Column
    edges: np.ndarray
    # A value that stands out by its count, such as a true zero or a default. It is the last range.
    common: float | None
    is_whole: bool
    # The middle of each range, by its name.
    middles: dict[str, float] = field(default_factory=dict)

    @classmethod
    def read(cls, y: Any, style: Style = PLAIN) -> Self:
        name = "y" if y.name is None else str(y.name)
        if y.dtype.kind == "c":
            raise DataError(f"Complex data not supported: the target '{name}' must be real.")
        y = y.astype(int) if y.dtype == bool else y
        column = read_column(name, y, Role.NUMBER, style) if len(y) else Column(name, Role.EMPTY)
        if column.role is Role.DATE or column.unit == parsing.CLOCK or y.dtype.kind == "m":
            raise DataError(f"The target '{name}' holds dates or times. Convert it to numbers.")
        column = replace(column, role=Role.NUMBER, values=np.empty(0))
        values = numbers_of(column, y)
        known = values[~np.isnan(values)]
        common = _common_value(known)
        others = known[known != common]
        count = int(np.clip(len(others) // MIN_RANGE_ROWS, 2, tuning.RANGES))
        places = np.arange(1, count)[: len(others)] * (len(others) - 1) // count
        edges = np.sort(others)[places]
        edges = np.unique(edges[edges < others.max(initial=-np.inf)])
        if not len(edges) and common is None and np.ptp(known if len(known) else [0]):
            edges = known[known < known.max()].max(keepdims=True)
        unnamed = cls(
            name, np.empty(0), np.empty(0), values=values, column=column, edges=edges,
            common=common, is_whole=not (known % 1).any(),
        )  # fmt: skip
        labels = unnamed.of_values(values)
        ends = pd.Series(values).groupby(labels.codes).agg(["min", "max"]).loc[0:]
        notices = (*labels.notices, *filter(None, [column.notice]))
        names = _range_names(ends.to_numpy())
        middles = dict(zip(names, ends.mean(axis=1), strict=True))
        return replace(labels, classes=names, middles=middles, notices=notices)

    def read_further(self, y: Any) -> Self:
        return self.of_values(numbers_of(self.column, one_column(y)))

    def read_found(self, verified: Any, n_rows: int) -> np.ndarray:
        cells = one_per_row(verified, "verified", n_rows)
        return numbers_of(self.column, cells, "The verified value of")

    def of_values(self, values: np.ndarray) -> Self:
        codes = np.searchsorted(self.edges, values).astype(np.int32)
        codes[values == self.common], codes[np.isnan(values)] = len(self.edges) + 1, -1
        count = int((codes < 0).sum())
        text = f"{counted(count, 'row')} without a value will pass through unscored."
        return replace(
            self, codes=codes, values=values, notices=(Notice("unlabelled", text),) * bool(count),
            checks=None, sampled=None, corrections=None,
        )  # fmt: skip

    def validate(self) -> None:
        if len(self.classes) < 2:
            what = f"only one value, in {counted(len(self.codes), 'sample')}"
            what = what if len(self.codes) else "no value (0 samples)"
            raise NothingToScoreError(f"The target '{self.name}' has {what}. It must vary.")

    def record(self) -> GradeMatrix:
        ranks = np.argsort([self.middles[name] for name in self.classes]).argsort()
        return GradeMatrix(self.codes, len(self.classes), ranks)

    def need_classes(self, what: str) -> None:
        raise DataError(
            f"Unknown label type: continuous. {what} needs classes, but the target '{self.name}' "
            "holds numbers. Leave that out, or put the numbers into classes. If they are codes, "
            "add --target-type classes (target_type= in Python)."
        )

    def check_relabelling(self) -> None:
        if self.is_guessed:
            raise DataError(
                f"The target '{self.name}' looks like amounts, and relabelling would write new "
                "ones, such as 293 for 29.3. If it holds amounts, add --target-type continuous. If "
                "it holds codes, add --target-type classes (target_type= in Python)."
            )

    def signatures(self) -> np.ndarray:
        return (self.values + 0.0).view(np.uint64)

    def given(self, rows: np.ndarray) -> np.ndarray:
        return np.array(list(map(as_number, self.values[rows])), object)

    @property
    def recorded(self) -> np.ndarray:
        return self.values

    @property
    def best_targets(self) -> np.ndarray:
        return self.best_recorded

    def are_same(self, one: np.ndarray, other: np.ndarray) -> np.ndarray:
        return are_same(one, other)


def numbers_of(column: Column, cells: pd.Series, what: str = "The target") -> np.ndarray:
    """Read cells as `column` was read. A blank is NaN, and what is no number is refused."""
    read = column.reread(cells.astype(int) if cells.dtype == bool else cells)
    is_bad = np.isinf(read.values)
    if read.strays:
        is_bad |= parsing.folded(cells.astype(object).map(text_of)).isin(read.strays).to_numpy()
    if len(rows := np.flatnonzero(is_bad)):
        more = f", and the like in {counted(len(rows) - 1, 'more row')}" * (len(rows) > 1)
        raise DataError(
            f"{what} '{column.name}' holds {quoted(cells.iloc[rows[:1]])} in row {rows[0] + 1} "
            f"(counting from 1){more}. Give each row a finite number, or leave the cell empty."
        )
    return np.array(read.values, float)


def are_same(one: Any, other: Any) -> np.ndarray:
    """Single precision loses a fraction's last digits. Whole numbers must match exactly."""
    are_whole = (np.floor(one) == one) & (np.floor(other) == other)
    return np.where(are_whole, one == other, np.isclose(one, other, rtol=1e-7, atol=0))


def bounded(values: np.ndarray) -> np.ndarray:
    """Some programs write the largest float for "no value". Its square would overflow."""
    return values.clip(-1e30, 1e30)


def as_number(value: float) -> int | float:
    """Drop what floats add: a fraction of zero, and noise in the last digits."""
    value = float(f"{value:.15g}")
    return int(value) if value % 1 == 0 and abs(value) < 1e15 else value


def in_words(value: float, digits: int = 12) -> str:
    """
    >>> in_words(0.1 + 0.2), in_words(1234567.0, 3)
    ('0.3', '1230000')
    """
    return text_of(float(f"{value:.{digits}g}"))


def _common_value(values: np.ndarray) -> float | None:
    distinct, counts = np.unique(values, return_counts=True)
    if len(distinct) < 3:
        return None
    first, second = np.argsort(-counts, kind="stable")[:2]
    is_spike = counts[first] >= max(3 * counts[second], 5, len(values) / 100)
    is_floor = first == 0 and counts[first] >= max(5, tuning.MANY_ALIKE * len(values))
    return float(distinct[first]) if is_spike or is_floor else None


def _range_names(ends: np.ndarray) -> np.ndarray:
    for digits in (4, 17):
        names = [" to ".join(dict.fromkeys(in_words(end, digits) for end in own)) for own in ends]
        if len(set(names)) == len(names):
            break
    return np.array(names, object)
