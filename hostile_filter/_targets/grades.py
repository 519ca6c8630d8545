"""Classes in an order. Where they overlap, a step to a neighbour is no error, but a far jump is.

A regression on the rank is one more source of evidence, and `Blur` spreads each grade over its
neighbours. Grades that the features keep well apart do not overlap, and count as plain classes.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from hostile_filter import _tuning as tuning
from hostile_filter._messages import DataError, quoted
from hostile_filter._tables import parsing
from hostile_filter._tables.containers import texts_of
from hostile_filter._targets.classes import Classes, NoiseMatrix
from hostile_filter._targets.labels import Labels


@dataclass(frozen=True, kw_only=True)
class Grades(Classes):
    """The classes stay sorted by name, as scikit-learn's are."""

    kind: ClassVar = "ordered"
    # Each class's place, from the lowest grade up.
    places: dict[Any, int]
    # Whether the features part the grades so well that even one step is an error.
    are_apart: bool = False

    @classmethod
    def of(cls, labels: Labels, order: Sequence[Any] = ()) -> "Grades":
        """Without an `order`, the classes must be numbers."""
        names, classes = _keys(labels.classes), labels.classes.tolist()
        if not len(order):
            numbers = parsing.numbers(names, decimal_comma=False)
            if np.isnan(numbers).any():
                raise DataError(
                    f"The order of the grades {quoted(classes)} is not known. Give it from lowest "
                    "to highest with --order A,B,C. In Python, use an ordered Categorical."
                )
            places = numbers.argsort().argsort()
        else:
            # Grades may differ in nothing but case.
            exact = set(classes) <= set(order)
            known, names = (order, classes) if exact else (_keys(order), names)
            if not (known := pd.Index(known, dtype=object)).is_unique:
                raise DataError(f"The order names {quoted(known[known.duplicated()])} twice.")
            if ((places := known.get_indexer(pd.Index(names, dtype=object))) < 0).any():
                lacking = quoted(labels.classes[places < 0])
                raise DataError(f"The order lacks the grade {lacking}. Name every grade in it.")
        return cls(**vars(labels), places=dict(zip(classes, places.tolist(), strict=True)))

    @property
    def ranks(self) -> np.ndarray:
        return np.array([self.places[name] for name in self.classes.tolist()]).argsort().argsort()

    def record(self) -> NoiseMatrix:
        if self.are_apart:
            return super().record()
        return GradeMatrix(self.codes, len(self.classes), self.ranks)


@dataclass(frozen=True)
class GradeMatrix(NoiseMatrix):
    ranks: np.ndarray

    @cached_property
    def steps(self) -> np.ndarray | None:
        return np.abs(self.ranks[:, None] - self.ranks) if self.n_classes > 2 else None

    @cached_property
    def near(self) -> np.ndarray:
        """Two grades have no far jump, and so are plain classes. Many have wider steps."""
        reach = max((self.n_classes - 1) // 4, 1) * (self.n_classes > 2)
        return np.abs(self.ranks[:, None] - self.ranks) <= reach

    @cached_property
    def _usual_odds(self) -> np.ndarray:
        return np.where(self.near, tuning.NEAR_GRADES, 1)


def _keys(names: Sequence[Any] | np.ndarray) -> pd.Series:
    return parsing.label_keys(texts_of(names))
