"""A table with its fitted model and its scores."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self

import numpy as np

from hostile_filter import _tuning as tuning
from hostile_filter._evidence.sources import AllEvidence
from hostile_filter._inputs.table import Table
from hostile_filter._model.batch import Balance
from hostile_filter._model.calibration import Calibration, Cases, Directions, Rate
from hostile_filter._model.model import Model
from hostile_filter._model.scores import Scores
from hostile_filter._partitions.hierarchy import Hierarchy
from hostile_filter._runtime.blas import serial_blas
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
    # The noise rate as a fair sample of checked rows shows it.
    measured_rate: Rate | None = None

    @property
    def unlabelled_places(self) -> np.ndarray:
        count = len(self.table.unlabelled.rows) if self.table.unlabelled else 0
        return np.arange(len(self.points) - count, len(self.points))

    @property
    def rate(self) -> Rate:
        """Without a sample: the mean error probability of the rows that anything is known about."""
        if self.measured_rate:
            return self.measured_rate
        return Rate(self._known_mean(self.scores.error_probability))

    @property
    def worst_case(self) -> float:
        """The noise rate, if every disagreement between a label and its neighbours is an error."""
        return self._known_mean(self.scores.hostility)

    @property
    def is_suspect(self) -> np.ndarray:
        return self.scores.error_probability >= 0.5

    @property
    def has_several_votes(self) -> bool:
        """Whether most rows have, so that the votes show the errors by themselves."""
        votes = self.table.labels.votes
        return votes is not None and 2 * int((votes.counts > 1).sum()) > len(votes.counts)

    @property
    def proven(self) -> float:
        """The share of labels that must be wrong, whatever the features say."""
        return 0

    def _known_mean(self, values: np.ndarray) -> float:
        known = np.delete(values, self.unfamiliar[~self.scores.checked[self.unfamiliar]])
        return float(known.mean()) if len(known) else 0.0


@dataclass(frozen=True, kw_only=True)
class ModelledTable(ScoredTable):
    model: Model
    evidence: AllEvidence
    # The table without its copies, and those rows' points and P(true class | surroundings).
    distinct: Table
    distinct_points: np.ndarray
    proba: np.ndarray
    # With a reference: the class shares, and the class that each row looks most like.
    balance: Balance | None = None
    looks_like: np.ndarray = field(default_factory=lambda: np.empty(0, int))

    @property
    def original_of(self) -> np.ndarray:
        """Each row's place among the rows without their copies."""
        return self.table.copies.places if self.table.copies else np.arange(len(self.proba))

    @property
    def worst_case(self) -> float:
        """As far as noise is believed, the neighbours count with their true classes.

        Otherwise each error would count twice: in its own row, and in its neighbours' hostility.
        """
        codes = self.scores.codes
        belief = self.model.noise_belief * self.model.class_beliefs[codes]
        against = 1 - self.proba[self.original_of, codes]
        return self._known_mean(belief * against + (1 - belief) * self.scores.hostility)

    @cached_property
    def _directions(self) -> Directions:
        return Directions.fit(self.distinct_points, self.relevance, self.proba.shape[1])

    def cases(self, rows: np.ndarray) -> Cases:
        """`rows` count among the rows without their copies."""
        labels = self.distinct.labels.at(rows)
        return self.model.cases(self.proba[rows], labels, self.distinct_points[rows])

    @property
    def told_apart(self) -> np.ndarray:
        """For each class of `cases`: the probability that the surroundings say anything of it."""
        return self.model.class_beliefs

    def case_answers(self, answers: np.ndarray) -> np.ndarray:
        """Put answers in terms of the classes that `cases` has."""
        return answers

    def learn(
        self, answers: np.ndarray, sample: np.ndarray, judged: bool
    ) -> tuple[Calibration | None, Rate | None]:
        """Learn from the answers for the rows of a fair `sample`, and measure the noise rate."""
        originals, labels = self.table.originals, self.distinct.labels
        is_checked = answers != UNCHECKED
        if not len(answers):
            return None, None
        if is_checked.all():
            return None, Rate(float((answers != self.scores.codes).mean()), 0)
        if not len(sample) and not judged:
            return None, None
        answers, shuffled = (
            self.case_answers(answers[originals]),
            np.random.default_rng(0).permutation(len(originals)),
        )
        most = max(2 * tuning.ENOUGH_ROWS // len(labels.classes), tuning.MAX_WEIGHTS)
        teaching, checked, others = (
            shuffled[marked[originals[shuffled]]][:most]
            for marked in (np.isin(np.arange(len(is_checked)), sample), is_checked, ~is_checked)
        )

        with serial_blas():
            fitted = Calibration.fit(
                self._directions, self.cases(teaching), answers[teaching],
                judged=judged, noise_belief=self.model.noise_belief, told=self.told_apart,
                explained=self._explained(others),
            )  # fmt: skip
            if not len(sample):
                return fitted, None
            redundancy = 1 if self.reference else self.evidence.rows.redundancy
            return fitted, fitted.rate(
                self._with_copies(checked), answers[checked], self._with_copies(others),
                1 - is_checked.mean(), (answers == UNCHECKED).sum() / redundancy,
            )  # fmt: skip

    def _explained(self, rows: np.ndarray) -> float:
        """Return the share of the rows' disagreement that would be noise, if there is any noise."""
        cases = self.cases(rows)
        disputed = 1 - self.proba[rows, self.distinct.labels.codes[rows]]
        return float((cases.if_noisy * cases.errors).sum() / max(disputed.sum(), 1e-9))

    def _with_copies(self, rows: np.ndarray) -> Cases:
        """In a mean over some rows, each error counts as often as its row is in the table."""
        cases, counts = self.cases(rows), np.bincount(self.original_of)[rows]
        return cases._replace(errors=cases.errors * (counts / counts.mean())[:, None])

    def calibrated(self, sample: np.ndarray, judged: bool) -> Self:
        """Apply the answers, and score the other rows anew if there is anything to learn."""
        table, distinct, scores = self.table, self.distinct, self.scores
        calibration, rate = self.learn(table.labels.answers, sample, judged)
        model = replace(self.model, calibration=calibration)
        if calibration:
            with serial_blas():
                scores, _ = model.score(
                    self.proba, distinct.labels, self.distinct_points, distinct.twins,
                    self.shares if self.reference else None,
                )  # fmt: skip
            scores = scores.take(table.copies.places) if table.copies else scores
        scores = scores.with_answers(table.labels.checks)
        return replace(self, scores=scores, model=model, measured_rate=rate)
