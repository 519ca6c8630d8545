"""The model that an evaluation of tags cross-validates. Each metric is a mean over the tags."""

from dataclasses import dataclass, replace
from functools import partial
from typing import ClassVar

import numpy as np
from sklearn.ensemble import RandomForestRegressor

from hostile_filter._inputs.table import Table
from hostile_filter._report.estimator_trial import EstimatorTrial
from hostile_filter._report.metrics import METRICS, Metric
from hostile_filter._report.trial import Predictor, SoftPredictor, encoded
from hostile_filter._targets.classes import Classes


def _mean_over_tags(metric: Metric, proba: np.ndarray, values: np.ndarray) -> float:
    pairs = zip(proba.T, values.T.astype(int), strict=True)
    return float(np.mean([metric.compute(np.column_stack([1 - p, p]), y) for p, y in pairs]))


@dataclass(frozen=True)
class TagTrial(EstimatorTrial):
    metrics: ClassVar = {
        key: replace(each, compute=partial(_mean_over_tags, each)) for key, each in METRICS.items()
    }

    @property
    def _is_forest(self) -> bool:
        """One forest serves all the tags. Any other model is fitted to each by itself."""
        return self.is_named and self.model == "forest"

    def predictor(self, table: Table) -> Predictor:
        if self._is_forest:
            return partial(_by_forest, encoded(table))
        predict = super().predictor(_as_one_tag(table))
        return lambda train, values, test, weights: np.column_stack(
            [predict(train, own, test, weights)[:, 1] for own in values.T.astype(int)]
        )

    def soft_predictor(self, table: Table, predict: Predictor) -> SoftPredictor:
        if self._is_forest:
            return lambda train, soft, _, test: predict(train, soft, test, None)
        softly = super().soft_predictor(_as_one_tag(table), predict)
        return lambda train, soft, values, test: np.column_stack(
            [
                softly(train, np.column_stack([1 - share, share]), own, test)[:, 1]
                for share, own in zip(soft.T, values.T.astype(int), strict=True)
            ]
        )


def _as_one_tag(table: Table) -> Table:
    return replace(table, labels=Classes(table.labels.name, table.labels.codes, np.arange(2)))


def _by_forest(
    points: np.ndarray, train: np.ndarray, values: np.ndarray, test: np.ndarray,
    weights: np.ndarray | None,
) -> np.ndarray:  # fmt: skip
    forest = RandomForestRegressor(30, max_features="sqrt", min_samples_leaf=2, random_state=0)
    forest.fit(points[train], values.squeeze(), weights)
    return np.asarray(forest.predict(points[test])).reshape(len(test), -1)
