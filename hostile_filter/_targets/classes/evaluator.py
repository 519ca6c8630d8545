"""The classifiers that an evaluation of classes cross-validates."""

from __future__ import annotations

from dataclasses import dataclass
from functools import partial
from typing import Any, ClassVar

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import average_precision_score, roc_auc_score
from sklearn.tree import DecisionTreeClassifier

from hostile_filter._evaluation.evaluator import DEFAULT_METRIC, Evaluator, Predictor, SoftPredictor
from hostile_filter._evaluation.folds import balanced_accuracy
from hostile_filter._evaluation.soft_fit import SoftTarget, fit_softly
from hostile_filter._findings import ActionResult, Change, Share, plain
from hostile_filter._inputs.table import Table
from hostile_filter._messages import DataError, Notice
from hostile_filter._targets.protocol import Target

# A tree is certain and wrong now and then; unbounded, those few rows would be all of its log loss.
MIN_PROBABILITY = 1e-3


@dataclass(frozen=True)
class ClassEvaluator(Evaluator):
    models: ClassVar = {
        "forest": RandomForestClassifier(30, max_samples=0.5, random_state=0),
        "boosting": HistGradientBoostingClassifier(early_stopping=False, random_state=0),
        "logistic": LogisticRegression(max_iter=500),
        "tree": DecisionTreeClassifier(random_state=0),
    }
    model_kind: ClassVar = "classifier"
    metrics: ClassVar = (
        "balanced_accuracy",
        "accuracy",
        "auc",
        "average_precision",
        "brier",
        "log_loss",
    )
    verdict_metrics: ClassVar = (DEFAULT_METRIC, "accuracy", "auc", "average-precision", "brier")
    caveat: ClassVar = (
        "The test labels are as noisy as the training labels. If they hold errors, that "
        "understates what cleaning gains, and log loss and the Brier score reward a model for "
        "predicting the errors. If they are true outcomes, those two show real harm to the "
        "probabilities."
    )

    def prepared(self, table: Table) -> tuple[Table, list[Notice]]:
        if np.ptp(best := table.labels.best_targets) == 0:
            raise DataError(
                f"By the checked labels every row is of class '{table.labels.classes[best[0]]}', "
                "so there is nothing for a model to tell apart. A verdict needs two classes."
            )
        return table, []

    def predictor(self, table: Table) -> Predictor:
        return partial(self._predict, self.inputs(table), self._labels(table))

    def soft_predictor(self, table: Table) -> SoftPredictor:
        return partial(self._predict_softly, self.inputs(table), self._labels(table))

    def measure(self, predicted: np.ndarray, targets: np.ndarray) -> list[float]:
        """AUC and average precision are means over the classes or, of two, the rarer one's."""
        is_true = targets[:, None] == np.arange(predicted.shape[1])
        present, sizes = np.unique(targets, return_counts=True)
        ranked = present[[sizes.argmin()]] if predicted.shape[1] == 2 else present
        # Indexing would give Fortran order, which scikit-learn copies whole for each class.
        columns = is_true.take(ranked, axis=1), predicted.take(ranked, axis=1)
        # A fold of whole groups can hold one class, and then nothing is ranked.
        rankings = [
            float(score(*columns)) if len(present) > 1 else 0.5
            for score in (roc_auc_score, average_precision_score)
        ]
        is_right = predicted.argmax(axis=1) == targets
        return [
            balanced_accuracy(predicted, targets),
            is_right.mean(),
            *rankings,
            # Halved, so that with two classes it is the usual squared error of one probability.
            ((predicted - is_true) ** 2).sum(axis=1).mean() / 2,
            -np.log(predicted[is_true].clip(MIN_PROBABILITY)).mean(),
        ]

    def in_terms_of(self, whole: Target, part: Target, targets: np.ndarray) -> np.ndarray:
        places = pd.Index(whole.classes).get_indexer(part.classes)
        if targets.ndim == 1:
            return places[targets]
        wide = np.zeros((len(targets), len(whole.classes)), targets.dtype)
        wide[:, places] = targets
        return wide

    def chance(self, labels: Target) -> float | None:
        return 1 / (labels.n_levels or 1)

    def result(
        self, action: str, changes: dict[str, Change], labels: Target, predicted: np.ndarray
    ) -> ActionResult:
        rates = zip(labels.named_sizes[0], predicted.tolist(), strict=True)
        return ActionResult(
            action, predicted=[Share(plain(name), rate) for name, rate in rates], **changes
        )

    def _labels(self, table: Table) -> np.ndarray:
        """A caller's estimator may need class names, as in class_weight. Mixed types can't sort."""
        classes = table.labels.classes
        by_name = not self.is_named and len(set(map(type, classes))) == 1
        return np.array(classes.tolist()) if by_name else np.arange(len(classes))

    def _predict(
        self,
        rows: Any,
        labels: np.ndarray,
        train: np.ndarray,
        codes: np.ndarray,
        test: np.ndarray,
        weights: np.ndarray | None,
    ) -> np.ndarray:
        if np.ptp(codes) == 0:  # Cleaning left one class, which many estimators refuse to learn.
            return np.tile(np.eye(len(labels))[codes[0]], (len(test), 1))
        return _probabilities(self.fitted(rows[train], labels[codes], weights), rows[test], labels)

    def _predict_softly(
        self,
        rows: Any,
        labels: np.ndarray,
        train: np.ndarray,
        soft: np.ndarray,
        codes: np.ndarray,
        test: np.ndarray,
    ) -> np.ndarray:
        if np.ptp(codes) == 0:
            return self._predict(rows, labels, train, codes, test, None)
        weights = np.ones(len(train)), soft[np.arange(len(train)), codes]
        target = SoftTarget(soft, labels, labels[codes], codes, *weights)
        return _probabilities(
            fit_softly(clone(self.estimator), rows[train], target, {}), rows[test], labels
        )


def _probabilities(fitted: Any, X: Any, labels: np.ndarray) -> np.ndarray:
    if not hasattr(fitted, "predict_proba"):
        return np.asarray(fitted.predict(X)[:, None] == labels, float)
    proba = np.zeros((len(X), len(labels)))
    proba[:, pd.Index(labels).get_indexer(fitted.classes_)] = fitted.predict_proba(X)
    return proba
