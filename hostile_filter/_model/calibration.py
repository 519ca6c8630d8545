"""Correct the model by checked rows, or by the knowledge that the labels are people's judgements.

The noise of a record depends on the true class alone. People's errors follow the features too, so
that a whole region can carry the wrong label while nothing in it looks hostile.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import linalg
from scipy.special import expit, logit, ndtri

from hostile_filter import _tuning as tuning
from hostile_filter._model.logit import Inputs, Logit
from hostile_filter._runtime.arrays import softmax
from hostile_filter._targets.labels import WRONG


class Cases(NamedTuple):
    """Some rows, and what the model believes of them."""

    codes: np.ndarray
    posterior: np.ndarray
    # The posterior before any doubt that there is noise, or that the classes can be told apart.
    if_noisy: np.ndarray
    shares: np.ndarray
    prior: np.ndarray
    points: np.ndarray


@dataclass(frozen=True)
class Directions:
    """The first principal directions, at unit variance in all. They place a row in a region."""

    columns: np.ndarray
    centre: np.ndarray
    projection: np.ndarray

    @classmethod
    def fit(cls, points: np.ndarray, relevance: np.ndarray, n_classes: int) -> "Directions":
        columns = np.argsort(-relevance, kind="stable")[: tuning.MAX_INPUTS]
        rows = np.random.default_rng(0).permutation(len(points))[: tuning.ENOUGH_ROWS]
        weights = relevance[columns] ** tuning.REGION_RELEVANCE
        sample = points[np.ix_(rows, columns)].astype(float)
        variances, directions = linalg.eigh(np.atleast_2d(np.cov((sample * weights).T, bias=True)))
        count = int(np.clip(tuning.MAX_WEIGHTS // n_classes, 1, tuning.WIDE))
        size = np.sqrt(variances[-count:].sum()) or 1
        return cls(columns, sample.mean(axis=0), weights[:, None] * directions[:, -count:] / size)

    def inputs(self, cases: Cases) -> Inputs:
        floor = tuning.FLOOR / (len(cases.prior) - 1)
        terms = [
            np.log(cases.if_noisy + floor),
            np.log(cases.shares + floor),
            np.broadcast_to(np.log(cases.prior), cases.shares.shape),
            cases.codes[:, None] == np.arange(len(cases.prior)),
        ]
        places = (cases.points[:, self.columns] - self.centre) @ self.projection
        return Inputs(cases.codes, np.stack(terms, axis=2), places)


@dataclass(frozen=True)
class Calibration:
    """A logit for each account of the errors, and how far the checked rows bear each out."""

    directions: Directions
    logits: list[Logit]
    beliefs: np.ndarray
    # For each label: the probability that the logits, which read the surroundings, apply to it.
    reach: np.ndarray

    @classmethod
    def fit(
        cls, directions: Directions, cases: Cases, answers: np.ndarray, *,
        judged: bool, is_fair: bool, reach: np.ndarray,
    ) -> "Calibration":  # fmt: skip
        """`answers` holds each case's true class, or `WRONG` where only that much is known."""
        classes, answers = np.arange(len(cases.prior)), answers[:, None]
        possible = np.where(answers == WRONG, classes != cases.codes[:, None], classes == answers)
        term, label = tuning.TERM_SPREAD, tuning.LABEL_SPREAD
        spreads = np.array([term, term, term, label, label, label, tuning.REGION_SPREAD])
        by_people = np.array(tuning.JUDGED_WEIGHTS), spreads
        # The model was about right, but for the overall rate.
        as_modelled = np.eye(4)[0], np.where(np.arange(7) == 3, label, tuning.TRUSTING)
        # A few checks, or an unfair sample, must not unsettle a model that may be right.
        priors = [by_people] if judged else [as_modelled, by_people] if is_fair else [as_modelled]
        logits = [Logit.fit(directions.inputs(cases), possible, *prior) for prior in priors]
        beliefs = softmax(np.array([each.log_evidence for each in logits]))
        return cls(directions, logits, beliefs, np.maximum(reach, is_fair))

    def posterior(self, cases: Cases) -> np.ndarray:
        inputs, reach = self.directions.inputs(cases), self.reach[cases.codes, None]
        each = [inputs.proba(own.pairs, own.weights) for own in self.logits]
        return reach * np.tensordot(self.beliefs, each, 1) + (1 - reach) * cases.posterior

    def error_rate(self, cases: Cases, n_independent: float) -> tuple[float, float]:
        """Return the error rate of so many rows like the cases, and its standard error."""
        inputs = self.directions.inputs(cases)
        rates, variances, row_variances = np.array([e.error_rate(inputs) for e in self.logits]).T
        each = variances + (rates - self.beliefs @ rates) ** 2 + row_variances / n_independent
        right = self.posterior(cases)[np.arange(len(cases.codes)), cases.codes]
        return float(1 - right.mean()), float(np.sqrt(self.beliefs @ each))


def interval(rate: float, deviation: float | None) -> tuple[float, float] | None:
    """Return the 90% interval. On the logit's scale it stays between 0 and 1."""
    if deviation is None:
        return None
    if not 0 < rate < 1 or deviation == 0:
        return rate, rate
    margin = ndtri(0.95) * tuning.WIDENING * deviation / (rate * (1 - rate))
    return float(expit(logit(rate) - margin)), float(expit(logit(rate) + margin))
