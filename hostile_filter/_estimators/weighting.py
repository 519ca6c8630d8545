"""What the weighted classifier and regressor share."""

from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, MetaEstimatorMixin, clone
from sklearn.pipeline import Pipeline
from sklearn.utils import get_tags
from sklearn.utils.validation import check_is_fitted

from hostile_filter._decision.analysis import analyse_rows
from hostile_filter._decision.settings import DecisionSettings
from hostile_filter._estimators.common import (
    OpensOldPickles,
    in_fitted_order,
    relabelled,
    table_of,
)
from hostile_filter._estimators.inner import WeightedDraw, has_sampler, prepare
from hostile_filter._messages import DataError, warn
from hostile_filter._model.settings import Settings
from hostile_filter._report.fit_parameters import groups_parameter, weight_parameter
from hostile_filter._tables.containers import as_features


class Weighting(OpensOldPickles, MetaEstimatorMixin, BaseEstimator):
    """Fits a clone of `estimator` with each row weighted by how far its label can be trusted."""

    estimator: Any

    def _fit(
        self, X: Any, y: Any, sample_weight: Any, settings: Settings, asked: DecisionSettings,
        fit_params: dict[str, Any], **about_rows: Any,
    ) -> None:  # fmt: skip
        own_name = weight_parameter(self.estimator)
        if not own_name and not has_sampler(self.estimator):
            last = self.estimator[-1] if isinstance(self.estimator, Pipeline) else self.estimator
            raise ValueError(
                f"{type(last).__name__}.fit takes no sample_weight, or cannot pass it on. Choose "
                "another estimator, or put HostilityFilter(action='reweight') before it in an "
                "imbalanced-learn pipeline."
            )
        table = table_of(self, X, y, **about_rows)
        own = _product(
            [sample_weight, fit_params.pop(own_name or "", None)], as_features(X).shape[0]
        )
        analysis = analyse_rows(table, settings, asked)
        warn(table.notices() + analysis.summary.notices)
        self.sample_weight_ = analysis.decision.weights * own
        inner = clone(self.estimator)
        draw = WeightedDraw(float(own.mean()), int(settings.generator().integers(2**31)))
        fit_params[prepare(inner, draw)] = self.sample_weight_
        if about_rows["groups"] is not None and (name := groups_parameter(inner)):
            fit_params.setdefault(name, about_rows["groups"])
        self.estimator_ = inner.fit(X, relabelled(y, analysis), **fit_params)

    def predict(self, X: Any) -> np.ndarray:
        return self._fitted().predict(in_fitted_order(self, X))

    def _fitted(self) -> Any:
        check_is_fitted(self, "estimator_")
        return self.estimator_

    def __getattr__(self, name: str) -> Any:
        if name.endswith("_") and not name.startswith("_") and "estimator_" in vars(self):
            return getattr(self.estimator_, name)
        raise AttributeError(f"'{type(self).__name__}' object has no attribute '{name}'")

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags = get_tags(self.estimator).input_tags
        return tags


def _product(given: list[Any], n_rows: int) -> np.ndarray:
    product = np.ones(n_rows)
    for weights in (np.asarray(each, float) for each in given if each is not None):
        if weights.shape != product.shape:
            raise DataError(
                f"sample_weight has shape {weights.shape}, but there are {n_rows:,} rows. "
                "Give one weight a row."
            )
        product *= weights
    return product
