"""One class a row, which a noise matrix may have turned into another."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy import sparse

from hostile_filter import _tuning as tuning
from hostile_filter._messages import DataError, NothingToScoreError
from hostile_filter._tables.containers import as_pandas
from hostile_filter._targets.labels import Labels, Parameters

MAX_CLASSES = 1_000
# Numbers with more values than this are seldom classes.
MANY_VALUES = 20
MAX_ROWS_TIMES_CLASSES, MAX_VOTE_CELLS = 200_000_000, 50_000_000
# More classes have too many pairs to fit, so their noise is taken to be uniform.
MAX_CLASSES_WITH_PAIRS = 200
HOLDS_LISTS = (
    "holds lists or records, and no classes. For lists of tags, use --target-type tags "
    "(target_type= in Python)."
)


@dataclass(frozen=True)
class Classes(Labels):
    @classmethod
    def read(cls, y: Any) -> Self:
        cells = one_column(y)
        name = "y" if cells.name is None else str(cells.name)
        if cells.dtype.kind == "c":
            raise DataError(f"Complex data not supported: the target '{name}' must hold classes.")
        try:
            codes, distinct = pd.factorize(cells)
        except TypeError:
            raise DataError(f"The target '{name}' {HOLDS_LISTS}") from None
        classes = np.asarray(distinct)
        by_text = classes.dtype == object and len({type(label) for label in classes}) > 1
        order = np.argsort(classes.astype(str) if by_text else classes, kind="stable")
        return cls(name, np.append(np.argsort(order), -1).astype(np.int32)[codes], classes[order])

    def record(self) -> "NoiseMatrix":
        return NoiseMatrix(self.codes, len(self.classes))

    def validate(self) -> None:
        name, classes, n_rows = self.name, self.classes, len(self.codes)
        if n_rows == 0:
            raise NothingToScoreError(
                f"There are no rows with a value for the target '{name}' (0 samples)."
            )
        if classes.dtype.kind == "f" and np.isinf(classes).any():
            raise DataError(f"The target '{name}' holds infinity. Give each row a class.")
        if len(classes) == 1:
            raise NothingToScoreError(
                f"The target '{name}' has only one class, '{classes[0]}'. At least two are needed."
            )
        numeric = pd.to_numeric(pd.Series(classes[:MAX_CLASSES].astype(str)), errors="coerce")
        fractional = numeric.notna().all() and (numeric % 1 != 0).any()
        most = min(max(n_rows / 2, 2), MANY_VALUES) if fractional else max(n_rows / 2, MANY_VALUES)
        if self.is_guessed and len(classes) > most:
            raise DataError(
                f"Unknown label type: the target '{name}' looks continuous or like an identifier, "
                f"with {len(classes):,} values in {n_rows:,} rows. If it holds amounts, add "
                "--target-type continuous (target_type= in Python), and if tags, --tag-separator. "
                "If each value is a class, add --target-type classes. Or choose another column."
            )
        if len(classes) > MAX_CLASSES:
            raise DataError(
                f"The target '{name}' has {len(classes):,} classes; the limit is {MAX_CLASSES:,}. "
                "Merge rare classes. If it holds amounts, add --target-type continuous."
            )
        if (
            self.votes
            and (cells := len(self.votes.classes) * len(self.votes.codes)) > MAX_VOTE_CELLS
        ):
            raise DataError(
                f"The votes × classes of '{name}' come to {cells:,}; the limit is "
                f"{MAX_VOTE_CELLS:,}. Work on a part of the items, or merge rare classes."
            )
        if len(classes) * n_rows > MAX_ROWS_TIMES_CLASSES:
            raise DataError(
                f"{n_rows:,} rows × {len(classes):,} classes of '{name}' is past the limit of "
                f"{MAX_ROWS_TIMES_CLASSES:,}. Use hostile_filter.distributed or a sample."
            )


@dataclass(frozen=True)
class NoiseMatrix:
    """matrix[c, j] = P(label j is given | the true class is c).

    The first parameter is the log of the odds of a wrong label, which all classes share. The others
    are the logs of the factors by which each pair of classes departs from its even part of that.
    """

    codes: np.ndarray
    n_classes: int

    def matrix(self, noise: np.ndarray) -> np.ndarray:
        odds = self._usual_odds * (np.exp(noise[0]) / (self.n_classes - 1))
        odds[self._pairs] *= np.exp(noise[1:])
        np.fill_diagonal(odds, 1)
        return odds / odds.sum(axis=1, keepdims=True)

    def likelihood(self, noise: np.ndarray | None) -> np.ndarray:
        matrix = np.eye(self.n_classes) if noise is None else self.matrix(noise)
        return matrix.astype(np.float32).take(self.codes, axis=1)

    def shares(self, noise: np.ndarray, proba: np.ndarray) -> np.ndarray:
        return proba @ self.matrix(noise).astype(np.float32)

    def parameters(self, row_weight: float) -> Parameters:
        rows = np.append(len(self.codes), self._source_rows / (self.n_classes - 1)) * row_weight
        # At the common level, wrong labels are never the majority.
        start, low, high = np.repeat([[-2, -12, -0.1], [0, -8, 10]], [1, len(rows) - 1], axis=0).T
        return Parameters(start, low, high, rows / 50)

    def penalty(
        self, noise: np.ndarray, by_likelihood: np.ndarray, row_weight: float
    ) -> tuple[float, np.ndarray]:
        matrix, level, factors = self.matrix(noise), noise[0], noise[1:]
        by_matrix = (self._one_hot @ by_likelihood.T).T
        by_log_odds = (by_matrix - (by_matrix * matrix).sum(axis=1, keepdims=True)) * matrix
        even_odds = np.exp(level) / (self.n_classes - 1)
        price = tuning.PAIR_COST * np.sqrt(self._source_rows * row_weight) * even_odds
        cost, standard = price @ (np.expm1(factors) - factors), factors / tuning.PAIR_SPREAD
        by_level = cost - by_log_odds.trace() - tuning.IMAGINARY_ERRORS
        by_factors = price * np.expm1(factors) + standard / tuning.PAIR_SPREAD
        return (
            cost + standard @ standard / 2 - tuning.IMAGINARY_ERRORS * level,
            np.append(by_level, by_factors + by_log_odds[self._pairs]),
        )

    @property
    def steps(self) -> np.ndarray | None:
        return None

    @cached_property
    def near(self) -> np.ndarray:
        return np.eye(self.n_classes, dtype=bool)

    @cached_property
    def _usual_odds(self) -> np.ndarray:
        return np.ones((self.n_classes,) * 2)

    @cached_property
    def _pairs(self) -> np.ndarray:
        return ~self.near & (self.n_classes <= MAX_CLASSES_WITH_PAIRS)

    @cached_property
    def _source_rows(self) -> np.ndarray:
        """For each pair, the rows of the class that its noise leaves."""
        return np.bincount(self.codes, minlength=self.n_classes)[np.nonzero(self._pairs)[0]]

    @cached_property
    def _one_hot(self) -> sparse.csr_array:
        cells = np.ones(len(self.codes), np.float32), (self.codes, np.arange(len(self.codes)))
        return sparse.csr_array(cells, shape=(self.n_classes, len(self.codes)))


def one_column(y: Any) -> pd.Series:
    y = as_pandas(y)
    if isinstance(y, pd.Series):
        return y
    if isinstance(y, pd.DataFrame) and y.shape[1] == 1:
        return y.iloc[:, 0]
    if isinstance(y, pd.Categorical | pd.CategoricalIndex):
        return pd.Series(y)
    if isinstance(y, list | tuple) and not (y and np.ndim(y[0])):
        return pd.Series(y)
    if isinstance(y, list | tuple) and len({np.shape(each)[:1] for each in y}) > 1:
        return pd.Series(y)
    cells = y.toarray() if hasattr(y, "toarray") else np.asarray(y)
    if cells.ndim == 1 or (cells.ndim == 2 and cells.shape[1] == 1):
        return pd.Series(cells.ravel())
    if cells.ndim != 2 or not np.isin(cells, (0, 1)).all() or (cells.sum(axis=1) != 1).any():
        raise DataError(
            "Multilabel and multioutput targets are not supported as classes. Give one label a "
            "row, or one-hot rows that each hold a single 1. Tags need score_labels or a filter."
        )
    names = y.columns if isinstance(y, pd.DataFrame) else np.arange(cells.shape[1])
    return pd.Series(np.asarray(names)[cells.argmax(axis=1)])
