"""The regressor that an evaluation of numbers cross-validates."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from sklearn.base import clone, is_regressor
from sklearn.ensemble import HistGradientBoostingRegressor, RandomForestRegressor
from sklearn.linear_model import Ridge
from sklearn.tree import DecisionTreeRegressor

from hostile_filter._inputs.table import Table
from hostile_filter._report.estimator_trial import EstimatorTrial
from hostile_filter._report.fit_parameters import weight_parameter
from hostile_filter._report.metrics import NUMBER_METRICS
from hostile_filter._report.trial import Predictor
from hostile_filter._runtime.blas import serial
from hostile_filter._targets.numbers import bounded

REGRESSORS = {
    "forest": RandomForestRegressor(
        30, min_samples_leaf=2, max_features=0.4, max_samples=0.7, random_state=0
    ),
    "boosting": HistGradientBoostingRegressor(early_stopping=False, random_state=0),
    "linear": Ridge(),
    "tree": DecisionTreeRegressor(min_samples_leaf=3, random_state=0),
}


@dataclass(frozen=True)
class RegressionTrial(EstimatorTrial):
    metrics: ClassVar = NUMBER_METRICS
    models: ClassVar = tuple(REGRESSORS)
    verdict_metrics: ClassVar = tuple(key.replace("_", "-") for key in NUMBER_METRICS)
    model_kind: ClassVar = "regressor"

    def _is_of_its_kind(self) -> bool:
        return bool(is_regressor(self.model))

    def predictor(self, table: Table) -> Predictor:
        estimator = REGRESSORS[self.model] if self.is_named else self.model
        rows = self._rows(estimator, table)

        def predict(
            train: np.ndarray, values: np.ndarray, test: np.ndarray, weights: np.ndarray | None
        ) -> np.ndarray:
            options = {} if weights is None else {str(weight_parameter(estimator)): weights}
            with serial():
                return np.asarray(
                    clone(estimator)
                    .fit(rows[train], bounded(values), **options)
                    .predict(rows[test])
                )

        return predict
