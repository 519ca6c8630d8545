"""Pool the class shares of all views and layers, and learn how labels go wrong.

One likelihood fits both:  P(given label | row) = softmax(Σ exponent · log share + bias) @ noise.
The softmax is free to become certain deep inside a class, so the strangers that remain there
can only be explained by the noise matrix.
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy.optimize import minimize

# Penalties, in nats against the summed log likelihood, so that they fade as the table grows.
# The exponents stay alike and the biases small.
EXPONENT_SPREAD, BIAS = 3.0, 1.0
# Noise spread evenly over the classes is cheap to believe, once there is a few per cent of it.
EVEN_NOISE_REWARD, EVEN_NOISE_ONSET = 3.0, 0.03
# Extra noise from one class to another looks like overlap, so it must be earned. The floor keeps
# every direction possible.
PAIR_NOISE_COST, PAIR_NOISE_FLOOR = 0.5, 1.0
# Odds of a wrong label against a right one: never quite zero, and never the majority.
ODDS = (1e-4, 0.9)
# With more classes than this, noise is taken to be even.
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
    evidence: float

    @property
    def prior(self) -> np.ndarray:
        return self.sizes / self.sizes.sum()

    def truth(self, shares: np.ndarray) -> np.ndarray:
        """Return P(true class | surroundings) from `Forest.shares`."""
        logits = np.tensordot(self.exponents.astype(np.float32), _evidence(shares, self.sizes), 1)
        logits += (self.bias + np.log(self.prior)).astype(np.float32)
        return _softmax(logits.T).T


def fit_pool(shares: np.ndarray, codes: np.ndarray, sizes: np.ndarray) -> Pool:
    evidence, prior = _evidence(shares, sizes), sizes / sizes.sum()
    n_sources, n_rows, n_classes = evidence.shape
    # Classes run down the first axis, because NumPy is slow to sum along a short last one.
    flat = np.ascontiguousarray(evidence.transpose(0, 2, 1)).reshape(n_sources, -1)
    given = np.eye(n_classes)[codes]
    others = 1 - np.eye(n_classes)
    pairs = others > 0 if n_classes <= MAX_CLASSES_WITH_PAIRS else np.zeros_like(others, bool)
    pair_cost = PAIR_NOISE_COST * np.sqrt(n_rows * prior)[np.nonzero(pairs)[0]]
    pair_floor = PAIR_NOISE_FLOOR / (n_classes - 1)
    cuts = np.cumsum([n_sources, n_classes, 1])

    def odds_of(even: np.ndarray, extra: np.ndarray) -> np.ndarray:
        odds = np.eye(n_classes) + others * even / (n_classes - 1)
        odds[pairs] += extra
        return odds

    def loss(parameters: np.ndarray) -> tuple[float, np.ndarray]:
        exponents, bias, even, extra = np.split(parameters, cuts)
        odds = odds_of(even, extra)
        totals = odds.sum(axis=1, keepdims=True)
        noise = odds / totals
        logits = (exponents.astype(np.float32) @ flat).reshape(n_classes, n_rows)
        truth = _softmax(logits + (bias + np.log(prior))[:, None])
        to_label = noise.take(codes, axis=1)
        likelihood = (truth * to_label).sum(axis=0)
        ratio = truth / likelihood
        by_logit = truth - ratio * to_label
        by_noise = -ratio @ given
        by_odds = (by_noise - (by_noise * noise).sum(axis=1, keepdims=True)) / totals * others
        spread = exponents - exponents.mean()
        value = (
            -np.log(likelihood).sum()
            + EXPONENT_SPREAD * spread @ spread
            + BIAS * bias @ bias
            - EVEN_NOISE_REWARD * np.log(even + EVEN_NOISE_ONSET).sum()
            + pair_cost @ extra
            - pair_floor * np.log(extra + ODDS[0]).sum()
        )
        gradient = [
            flat @ by_logit.astype(np.float32).ravel() + 2 * EXPONENT_SPREAD * spread,
            by_logit.sum(axis=1) + 2 * BIAS * bias,
            by_odds.sum() / (n_classes - 1) - EVEN_NOISE_REWARD / (even + EVEN_NOISE_ONSET),
            by_odds[pairs] + pair_cost - pair_floor / (extra + ODDS[0]),
        ]
        return value / n_rows, np.concatenate(gradient) / n_rows

    counts = [n_sources, n_classes, 1, int(pairs.sum())]
    start = np.repeat([1.5 / n_sources, 0, 0.1, 0.01 / n_classes], counts)
    bounds = np.repeat([(0, 10), (-10, 10), ODDS, (0, ODDS[1])], counts, axis=0)
    found = minimize(
        loss, start, jac=True, method="L-BFGS-B", bounds=bounds,
        options={"ftol": 1e-7, "maxiter": 200},
    )  # fmt: skip
    exponents, bias, even, extra = np.split(found.x, cuts)
    odds = odds_of(even, extra)
    pool = Pool(exponents, bias, sizes, odds / odds.sum(axis=1, keepdims=True), 0.0)
    likelihood = (pool.truth(shares) * pool.noise.T[codes]).sum(axis=1)
    seen = given.mean(axis=0)[codes]
    return replace(pool, evidence=float(np.log(likelihood / seen).sum()))


def _evidence(shares: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """Return the log of share over prior, with views and layers on one axis."""
    evidence = shares.reshape(-1, *shares.shape[2:]) * (sizes.sum() / sizes).astype(np.float32)
    evidence[..., sizes < MIN_ROWS_FOR_EVIDENCE] = 1
    return np.log(evidence, out=evidence)


def _softmax(logits: np.ndarray) -> np.ndarray:
    weights = np.ascontiguousarray(logits)
    weights = np.exp(np.maximum(weights - weights.max(axis=0), -60))
    return weights / weights.sum(axis=0)
