"""A table with its fitted model and its scores."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self

import numpy as np

from hostile_filter import _tuning as tuning
from hostile_filter._evidence.sources import AllEvidence
from hostile_filter._inputs.table import Table
from hostile_filter._model.calibration import Calibration, Directions
from hostile_filter._model.model import Model
from hostile_filter._model.scores import Scores
from hostile_filter._partitions.hierarchy import Hierarchy
from hostile_filter._runtime.threads import serial_blas
from hostile_filter._targets.labels import UNCHECKED


@dataclass(frozen=True, kw_only=True)
class ScoredTable:
    """This much holds for the paper's method too."""

    table: Table
    scores: Scores
    # How often each class is recorded around each row.
    shares: np.ndarray
    # The rows that give the evidence: the table's originals, or the reference's. They come first
    # among the points, and `places` has each row of the table's place there.
    training: Table
    points: np.ndarray
    places: np.ndarray
    # The weight of each coordinate in a squared distance.
    relevance: np.ndarray
    # The paper's hierarchy, or one that stands for the ensemble's, and how many layers count.
    hierarchy: Hierarchy
    n_layers: int
    # From places to class shares as [layer, row, class], from near to far.
    layer_shares: Callable[[np.ndarray], np.ndarray]
    model: Model | None = None
    reference: "ModelledTable | None" = None
    # The rows that are unlike all of the reference's.
    unfamiliar: np.ndarray = field(default_factory=lambda: np.empty(0, int))
    # The standard error of the noise rate, where checked rows support one.
    rate_deviation: float | None = None

    @property
    def noise_rate(self) -> float:
        """The mean error probability, but for unchecked rows that nothing is known about."""
        unknown = self.unfamiliar[~self.scores.checked[self.unfamiliar]]
        known = np.delete(self.scores.error_probability, unknown)
        return float(known.mean()) if len(known) else 0.0


@dataclass(frozen=True, kw_only=True)
class ModelledTable(ScoredTable):
    model: Model
    evidence: AllEvidence
    # The table without its copies, and those rows' points and P(true class | surroundings).
    distinct: Table
    distinct_points: np.ndarray
    proba: np.ndarray

    @cached_property
    def _directions(self) -> Directions:
        return Directions.fit(self.distinct_points, self.relevance, self.proba.shape[1])

    def calibration(
        self, answers: np.ndarray, judged: bool, is_fair: bool
    ) -> tuple[Calibration | None, float, float | None]:
        """Learn from answers for the table's rows. Return the noise rate and its deviation too."""
        answers, labels = answers[self.table.originals], self.distinct.labels
        is_checked = answers != UNCHECKED
        wrong, unchecked = (answers != labels.codes)[is_checked].sum(), (~is_checked).sum()
        if not unchecked:
            return None, wrong / len(answers), 0
        shuffled = np.random.default_rng(0).permutation(len(answers))
        most = max(2 * tuning.ENOUGH_ROWS // len(labels.classes), tuning.MAX_WEIGHTS)
        checked, others = (shuffled[is_checked[shuffled] == kind][:most] for kind in (True, False))
        with serial_blas():
            known, unknown = (
                self.model.cases(self.proba[rows], labels.at(rows), self.distinct_points[rows])
                for rows in (checked, others)
            )
            fitted = Calibration.fit(
                self._directions, known, answers[checked],
                judged=judged, is_fair=is_fair,
                reach=self.model.class_beliefs * max(self.model.noise_belief, judged),
            )  # fmt: skip
            redundancy = 1 if self.reference else self.evidence.rows.redundancy
            rate, deviation = fitted.error_rate(unknown, unchecked / redundancy)
        share = unchecked / len(answers)
        return fitted, wrong / len(answers) + share * rate, share * deviation if is_fair else None

    def calibrated(self, judged: bool, is_fair: bool) -> Self:
        """Score the rows anew if some were checked, or if the labels are judgements."""
        table, distinct = self.table, self.distinct
        if table.labels.checks is None and not judged:
            return self
        calibration, _, deviation = self.calibration(table.labels.answers, judged, is_fair)
        model = replace(self.model, calibration=calibration)
        with serial_blas():
            scores, _ = model.score(
                self.proba, distinct.labels, self.distinct_points, distinct.twins
            )
        scores = scores.take(table.copies.places) if table.copies else scores
        scores = scores.with_answers(table.labels.checks)
        return replace(self, scores=scores, model=model, rate_deviation=deviation)
