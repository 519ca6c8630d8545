"""What a fair sample says of every row's true class, once some further hints are known.

A hint marks a class for each row, such as the one that a model predicts. The calibration has not
seen it, so it may be too hopeful or too gloomy about just those classes. A second logit therefore
starts from the calibrated probabilities, and fits one offset for each hint to the checked rows.
The uncertainty of its weights, and chance among the rows, give the intervals.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.linalg import solve_triangular

from hostile_filter import _tuning as tuning
from hostile_filter._model.logit import Inputs, Logit, possible_classes
from hostile_filter._runtime.arrays import by_bayes, row_blocks
from hostile_filter._targets.protocol import UNCHECKED

# From some rows to their hints, as [hint, row, class].
Hints = Callable[[np.ndarray], np.ndarray]


@dataclass(frozen=True)
class CheckedTable:
    codes: np.ndarray
    # [row, class]: the calibrated P(true class), before the row's own answer is applied.
    posterior: np.ndarray
    answers: np.ndarray
    # Marks the checked rows that speak for the others.
    is_sample: np.ndarray
    reviewer_error: float

    def take(self, rows: np.ndarray) -> CheckedTable:
        columns = self.codes, self.posterior, self.answers, self.is_sample
        codes, posterior, answers, is_sample = (column[rows] for column in columns)
        return CheckedTable(codes, posterior, answers, is_sample, self.reviewer_error)

    def marks(self, codes: np.ndarray) -> np.ndarray:
        """Turn class codes of any shape into marks, with one more axis for the classes."""
        return np.asarray(codes[..., None] == np.arange(self.posterior.shape[1]))


class TrueClasses:
    def __init__(self, table: CheckedTable, hints: Hints) -> None:
        self._table, self._hints = table, hints
        sample, n_classes = np.flatnonzero(table.is_sample), table.posterior.shape[1]
        inputs = self._inputs(sample)
        n_terms = inputs.terms.shape[2]
        spreads = [
            tuning.TERM_SPREAD,
            *[tuning.HINT_SPREAD] * (n_terms - 1),
            *[tuning.TERM_SPREAD] * 3,
        ]
        means = tuning.HINT_TEMPERING * np.eye(n_terms)[0]
        possible = possible_classes(table.codes[sample], table.answers[sample], n_classes)
        self._logit = Logit.fit(inputs, possible, means, np.array(spreads), table.reviewer_error)
        every = np.arange(len(table.codes))
        self._blocks = [every[block] for block in row_blocks(len(every), n_classes * n_terms)]
        self.proba = self._proba(self._logit.weights)

    def covariance(self, influence: Hints) -> np.ndarray:
        """Return that of sums. `influence` is what a row adds to each sum, if a class is true."""
        by_weights, by_chance = [], []
        for rows in self._blocks:
            proba, added = self.proba[rows], influence(rows)
            centred = added - (added * proba).sum(axis=2, keepdims=True)
            inputs = self._inputs(rows)
            by_weights.append(
                [inputs.pull(self._logit.pairs, proba * offsets) for offsets in centred]
            )
            by_chance.append(np.einsum("jrc,krc->jk", centred * proba, centred))
        slopes = solve_triangular(
            self._logit.precision_root, np.sum(by_weights, axis=0).T, lower=True
        )
        return np.asarray(tuning.WIDENING**2 * (slopes.T @ slopes + np.sum(by_chance, axis=0)))

    def draw(self, rng: np.random.Generator) -> np.ndarray:
        """Return one plausible true class for every row."""
        weights, root = self._logit.weights, self._logit.precision_root
        step = solve_triangular(root, rng.normal(size=len(weights)), lower=True, trans="T")
        proba = self._proba(weights + tuning.WIDENING * step)
        return (proba.cumsum(axis=1)[:, :-1] < rng.random((len(proba), 1))).sum(axis=1)

    def _inputs(self, rows: np.ndarray) -> Inputs:
        table = self._table
        floor = tuning.FLOOR / table.posterior.shape[1]
        terms = [
            np.log(table.posterior[rows] + floor),
            table.marks(table.codes[rows]),
            *self._hints(rows),
        ]
        return Inputs(
            table.codes[rows], np.stack(terms, axis=2, dtype=float), np.empty((len(rows), 0))
        )

    def _proba(self, weights: np.ndarray) -> np.ndarray:
        table, pairs = self._table, self._logit.pairs
        proba = np.vstack([self._inputs(rows).proba(pairs, weights) for rows in self._blocks])
        checked = table.answers != UNCHECKED
        possible = possible_classes(table.codes[checked], table.answers[checked], proba.shape[1])
        proba[checked] = by_bayes(proba[checked] + 1e-30, possible)
        return proba
