"""Find wrong labels and rank features in a table before you train a model."""

from importlib import import_module
from typing import TYPE_CHECKING

from hostile_filter._messages import DataWarning

if TYPE_CHECKING:
    from hostile_filter import measures, plot
    from hostile_filter._estimators.regressor import HostilityWeightedRegressor
    from hostile_filter._estimators.sampler import HostilityFilter
    from hostile_filter._estimators.selector import F5Selector
    from hostile_filter._estimators.weighted import HostilityWeightedClassifier
    from hostile_filter._workflows.audit import Audit, audit
    from hostile_filter._workflows.label_scores import LabelScores, score_labels
    from hostile_filter.measures import F5Result, HostilityResult, f5, f5_classif, hostility

__all__ = [
    "Audit",
    "DataWarning",
    "F5Result",
    "F5Selector",
    "HostilityFilter",
    "HostilityResult",
    "HostilityWeightedClassifier",
    "HostilityWeightedRegressor",
    "LabelScores",
    "audit",
    "f5",
    "f5_classif",
    "hostility",
    "measures",
    "plot",
    "score_labels",
]

# Names load on first use: importing scikit-learn takes too long for `hostile-filter --help`.
_HOMES = {
    **dict.fromkeys(["Audit", "audit"], "_workflows.audit"),
    **dict.fromkeys(["LabelScores", "score_labels"], "_workflows.label_scores"),
    "HostilityFilter": "_estimators.sampler",
    "F5Selector": "_estimators.selector",
    "HostilityWeightedClassifier": "_estimators.weighted",
    "HostilityWeightedRegressor": "_estimators.regressor",
    **dict.fromkeys(["F5Result", "HostilityResult", "f5", "f5_classif", "hostility"], "measures"),
}


def __getattr__(name: str) -> object:
    if name in _HOMES:
        return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
    if name in ("measures", "plot", "distributed"):
        return import_module(f"{__name__}.{name}")
    if name == "__version__":
        return import_module("importlib.metadata").version("hostile-filter")
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
