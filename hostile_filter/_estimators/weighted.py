"""`HostilityWeightedClassifier`, which hands exact weights to any classifier that takes them."""

from collections.abc import Callable
from typing import Any, ClassVar, Literal, Self

import numpy as np
from sklearn.base import ClassifierMixin
from sklearn.utils.metaestimators import available_if

from hostile_filter._decision.settings import DecisionSettings
from hostile_filter._estimators import constraints
from hostile_filter._estimators.common import (
    ROW_METADATA,
    in_fitted_order,
    settings_of,
)
from hostile_filter._estimators.weighting import Weighting
from hostile_filter._model.settings import Method
from hostile_filter._targets.kinds import PRESUMED_CLASSES, declared_order
from hostile_filter._targets.tag_shapes import are_tags


def _inner_has(method: str) -> Callable[[Any], bool]:
    return lambda self: hasattr(getattr(self, "estimator_", self.estimator), method)


class HostilityWeightedClassifier(ClassifierMixin, Weighting):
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
        target_type: Literal["auto", "classes", "ordered", "votes"] = "auto",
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
        asked = DecisionSettings(delta=self.delta, sampling_strategy=self.sampling_strategy)
        # Numbers with fractions are refused, as by any classifier.
        is_plain = self.target_type == "auto" and not len(declared_order(y)) and not are_tags(y)
        kind = PRESUMED_CLASSES if is_plain else None
        self._fit(
            X, y, sample_weight, settings_of(self), asked, fit_params, target_type=kind,
            groups=groups, verified=verified, pred_proba=pred_proba, annotators=annotators,
            items=items, time=time,
        )  # fmt: skip
        self.classes_ = self.estimator_.classes_
        return self

    @available_if(_inner_has("predict_proba"))
    def predict_proba(self, X: Any) -> np.ndarray:
        return self._fitted().predict_proba(in_fitted_order(self, X))

    @available_if(_inner_has("predict_log_proba"))
    def predict_log_proba(self, X: Any) -> np.ndarray:
        return self._fitted().predict_log_proba(in_fitted_order(self, X))

    @available_if(_inner_has("decision_function"))
    def decision_function(self, X: Any) -> np.ndarray:
        return self._fitted().decision_function(in_fitted_order(self, X))
