"""What the estimators share of scikit-learn's conventions."""

import inspect
from numbers import Integral, Real
from typing import Any

from sklearn.utils._param_validation import Interval, StrOptions
from sklearn.utils.validation import validate_data

from hostile_filter._model.settings import Settings
from hostile_filter._tables.containers import as_features

HOSTILITY_CONSTRAINTS: dict[str, list[Any]] = {
    "delta": [StrOptions({"auto", "minority"}), Interval(Real, 0, 1, closed="right")],
    "method": [StrOptions({"ensemble", "paper"})],
    "sigma": [Interval(Real, 2, None, closed="left")],
    "scale": ["boolean"],
    "n_jobs": [Integral, None],
    "random_state": ["random_state"],
}


# With metadata routing, these arrive unasked, as groups do at scikit-learn's group splitters.
ROW_METADATA = {"groups": True}


class OpensOldPickles:
    """Gives an estimator from an earlier release the defaults of the parameters that it lacks."""

    def __setstate__(self, state: dict[str, Any]) -> None:
        parameters = inspect.signature(type(self)).parameters.values()
        defaults = {
            each.name: each.default for each in parameters if each.default is not each.empty
        }
        super().__setstate__(defaults | state)  # type: ignore[misc]


def settings_of(estimator: Any) -> Settings:
    names = HOSTILITY_CONSTRAINTS.keys() - {"delta"}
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
