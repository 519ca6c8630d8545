"""A scored table whose labels are no classes."""

from dataclasses import dataclass, fields, replace
from typing import Any, Self

import numpy as np

from hostile_filter._model.calibration import Cases
from hostile_filter._model.scored_table import ModelledTable
from hostile_filter._model.scores import Scores
from hostile_filter._targets.labels import UNCHECKED, WRONG


@dataclass(frozen=True, kw_only=True)
class ValueTable(ModelledTable):
    """To the calibration, a row has two classes: its label is right, or it is wrong."""

    # Before any check, for the rows without their copies.
    unchecked: Scores

    @classmethod
    def over(cls, base: ModelledTable, unchecked: Scores, noise_belief: float, **own: Any) -> Self:
        """`base` is the table of the classes that stand in for the values."""
        inherited = {field.name: getattr(base, field.name) for field in fields(ModelledTable)}
        copies = base.table.copies
        inherited["scores"] = unchecked.take(copies.places) if copies else unchecked
        inherited["model"] = replace(base.model, noise_belief=noise_belief)
        return cls(**inherited, unchecked=unchecked, **own)

    def cases(self, rows: np.ndarray) -> Cases:
        wrong, far = (e[rows] for e in (self.unchecked.error_probability, self.unchecked.hostility))
        posterior, shares = (np.column_stack([1 - each, each]) for each in (wrong, far))
        return Cases(
            np.zeros(len(rows), np.int32), posterior, posterior, shares, np.full(2, 0.5),
            self.distinct_points[rows], np.tile([0.0, 1.0], (len(rows), 1)),
        )  # fmt: skip

    @property
    def told_apart(self) -> np.ndarray:
        return np.ones(2)

    def case_answers(self, answers: np.ndarray) -> np.ndarray:
        return np.where(answers == UNCHECKED, UNCHECKED, answers == WRONG)
