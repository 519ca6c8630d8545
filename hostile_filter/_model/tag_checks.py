"""Correct the probabilities of cells by checked rows.

logit P(wrong) = w × (the model's logit) + one term for each kind of error, in all and for the tag
"""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit, log_expit, logit

from hostile_filter import _tuning as tuning


@dataclass(frozen=True)
class TagChecks:
    slope: float
    # [left out or added, tag]
    shifts: np.ndarray

    @classmethod
    def fit(cls, if_noisy: np.ndarray, given: np.ndarray, wrong: np.ndarray) -> "TagChecks":
        """All three are [checked row, tag]."""
        logits, n_tags = _logits(if_noisy), given.shape[1]
        spreads = np.repeat(tuning.TAG_CHECK_SPREADS, [1, 2, 2 * n_tags])
        kinds = np.array([~given, given])

        def checks_at(point: np.ndarray) -> "TagChecks":
            return cls(1 + point[0], point[1:3, None] + point[3:].reshape(2, n_tags))

        def loss(point: np.ndarray) -> tuple[float, np.ndarray]:
            own = checks_at(point)._logits(logits, given)
            # The reviewer may be wrong too. Such an answer does not depend on the model's logit.
            slip = tuning.TAG_SLIPS
            proba = expit(own)
            answered = slip + (1 - 2 * slip) * np.where(wrong, proba, 1 - proba)
            by_logit = (1 - 2 * slip) * np.exp(log_expit(own) + log_expit(-own)) / answered
            by_logit = np.where(wrong, -by_logit, by_logit)
            by_shift = (kinds * by_logit).sum(axis=1)
            slope = [[np.vdot(by_logit, logits)], by_shift.sum(axis=1), by_shift.ravel()]
            cost = ((point / spreads) ** 2).sum() / 2 - np.log(answered).sum()
            return cost, np.concatenate(slope) + point / spreads**2

        return checks_at(minimize(loss, 0 * spreads, jac=True, method="L-BFGS-B").x)

    def errors(self, if_noisy: np.ndarray, given: np.ndarray) -> np.ndarray:
        return np.asarray(expit(self._logits(_logits(if_noisy), given)), np.float32)

    def _logits(self, logits: np.ndarray, given: np.ndarray) -> np.ndarray:
        return max(self.slope, 0.1) * logits + np.where(given, self.shifts[1], self.shifts[0])


def _logits(proba: np.ndarray) -> np.ndarray:
    return np.asarray(logit(proba.clip(1e-6, 1 - 1e-6)))
