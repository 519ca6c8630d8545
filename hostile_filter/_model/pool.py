"""Pool the sources' class shares into P(true class | features), and fit it with the noise.

    P(label | features) = Σ over classes of  P(class | features) × P(label | class)

The pool is free to become certain deep inside a class, so the other labels that remain there can
only be explained by label noise.
"""

from dataclasses import dataclass
from itertools import chain

import numpy as np
from scipy.optimize import Bounds, minimize

from hostile_filter import _tuning as tuning
from hostile_filter._runtime.arrays import softmax
from hostile_filter._targets.transitions import Parameters, TransitionMatrix

# A bell of this width, in steps, spreads nothing.
NARROWEST = 0.2


@dataclass(frozen=True)
class Blur:
    """Overlap between grades: a bell that spreads each over its neighbours, with a fitted width.

    Without it, the only way to a wide spread of grades in one place would be noise.
    Its one parameter is the log of the width. Classes without an order have none."""

    # [class, class]: how many steps apart two grades are.
    steps: np.ndarray | None
    prior: np.ndarray

    def parameters(self, rows: float) -> Parameters:
        count = len(self.prior)
        widths = np.array([tuning.GRADE_BLUR, 0, tuning.WIDEST_BLUR]).clip(max=tuning.WIDEST_BLUR)
        values = np.append(np.log(np.maximum(count * widths, NARROWEST)), rows / 5)
        return Parameters(*np.repeat(values[:, None], int(self.steps is not None), axis=1))

    def matrix(self, width: np.ndarray) -> np.ndarray | None:
        """Return P(true grade | the grade at the middle of the bell) as [middle, true]."""
        if self.steps is None:
            return None
        bells = self.prior * np.exp(-((self.steps / np.exp(width)) ** 2) / 2)
        return np.asarray(bells / bells.sum(axis=1, keepdims=True), np.float32)

    def slope(self, width: np.ndarray, by_matrix: np.ndarray) -> np.ndarray:
        """Turn a gradient by the matrix into one by the parameter."""
        matrix, squares = self.matrix(width), (self.steps / np.exp(width)) ** 2
        squares -= (matrix * squares).sum(axis=1, keepdims=True)
        return np.array([np.vdot(matrix * squares, by_matrix)])


@dataclass(frozen=True)
class Pool:
    """logit(c) = log prior(c) + bias(c) + Σ exponent × log(share(c) / prior(c)), over channels"""

    sizes: np.ndarray
    exponents: np.ndarray
    bias: np.ndarray
    # For grades: how overlap then spreads each over its neighbours.
    blur: np.ndarray | None = None

    @property
    def prior(self) -> np.ndarray:
        return self.sizes / self.sizes.sum()

    def lift(self, shares: list[np.ndarray]) -> np.ndarray:
        """Return the last two terms as [row, class]. Each source gives [channel, row, class]."""
        total = np.zeros_like(shares[0][0], np.float32)
        for exponent, channel in zip(self.exponents.tolist(), chain(*shares), strict=True):
            if exponent:
                total += exponent * np.log(channel)
        total -= (self.exponents.sum() * np.log(self.prior)).astype(np.float32)
        return total * (self.sizes >= tuning.MIN_CLASS_ROWS) + self.bias.astype(np.float32)

    def proba(self, shares: list[np.ndarray]) -> np.ndarray:
        proba = softmax((self.lift(shares) + np.log(self.prior, dtype=np.float32)).T).T
        return proba if self.blur is None else proba @ self.blur


def fit_pool(
    shares: list[np.ndarray], transitions: TransitionMatrix, sizes: np.ndarray, row_weight: float
) -> tuple[Pool, np.ndarray]:
    """Return the pool and the noise parameters that together best explain the labels."""
    prior, channels = sizes / sizes.sum(), np.array([len(source) for source in shares])
    source_of = np.repeat(np.arange(len(shares)), channels)
    lifts = np.log(np.concatenate(shares, dtype=np.float32) / prior.astype(np.float32))
    lifts *= sizes >= tuning.MIN_CLASS_ROWS
    merits = _merits(shares, transitions.likelihood(None).T, prior)
    loss = _Loss(lifts, source_of, merits, prior, transitions, row_weight)
    even = (merits / channels)[source_of]
    best = loss.minimise(even)
    # Sharp class borders with much noise can be a second optimum. The priors shrink that most, so
    # there the labels alone decide. And a fit that finds no errors may be stuck in a poor optimum.
    apart, may_be_stuck = 1.5 * best[0].sum(), loss.n_errors(*best) < tuning.PSEUDO_ERRORS
    sharp = loss.minimise(tuning.SHARP_START * even, give_up_at=0 if may_be_stuck else apart)
    is_likelier = loss.log_likelihood(*sharp) > loss.log_likelihood(*best)
    if is_likelier and (sharp[0].sum() >= apart or loss(*sharp)[0] < loss(*best)[0]):
        best = sharp
    exponents, bias, noise, width = best
    return Pool(sizes, exponents, bias, loss.blur.matrix(width)), noise


def _merits(shares: list[np.ndarray], given: np.ndarray, prior: np.ndarray) -> np.ndarray:
    """Share out 1 among the sources, by how well each alone correlates with the labels."""
    alone = np.array([(source.mean(axis=0) - prior).ravel() for source in shares])
    surprise = (given - prior).ravel()
    correlations = alone @ surprise / (np.linalg.norm(alone, axis=1) * np.linalg.norm(surprise) + 1)
    merits = correlations.clip(0) + len(given) ** -0.5  # One standard error.
    return merits / merits.sum()


class _Loss:
    """Minus the log posterior of the exponents, the biases, the noise and the blur."""

    def __init__(
        self,
        lifts: np.ndarray,
        source_of: np.ndarray,
        merits: np.ndarray,
        prior: np.ndarray,
        transitions: TransitionMatrix,
        row_weight: float,
    ) -> None:
        # Classes run down the first axis, because NumPy is slow to sum along a short last one.
        self.lifts = np.ascontiguousarray(lifts.transpose(0, 2, 1)).reshape(len(lifts), -1)
        self.source_of, self.merits = source_of, merits
        self.prior, self.transitions = prior, transitions
        self.row_weight, self.rows = row_weight, lifts.shape[1] * row_weight
        self.blur = Blur(transitions.steps, prior)

    def minimise(self, exponents: np.ndarray, give_up_at: float = 0) -> list[np.ndarray]:
        """Start from these exponents, and stop if their sum falls under `give_up_at`."""
        per_channel, per_class = np.ones_like(exponents), np.ones_like(self.prior)
        parts = [
            Parameters(exponents, 0 * per_channel, 10 * per_channel, self.rows / 20 * per_channel),
            Parameters(0 * per_class, -10 * per_class, 10 * per_class, self.rows / 7 * self.prior),
            self.transitions.parameters(self.row_weight),
            self.blur.parameters(self.rows),
        ]
        start, lows, highs, information = map(np.concatenate, zip(*parts, strict=True))
        # Scaling each parameter by how sharply the rows can fix it saves most of the steps.
        scale, ends = np.sqrt(information + 2), np.cumsum([len(part.start) for part in parts])[:-1]

        def scaled(point: np.ndarray) -> tuple[float, np.ndarray]:
            value, gradient = self(*np.split(point / scale, ends))
            return value, gradient / scale

        def watch(point: np.ndarray) -> None:
            if (point / scale)[: len(per_channel)].sum() < give_up_at:
                raise StopIteration

        found = minimize(
            scaled,
            start * scale,
            jac=True,
            method="L-BFGS-B",
            callback=watch,
            bounds=Bounds(lows * scale, highs * scale),
            options={"ftol": 1e-6, "gtol": 0.01, "maxiter": 100, "maxcor": 20},
        )
        return np.split(found.x / scale, ends)

    def log_likelihood(self, *parameters: np.ndarray) -> float:
        return float(np.log(self._fitted(*parameters)[2]).sum(dtype=float))

    def n_errors(self, *parameters: np.ndarray) -> float:
        proba, (_, _, noise, width) = self._fitted(*parameters)[0], parameters
        if (blur := self.blur.matrix(width)) is not None:
            proba = blur.T @ proba
        return float(self.row_weight * self.transitions.error_probability(noise, proba).sum())

    def _fitted(
        self, exponents: np.ndarray, bias: np.ndarray, noise: np.ndarray, width: np.ndarray
    ) -> tuple:
        """Return the unblurred P(class | features), P(label | class), and P(label | features)."""
        logits = (exponents.astype(np.float32) @ self.lifts).reshape(len(bias), -1)
        logits += (np.log(self.prior) + bias).astype(np.float32)[:, None]
        proba, likelihood = softmax(logits), self.transitions.likelihood(noise)
        if (blur := self.blur.matrix(width)) is not None:
            likelihood = blur @ likelihood
        return proba, likelihood, np.einsum("cr,cr->r", proba, likelihood)

    def __call__(
        self, exponents: np.ndarray, bias: np.ndarray, noise: np.ndarray, width: np.ndarray
    ) -> tuple[float, np.ndarray]:
        proba, likelihood, fitted = self._fitted(exponents, bias, noise, width)
        by_likelihood = proba * (-self.row_weight / fitted)
        by_logit = self.row_weight * proba + by_likelihood * likelihood
        by_width = np.empty(0)
        if (blur := self.blur.matrix(width)) is not None:
            by_width = self.blur.slope(width, by_likelihood @ self.transitions.likelihood(noise).T)
            by_likelihood = blur.T @ by_likelihood
        penalty, by_noise = self.transitions.penalty(noise, by_likelihood, self.row_weight)

        totals = np.bincount(self.source_of, exponents)
        within = exponents - (totals / np.bincount(self.source_of))[self.source_of]
        offsets = within, totals - totals.sum() * self.merits, bias
        spreads = tuning.CHANNEL_SPREAD, tuning.SOURCE_SPREAD, tuning.BIAS_SPREAD
        pulls = [offset / spread**2 for offset, spread in zip(offsets, spreads, strict=True)]
        penalty += np.concatenate(offsets) @ np.concatenate(pulls) / 2
        by_total = pulls[1] - pulls[1] @ self.merits
        by_exponent = self.lifts @ by_logit.ravel() + pulls[0] + by_total[self.source_of]
        gradient = np.concatenate(
            [by_exponent, by_logit.sum(axis=1) + pulls[2], by_noise, by_width]
        )
        return penalty - self.row_weight * np.log(fitted).sum(dtype=float), gradient
