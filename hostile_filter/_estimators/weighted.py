"""`HostilityWeightedClassifier`, which hands exact weights to any classifier that takes them."""

from collections.abc import Callable
from typing import Any, ClassVar, Literal, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, MetaEstimatorMixin, clone
from sklearn.pipeline import Pipeline
from sklearn.utils import get_tags
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted

from hostile_filter._decision.analysis import analyse_rows
from hostile_filter._decision.settings import DecisionSettings
from hostile_filter._estimators import constraints
from hostile_filter._estimators.common import (
    ROW_METADATA,
    OpensOldPickles,
    in_fitted_order,
    relabelled,
    settings_of,
    table_of,
)
from hostile_filter._messages import DataError, warn
from hostile_filter._model.settings import Method
from hostile_filter._report.fit_parameters import takes_groups, weight_parameter
from hostile_filter._tables.containers import as_features
from hostile_filter._targets.kinds import TargetType


def _inner_has(method: str) -> Callable[[Any], bool]:
    return lambda self: hasattr(getattr(self, "estimator_", self.estimator), method)


class HostilityWeightedClassifier(
    OpensOldPickles, ClassifierMixin, MetaEstimatorMixin, BaseEstimator
):
    """Fit a classifier with each row weighted by how far its label can be trusted.

    Parameters
    ----------
    estimator : classifier
        Its `fit` must take `sample_weight`; in a pipeline, a search, a vote or a stack, the inner
        classifiers' must. It is cloned.
    delta, judged, sampling_strategy, method, sigma, scale, target_type, n_jobs, random_state
        As for `HostilityFilter`.

    Attributes
    ----------
    estimator_ : classifier
        The fitted clone. Its fitted attributes, such as `coef_`, can be read from the wrapper too.
    sample_weight_ : ndarray
        The weights that it was given, the caller's own included.
    classes_ : ndarray
        Its classes.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from sklearn.naive_bayes import GaussianNB
    >>> X, y = load_iris(return_X_y=True)
    >>> y[3] = 2
    >>> model = HostilityWeightedClassifier(GaussianNB()).fit(X, y)
    >>> bool(model.sample_weight_[3] < 0.1), model.predict(X[[3]]).tolist()
    (True, [0])
    """

    __metadata_request__fit: ClassVar = ROW_METADATA
    _parameter_constraints: ClassVar = constraints.WEIGHTED

    def __init__(
        self,
        estimator: Any,
        *,
        delta: float | Literal["auto", "minority"] = "auto",
        judged: bool = False,
        sampling_strategy: str | list[Any] = "auto",
        method: Method = "ensemble",
        sigma: float = 5,
        scale: bool = True,
        target_type: TargetType = "auto",
        n_jobs: int | None = None,
        random_state: Any = 0,
    ) -> None:
        self.estimator = estimator
        self.delta = delta
        self.judged = judged
        self.sampling_strategy = sampling_strategy
        self.method = method
        self.sigma = sigma
        self.scale = scale
        self.target_type = target_type
        self.n_jobs = n_jobs
        self.random_state = random_state

    def fit(
        self,
        X: Any,
        y: Any,
        sample_weight: Any = None,
        *,
        groups: Any = None,
        verified: Any = None,
        pred_proba: Any = None,
        annotators: Any = None,
        items: Any = None,
        time: Any = None,
        **fit_params: Any,
    ) -> Self:
        """Fit a clone of the estimator. `sample_weight` multiplies the weights found here."""
        self._validate_params()
        if not (weights_go_to := weight_parameter(self.estimator)):
            last = self.estimator[-1] if isinstance(self.estimator, Pipeline) else self.estimator
            raise ValueError(
                f"{type(last).__name__}.fit takes no sample_weight, or cannot pass it on. Choose "
                "another classifier, or put HostilityFilter(action='reweight') before it in an "
                "imbalanced-learn pipeline."
            )
        table = table_of(
            self, X, y, groups=groups, verified=verified, pred_proba=pred_proba,
            annotators=annotators, items=items, time=time,
        )  # fmt: skip
        n_rows = as_features(X).shape[0]
        own = _product([sample_weight, fit_params.get(weights_go_to)], n_rows)
        analysis = analyse_rows(
            table,
            settings_of(self),
            DecisionSettings(delta=self.delta, sampling_strategy=self.sampling_strategy),
        )
        warn(table.notices() + analysis.summary.notices)
        self.sample_weight_ = analysis.decision.weights * own
        fit_params[weights_go_to] = self.sample_weight_
        if groups is not None and takes_groups(self.estimator):
            fit_params["groups"] = groups
        self.estimator_ = clone(self.estimator).fit(X, relabelled(y, analysis), **fit_params)
        self.classes_ = self.estimator_.classes_
        return self

    def predict(self, X: Any) -> np.ndarray:
        return self._fitted().predict(in_fitted_order(self, X))

    @available_if(_inner_has("predict_proba"))
    def predict_proba(self, X: Any) -> np.ndarray:
        return self._fitted().predict_proba(in_fitted_order(self, X))

    @available_if(_inner_has("predict_log_proba"))
    def predict_log_proba(self, X: Any) -> np.ndarray:
        return self._fitted().predict_log_proba(in_fitted_order(self, X))

    @available_if(_inner_has("decision_function"))
    def decision_function(self, X: Any) -> np.ndarray:
        return self._fitted().decision_function(in_fitted_order(self, X))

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
