"""An evaluation with one of scikit-learn's classifiers, or with the caller's own."""

import warnings
from contextlib import AbstractContextManager
from dataclasses import dataclass
from functools import partial
from typing import Any, ClassVar

import numpy as np
import pandas as pd
from sklearn.base import clone, is_classifier
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import Pipeline
from sklearn.tree import DecisionTreeClassifier

from hostile_filter._inputs.table import Table
from hostile_filter._messages import DataError, quoted
from hostile_filter._report.fit_parameters import weight_parameter
from hostile_filter._report.soft_fit import SoftTarget, fit_softly, takes_soft_labels
from hostile_filter._report.trial import Predictor, SoftPredictor, Trial, encoded
from hostile_filter._runtime.blas import serial

ESTIMATORS = {
    "boosting": HistGradientBoostingClassifier(early_stopping=False, random_state=0),
    "logistic": LogisticRegression(max_iter=500),
    "tree": DecisionTreeClassifier(random_state=0),
}


@dataclass(frozen=True)
class EstimatorTrial(Trial):
    models: ClassVar[tuple[str, ...]] = ("forest", *ESTIMATORS)
    model_kind: ClassVar = "classifier"

    def __post_init__(self) -> None:
        is_estimator = hasattr(self.model, "__sklearn_tags__") and not isinstance(self.model, type)
        if not (self._is_of_its_kind() if is_estimator else str(self.model) in self.models):
            raise DataError(
                f"model must be a {self.model_kind} or one of {quoted(self.models)}, not "
                f"{self.model!r}."
            )
        super().__post_init__()

    def _is_of_its_kind(self) -> bool:
        return bool(is_classifier(self.model))

    @property
    def takes_weights(self) -> bool:
        return self.is_named or bool(weight_parameter(self.model))

    def quietly(self) -> AbstractContextManager[Any]:
        return warnings.catch_warnings(action="ignore", category=ConvergenceWarning)

    @property
    def takes_soft_labels(self) -> bool:
        return self.is_named or takes_soft_labels(self.model)

    def predictor(self, table: Table) -> Predictor:
        return partial(_predict, *self._setting(table))

    def soft_predictor(self, table: Table, predict: Predictor) -> SoftPredictor:
        return partial(_predict_softly, *self._setting(table))

    def _setting(self, table: Table) -> tuple[Any, Any, np.ndarray]:
        """Return the estimator, its rows, and its label for each class."""
        classes = table.labels.classes
        estimator = ESTIMATORS[self.model] if self.is_named else self.model
        # A caller's estimator may name classes, as in class_weight. Mixed types cannot be sorted.
        own_labels = not self.is_named and len(set(map(type, classes))) == 1
        labels = np.array(classes.tolist()) if own_labels else np.arange(len(classes))
        return estimator, self._rows(estimator, table), labels

    def _rows(self, estimator: Any, table: Table) -> Any:
        """A pipeline brings its own encoding."""
        parts = [estimator, *estimator.get_params().values()]
        if self.features is not None and any(isinstance(part, Pipeline) for part in parts):
            return self.features.iloc[table.rows].iloc
        return encoded(table)


def _predict(
    estimator: Any, rows: Any, labels: np.ndarray,
    train: np.ndarray, codes: np.ndarray, test: np.ndarray, weights: np.ndarray | None,
) -> np.ndarray:  # fmt: skip
    if np.ptp(codes) == 0:  # Cleaning left one class, which many estimators refuse to learn.
        return np.tile(np.eye(len(labels))[codes[0]], (len(test), 1))
    options = {} if weights is None else {str(weight_parameter(estimator)): weights}
    with serial():
        fitted = clone(estimator).fit(rows[train], labels[codes], **options)
        return _probabilities(fitted, rows[test], labels)


def _predict_softly(
    estimator: Any, rows: Any, labels: np.ndarray,
    train: np.ndarray, soft: np.ndarray, codes: np.ndarray, test: np.ndarray,
) -> np.ndarray:  # fmt: skip
    if np.ptp(codes) == 0:
        return _predict(estimator, rows, labels, train, codes, test, None)
    weights = np.ones(len(train)), soft[np.arange(len(train)), codes]
    target = SoftTarget(soft, labels, labels[codes], codes, *weights)
    with serial():
        fitted = fit_softly(clone(estimator), rows[train], target, {})
        return _probabilities(fitted, rows[test], labels)


def _probabilities(fitted: Any, X: Any, labels: np.ndarray) -> np.ndarray:
    if not hasattr(fitted, "predict_proba"):
        return np.asarray(fitted.predict(X)[:, None] == labels, float)
    proba = np.zeros((len(X), len(labels)))
    proba[:, pd.Index(labels).get_indexer(fitted.classes_)] = fitted.predict_proba(X)
    return proba
