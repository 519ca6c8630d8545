"""The classifier that an evaluation cross-validates, and what it is judged by."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any, ClassVar

import numpy as np
import pandas as pd
from sklearn.base import clone, is_classifier
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import Pipeline
from sklearn.tree import DecisionTreeClassifier

from hostile_filter._inputs.table import Table
from hostile_filter._messages import DataError, quoted
from hostile_filter._partitions.forest import binned, forest_proba
from hostile_filter._report.fit_parameters import weight_parameter
from hostile_filter._report.metrics import METRICS
from hostile_filter._runtime.threads import serial
from hostile_filter._tables.encoding import encode, without_zero_columns

ESTIMATORS = {
    "boosting": HistGradientBoostingClassifier(early_stopping=False, random_state=0),
    "logistic": LogisticRegression(max_iter=500),
    "tree": DecisionTreeClassifier(random_state=0),
}
ACTIONS = ("remove", "reweight", "relabel")
MODELS = ("forest", *ESTIMATORS)
VERDICT_METRICS = ("balanced-accuracy", "accuracy", "auc", "average-precision", "brier")

# From the training rows, their classes, the test rows and any weights, to class probabilities.
Predictor = Callable[[np.ndarray, np.ndarray, np.ndarray, np.ndarray | None], np.ndarray]


@dataclass(frozen=True)
class Trial:
    """`model` is a name or an estimator."""

    metrics: ClassVar = METRICS
    models: ClassVar[tuple[str, ...]] = MODELS
    verdict_metrics: ClassVar[tuple[str, ...]] = VERDICT_METRICS
    model_kind: ClassVar = "classifier"

    model: Any = "forest"
    metric: str = "balanced-accuracy"
    # The input's raw features, for a caller's pipeline.
    features: pd.DataFrame | None = None
    # The action that the verdict is about. None stands for the better of removing and weighting.
    action: str | None = None

    def __post_init__(self) -> None:
        is_estimator = hasattr(self.model, "__sklearn_tags__") and not isinstance(self.model, type)
        if not (self._is_of_its_kind() if is_estimator else str(self.model) in self.models):
            raise DataError(
                f"model must be a {self.model_kind} or one of {quoted(self.models)}, not "
                f"{self.model!r}."
            )
        if self.metric not in self.verdict_metrics:
            raise DataError(
                f"metric must be one of {quoted(self.verdict_metrics)}, not {self.metric!r}."
            )
        if self.action not in (None, *ACTIONS):
            raise ValueError(f"action must be one of {quoted(ACTIONS)}, not {self.action!r}.")
        if self.key not in self.measurable:
            raise ValueError(f"The metric '{self.metric}' needs a model with predict_proba.")

    def _is_of_its_kind(self) -> bool:
        return bool(is_classifier(self.model))

    @property
    def is_named(self) -> bool:
        return isinstance(self.model, str)

    @property
    def name(self) -> str:
        return str(self.model) if self.is_named else type(self.model).__name__

    @property
    def key(self) -> str:
        return self.metric.replace("-", "_")

    @property
    def takes_weights(self) -> bool:
        return self.is_named or bool(weight_parameter(self.model))

    @property
    def measurable(self) -> list[str]:
        has_them = self.is_named or hasattr(self.model, "predict_proba")
        return [
            key
            for key, metric in self.metrics.items()
            if has_them or not metric.needs_probabilities
        ]

    def predictor(self, table: Table) -> Predictor:
        classes = table.labels.classes
        if self.is_named and self.model == "forest":
            bins = binned(encoded(table))
            return lambda train, codes, test, weights: forest_proba(
                bins, train, codes, test, len(classes), weights
            )
        estimator = ESTIMATORS[self.model] if self.is_named else self.model
        rows = self._rows(estimator, table)
        # A caller's estimator may name classes, as in class_weight. Mixed types cannot be sorted.
        own_labels = not self.is_named and len(set(map(type, classes))) == 1
        labels = np.array(classes.tolist()) if own_labels else np.arange(len(classes))
        return partial(_predict, estimator, rows, labels)

    def _rows(self, estimator: Any, table: Table) -> Any:
        """A pipeline brings its own encoding."""
        parts = [estimator, *estimator.get_params().values()]
        if self.features is not None and any(isinstance(part, Pipeline) for part in parts):
            return self.features.iloc[table.rows].iloc
        return encoded(table)


def encoded(table: Table) -> np.ndarray:
    """The encoding sees no label, so all folds can share it."""
    return without_zero_columns(encode(table, "robust", place_text=True))


def _predict(
    estimator: Any, rows: Any, labels: np.ndarray,
    train: np.ndarray, codes: np.ndarray, test: np.ndarray, weights: np.ndarray | None,
) -> np.ndarray:  # fmt: skip
    if np.ptp(codes) == 0:  # Cleaning left one class, which many estimators refuse to learn.
        return np.tile(np.eye(len(labels))[codes[0]], (len(test), 1))
    options = {} if weights is None else {str(weight_parameter(estimator)): weights}
    with serial():
        fitted = clone(estimator).fit(rows[train], labels[codes], **options)
        if not hasattr(fitted, "predict_proba"):
            return np.asarray(fitted.predict(rows[test])[:, None] == labels, float)
        proba = np.zeros((len(test), len(labels)))
        proba[:, pd.Index(labels).get_indexer(fitted.classes_)] = fitted.predict_proba(rows[test])
    return proba
