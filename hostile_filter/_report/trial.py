"""The model that an evaluation cross-validates, and what it is judged by."""

from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from hostile_filter._decision.soft_copies import SoftCopies
from hostile_filter._inputs.table import Table
from hostile_filter._messages import DataError, quoted
from hostile_filter._partitions.forest import binned, forest_proba
from hostile_filter._report.metrics import METRICS, key_of
from hostile_filter._tables.encoding import encode, without_zero_columns

ACTIONS = ("remove", "reweight", "relabel", "soften")
VERDICT_METRICS = ("balanced-accuracy", "accuracy", "auc", "average-precision", "brier")

# From the training rows, their classes, the test rows and any weights, to class probabilities.
Predictor = Callable[[np.ndarray, np.ndarray, np.ndarray, np.ndarray | None], np.ndarray]
# The same, with soft labels as [row, class] before the classes, and with no weights.
SoftPredictor = Callable[[np.ndarray, np.ndarray, np.ndarray, np.ndarray], np.ndarray]


@dataclass(frozen=True)
class Trial:
    """With the built-in forest. For a subclass, `model` is any name or an estimator."""

    metrics: ClassVar = METRICS
    verdict_metrics: ClassVar[tuple[str, ...]] = VERDICT_METRICS

    model: Any = "forest"
    metric: str = "balanced-accuracy"
    # The input's raw features, for a caller's pipeline.
    features: pd.DataFrame | None = None
    # The action that the verdict is about. None stands for the best of all but relabelling.
    action: str | None = None

    def __post_init__(self) -> None:
        if self.metric not in self.verdict_metrics:
            raise DataError(
                f"metric must be one of {quoted(self.verdict_metrics)}, not {self.metric!r}."
            )
        if self.action not in (None, *ACTIONS):
            raise ValueError(f"action must be one of {quoted(ACTIONS)}, not {self.action!r}.")
        if self.key not in self.measurable:
            raise ValueError(f"The metric '{self.metric}' needs a model with predict_proba.")

    @property
    def is_named(self) -> bool:
        return isinstance(self.model, str)

    @property
    def name(self) -> str:
        return str(self.model) if self.is_named else type(self.model).__name__

    @property
    def key(self) -> str:
        return key_of(self.metric)

    @property
    def takes_weights(self) -> bool:
        return True

    @property
    def takes_soft_labels(self) -> bool:
        return True

    @property
    def measurable(self) -> list[str]:
        has_them = self.is_named or hasattr(self.model, "predict_proba")
        return [
            key
            for key, metric in self.metrics.items()
            if has_them or not metric.needs_probabilities
        ]

    def predictor(self, table: Table) -> Predictor:
        bins, n_classes = binned(encoded(table)), len(table.labels.classes)
        return lambda train, codes, test, weights: forest_proba(
            bins, train, codes, test, n_classes, weights
        )

    def soft_predictor(self, table: Table, predict: Predictor) -> SoftPredictor:
        """`predict` is the plain predictor for the same table."""

        def by_copies(train: np.ndarray, soft: np.ndarray, _: np.ndarray, test: np.ndarray) -> Any:
            rows, codes, weights = SoftCopies.of(soft)
            return predict(train[rows], codes, test, weights)

        return by_copies

    def quietly(self) -> AbstractContextManager[Any]:
        """Hide the warnings that the model would give in every fold."""
        return nullcontext()


def encoded(table: Table) -> np.ndarray:
    """The encoding sees no label, so all folds can share it."""
    return without_zero_columns(encode(table, "robust", place_text=True))
