"""A table with its fitted model and its scores."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self, TypeVar

import numpy as np
import pandas as pd

from hostile_filter import _tuning as tuning
from hostile_filter._evidence.sources import AllEvidence
from hostile_filter._inputs.table import Table
from hostile_filter._messages import Notice
from hostile_filter._model.batch import Balance
from hostile_filter._model.calibration import Calibration, Cases, Directions, Rate
from hostile_filter._model.model import Model, out_of_fold_proba
from hostile_filter._model.scores import Scores
from hostile_filter._model.true_classes import CheckedTable
from hostile_filter._partitions.hierarchy import Hierarchy
from hostile_filter._runtime.arrays import row_blocks
from hostile_filter._runtime.blas import serial_blas
from hostile_filter._targets.protocol import UNCHECKED

AnyScores = TypeVar("AnyScores", bound=Scores)

if TYPE_CHECKING:
    from hostile_filter._diagnostics.contradictions import Contradictions
    from hostile_filter._diagnostics.diagnostic import Diagnostic
    from hostile_filter._diagnostics.rare_but_true import Exceptional
    from hostile_filter._findings import Suggestion, WantedLabel


@dataclass(frozen=True, kw_only=True)
class ScoredTable:
    """A table with its scores. The paper's method gives only this, as it has no noise model."""

    table: Table
    scores: Scores
    # [row, class]: the share of each label in the row's neighbourhood.
    shares: np.ndarray
    # The rows that give the evidence: the table's originals, or the reference's. They come first
    # among the points, and `places` maps each row of the table to its point.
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
    reference: Fit | None = None
    # The rows that are unlike all of the reference's.
    unfamiliar: np.ndarray = field(default_factory=lambda: np.empty(0, int))
    # The rows that the reference also holds, exactly or nearly, and how many of them exactly.
    repeated: np.ndarray = field(default_factory=lambda: np.empty(0, int))
    n_exact_repeats: int = 0
    # The noise rate as a fair sample of checked rows shows it.
    measured_rate: Rate | None = None

    @property
    def unlabelled_rows(self) -> np.ndarray:
        return self.table.unlabelled.rows if self.table.unlabelled else np.empty(0, int)

    @property
    def unlabelled_places(self) -> np.ndarray:
        return np.arange(len(self.points) - len(self.unlabelled_rows), len(self.points))

    @property
    def rate(self) -> Rate:
        """Without a sample: the mean error probability of the rows that anything is known about."""
        return self.measured_rate or Rate(self._known_mean(self.scores.error_probability))

    @property
    def worst_case(self) -> float:
        """The noise rate, if every disagreement between a label and its neighbours is an error."""
        return self._known_mean(self.scores.hostility)

    @property
    def is_suspect(self) -> np.ndarray:
        return self.scores.error_probability >= 0.5

    @property
    def proven(self) -> float:
        """The share of labels that must be wrong, whatever the features say."""
        return 0

    @property
    def expected_errors(self) -> float:
        """The expected share of rows with any error, for kinds (tags) where that can be most."""
        return 0

    def findings(self) -> dict[str, Any]:
        """Return the fields of `LabellingFindings` that the kind of target fills."""
        return {}

    def by_input_row(self) -> ScoredTable | None:
        """Where the table's rows are not those of the input, return the scores of those."""
        return None

    def _known_mean(self, values: np.ndarray) -> float:
        known = np.delete(values, self.unfamiliar[~self.scores.checked[self.unfamiliar]])
        return float(known.mean()) if len(known) else 0.0


@dataclass(frozen=True, kw_only=True)
class Fit(ScoredTable):
    """A table with its noise model.

    This class has the model of the strata, which every kind of target starts from. A kind's
    subclass adds its own, and overrides what that changes.
    """

    model: Model
    evidence: AllEvidence
    # The table without its copies, and those rows' points and P(true class | features).
    distinct: Table
    distinct_points: np.ndarray
    proba: np.ndarray
    # With a reference: the class shares, and the class that each row looks most like.
    balance: Balance | None = None
    looks_like: np.ndarray = field(default_factory=lambda: np.empty(0, int))

    @classmethod
    def over(cls, strata: Fit, **changes: Any) -> Self:
        """Make a kind's fit from that of its strata."""
        inherited = {member.name: getattr(strata, member.name) for member in fields(Fit)}
        return cls(**inherited | changes)

    def with_copies(self, scores: AnyScores) -> AnyScores:
        """Give the scores of the rows without their copies to all the rows."""
        return scores.take(self.table.copies.places) if self.table.copies else scores

    @property
    def distinct_scores(self) -> Scores:
        return self.scores.take(self.table.originals) if self.table.copies else self.scores

    @property
    def original_of(self) -> np.ndarray:
        """Each row's place among the rows without their copies."""
        return self.table.copies.places if self.table.copies else np.arange(len(self.proba))

    @property
    def worst_case(self) -> float:
        """To the extent that noise is probable, the neighbours count with their true classes.

        Otherwise each error would count twice: in its own row, and in its neighbours' hostility.
        """
        codes = self.scores.codes
        noise_probability = self.model.noise_probability * self.model.separability[codes]
        against = 1 - self.proba[self.original_of, codes]
        return self._known_mean(
            noise_probability * against + (1 - noise_probability) * self.scores.hostility
        )

    @cached_property
    def _directions(self) -> Directions:
        return Directions.fit(self.distinct_points, self.relevance, self.proba.shape[1])

    def cases(self, rows: np.ndarray) -> Cases:
        """Return the input of a calibration. `rows` are positions in `distinct`."""
        labels = self.distinct.labels.at(rows)
        return self.model.cases(self.proba[rows], labels, self.distinct_points[rows])

    @property
    def case_separability(self) -> np.ndarray:
        """For each class of `cases`: the probability that the features can predict it."""
        return self.model.separability

    @property
    def heeds_judged(self) -> bool:
        """Whether it matters that the caller says that people gave the labels."""
        return True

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
        judged = judged and self.heeds_judged
        if not len(sample) and not judged:
            return None, None
        answers = self.case_answers(answers[originals])
        shuffled = np.random.default_rng(0).permutation(len(originals))
        most = max(2 * tuning.ENOUGH_ROWS // len(labels.classes), tuning.MAX_WEIGHTS)
        sampled, checked, others = (
            shuffled[marked[originals[shuffled]]][:most]
            for marked in (np.isin(np.arange(len(is_checked)), sample), is_checked, ~is_checked)
        )

        with serial_blas():
            fitted = Calibration.fit(
                self._directions,
                self.cases(sampled),
                answers[sampled],
                judged=judged,
                noise_probability=self.model.noise_probability,
                told=self.case_separability,
                explained=self._explained(others),
            )
            if not len(sample):
                return fitted, None
            redundancy = 1 if self.reference else self.evidence.rows.redundancy
            return fitted, fitted.rate(
                self._weighted_cases(checked),
                answers[checked],
                self._weighted_cases(others),
                1 - is_checked.mean(),
                (answers == UNCHECKED).sum() / redundancy,
            )

    def _explained(self, rows: np.ndarray) -> float:
        """Return the share of the rows' disagreement that would be noise, if there is any noise."""
        cases = self.cases(rows)
        disputed = 1 - self.proba[rows, self.distinct.labels.codes[rows]]
        return float((cases.if_noisy * cases.errors).sum() / max(disputed.sum(), 1e-9))

    def _weighted_cases(self, rows: np.ndarray) -> Cases:
        """In a mean over some rows, each error counts as often as its row is in the table."""
        cases, counts = self.cases(rows), np.bincount(self.original_of)[rows]
        return cases._replace(errors=cases.errors * (counts / counts.mean())[:, None])

    def calibrated(self, sample: np.ndarray, judged: bool) -> Self:
        """Learn from the checked rows of a fair `sample`, and apply every answer to its own row."""
        labels = self.table.labels
        calibration, rate = self.learn(labels.answers, sample, judged)
        fit = replace(self, model=replace(self.model, calibration=calibration), measured_rate=rate)
        with serial_blas():
            rescored = fit.rescored(sample)
        scores = self.scores if rescored is None else self.with_copies(rescored)
        return replace(fit, scores=scores.with_checks(labels))

    def rescored(self, sample: np.ndarray) -> Scores | None:
        """Score the rows without their copies again, if there is a calibration."""
        if not self.model.calibration:
            return None
        rows, shares = self.distinct, self.shares if self.reference else None
        return self.model.score(
            self.proba, rows.labels, self.distinct_points, rows.duplicates, shares
        )[0]

    def posterior_by(
        self, calibration: Calibration | None, rows: np.ndarray | None = None
    ) -> np.ndarray:
        """Return the probabilities of the classes of `cases`, for some distinct rows or all."""
        rows = np.arange(len(self.proba)) if rows is None else rows
        cases = (
            self.cases(rows[block]) for block in row_blocks(len(rows), len(self.case_separability))
        )
        return np.vstack(
            [calibration.posterior(some) if calibration else some.posterior for some in cases]
        )

    def checked_table(self, rows: np.ndarray, sample: np.ndarray) -> CheckedTable:
        """Describe some rows of the calibrated table, in terms of the classes that `cases` has."""
        calibration, codes = self.model.calibration, self.scores.codes[rows]
        return CheckedTable(
            self.case_answers(codes).astype(np.int32),
            self.posterior_by(calibration, self.original_of[rows]).astype(np.float32),
            self.case_answers(self.scores.answers[rows]),
            np.isin(rows, sample),
            calibration.reviewer_error if calibration else 0,
        )

    def unlabelled_proba(self) -> np.ndarray:
        """Return P(stratum | features) for the rows without a label."""
        if (unlabelled := self.table.unlabelled) is None:
            return np.empty((0, len(self.table.labels.classes)))
        with serial_blas():
            proba = out_of_fold_proba(self.evidence, self.model.pool, self.unlabelled_places)
            return self.balance.adjusted(proba, unlabelled.proba) if self.balance else proba

    # --- Diagnostics that only one kind of target has ---

    def diagnostics(self, sample: np.ndarray) -> list[Diagnostic | None]:
        """Run the kind's own checks, before any calibration. `sample` is a fair one, or empty."""
        return []

    def exceptions(self, is_suspect: np.ndarray) -> Iterator[Exceptional]:
        """Yield the sets of suspects that may be rare but true, apart from the patterns."""
        return iter(())

    def final_notices(self, judged: bool) -> list[Notice]:
        """Return the notices that depend on the calibrated scores."""
        return []

    def what_stands_out(self, rows: np.ndarray) -> str:
        return self.table.labels.terms.unlike_similar_rows

    def contradictions(self) -> Contradictions | None:
        """Compare a batch with its reference, where the strata cannot show its wrong labels."""
        return None

    # --- Results ---

    def unlabelled_targets(self) -> np.ndarray:
        """Return the likeliest target of each row without a label."""
        return self.unlabelled_proba().argmax(axis=1)

    def suggestions(self) -> list[Suggestion]:
        """Describe the suggested target of each row without a label."""
        return []

    def worth_of_labels(self) -> tuple[np.ndarray, np.ndarray]:
        """Return the positions in the input that could get one more label, and what it is worth."""
        return self.unlabelled_rows, closeness(self.unlabelled_proba())

    def wanted_label(self, position: int) -> WantedLabel | None:
        """Describe such a position, if there is more to say than its suggestion."""
        return None

    def soft_labels(self, is_protected: np.ndarray) -> np.ndarray:
        """Return [row, name], for the names of `Target.named_sizes`. Protected rows keep theirs."""
        raise NotImplementedError

    def unlabelled_soft_labels(self) -> np.ndarray:
        return self.unlabelled_proba()

    def softening(self, has_learnt_from_checks: bool) -> float:
        """Return the share of a soft label that the features alone decide.

        With many rows, a model learns more than the out-of-fold probabilities know.
        """
        rows = self.evidence.rows
        relative_size = rows.n_training / rows.redundancy / tuning.SOFTENING_ROWS
        most = tuning.SOFTENING * (tuning.SOFTENING_AFTER_CHECKS if has_learnt_from_checks else 1)
        return most / (1 + relative_size**2)

    def tables(self, index: pd.Index) -> dict[str, Any]:
        """Return the fields of `LabelScores` that the kind fills. `index` is that of the input."""
        return {}


def closeness(proba: np.ndarray) -> np.ndarray:
    """A label helps where the two likeliest classes are close."""
    second, first = np.partition(proba, -2, axis=1)[:, -2:].T
    return np.asarray(second / first)
