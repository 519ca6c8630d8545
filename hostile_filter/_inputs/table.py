"""The one description of the input that every measure and estimator starts from."""

from collections.abc import Hashable, Mapping, Set
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd

from hostile_filter._inputs.leaks import leak_notices, mark_leaks
from hostile_filter._inputs.probabilities import read_probabilities
from hostile_filter._messages import DataError, NothingToScoreError, Notice, listed
from hostile_filter._tables.columns import PLAIN, Style
from hostile_filter._tables.containers import as_features, take_rows
from hostile_filter._tables.copies import copies_notices
from hostile_filter._tables.features import Features, read_features
from hostile_filter._tables.groups import Groups, read_groups
from hostile_filter._tables.roles import USED_ROLES, Role
from hostile_filter._tables.schema import Schema
from hostile_filter._targets.checks import by_position, read_answers, shared_answers
from hostile_filter._targets.kinds import read_labels
from hostile_filter._targets.labels import UNCHECKED, Labels

LIBRARY_ADVICE = "To use one, give it the dtype 'category' or float in a data frame."


@dataclass(frozen=True, kw_only=True)
class Table(Features):
    """The labelled rows of the input."""

    labels: Labels
    groups: Groups | None = None
    # The caller's own class probabilities.
    proba: np.ndarray | None = None
    # The other rows of the input, where suggestions are wanted for them.
    unlabelled: "Table | None" = None

    def take(self, rows: np.ndarray) -> Self:
        """Keep some rows, none of them a copy of another, and the classes that they hold."""
        labels = self.labels.at(rows)
        return replace(
            super().take(rows),
            labels=labels.without_empty_classes(),
            groups=self.groups and self.groups.take(rows),
            proba=None if self.proba is None else self.proba[rows][:, labels.sizes > 0],
        )

    def with_answers(self, answers: np.ndarray) -> Self:
        """Take one answer for each row of the table."""
        checks = shared_answers(answers, self.copies) if (answers != UNCHECKED).any() else None
        return replace(self, labels=replace(self.labels, checks=checks))

    def with_sample(self, sampled: np.ndarray) -> Self:
        """Record that the marked rows, and so their copies, were drawn as a fair sample."""
        if self.copies:
            sampled = np.isin(self.copies.places, self.copies.places[sampled])
        return replace(self, labels=replace(self.labels, sampled=sampled))

    def with_verified(self, verified: Any, index: pd.Index) -> Self:
        """`index` is that of the whole input."""
        if verified is None:
            return self
        verified, notices = by_position(verified, index)
        answers = read_answers(verified, self.labels.classes, len(index))
        labels = replace(self.labels, notices=(*self.labels.notices, *notices))
        return replace(self, labels=labels).with_answers(answers[self.rows])

    def notices(self, advice: str = LIBRARY_ADVICE, usable: Set[Role] = USED_ROLES) -> list[Notice]:
        """Say how the labels and columns were handled, by a method that takes `usable` roles."""
        return [
            *self.labels.notices,
            *self.column_notices(advice, usable),
            *leak_notices(self.columns, self.labels.name),
            *copies_notices(self.n_copies),
        ]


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
    index = row_index(X, y, len(labels.codes))
    X, labels, rows = _labelled_rows(X, labels)
    labels = labels.without_empty_classes()
    labels.validate()
    features = read_features(X, rows, labels.codes, roles or {}, style)
    if features.wide_sparse is None:
        mark_leaks(features.columns, labels.codes, features.originals)
    table = Table(
        **vars(features),
        labels=labels,
        proba=read_probabilities(pred_proba, labels.classes, len(index), rows),
        groups=read_groups(groups, len(index), rows),
    )
    if need_features and not any(column.used for column in table.columns):
        found = listed([f"{column.name} ({column.role})" for column in table.columns])
        raise NothingToScoreError(
            f"There is no usable column beside the target '{labels.name}': {found}. "
            "At least one column of numbers, categories, dates or text must vary."
        )
    return table.with_verified(verified, index)


def read_further(schema: Schema, X: Any, labels: Labels, first_row: int = 0) -> Table:
    """Read rows as another table's were read. `first_row` is their place in a longer input."""
    X, labels, rows = _labelled_rows(X, labels)
    return Table(**vars(schema.read(X, rows + first_row)), labels=labels)


def read_batch(reference: Table, X: Any, labels: Labels, pred_proba: Any) -> Table:
    """Read all rows as the reference's were read. The labels are numbered by its classes."""
    table = read_further(Schema.of(reference), X, labels)
    return replace(
        table,
        proba=read_probabilities(pred_proba, labels.classes, len(labels.codes), table.rows),
        unlabelled=read_unlabelled(reference, X, labels, pred_proba),
    )


def read_unlabelled(like: Table, X: Any, labels: Labels, pred_proba: Any) -> Table | None:
    """Read the rows without a label as the rows of `like` were read."""
    if not len(rows := np.flatnonzero(labels.codes < 0)):
        return None
    features = Schema.of(like).read(take_rows(as_features(X), rows), rows)
    proba = read_probabilities(pred_proba, like.labels.classes, len(labels.codes), rows)
    return Table(**vars(features), labels=labels.at(rows), proba=proba)


def row_index(X: Any, y: Any, n_rows: int) -> pd.Index:
    """Return the index of `X`, or else of `y`, or else the positions."""
    indexed = (each for each in (X, y) if isinstance(each, pd.DataFrame | pd.Series))
    return next((each.index for each in indexed), pd.RangeIndex(n_rows))


def _labelled_rows(X: Any, labels: Labels) -> tuple[Any, Labels, np.ndarray]:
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
    return (
        (X, labels, rows)
        if len(rows) == X.shape[0]
        else (take_rows(X, rows), labels.at(rows), rows)
    )
