"""The transition matrix, which says how often each true class is recorded as each label."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy import sparse

from hostile_filter import _tuning as tuning


class Parameters(NamedTuple):
    """Where the fit of some parameters starts, their bounds, and how sharply rows can fix them."""

    start: np.ndarray
    low: np.ndarray
    high: np.ndarray
    information: np.ndarray


# More classes have too many pairs to fit, so their noise is taken to be uniform.
MAX_CLASSES_WITH_PAIRS = 200


@dataclass(frozen=True)
class TransitionMatrix:
    """matrix[c, j] = P(label j is given | the true class is c).

    The first parameter is the log of the odds of a wrong label, which all classes share. The others
    are the logs of the factors by which each pair of classes departs from its even part of that.
    """

    codes: np.ndarray
    n_classes: int
    # Each class's place, where they are grades that overlap: a step to a neighbour is then seldom
    # an error, but a far jump is.
    ranks: np.ndarray | None = None

    def matrix(self, noise: np.ndarray) -> np.ndarray:
        odds = self._usual_odds * (np.exp(noise[0]) / (self.n_classes - 1))
        odds[self._pairs] *= np.exp(noise[1:])
        np.fill_diagonal(odds, 1)
        return odds / odds.sum(axis=1, keepdims=True)

    def likelihood(self, noise: np.ndarray | None) -> np.ndarray:
        """Return P(label | true class) as [true class, row]. With None, every label is right."""
        matrix = np.eye(self.n_classes) if noise is None else self.matrix(noise)
        return matrix.astype(np.float32).take(self.codes, axis=1)

    def error_probability(self, noise: np.ndarray, proba: np.ndarray) -> np.ndarray:
        """Return each row's P(the label is wrong), given P(true class) as [class, row]."""
        joint = proba * self.likelihood(noise)
        right = (joint * self.likelihood(None)).sum(axis=0)
        return np.asarray(1 - right / joint.sum(axis=0, dtype=float))

    def shares(self, noise: np.ndarray, proba: np.ndarray) -> np.ndarray:
        """Return how often each class would be recorded, given P(true class) as [row, class]."""
        return proba @ self.matrix(noise).astype(np.float32)

    def parameters(self, row_weight: float) -> Parameters:
        """Describe the noise parameters, for rows that each count `row_weight`."""
        rows = np.append(len(self.codes), self._source_rows / (self.n_classes - 1)) * row_weight
        # At the common level, wrong labels are never the majority.
        start, low, high = np.repeat([[-2, -12, -0.1], [0, -8, 10]], [1, len(rows) - 1], axis=0).T
        return Parameters(start, low, high, rows / 50)

    def penalty(
        self, noise: np.ndarray, by_likelihood: np.ndarray, row_weight: float
    ) -> tuple[float, np.ndarray]:
        """Return minus the log prior, and the gradient by `noise` of that plus a loss.

        `by_likelihood` is the loss's gradient by the likelihood.
        """
        matrix, level, factors = self.matrix(noise), noise[0], noise[1:]
        by_matrix = (self._one_hot @ by_likelihood.T).T
        by_log_odds = (by_matrix - (by_matrix * matrix).sum(axis=1, keepdims=True)) * matrix
        even_odds = np.exp(level) / (self.n_classes - 1)
        price = tuning.PAIR_COST * np.sqrt(self._source_rows * row_weight) * even_odds
        cost, standard = price @ (np.expm1(factors) - factors), factors / tuning.PAIR_SPREAD
        by_level = cost - by_log_odds.trace() - tuning.PSEUDO_ERRORS
        by_factors = price * np.expm1(factors) + standard / tuning.PAIR_SPREAD
        return (
            cost + standard @ standard / 2 - tuning.PSEUDO_ERRORS * level,
            np.append(by_level, by_factors + by_log_odds[self._pairs]),
        )

    @cached_property
    def steps(self) -> np.ndarray | None:
        """How many places apart each two grades are. None with two grades: no jump is far."""
        if self.ranks is None or self.n_classes <= 2:
            return None
        return np.abs(self.ranks[:, None] - self.ranks)

    @cached_property
    def near(self) -> np.ndarray:
        """Mark the pairs of classes between which a row may well lie. Many grades reach further."""
        if self.steps is None:
            return np.eye(self.n_classes, dtype=bool)
        return self.steps <= max((self.n_classes - 1) // 4, 1)

    @cached_property
    def _usual_odds(self) -> np.ndarray:
        return np.where(self.near, tuning.NEAR_GRADES, 1.0)

    @cached_property
    def _pairs(self) -> np.ndarray:
        return ~self.near & (self.n_classes <= MAX_CLASSES_WITH_PAIRS)

    @cached_property
    def _source_rows(self) -> np.ndarray:
        """For each pair, the rows of the class that its noise leaves."""
        return np.bincount(self.codes, minlength=self.n_classes)[np.nonzero(self._pairs)[0]]

    @cached_property
    def _one_hot(self) -> sparse.csr_array:
        entries = np.ones(len(self.codes), np.float32), (self.codes, np.arange(len(self.codes)))
        return sparse.csr_array(entries, shape=(self.n_classes, len(self.codes)))
