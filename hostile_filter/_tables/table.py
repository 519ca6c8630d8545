"""The one description of the input that every measure and estimator starts from."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from hostile_filter._messages import DataError, Notice, listed, quoted
from hostile_filter._tables.columns import Column, Role, read_column, read_numbers
from hostile_filter._tables.containers import as_features, take_rows
from hostile_filter._tables.labels import Labels, check_classes, read_labels
from hostile_filter._tables.names import refuse_duplicate_names

# A sparse matrix up to this width is read like a dense one.
MAX_DENSIFIED_WIDTH = 256
LEAK_AGREEMENT = 0.99
LIBRARY_ADVICE = "To use one, give it the dtype 'category' or float in a data frame."


@dataclass(frozen=True)
class Table:
    """The labelled rows of the input. `rows` are their positions in it."""

    columns: list[Column]
    labels: Labels
    rows: np.ndarray
    wide_sparse: Any = None

    @property
    def used(self) -> list[int]:
        return [position for position, column in enumerate(self.columns) if column.used]

    def values(self, positions: Sequence[int]) -> np.ndarray:
        """Return a few columns as floats, one row of the result for each."""
        if self.wide_sparse is not None:
            return np.ascontiguousarray(self.wide_sparse[:, positions].T.toarray(), dtype=float)
        return np.array([self.columns[position].values for position in positions], dtype=float)

    def take(self, rows: np.ndarray) -> "Table":
        return Table(
            [replace(c, values=c.values[rows]) if len(c.values) else c for c in self.columns],
            self.labels.take(rows),
            self.rows[rows],
            None if self.wide_sparse is None else self.wide_sparse[rows],
        )

    def notices(self, advice: str = LIBRARY_ADVICE) -> list[Notice]:
        """Say how the labels and columns were handled, where the user may not expect it."""
        notices = [*self.labels.notices, *filter(None, (c.notice for c in self.columns))]
        left_out = [
            f"{column.name} ({column.role})"
            for column in self.columns
            if not column.used and not column.chosen
        ]
        if left_out:
            text = f"Columns left out: {listed(left_out, 20)}. {advice}"
            notices.append(Notice("left-out", text))
        if leaks := [column.name for column in self.columns if column.leak]:
            text = (
                f"Likely leak: {quoted(leaks)} copies the target '{self.labels.name}'. It confirms "
                "every label, right or wrong, so leave it out unless it is known in advance."
            )
            notices.append(Notice("leak", text))
        return notices


def read_table(
    X: Any,
    y: Any,
    roles: Mapping[Hashable, Role] | None = None,
    *,
    decimal_comma: bool = False,
    need_features: bool = True,
) -> Table:
    """Decide each column's role, once. `roles` overrides the decision by column name."""
    X, labels, rows = labelled_rows(X, read_labels(y))
    labels = labels.take(np.arange(len(rows))) if not labels.sizes.all() else labels
    check_classes(labels)

    if sparse.issparse(X) and X.shape[1] > MAX_DENSIFIED_WIDTH:
        table = sparse_table(sparse.csc_array(X, dtype=float), labels, rows)
    else:
        columns = _columns(X.toarray() if sparse.issparse(X) else X, roles or {}, decimal_comma)
        if not any(column.used for column in columns):
            # A lone column of consecutive numbers is the measurement, not a row number.
            columns = [replace(c, role=Role.NUMBER) if len(c.values) else c for c in columns]
        for column in columns:
            if column.used:
                refuse_infinity(column.name, column.values, rows)
                column.leak = _copies(column.values, labels)
        table = Table(columns, labels, rows)
    if need_features and not table.used:
        found = listed([f"{column.name} ({column.role})" for column in table.columns])
        raise DataError(
            f"There is no usable column beside the target '{labels.name}': {found}. "
            "At least one column of numbers, categories or dates must vary."
        )
    return table


def labelled_rows(X: Any, labels: Labels) -> tuple[Any, Labels, np.ndarray]:
    """Check the shapes. Return the rows that have a label, their labels and their positions."""
    X = as_features(X)
    if X.shape[0] != len(labels.codes):
        raise DataError(
            f"Found inconsistent numbers of samples: X has {X.shape[0]:,} rows and the target "
            f"'{labels.name}' has {len(labels.codes):,}. Give one label a row."
        )
    if X.shape[1] == 0:
        raise DataError(
            f"Found 0 feature(s) (shape={X.shape}) while a minimum of 1 is required. "
            f"There is no usable column beside the target '{labels.name}'."
        )
    rows = np.flatnonzero(labels.codes >= 0)
    if len(rows) < X.shape[0]:
        X, labels = take_rows(X, rows), replace(labels, codes=labels.codes[rows])
    return X, labels, rows


def refuse_infinity(name: Hashable, values: np.ndarray, rows: np.ndarray) -> None:
    infinite = np.isinf(values)
    if infinite.any():
        position = rows[infinite.argmax()]
        raise DataError(
            f"Column '{name}' holds infinity in row {position + 1} (position {position}). "
            "Replace it with a number or leave the cell empty."
        )


def _columns(X: Any, roles: Mapping[Hashable, Role], decimal_comma: bool) -> list[Column]:
    if isinstance(X, np.ndarray) and X.dtype.kind in "biuf":
        X = X if X.dtype in (np.float32, np.float64) else X.astype(float)
        with np.errstate(invalid="ignore"):
            return [read_numbers(j, X[:, j], may_identify=True) for j in range(X.shape[1])]
    frame = pd.DataFrame(X)
    refuse_duplicate_names(frame.columns)
    with np.errstate(invalid="ignore"):
        return [read_column(n, cells, roles.get(n), decimal_comma) for n, cells in frame.items()]


def sparse_table(X: Any, labels: Labels, rows: np.ndarray) -> Table:
    if (infinite := np.isinf(X.data)).any():
        position = int(np.searchsorted(X.indptr, infinite.argmax(), side="right")) - 1
        refuse_infinity(position, X[:, [position]].toarray().ravel(), rows)
    filled = np.diff(X.indptr) > 0
    columns = [Column(j, Role.NUMBER if any_ else Role.EMPTY) for j, any_ in enumerate(filled)]
    return Table(columns, labels, rows, X)


def _copies(values: np.ndarray, labels: Labels) -> bool:
    """Say whether a column's values stand for the classes, one for one."""
    n_classes = len(labels.classes)
    head = values[: 4 * n_classes + 16]
    if len(values) < 5 * n_classes or len(set(head[head == head].tolist())) > n_classes + 1:
        return False
    codes, levels = pd.factorize(values, use_na_sentinel=False)
    if not n_classes <= len(levels) <= n_classes + 1:
        return False
    counts = np.bincount(codes * n_classes + labels.codes, minlength=len(levels) * n_classes)
    counts = counts.reshape(len(levels), n_classes)
    return bool(
        len(set(counts.argmax(axis=0))) == n_classes
        and (counts.max(axis=0) / labels.sizes).mean() >= LEAK_AGREEMENT
    )
