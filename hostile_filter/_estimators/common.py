"""What the estimators share of scikit-learn's conventions."""

import inspect
from typing import Any

import numpy as np
import pandas as pd
from sklearn.utils.validation import validate_data

from hostile_filter._decision.analysis import Analysis
from hostile_filter._estimators.constraints import SETTINGS
from hostile_filter._inputs.table import Table, read_table, row_index
from hostile_filter._model.settings import Settings
from hostile_filter._tables.containers import as_features, with_labels, with_numbers
from hostile_filter._targets.kinds import read_labels
from hostile_filter._targets.labelling import Labelling
from hostile_filter._targets.numbers import Numbers
from hostile_filter._targets.tag_writing import with_tags
from hostile_filter._targets.tags import Tags
from hostile_filter._workflows.frame_reviews import review_paths, with_reviews

# With metadata routing, these arrive unasked, as groups do at scikit-learn's group splitters.
ROW_METADATA = dict.fromkeys(
    ["groups", "verified", "pred_proba", "annotators", "items", "time"], True
)


class OpensOldPickles:
    """Gives an estimator from an earlier release the defaults of the parameters that it lacks."""

    def __setstate__(self, state: dict[str, Any]) -> None:
        parameters = inspect.signature(type(self)).parameters.values()
        defaults = {
            each.name: each.default for each in parameters if each.default is not each.empty
        }
        super().__setstate__(defaults | state)  # type: ignore[misc]


def settings_of(estimator: Any) -> Settings:
    return Settings(**{name: getattr(estimator, name) for name in SETTINGS})


def table_of(
    estimator: Any, X: Any, y: Any, target_type: str | None = None, *, annotators: Any = None,
    items: Any = None, time: Any = None, **about_rows: Any,
) -> Table:  # fmt: skip
    """Read the training rows, and record their columns."""
    labels = read_labels(
        y, False, target_type or estimator.target_type, Labelling(annotators, items, time)
    )
    if paths := review_paths(about_rows.get("verified")):
        about_rows["verified"] = None
    table = read_table(X, labels, index=row_index(X, y, len(labels.codes)), **about_rows)
    table = with_reviews(table, X, paths)
    check_columns(estimator, X, reset=True)
    return table


def check_columns(estimator: Any, X: Any, *, reset: bool) -> None:
    """Record or check the number and names of the columns, and leave their contents alone."""
    validate_data(
        estimator,
        X if hasattr(X, "columns") else as_features(X),
        reset=reset,
        skip_check_array=True,
    )
    if reset:
        # scikit-learn keeps names only if they are strings.
        by_number = isinstance(X, pd.DataFrame) and not hasattr(estimator, "feature_names_in_")
        estimator._other_names = X.columns if by_number else None


def in_fitted_order(estimator: Any, X: Any) -> Any:
    """Put columns that are not named by strings back in the order that `fit` saw."""
    names = getattr(estimator, "_other_names", None)
    if names is None or not isinstance(X, pd.DataFrame) or X.columns.equals(names):
        return X
    return X[names] if set(X.columns) == set(names) else X


def accept_raw_tables(tags: Any) -> Any:
    tags.input_tags.allow_nan = tags.input_tags.string = tags.input_tags.sparse = True
    tags.target_tags.required = True
    return tags


def relabelled(y: Any, analysis: Analysis) -> Any:
    """Return `y` with the classes that the decision gives, each copied from a row that has it."""
    given, new = analysis.scores.codes, analysis.scores.after(analysis.decision)
    if analysis.table.labels.items:  # The columns of votes become one of labels.
        labels = analysis.table.labels.classes[new]
        return pd.Series(labels, y.index, name="label") if isinstance(y, pd.DataFrame) else labels
    changed = np.flatnonzero(analysis.decision.changed)
    if not len(changed):
        return y
    if isinstance(analysis.table.labels, Tags):
        return with_tags(y, analysis.table.labels, new)
    if isinstance(analysis.table.labels, Numbers):
        return with_numbers(y, new)
    return with_labels(y, changed, np.unique(given, return_index=True)[1][new[changed]])
