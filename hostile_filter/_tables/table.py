"""The one description of the input that every measure and estimator starts from."""

from collections.abc import Hashable, Mapping, Sequence, Set
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from hostile_filter._messages import DataError, Notice, listed, quoted
from hostile_filter._tables.checks import UNCHECKED, among, read_answers, shared_answers
from hostile_filter._tables.columns import (
    PLAIN,
    USED_ROLES,
    Column,
    Role,
    Style,
    read_column,
    read_numbers,
    reconsider,
)
from hostile_filter._tables.containers import as_features, take_rows
from hostile_filter._tables.copies import Copies, copies_notices, find_copies
from hostile_filter._tables.duplicates import Twins, find_twins, row_hashes, sparse_row_hashes
from hostile_filter._tables.groups import Groups, read_groups
from hostile_filter._tables.labels import Labels, check_classes, read_labels
from hostile_filter._tables.leaks import mark_leaks
from hostile_filter._tables.names import refuse_duplicate_names
from hostile_filter._tables.probabilities import read_probabilities

# A sparse matrix up to this width is read like a dense one.
MAX_DENSIFIED_WIDTH = 256
LIBRARY_ADVICE = "To use one, give it the dtype 'category' or float in a data frame."


@dataclass(frozen=True)
class Table:
    """The labelled rows of the input. `rows` are their positions in it."""

    columns: list[Column]
    labels: Labels
    rows: np.ndarray
    wide_sparse: Any = None
    groups: Groups | None = None
    # The caller's own class probabilities.
    proba: np.ndarray | None = None
    # Each row's true class where someone has checked it; see `checks`.
    answers: np.ndarray | None = None
    twins: Twins = field(default_factory=Twins.none)
    copies: Copies | None = None

    @property
    def n_copies(self) -> int:
        return len(self.rows) - len(self.copies.originals) if self.copies else 0

    @property
    def scalars(self) -> list[int]:
        """The positions of the columns that can be ranked."""
        return [position for position, column in enumerate(self.columns) if column.is_scalar]

    @property
    def texts(self) -> list[Column]:
        return [column for column in self.columns if column.role is Role.TEXT]

    @property
    def distance_roles(self) -> Set[Role]:
        """The roles that count in distances. Text does only where it is all there is."""
        has_more = any(column.used and column.role is not Role.TEXT for column in self.columns)
        return USED_ROLES - {Role.TEXT} if has_more else USED_ROLES

    def values(self, positions: Sequence[int]) -> np.ndarray:
        """Return a few columns as floats, one row of the result for each."""
        if self.wide_sparse is not None:
            return np.ascontiguousarray(self.wide_sparse[:, positions].T.toarray(), dtype=float)
        return np.array([self.columns[position].values for position in positions], dtype=float)

    def scalar(self, position: int) -> Column:
        """Return a column with its values, even if it lives in a sparse matrix."""
        column = self.columns[position]
        if self.wide_sparse is None:
            return column
        return replace(column, values=self.values([position])[0])

    def take(self, rows: np.ndarray) -> "Table":
        """Keep some rows, of which none may be a copy of another."""
        labels = self.labels.take(rows)
        present = np.isin(np.arange(len(self.labels.classes)), self.labels.codes[rows])
        return Table(
            [replace(c, values=c.values[rows]) if len(c.values) else c for c in self.columns],
            labels,
            self.rows[rows],
            None if self.wide_sparse is None else self.wide_sparse[rows],
            groups=self.groups and self.groups.take(rows),
            proba=None if self.proba is None else self.proba[rows][:, present],
            answers=None if self.answers is None else among(self.answers[rows], present),
            twins=self.twins.take(rows, len(self.rows)),
        )

    def with_answers(self, answers: np.ndarray) -> "Table":
        """Take one answer for each row of the input."""
        answers = shared_answers(answers[self.rows], self.copies)
        return replace(self, answers=answers if (answers != UNCHECKED).any() else None)

    def with_verified(self, verified: Any, n_rows: int) -> "Table":
        if verified is None:
            return self
        return self.with_answers(read_answers(verified, self.labels.classes, n_rows))

    def without_copies(self) -> "Table":
        return self.take(self.copies.originals) if self.copies else self

    def row_hashes(self) -> np.ndarray:
        if self.wide_sparse is not None:
            return sparse_row_hashes(self.wide_sparse)
        return row_hashes([column.keys for column in self.columns if column.used])

    def with_repeats(self) -> "Table":
        """Find the identical rows, and which of them are copies."""
        values = [column.keys for column in self.columns if column.used]
        if not values:
            return self
        twins = find_twins(values) if self.wide_sparse is None else Twins.by_key(self.row_hashes())
        copies = find_copies(twins, self.labels.codes, values, self.wide_sparse)
        return replace(self, twins=twins, copies=copies)

    def notices(self, advice: str = LIBRARY_ADVICE, usable: Set[Role] = USED_ROLES) -> list[Notice]:
        """Say how the labels and columns were handled, by a method that takes `usable` roles."""
        notices = [*self.labels.notices, *filter(None, (c.notice for c in self.columns))]
        left_out = [
            f"{column.name} ({column.role})"
            for column in self.columns
            if column.role not in usable and (column.used or not column.chosen)
        ]
        if left_out:
            text = f"Columns left out: {listed(left_out, 20)}. {advice}"
            notices.append(Notice("left-out", text))
        if leaks := [column.name for column in self.columns if column.leak]:
            text = (
                f"Likely leak: {quoted(leaks)} settles the target '{self.labels.name}' by itself. "
                "That may be a true rule. But if it was filled in from the label, it confirms "
                "wrong labels too, and should be left out."
            )
            notices.append(Notice("leak", text))
        return notices + copies_notices(self.n_copies)


def read_table(
    X: Any,
    y: Any,
    roles: Mapping[Hashable, Role] | None = None,
    *,
    groups: Any = None,
    verified: Any = None,
    pred_proba: Any = None,
    style: Style = PLAIN,
    need_features: bool = True,
) -> Table:
    """Decide each column's role, once. `roles` overrides the decision by column name."""
    labels = read_labels(y)
    n_rows = len(labels.codes)
    X, labels, rows = labelled_rows(X, labels)
    labels = labels.take(np.arange(len(rows))) if not labels.sizes.all() else labels
    check_classes(labels)

    if sparse.issparse(X) and X.shape[1] > MAX_DENSIFIED_WIDTH:
        table = sparse_table(sparse.csc_array(X, dtype=float), labels, rows).with_repeats()
    else:
        columns = _columns(X.toarray() if sparse.issparse(X) else X, roles or {}, style)
        # One pass over an array is much faster than one down each of its columns.
        is_finite = isinstance(X, np.ndarray) and X.dtype.kind == "f" and _sum_is_finite(X)
        for column in () if is_finite else columns:
            if column.used:
                refuse_infinity(column.name, column.values, rows)
        table = _with_final_roles(Table(columns, labels, rows))
    proba = read_probabilities(pred_proba, labels.classes, n_rows, rows)
    table = replace(table, groups=read_groups(groups, n_rows, rows), proba=proba)
    if need_features and not any(column.used for column in table.columns):
        found = listed([f"{column.name} ({column.role})" for column in table.columns])
        raise DataError(
            f"There is no usable column beside the target '{labels.name}': {found}. "
            "At least one column of numbers, categories, dates or text must vary."
        )
    return table.with_verified(verified, n_rows)


def _sum_is_finite(X: np.ndarray) -> bool:
    with np.errstate(over="ignore", invalid="ignore"):
        return bool(np.isfinite(X.sum()))


def _with_final_roles(table: Table) -> Table:
    """Leave out the columns that only copies or a sorted table made look like features."""
    table, codes = table.with_repeats(), table.labels.codes
    counted_rows = table.copies.originals if table.copies else slice(None)
    changes_by_chance = 1 - ((table.labels.sizes / len(codes)) ** 2).sum()
    is_sorted = (np.diff(codes[counted_rows]) != 0).mean() < 0.75 * changes_by_chance
    columns = [
        replace(c, role=reconsider(c, counted_rows, is_sorted)) if c.used else c
        for c in table.columns
    ]
    if not any(column.used for column in columns):
        # A lone column of consecutive numbers is the measurement, not a row number.
        lone = [c.role is Role.IDENTIFIER and len(c.values) and not c.levels for c in columns]
        columns = [
            replace(c, role=Role.NUMBER) if own else c for c, own in zip(columns, lone, strict=True)
        ]
    if [column.role for column in columns] != [column.role for column in table.columns]:
        table = Table(columns, table.labels, table.rows).with_repeats()
    rows = table.copies.originals if table.copies else np.arange(len(codes))
    mark_leaks(table.columns, codes, rows)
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
    infinite = np.isinf(values).any(axis=1) if values.ndim > 1 else np.isinf(values)
    if infinite.any():
        position = rows[infinite.argmax()]
        raise DataError(
            f"Column '{name}' holds infinity in row {position + 1} (position {position}). "
            "Replace it with a number or leave the cell empty."
        )


def _columns(X: Any, roles: Mapping[Hashable, Role], style: Style) -> list[Column]:
    if isinstance(X, np.ndarray) and X.dtype.kind in "biuf":
        X = X if X.dtype in (np.float32, np.float64) else X.astype(float)
        with np.errstate(invalid="ignore"):
            return [read_numbers(j, X[:, j], may_identify=True) for j in range(X.shape[1])]
    frame = pd.DataFrame(X)
    refuse_duplicate_names(frame.columns)
    with np.errstate(invalid="ignore"):
        return [read_column(n, cells, roles.get(n), style) for n, cells in frame.items()]


def sparse_table(X: Any, labels: Labels, rows: np.ndarray) -> Table:
    if (infinite := np.isinf(X.data)).any():
        position = int(np.searchsorted(X.indptr, infinite.argmax(), side="right")) - 1
        refuse_infinity(position, X[:, [position]].toarray().ravel(), rows)
    filled = np.diff(X.indptr) > 0
    columns = [Column(j, Role.NUMBER if any_ else Role.EMPTY) for j, any_ in enumerate(filled)]
    return Table(columns, labels, rows, X)
