"""What the estimators share of scikit-learn's conventions."""

import inspect
from numbers import Integral, Real
from typing import Any

import numpy as np
from sklearn.utils._param_validation import Interval, StrOptions
from sklearn.utils.validation import validate_data

from hostile_filter._decision.analysis import Analysis
from hostile_filter._decision.plan import STRATEGIES
from hostile_filter._model.settings import Settings
from hostile_filter._tables.containers import as_features, with_labels

HOSTILITY_CONSTRAINTS: dict[str, list[Any]] = {
    "delta": [StrOptions({"auto", "minority"}), Interval(Real, 0, 1, closed="right")],
    "method": [StrOptions({"ensemble", "paper"})],
    "sampling_strategy": [StrOptions(set(STRATEGIES)), list],
    "sigma": [Interval(Real, 2, None, closed="left")],
    "scale": ["boolean"],
    "judged": ["boolean"],
    "n_jobs": [Integral, None],
    "random_state": ["random_state"],
}


# With metadata routing, these arrive unasked, as groups do at scikit-learn's group splitters.
ROW_METADATA = {"groups": True, "verified": True, "pred_proba": True}


class OpensOldPickles:
    """Gives an estimator from an earlier release the defaults of the parameters that it lacks."""

    def __setstate__(self, state: dict[str, Any]) -> None:
        parameters = inspect.signature(type(self)).parameters.values()
        defaults = {
            each.name: each.default for each in parameters if each.default is not each.empty
        }
        super().__setstate__(defaults | state)  # type: ignore[misc]


def settings_of(estimator: Any) -> Settings:
    names = HOSTILITY_CONSTRAINTS.keys() - {"delta", "sampling_strategy"}
    return Settings(**{name: getattr(estimator, name) for name in names})


def check_columns(estimator: Any, X: Any, *, reset: bool) -> None:
    """Record or check the number and names of the columns, and leave their contents alone."""
    validate_data(
        estimator,
        X if hasattr(X, "columns") else as_features(X),
        reset=reset,
        skip_check_array=True,
    )


def accept_raw_tables(tags: Any) -> Any:
    tags.input_tags.allow_nan = tags.input_tags.string = tags.input_tags.sparse = True
    tags.target_tags.required = True
    return tags


def relabelled(y: Any, analysis: Analysis) -> Any:
    """Return `y` with the classes that the plan gives, each copied from a row that has it."""
    given, new = analysis.table.labels.codes, analysis.plan.codes
    changed = np.flatnonzero(new != given)
    if not len(changed):
        return y
    return with_labels(y, changed, np.unique(given, return_index=True)[1][new[changed]])
