"""`HostilityWeightedClassifier`, which trains any classifier that takes weights on soft labels."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any, ClassVar, Literal, Self

import numpy as np
import pandas as pd
from sklearn.base import ClassifierMixin
from sklearn.utils.metaestimators import available_if

from hostile_filter._data.containers import take_rows
from hostile_filter._decision.settings import DecisionSettings
from hostile_filter._estimators import constraints
from hostile_filter._estimators.common import ROW_METADATA, in_fitted_order, settings_of
from hostile_filter._estimators.out_of_fold import with_own_evidence
from hostile_filter._estimators.weighting import Training, Weighting
from hostile_filter._evaluation.soft_fit import SoftTarget, fit_softly, takes_soft_labels
from hostile_filter._inputs.table import row_index
from hostile_filter._model.settings import Method
from hostile_filter._report.soft_labels import obstacle_to_soft_labels, soft_labels
from hostile_filter._targets.raw import PRESUMED_CLASSES
from hostile_filter._targets.reading import read_labels


def _inner_has(method: str) -> Callable[[Any], bool]:
    return lambda self: hasattr(getattr(self, "estimator_", self.estimator), method)


class HostilityWeightedClassifier(ClassifierMixin, Weighting):
    """Fit a classifier to soft labels, which say how far each label can be trusted.

    The classifier gets each row once for each plausible class, with that probability as its weight.
    From 100 rows, it is also fitted to four folds, so that its predictions count as evidence.

    Parameters
    ----------
    estimator : classifier
        Its `fit` must take `sample_weight`; in a pipeline, a search, a vote or a stack, the inner
        classifiers' must. It is cloned.
    soft : bool
        With False, the classifier is fitted once, with one weight a row: the probability that the
        label is right. That is also done, even with True, if `delta` is not "auto", under
        ``method="paper"``, for tags, and for a classifier that cannot take a row several times.
        Examples are AdaBoost, a pipeline with a sampler, and a model that would put one row into
        both its training and its validation part.
    delta, judged, sampling_strategy, method, sigma, scale, target_type, n_jobs, random_state
        As for `HostilityFilter`.

    Attributes
    ----------
    estimator_ : classifier
        The fitted clone. Its fitted attributes, such as `coef_`, can be read from the wrapper too.
    soft_labels_ : DataFrame or None
        The soft labels that it was trained on, or None if it got one weight a row.
    sample_weight_ : ndarray
        For each input row, how far its label is trusted, times the caller's own weight.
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
        soft: bool = True,
        delta: float | Literal["auto", "minority"] = "auto",
        judged: bool = False,
        sampling_strategy: str | list[Any] = "auto",
        method: Method = "ensemble",
        sigma: float = 5,
        scale: bool = True,
        target_type: Literal["auto", "classes", "ordered", "tags", "votes"] = "auto",
        n_jobs: int | None = None,
        random_state: Any = 0,
    ) -> None:
        self.estimator = estimator
        self.soft = soft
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
        is_guessed = self.target_type == "auto" and read_labels(y, "auto").is_guessed
        kind = PRESUMED_CLASSES if is_guessed else None
        settings = settings_of(self)
        table, training = self._read(
            X,
            y,
            sample_weight,
            settings,
            fit_params,
            target_type=kind,
            groups=groups,
            verified=verified,
            pred_proba=pred_proba,
            annotators=annotators,
            items=items,
            time=time,
        )
        is_soft = self.soft and not obstacle_to_soft_labels(table.labels, settings, asked)
        classes = table.labels.class_labels(y, table.rows)
        is_soft = is_soft and classes is not None and takes_soft_labels(self.estimator)
        if is_soft and pred_proba is None and hasattr(self.estimator, "predict_proba"):
            predict = partial(_predict_fold, training, classes)
            table = with_own_evidence(table, settings, predict)
        analysis = self._analyse(table, training, settings, asked)
        labels, index = analysis.written(y), row_index(X, y, len(self.sample_weight_))
        self.soft_labels_ = soft_labels(analysis, index) if is_soft else None
        if self.soft_labels_ is None:
            self.estimator_ = training.fit(labels, self.sample_weight_)
        else:
            # A single vote may name a class that is no item's label, and so has no column.
            columns = pd.Index(table.labels.classes).get_indexer(analysis.table.labels.classes)
            codes = columns.clip(0)[analysis.decision.codes]
            target = SoftTarget(
                self.soft_labels_.to_numpy(),
                classes,
                labels,
                codes,
                training.user_weights,
                self.sample_weight_,
                groups,
            )
            self.estimator_ = fit_softly(training.estimator, X, target, training.params)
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


def _predict_fold(
    training: Training, classes: Any, train: np.ndarray, codes: np.ndarray, test: np.ndarray
) -> np.ndarray:
    part = training.on_rows(train)
    # Weights of 1 would change nothing, and can make a booster several times slower.
    weights = None if (part.user_weights == 1).all() else part.user_weights
    fitted = part.fit(take_rows(classes, codes), weights)
    proba = fitted.predict_proba(take_rows(training.X, test))
    return np.asarray(proba)[:, pd.Index(fitted.classes_).get_indexer(np.ravel(classes))]
