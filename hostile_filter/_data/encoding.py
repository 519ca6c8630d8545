"""Place the rows in a space where similar rows lie close together."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import accumulate, groupby, product
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from hostile_filter._data.codes import Code, NumberCode, Scaling, fit_code, takes_several
from hostile_filter._data.columns import Column
from hostile_filter._data.features import Features
from hostile_filter._data.roles import Role
from hostile_filter._data.text import Vocabulary
from hostile_filter._runtime.arrays import CACHED_CELLS, slices
from hostile_filter._runtime.blas import serial_blas
from hostile_filter._runtime.threads import run_all, threads_for

SPARSE_COMPONENTS = 96
# Scales are fitted to a sample of at most FIT_ROWS and FIT_CELLS, but of FEWEST_FIT_ROWS or more.
FIT_ROWS, FIT_CELLS, FEWEST_FIT_ROWS = 10_000, 20_000_000, 1_000
# This many columns of numbers share one code.
NUMBERS_AT_ONCE = 32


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


class Encoded(NamedTuple):
    """An encoder, and the rows that it was fitted to as its `points` and its `text` give them."""

    encoder: "Encoder"
    points: np.ndarray
    text: Any


@dataclass(frozen=True)
class Encoder:
    """What was learnt about the used columns, to apply to these rows or to others."""

    vocabularies: list[Vocabulary]
    # For a wide sparse matrix, or for text that is to count in distances.
    directions: _Directions | None
    codes: list[Code]

    @classmethod
    def fit_transform(
        cls,
        table: Features,
        scaling: Scaling,
        n_jobs: int | None = None,
        dtype: type = np.float32,
        place_text: bool = False,
    ) -> Encoded:
        """Text counts in distances if it is all there is, or with `place_text`.

        Beside other columns it is a source of evidence only, so that useless text does no harm.
        """
        n_rows, scale = len(table.rows), scaling != "none"
        width = 1 if table.wide_sparse is not None else len(table.columns) or 1
        most = int(np.clip(FIT_CELLS // width, FEWEST_FIT_ROWS, FIT_ROWS))
        # Evenly spaced rows could fall in step with a pattern in the table.
        sample = np.sort(np.random.default_rng(0).choice(n_rows, min(n_rows, most), False))
        encoder = cls([Vocabulary.fit(column.levels) for column in table.texts], None, [])
        text = encoder.text(table)
        if table.wide_sparse is not None:
            encoder = replace(encoder, directions=_Directions.fit(table.wide_sparse, scale, scale))
        elif table.texts and (place_text or Role.TEXT in table.distance_roles):
            directions = _Directions.fit(text[sample], False, unit_length=True)
            encoder = replace(encoder, directions=directions)
        columns = encoder._inputs(table, text)
        fit = partial(fit_code, sample=sample, scaling=scaling)
        codes = run_all(fit, _sharing_codes(columns), threads_for(len(sample) * width, n_jobs))
        encoder = replace(encoder, codes=codes)
        return Encoded(encoder, encoder._coordinates(columns, n_rows, n_jobs, dtype), text)

    def text(self, table: Features) -> Any:
        """Return the text columns as one sparse matrix, or None if there are none."""
        return text_matrix(table.texts, self.vocabularies)

    def _inputs(self, table: Features, text: Any) -> list[Column]:
        if self.directions and table.wide_sparse is not None:
            return [self.directions.read(table.wide_sparse)]
        columns = [
            column for column in table.columns if column.used and column.role is not Role.TEXT
        ]
        return [*columns, self.directions.read(text)] if self.directions else columns

    @property
    def width(self) -> int:
        return sum(code.width for code in self.codes)

    @property
    def gap_marks(self) -> np.ndarray:
        """The coordinates that mark the missing cells of the number just before them."""
        starts = accumulate((code.width for code in self.codes), initial=0)
        return np.array(
            [
                start + column + earlier + 1
                for code, start in zip(self.codes, starts, strict=False)
                if isinstance(code, NumberCode)
                for earlier, column in enumerate(code.marked)
            ],
            int,
        )

    def points(self, table: Features, n_jobs: int | None = None) -> np.ndarray:
        """Return one row of coordinates for each row."""
        columns = self._inputs(table, self.text(table) if self.directions else None)
        return self._coordinates(columns, len(table.rows), n_jobs, np.float32)

    def _coordinates(
        self, columns: list[Column], n_rows: int, n_jobs: int | None, dtype: type
    ) -> np.ndarray:
        width = self.width
        if not width:  # Items may have votes and no features. They then all lie in one place.
            return np.zeros((n_rows, 1), dtype)
        points: np.ndarray = np.empty((n_rows, width), dtype)
        starts = list(accumulate((code.width for code in self.codes), initial=0))
        firsts = list(accumulate((code.n_columns for code in self.codes), initial=0))

        def write(tile: tuple[slice, slice]) -> None:
            rows, code_block = tile
            for at in range(code_block.start, code_block.stop):
                cells = [column.values[rows] for column in columns[firsts[at] : firsts[at + 1]]]
                points[rows, starts[at] : starts[at + 1]] = self.codes[at].coordinates(cells, dtype)

        # A tile stays in the cache, and is long enough to be worth a call for each column.
        across = slices(len(self.codes), 2 * NUMBERS_AT_ONCE * len(self.codes) // width)
        widest = max(starts[code_block.stop] - starts[code_block.start] for code_block in across)
        down = slices(len(points), int(np.clip(4 * CACHED_CELLS // widest, 500, 25_000)))
        run_all(write, list(product(down, across)), threads_for(points.size, n_jobs), "Encoding")
        return points


def encode(
    table: Features,
    scaling: Scaling,
    n_jobs: int | None = None,
    dtype: type = np.float32,
    place_text: bool = False,
) -> np.ndarray:
    return Encoder.fit_transform(table, scaling, n_jobs, dtype, place_text).points


def encode_column(column: Column) -> np.ndarray:
    """Return one short column's coordinates, as [row, coordinate]."""
    code = fit_code([column], np.arange(len(column.values)), "robust")
    return code.coordinates([column.values], np.float32)


def _sharing_codes(columns: list[Column]) -> list[list[Column]]:
    sets = []
    for is_shared, neighbours in groupby(columns, takes_several):
        run = list(neighbours)
        sets += [run[at] for at in slices(len(run), NUMBERS_AT_ONCE if is_shared else 1)]
    return sets


def without_zero_columns(points: np.ndarray) -> np.ndarray:
    return np.ascontiguousarray(points[:, points.any(axis=0)])


def text_matrix(columns: Sequence[Column], vocabularies: Sequence[Vocabulary]) -> Any:
    if not columns:
        return None
    parts = [
        vocabulary.read([*column.levels, ""])[column.values]
        for column, vocabulary in zip(columns, vocabularies, strict=True)
    ]
    matrix = sparse.hstack(parts, format="csr", dtype=np.float32)
    # Dividing the matrix itself would first sort its indices, which nothing here needs.
    matrix.data /= np.sqrt(len(columns))
    return matrix


def _filled(X: Any) -> Any:
    X.data = np.nan_to_num(X.data)
    return X
