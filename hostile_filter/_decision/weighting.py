"""Hand row weights to a scikit-learn estimator."""

from typing import Any

from sklearn import get_config
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import has_fit_parameter


def weight_parameter(estimator: Any) -> str | None:
    """Return the name under which `estimator.fit` takes weights, if it does."""
    if isinstance(estimator, Pipeline):
        name, last = estimator.steps[-1]
        inner = weight_parameter(last)
        return (
            f"{name}__{inner}" if inner and not get_config()["enable_metadata_routing"] else inner
        )
    return "sample_weight" if has_fit_parameter(estimator, "sample_weight") else None
