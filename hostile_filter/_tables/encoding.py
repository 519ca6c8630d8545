"""Place the rows in a space where distance means likeness."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from hostile_filter._runtime import run_all, serial_blas, slices
from hostile_filter._tables.columns import Column, Role
from hostile_filter._tables.table import Table

# "standard" is the papers' z-score; "robust" also draws long tails in; "none" only centres.
Scaling = Literal["robust", "standard", "none"]

# The kernel reads this many floats at a time, so rows are padded to a multiple of it.
LANES = 8
# How far apart two categories lie, in standard deviations of a number column.
CATEGORY_GAP = 2.5
MAX_ONE_HOT = 32
SPARSE_COMPONENTS = 96
# A cell this many typical deviations from the median has no say in the column's scale.
OUTLIER = 1_000
FIT_ROWS = 10_000
# Within this many typical deviations of the median, robust scaling is close to linear.
KNEE = 1.5


@dataclass(frozen=True)
class _NumberCode:
    centre: float
    spread: float
    limit: float
    compress: bool
    gain: float
    marks_missing: bool

    @property
    def width(self) -> int:
        return 1 + self.marks_missing

    def write(self, values: np.ndarray, out: np.ndarray) -> None:
        with np.errstate(over="ignore"):
            # Centre in float64, or an offset of 1e9 would swallow the digits that matter.
            scaled = np.subtract(values, self.centre, dtype=float) / self.spread
        scaled = scaled.clip(-self.limit, self.limit).astype(out.dtype)
        missing = np.isnan(scaled)
        scaled[missing] = 0
        out[0] = (_compressed(scaled) if self.compress else scaled) * self.gain
        if self.marks_missing:
            out[1] = missing * (CATEGORY_GAP / 2)


@dataclass(frozen=True)
class _CategoryCode:
    # One column for each level; the last is for missing cells and unseen levels.
    points: np.ndarray

    @property
    def width(self) -> int:
        return len(self.points)

    def write(self, values: np.ndarray, out: np.ndarray) -> None:
        out[:] = self.points[:, values]


@dataclass(frozen=True)
class Encoder:
    """What was learnt about the used columns, to apply to these rows or to others."""

    codes: list[_NumberCode | _CategoryCode]

    @classmethod
    def fit(cls, columns: Sequence[Column], scaling: Scaling) -> "Encoder":
        n_rows = len(columns[0].values)
        # Evenly spaced rows could fall in step with a pattern in the table.
        sample = np.sort(np.random.default_rng(0).choice(n_rows, min(n_rows, FIT_ROWS), False))
        return cls(
            [
                _category_code(column, 1 if scaling == "none" else CATEGORY_GAP)
                if column.role is Role.CATEGORY
                else _number_code(column.values, sample, scaling)
                for column in columns
            ]
        )

    @property
    def width(self) -> int:
        return sum(code.width for code in self.codes)

    def points(
        self, columns: Sequence[Column], n_jobs: int | None = None, dtype: type = np.float32
    ) -> np.ndarray:
        """Return one padded row of coordinates for each row."""
        points: np.ndarray = np.zeros((len(columns[0].values), padded(self.width)), dtype)
        width = self.width

        def write(rows: slice) -> None:
            block: np.ndarray = np.empty((width, rows.stop - rows.start), dtype)
            start = 0
            for code, column in zip(self.codes, columns, strict=True):
                code.write(column.values[rows], block[start : start + code.width])
                start += code.width
            points[rows, :width] = block.T

        run_all(write, slices(len(points), 25_000), n_jobs, "Encoding")
        return points


def encode(
    table: Table, scaling: Scaling, n_jobs: int | None = None, dtype: type = np.float32
) -> np.ndarray:
    """Return the table's rows as points, padded with zeros to a multiple of `LANES`."""
    if table.wide_sparse is None:
        columns = [column for column in table.columns if column.used]
    else:
        columns, scaling = _components(table.wide_sparse, scaling != "none"), "none"
    return Encoder.fit(columns, scaling).points(columns, n_jobs, dtype)


def padded(width: int) -> int:
    return -(-width // LANES) * LANES


def without_padding(points: np.ndarray) -> np.ndarray:
    return np.ascontiguousarray(points[:, points.any(axis=0)])


def _compressed(scaled: np.ndarray) -> np.ndarray:
    """The inverse hyperbolic sine, through the logarithm because NumPy vectorises that."""
    return np.copysign(np.log(np.abs(scaled) + np.sqrt(scaled * scaled + 1)), scaled)


def _number_code(values: np.ndarray, sample: np.ndarray, scaling: Scaling) -> _NumberCode:
    known = values[sample].astype(float)
    marks_missing = bool(np.isnan(known).any())
    known = np.sort(known[~np.isnan(known)])
    if len(known) == 0 or known[0] == known[-1]:  # What varies is too rare for the sample.
        known = np.sort(values[~np.isnan(values)].astype(float))
    centre = known[(len(known) - 1) // 2] / 2 + known[len(known) // 2] / 2 if len(known) else 0
    offsets = known - centre
    deviations = np.sort(np.abs(offsets[offsets != 0]))
    if scaling == "none" or len(deviations) == 0:
        return _NumberCode(centre, 1, 1e15, False, 1, marks_missing)
    if scaling == "robust" and np.count_nonzero(np.diff(known)) == 1:
        # Standardising a rare flag would make it outweigh every other column.
        return _NumberCode(centre, known[-1] - known[0], 2, False, CATEGORY_GAP, marks_missing)
    spread = KNEE * deviations[(len(deviations) - 1) // 2]
    usual = offsets[np.abs(offsets) / OUTLIER <= spread] / spread
    compress = scaling == "robust"
    gain = 1 / ((_compressed(usual) if compress else usual).std() or 1)
    return _NumberCode(centre, spread, OUTLIER, compress, gain, marks_missing)


def _category_code(column: Column, gap: float) -> _CategoryCode:
    count = len(column.levels) + bool((column.values < 0).any())
    slots = len(column.levels) + 1
    if count <= 2:
        points = gap * np.eye(1, slots)
    elif count <= MAX_ONE_HOT:
        points = gap / np.sqrt(2) * np.eye(count, slots)
    else:
        # Random corners of a cube lie about equally far apart, in far fewer dimensions.
        corners = np.random.default_rng(0).integers(0, 2, (slots, MAX_ONE_HOT)).T
        points = gap * np.sqrt(2 / MAX_ONE_HOT) * corners
    return _CategoryCode(points)


def _components(X: Any, scale: bool) -> list[Column]:
    """Reduce a wide sparse matrix to its main directions without densifying it."""
    from sklearn.preprocessing import maxabs_scale, normalize
    from sklearn.utils.extmath import randomized_svd

    X = X[:, np.diff(X.indptr) > 0]
    X.data = np.nan_to_num(X.data)
    with serial_blas():
        left, sizes, _ = randomized_svd(
            maxabs_scale(X) if scale else X, SPARSE_COMPONENTS, n_iter=3, random_state=0
        )
    reduced = normalize(left * sizes) if scale else left * sizes
    return [Column(j, Role.NUMBER, values) for j, values in enumerate(reduced.T)]
