"""A scored table whose labels are no classes."""

from dataclasses import dataclass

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

    def cases(self, rows: np.ndarray) -> Cases:
        wrong, far = (e[rows] for e in (self.unchecked.error_probability, self.unchecked.hostility))
        posterior, shares = (np.column_stack([1 - each, each]) for each in (wrong, far))
        return Cases(
            np.zeros(len(rows), np.int32), posterior, posterior, shares, np.full(2, 0.5),
            self.distinct_points[rows], np.tile([0.0, 1.0], (len(rows), 1)),
        )  # fmt: skip

    def case_answers(self, answers: np.ndarray) -> np.ndarray:
        return np.where(answers == UNCHECKED, UNCHECKED, answers == WRONG)
