"""Place the rows in a space where distance means likeness."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import product
from typing import Any, Literal

import numpy as np
from scipy import sparse

from hostile_filter._runtime.arrays import COPIED_CELLS, slices
from hostile_filter._runtime.threads import run_all, serial_blas
from hostile_filter._tables.columns import MISSING, Column
from hostile_filter._tables.features import Features
from hostile_filter._tables.roles import Role
from hostile_filter._tables.text import Vocabulary

# "standard" is the papers' z-score; "robust" also draws long tails in; "none" only centres.
Scaling = Literal["robust", "standard", "none"]

# How far apart two categories lie, in standard deviations of a number column.
CATEGORY_GAP = 2.5
MAX_ONE_HOT = 32
SPARSE_COMPONENTS = 96
# A cell this many typical deviations from the median has no say in the column's scale.
OUTLIER = 1_000
# The scales are fitted to so many rows, or cells, but to at least the fewest rows.
FIT_ROWS, FIT_CELLS, FEWEST_FIT_ROWS = 10_000, 20_000_000, 1_000
TILE_WIDTH = 64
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
    # One column for each level, then one for unseen levels and one for missing cells.
    points: np.ndarray

    @property
    def width(self) -> int:
        return len(self.points)

    def write(self, values: np.ndarray, out: np.ndarray) -> None:
        out[:] = self.points[:, values]


@dataclass(frozen=True)
class _VectorCode:
    """A vector is centred and scaled as a whole, which keeps the angles between embeddings."""

    centre: np.ndarray
    spread: float

    @classmethod
    def fit(cls, sample: np.ndarray, scale: bool) -> "_VectorCode":
        known = np.ma.masked_invalid(sample.astype(float))
        spread = float(np.sqrt(known.var(axis=0).filled(0).mean())) if scale else 1
        return cls(known.mean(axis=0).filled(0), spread or 1)

    @property
    def width(self) -> int:
        return len(self.centre)

    def write(self, values: np.ndarray, out: np.ndarray) -> None:
        out[:] = np.nan_to_num((values - self.centre) / self.spread).clip(-1e15, 1e15).T


@dataclass(frozen=True)
class _Directions:
    """The main directions of a wide sparse matrix, found without densifying it."""

    columns: np.ndarray
    projection: np.ndarray
    unit_length: bool

    @classmethod
    def fit(cls, X: Any, scale_columns: bool, unit_length: bool) -> "_Directions":
        from sklearn.utils.extmath import randomized_svd

        X = X.tocsc()
        columns = np.flatnonzero(np.diff(X.indptr) > 0)
        if not len(columns):
            return cls(columns, np.zeros((0, 1)), unit_length)
        X = _filled(X[:, columns])
        largest = abs(X).max(axis=0).toarray().ravel() if scale_columns else np.ones(len(columns))
        factors = (1 / np.where(largest > 0, largest, 1)).astype(X.dtype)
        X.data *= np.repeat(factors, np.diff(X.indptr))
        with serial_blas():
            directions = randomized_svd(X, SPARSE_COMPONENTS, n_iter=2, random_state=0)[2]
        return cls(columns, np.ascontiguousarray((directions * factors).T), unit_length)

    def read(self, X: Any) -> Column:
        reduced = _filled(X[:, self.columns]) @ self.projection
        if self.unit_length:
            reduced /= np.linalg.norm(reduced, axis=1, keepdims=True).clip(1e-30)
        return Column(None, Role.VECTOR, reduced)


@dataclass(frozen=True)
class Encoder:
    """What was learnt about the used columns, to apply to these rows or to others."""

    vocabularies: list[Vocabulary]
    # For a wide sparse matrix, or for text that is to count in distances.
    directions: _Directions | None
    codes: list[_NumberCode | _CategoryCode | _VectorCode]

    @classmethod
    def fit(cls, table: Features, scaling: Scaling, place_text: bool = False) -> "Encoder":
        """Text counts in distances if it is all there is, or with `place_text`.

        Beside other columns it is a source of evidence only, so that useless text does no harm.
        """
        n_rows, scale = len(table.rows), scaling != "none"
        width = 1 if table.wide_sparse is not None else len(table.columns) or 1
        most = int(np.clip(FIT_CELLS // width, FEWEST_FIT_ROWS, FIT_ROWS))
        # Evenly spaced rows could fall in step with a pattern in the table.
        sample = np.sort(np.random.default_rng(0).choice(n_rows, min(n_rows, most), False))
        encoder = cls([Vocabulary.fit(column.levels) for column in table.texts], None, [])
        if table.wide_sparse is not None:
            encoder = replace(encoder, directions=_Directions.fit(table.wide_sparse, scale, scale))
        elif table.texts and (place_text or Role.TEXT in table.distance_roles):
            directions = _Directions.fit(encoder.text(table)[sample], False, unit_length=True)
            encoder = replace(encoder, directions=directions)
        encoder.codes.extend(_code(column, sample, scaling) for column in encoder._inputs(table))
        return encoder

    def text(self, table: Features) -> Any:
        """Return the text columns as one sparse matrix, or None if there are none."""
        return text_matrix(table.texts, self.vocabularies)

    def _inputs(self, table: Features) -> list[Column]:
        if self.directions and table.wide_sparse is not None:
            return [self.directions.read(table.wide_sparse)]
        columns = [c for c in table.columns if c.used and c.role is not Role.TEXT]
        return [*columns, self.directions.read(self.text(table))] if self.directions else columns

    @property
    def width(self) -> int:
        return sum(code.width for code in self.codes)

    def points(
        self, table: Features, n_jobs: int | None = None, dtype: type = np.float32
    ) -> np.ndarray:
        """Return one row of coordinates for each row."""
        columns, width = self._inputs(table), self.width
        if not width:  # Items may have votes and no features. They then all lie in one place.
            return np.zeros((len(table.rows), 1), dtype)
        points: np.ndarray = np.empty((len(table.rows), width), dtype)

        starts = np.cumsum([0, *(code.width for code in self.codes)]).tolist()

        def write(tile: tuple[slice, slice]) -> None:
            rows, some = tile
            first, last = starts[some.start], starts[some.stop]
            block: np.ndarray = np.empty((last - first, rows.stop - rows.start), dtype)
            for at in range(some.start, some.stop):
                own = block[starts[at] - first : starts[at + 1] - first]
                self.codes[at].write(columns[at].values[rows], own)
            points[rows, first:last] = block.T

        # A tile is long enough to be worth a call for each column, and quick to turn over.
        across = slices(len(columns), TILE_WIDTH * len(columns) // width)
        widest = max(starts[some.stop] - starts[some.start] for some in across)
        down = slices(len(points), int(np.clip(COPIED_CELLS // widest, 500, 25_000)))
        run_all(write, list(product(down, across)), n_jobs, "Encoding")
        return points


def encode(
    table: Features,
    scaling: Scaling,
    n_jobs: int | None = None,
    dtype: type = np.float32,
    place_text: bool = False,
) -> np.ndarray:
    return Encoder.fit(table, scaling, place_text).points(table, n_jobs, dtype)


def encode_column(column: Column) -> np.ndarray:
    """Return one short column's coordinates, as [row, coordinate]."""
    code = _code(column, np.arange(len(column.values)), "robust")
    points = np.empty((code.width, len(column.values)), np.float32)
    code.write(column.values, points)
    return points.T


def without_zero_columns(points: np.ndarray) -> np.ndarray:
    return np.ascontiguousarray(points[:, points.any(axis=0)])


def text_matrix(columns: Sequence[Column], vocabularies: Sequence[Vocabulary]) -> Any:
    parts = [
        vocabulary.read([*column.levels, ""])[column.values] / np.float32(np.sqrt(len(columns)))
        for column, vocabulary in zip(columns, vocabularies, strict=True)
    ]
    return sparse.hstack(parts, format="csr", dtype=np.float32) if parts else None


def _filled(X: Any) -> Any:
    X.data = np.nan_to_num(X.data)
    return X


def _compressed(scaled: np.ndarray) -> np.ndarray:
    """The inverse hyperbolic sine, through the logarithm because NumPy vectorises that."""
    return np.copysign(np.log(np.abs(scaled) + np.sqrt(scaled * scaled + 1)), scaled)


def _code(
    column: Column, sample: np.ndarray, scaling: Scaling
) -> _NumberCode | _CategoryCode | _VectorCode:
    if column.role is Role.CATEGORY:
        return _category_code(column, 1 if scaling == "none" else CATEGORY_GAP)
    if column.role is Role.VECTOR:
        return _VectorCode.fit(column.values[sample], scaling != "none")
    return _number_code(column.values, sample, scaling)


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
    slots = len(column.levels) + 2
    seen = [*range(len(column.levels)), *[MISSING] * bool((column.values == MISSING).any())]
    if len(seen) <= 2:
        points = np.full((1, slots), gap / 2)  # Anything unseen lies halfway between the two.
        points[0, seen] = [gap, 0][: len(seen)]
    elif len(seen) <= MAX_ONE_HOT:
        points = gap / np.sqrt(2) * np.eye(slots)[seen]
    else:
        # Random corners of a cube lie about equally far apart, in far fewer dimensions.
        corners = np.random.default_rng(0).integers(0, 2, (slots, MAX_ONE_HOT)).T
        points = gap * np.sqrt(2 / MAX_ONE_HOT) * corners
    return _CategoryCode(points)
