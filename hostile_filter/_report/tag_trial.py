"""The model that an evaluation of tags cross-validates. Each metric is a mean over the tags."""

from dataclasses import dataclass, replace
from functools import partial
from typing import ClassVar

import numpy as np
from sklearn.ensemble import RandomForestRegressor

from hostile_filter._inputs.table import Table
from hostile_filter._report.estimator_trial import EstimatorTrial
from hostile_filter._report.metrics import METRICS, Metric
from hostile_filter._report.trial import Predictor, encoded
from hostile_filter._targets.classes import Classes


def _mean_over_tags(metric: Metric, proba: np.ndarray, values: np.ndarray) -> float:
    pairs = zip(proba.T, values.T.astype(int), strict=True)
    return float(np.mean([metric.compute(np.column_stack([1 - p, p]), y) for p, y in pairs]))


@dataclass(frozen=True)
class TagTrial(EstimatorTrial):
    metrics: ClassVar = {
        key: replace(each, compute=partial(_mean_over_tags, each)) for key, each in METRICS.items()
    }

    def predictor(self, table: Table) -> Predictor:
        """One forest serves all the tags. Any other model is fitted to each by itself."""
        if self.is_named and self.model == "forest":
            return partial(_by_forest, encoded(table))
        two_classes = Classes(table.labels.name, table.labels.codes, np.arange(2))
        predict = super().predictor(replace(table, labels=two_classes))
        return lambda train, values, test, weights: np.column_stack(
            [predict(train, own, test, weights)[:, 1] for own in values.T.astype(int)]
        )


def _by_forest(
    points: np.ndarray, train: np.ndarray, values: np.ndarray, test: np.ndarray,
    weights: np.ndarray | None,
) -> np.ndarray:  # fmt: skip
    forest = RandomForestRegressor(30, max_features="sqrt", min_samples_leaf=2, random_state=0)
    forest.fit(points[train], values.squeeze(), weights)
    return np.asarray(forest.predict(points[test])).reshape(len(test), -1)
