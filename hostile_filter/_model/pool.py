"""Pool the class shares of all sources, and learn how labels go wrong.

One likelihood fits both:  P(given label | row) = softmax(Σ exponent · log share + bias) @ noise.
The softmax is free to become certain deep inside a class, so the rows of other classes that
remain there can only be explained by the noise matrix.
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy.optimize import minimize

# Penalties, in nats against the summed log likelihood, so that they fade as the table grows.
# The exponents of one source stay alike, and the biases small.
EXPONENT_SPREAD, BIAS = 3.0, 1.0
# Uniform noise is favoured, once there is a few per cent of it.
UNIFORM_NOISE_REWARD, UNIFORM_NOISE_ONSET = 3.0, 0.03
# Noise from one class to another needs more evidence, because overlap looks the same. The floor
# keeps every direction possible.
PAIR_NOISE_COST, PAIR_NOISE_FLOOR = 0.5, 1.0
# Odds of a wrong label against a right one: never quite zero, and never the majority.
ODDS = (1e-4, 0.9)
# With more classes than this, noise is taken to be uniform.
MAX_CLASSES_WITH_PAIRS = 200
# A smaller class is often a typing slip. Against its tiny prior, it would claim its neighbours.
MIN_ROWS_FOR_EVIDENCE = 3


@dataclass(frozen=True)
class Pool:
    exponents: np.ndarray
    bias: np.ndarray
    sizes: np.ndarray
    # noise[c, j] = P(label j is given | the true class is c)
    noise: np.ndarray
    # By how many nats in all the fitted rows' labels are likelier than under the priors alone.
    log_likelihood_gain: float

    @property
    def prior(self) -> np.ndarray:
        return self.sizes / self.sizes.sum()

    def true_class_proba(self, shares: list[np.ndarray]) -> np.ndarray:
        """Return P(true class | surroundings) from each source's shares."""
        logits = np.tensordot(self.exponents.astype(np.float32), _log_ratios(shares, self.sizes), 1)
        logits += (self.bias + np.log(self.prior)).astype(np.float32)
        return softmax(logits.T).T

    def for_batch(self, shares: list[np.ndarray], codes: np.ndarray) -> "Pool":
        """Keep the exponents, and fit the class balance and the noise to other rows."""
        log_ratios = np.log(self.true_class_proba(shares) / self.prior, dtype=np.float32)
        likelihood = _Likelihood(log_ratios[None], np.zeros(1, int), codes, self.prior, reward=0)
        _, shift, noise = likelihood.maximise(exponent=1, exponent_bounds=(1, 1))
        return replace(self, bias=self.bias + shift, noise=noise)


def fit_pool(shares: list[np.ndarray], codes: np.ndarray, sizes: np.ndarray) -> Pool:
    """Fit to the rows' labels. `shares` has one [channel, row, class] array for each source."""
    source_of = np.repeat(np.arange(len(shares)), [len(each) for each in shares])
    likelihood = _Likelihood(_log_ratios(shares, sizes), source_of, codes, sizes / sizes.sum())
    exponents, bias, noise = likelihood.maximise(exponent=1.5 / len(source_of))
    pool = Pool(exponents, bias, sizes, noise, 0.0)
    fitted = (pool.true_class_proba(shares) * noise.T[codes]).sum(axis=1)
    by_prior = np.bincount(codes)[codes] / len(codes)
    return replace(pool, log_likelihood_gain=float(np.log(fitted / by_prior).sum()))


class _Likelihood:
    """The penalised likelihood of the labels.

    Its parameters are the exponents, the biases, the odds of uniform noise, and the extra odds for
    each pair of classes.
    """

    def __init__(
        self,
        log_ratios: np.ndarray,
        source_of: np.ndarray,
        codes: np.ndarray,
        prior: np.ndarray,
        reward: float = UNIFORM_NOISE_REWARD,
    ) -> None:
        n_channels, n_rows, n_classes = log_ratios.shape
        # Classes run down the first axis, because NumPy is slow to sum along a short last one.
        self.flat = np.ascontiguousarray(log_ratios.transpose(0, 2, 1)).reshape(n_channels, -1)
        self.source_of, self.codes, self.prior, self.reward = source_of, codes, prior, reward
        self.given = np.eye(n_classes)[codes]
        self.others = 1 - np.eye(n_classes)
        self.pairs = (self.others > 0) & (n_classes <= MAX_CLASSES_WITH_PAIRS)
        self.pair_cost = PAIR_NOISE_COST * np.sqrt(n_rows * prior)[np.nonzero(self.pairs)[0]]
        self.counts = [n_channels, n_classes, 1, int(self.pairs.sum())]

    def maximise(
        self, exponent: float, exponent_bounds: tuple[float, float] = (0, 10)
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Return the exponents, the biases and the noise matrix."""
        start = np.repeat([exponent, 0, 0.1, 0.01 / len(self.prior)], self.counts)
        bounds = np.repeat([exponent_bounds, (-10, 10), ODDS, (0, ODDS[1])], self.counts, axis=0)
        found = minimize(
            self._loss, start, jac=True, method="L-BFGS-B", bounds=bounds,
            options={"ftol": 1e-7, "maxiter": 200},
        )  # fmt: skip
        exponents, bias, uniform, extra = self._split(found.x)
        odds = self._odds(uniform, extra)
        return exponents, bias, odds / odds.sum(axis=1, keepdims=True)

    def _split(self, parameters: np.ndarray) -> list[np.ndarray]:
        return np.split(parameters, np.cumsum(self.counts[:-1]))

    def _odds(self, uniform: np.ndarray, extra: np.ndarray) -> np.ndarray:
        odds = np.eye(len(self.prior)) + self.others * uniform / (len(self.prior) - 1)
        odds[self.pairs] += extra
        return odds

    def _loss(self, parameters: np.ndarray) -> tuple[float, np.ndarray]:
        n_rows, n_classes = self.given.shape
        exponents, bias, uniform, extra = self._split(parameters)
        odds = self._odds(uniform, extra)
        totals = odds.sum(axis=1, keepdims=True)
        noise = odds / totals
        logits = (exponents.astype(np.float32) @ self.flat).reshape(n_classes, n_rows)
        proba = softmax(logits + (bias + np.log(self.prior))[:, None])
        to_label = noise.take(self.codes, axis=1)
        likelihood = (proba * to_label).sum(axis=0)
        ratio = proba / likelihood
        by_logit = proba - ratio * to_label
        by_noise = -ratio @ self.given
        by_odds = (by_noise - (by_noise * noise).sum(axis=1, keepdims=True)) / totals * self.others
        means = np.bincount(self.source_of, exponents) / np.bincount(self.source_of)
        spread = exponents - means[self.source_of]
        pair_floor = PAIR_NOISE_FLOOR / (n_classes - 1)
        value = (
            -np.log(likelihood).sum()
            + EXPONENT_SPREAD * spread @ spread
            + BIAS * bias @ bias
            - self.reward * np.log(uniform + UNIFORM_NOISE_ONSET).sum()
            + self.pair_cost @ extra
            - pair_floor * np.log(extra + ODDS[0]).sum()
        )
        gradient = [
            self.flat @ by_logit.astype(np.float32).ravel() + 2 * EXPONENT_SPREAD * spread,
            by_logit.sum(axis=1) + 2 * BIAS * bias,
            by_odds.sum() / (n_classes - 1) - self.reward / (uniform + UNIFORM_NOISE_ONSET),
            by_odds[self.pairs] + self.pair_cost - pair_floor / (extra + ODDS[0]),
        ]
        return value / n_rows, np.concatenate(gradient) / n_rows


def _log_ratios(shares: list[np.ndarray], sizes: np.ndarray) -> np.ndarray:
    """Return the log of share over prior, with all sources' channels on one axis."""
    ratios = np.concatenate(shares, dtype=np.float32)
    ratios *= (sizes.sum() / sizes).astype(np.float32)
    ratios[..., sizes < MIN_ROWS_FOR_EVIDENCE] = 1
    return np.log(ratios, out=ratios)


def softmax(logits: np.ndarray) -> np.ndarray:
    """Normalise along the first axis."""
    weights = np.ascontiguousarray(logits)
    weights = np.exp(np.maximum(weights - weights.max(axis=0), -60))
    return weights / weights.sum(axis=0)
