"""Turn any kind of target into class codes."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from hostile_filter._messages import DataError, Notice, counted, listed, quoted
from hostile_filter._tables.containers import as_pandas

MAX_CLASSES = 1_000
MAX_ROWS_TIMES_CLASSES = 200_000_000


@dataclass(frozen=True)
class Labels:
    """`codes` index `classes`; -1 marks a row without a label."""

    name: str
    codes: np.ndarray
    classes: np.ndarray
    notices: tuple[Notice, ...] = ()

    @property
    def sizes(self) -> np.ndarray:
        return np.bincount(self.codes, minlength=len(self.classes))

    @property
    def index(self) -> pd.Index:
        return pd.Index(self.classes, name="class")

    def means(self, values: np.ndarray) -> np.ndarray:
        """Average one value a row within each class."""
        return np.bincount(self.codes, values, len(self.classes)) / self.sizes

    def take(self, rows: np.ndarray) -> "Labels":
        """Keep some labelled rows, and only the classes that they hold."""
        codes = self.codes[rows]
        present = np.bincount(codes, minlength=len(self.classes)) > 0
        renumbered = (np.cumsum(present) - 1).astype(np.int32)
        return replace(self, codes=renumbered[codes], classes=self.classes[present])

    def among(self, classes: np.ndarray) -> "Labels":
        """Number the labels by the classes of the reference table."""
        places = pd.Index(classes, dtype=object).get_indexer(self.classes.astype(object))
        if (places < 0).any():
            raise new_class_error(self.name, self.classes[places < 0], classes)
        codes = np.append(places, -1).astype(np.int32)[self.codes]
        return replace(self, codes=codes, classes=classes)


def new_class_error(target: str, new: Iterable[object], classes: np.ndarray) -> DataError:
    return DataError(
        f"The target '{target}' has the class {quoted(new)}, which the reference lacks; its "
        f"classes are {quoted(classes)}. Mend the spelling or type, add rows of that class to the "
        "reference, or leave those rows out."
    )


def read_labels(y: Any) -> Labels:
    if isinstance(y, Labels):
        return y
    if y is None:
        raise DataError("This requires y to be passed, but the target y is None.")
    cells = _one_column(y)
    name = "y" if cells.name is None else str(cells.name)
    if cells.dtype.kind == "c":
        raise DataError(f"Complex data not supported: the target '{name}' must hold classes.")
    codes, distinct = pd.factorize(cells)
    classes = np.asarray(distinct)
    by_text = classes.dtype == object and len({type(label) for label in classes}) > 1
    order = np.argsort(classes.astype(str) if by_text else classes, kind="stable")
    codes = np.append(np.argsort(order), -1).astype(np.int32)[codes]
    missing = np.flatnonzero(codes < 0)
    if len(missing):
        raise DataError(
            f"The target '{name}' is missing (NaN) in {counted(len(missing), 'row')}, at positions "
            f"{listed(missing.tolist(), 5)} (counting from 0). Drop those rows or label them."
        )
    return Labels(name, codes, classes[order])


def check_classes(labels: Labels) -> None:
    """Refuse a target that is no classification problem, or is past the limits."""
    name, classes, n_rows = labels.name, labels.classes, len(labels.codes)
    if n_rows == 0:
        raise DataError(f"There are no rows with a value for the target '{name}' (0 samples).")
    if classes.dtype.kind == "f" and np.isinf(classes).any():
        raise DataError(f"The target '{name}' holds infinity. Give each row a class.")
    if len(classes) == 1:
        raise DataError(
            f"The target '{name}' has only one class, '{classes[0]}'. At least two are needed."
        )
    numeric = pd.to_numeric(pd.Series(classes[:MAX_CLASSES].astype(str)), errors="coerce")
    fractional = numeric.notna().all() and (numeric % 1 != 0).any()
    if len(classes) > max(n_rows / 2, 2 if fractional else 20) or (
        fractional and len(classes) > 20
    ):
        raise DataError(
            f"Unknown label type: the target '{name}' looks continuous or like an identifier, with "
            f"{len(classes):,} values in {n_rows:,} rows. Choose a column of classes, or bin it."
        )
    if len(classes) > MAX_CLASSES:
        raise DataError(
            f"The target '{name}' has {len(classes):,} classes; the limit is {MAX_CLASSES:,}. "
            "Merge rare classes, or work on groups of related classes."
        )
    if len(classes) * n_rows > MAX_ROWS_TIMES_CLASSES:
        raise DataError(
            f"{n_rows:,} rows × {len(classes):,} classes of '{name}' is past the limit of "
            f"{MAX_ROWS_TIMES_CLASSES:,}. Use hostile_filter.distributed or a sample."
        )


def _one_column(y: Any) -> pd.Series:
    y = as_pandas(y)
    if isinstance(y, pd.Series):
        return y
    if isinstance(y, pd.DataFrame) and y.shape[1] == 1:
        return y.iloc[:, 0]
    if isinstance(y, list | tuple) and not (y and np.ndim(y[0])):
        return pd.Series(y)
    cells = y.toarray() if hasattr(y, "toarray") else np.asarray(y)
    if cells.ndim == 1 or (cells.ndim == 2 and cells.shape[1] == 1):
        return pd.Series(cells.ravel())
    if cells.ndim != 2 or not np.isin(cells, (0, 1)).all() or (cells.sum(axis=1) != 1).any():
        raise DataError(
            "Multilabel and multioutput targets are not supported. "
            "Give one label a row, or one-hot rows that each hold a single 1."
        )
    names = y.columns if isinstance(y, pd.DataFrame) else np.arange(cells.shape[1])
    return pd.Series(np.asarray(names)[cells.argmax(axis=1)])
