"""Hand row weights and groups to a scikit-learn estimator."""

from typing import Any

from sklearn import get_config
from sklearn.ensemble import (
    StackingClassifier,
    StackingRegressor,
    VotingClassifier,
    VotingRegressor,
)
from sklearn.pipeline import Pipeline
from sklearn.utils.metadata_routing import get_routing_for_object
from sklearn.utils.validation import has_fit_parameter


def weight_parameter(estimator: Any) -> str | None:
    """Return the name under which `estimator.fit` takes weights, if it does."""
    if isinstance(estimator, Pipeline):
        name, last = estimator.steps[-1]
        inner = weight_parameter(last)
        return f"{name}__{inner}" if inner and not is_routed() else inner
    if is_search(estimator):
        return weight_parameter(estimator.estimator)
    if isinstance(
        estimator, VotingClassifier | StackingClassifier | VotingRegressor | StackingRegressor
    ):
        members = [
            *dict(estimator.estimators).values(),
            getattr(estimator, "final_estimator", None),
        ]
        members = [each for each in members if each not in ("drop", None)]
        takes = all(weight_parameter(each) == "sample_weight" for each in members)
    else:
        takes = has_fit_parameter(estimator, "sample_weight")
    return "sample_weight" if takes else None


def groups_parameter(estimator: Any) -> str | None:
    """Return the name under which `estimator.fit` takes groups, if it does."""
    if isinstance(estimator, Pipeline) and not is_routed():
        name, last = estimator.steps[-1]
        return f"{name}__{inner}" if (inner := groups_parameter(last)) else None
    if is_routed():
        takes = get_routing_for_object(estimator).consumes("fit", ["groups"])
    elif is_search(estimator):
        takes = get_routing_for_object(estimator.cv).consumes("split", ["groups"])
    else:
        takes = has_fit_parameter(estimator, "groups")
    return "groups" if takes else None


def is_routed() -> bool:
    return bool(get_config()["enable_metadata_routing"])


def is_search(estimator: Any) -> bool:
    # The base class of the searches is private, and other libraries' do not all derive from it.
    return any(kind.__name__.endswith("SearchCV") for kind in type(estimator).__mro__)
