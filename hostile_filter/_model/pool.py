"""Pool the class shares of all sources, and learn how labels go wrong.

One likelihood fits both:  P(given label | row) = softmax(Σ exponent · log share + bias) @ noise.
The softmax is free to become certain deep inside a class, so the rows of other classes that
remain there can only be explained by the noise matrix.
"""

from dataclasses import dataclass, replace
from itertools import chain

import numpy as np
from scipy.optimize import minimize

from hostile_filter._runtime.arrays import softmax

# Penalties, in nats against the summed log likelihood, so that they fade as the table grows.
# The biases stay small. The exponents of one source stay alike and, in a second fit for small
# tables, so do the sources' totals.
BIAS, SPREADS, EVEN_SPREADS, FEW_ROWS = 0.5, (3.0, 0.0), (8.0, 3.0), 5_000
# Uniform noise is favoured, once there is a few per cent of it.
UNIFORM_NOISE_REWARD, UNIFORM_NOISE_ONSET = 3.0, 0.03
# Noise from one class to another needs more evidence, because overlap looks the same. The floor
# keeps every direction possible.
PAIR_NOISE_COST, PAIR_NOISE_FLOOR = 0.7, 1.0
# Odds of a wrong label against a right one: never quite zero, and never the majority.
ODDS = (1e-4, 0.9)
# With more classes than this, noise is taken to be uniform.
MAX_CLASSES_WITH_PAIRS = 200
# A smaller class is often a typing slip. Against its tiny prior, it would claim its neighbours.
MIN_ROWS_FOR_EVIDENCE = 3
# A sharpened pool gives this share of the rows this lead, in nats, for their likeliest class.
CERTAIN_ROWS, CERTAIN_MARGIN = 0.9, 16.0
# It is tried if labels differ from the likeliest class this much more often than noise explains.
UNEXPLAINED = 0.04
# It may fit worse by this many nats and this share of the gain: the free fit follows some luck.
SHARPENING_NATS, SHARPENING_SHARE = 3.0, 0.002
# Below this gain, a step fits even a gentle slope that well.
MIN_GAIN_TO_SHARPEN = 50.0


@dataclass(frozen=True)
class Pool:
    exponents: np.ndarray
    bias: np.ndarray
    sizes: np.ndarray
    # noise[c, j] = P(label j is given | the true class is c)
    noise: np.ndarray
    # By how many nats in all the fitted rows' labels are likelier than under the priors alone.
    log_likelihood_gain: float = 0

    @property
    def prior(self) -> np.ndarray:
        return self.sizes / self.sizes.sum()

    def logits(self, shares: list[np.ndarray]) -> np.ndarray:
        logits, log_prior = np.zeros_like(shares[0][0], np.float32), np.log(self.prior)
        for exponent, channel in zip(self.exponents.tolist(), chain(*shares), strict=True):
            if exponent:
                logits += exponent * np.log(channel)
        counts = self.sizes >= MIN_ROWS_FOR_EVIDENCE
        logits[:, ~counts] = 0
        offsets = self.bias + log_prior * (1 - counts * self.exponents.sum())
        return logits + offsets.astype(np.float32)

    def true_class_proba(self, shares: list[np.ndarray]) -> np.ndarray:
        """Return P(true class | surroundings) from each source's shares."""
        return softmax(self.logits(shares).T).T

    def refit_noise(
        self, shares: list[np.ndarray], codes: np.ndarray, row_weight: float = 1, reward: float = 0
    ) -> "Pool":
        """Keep the exponents, and fit the class balance and the noise to these rows."""
        log_ratios = self.logits(shares) - np.log(self.prior).astype(np.float32)
        likelihood = _Likelihood(
            log_ratios[None], np.zeros(1, int), codes, self.prior, row_weight, reward
        )
        _, shift, noise = likelihood.maximise(np.ones(1), exponent_bounds=(1, 1))
        return replace(self, bias=self.bias + shift, noise=noise)

    def measured(self, shares: list[np.ndarray], codes: np.ndarray, row_weight: float) -> "Pool":
        fitted = (self.true_class_proba(shares) * self.noise.T[codes]).sum(axis=1)
        by_prior = np.bincount(codes)[codes] / len(codes)
        return replace(
            self, log_likelihood_gain=row_weight * float(np.log(fitted / by_prior).sum())
        )


def fit_pool(
    shares: list[np.ndarray], codes: np.ndarray, sizes: np.ndarray, row_weight: float = 1
) -> Pool:
    """Fit to the rows' labels. `shares` has one [channel, row, class] array for each source."""
    channels = np.array([len(each) for each in shares])
    source_of, prior = np.repeat(np.arange(len(shares)), channels), sizes / sizes.sum()
    likelihood = _Likelihood(_log_ratios(shares, sizes), source_of, codes, prior, row_weight)
    fitted = likelihood.maximise(1.5 / len(shares) / channels[source_of])
    if len(codes) * row_weight < FEW_ROWS:
        # Few rows favour some channels by luck. The mean with an even-handed fit ranks better.
        likelihood.spreads = EVEN_SPREADS
        even = likelihood.maximise(fitted[0])
        fitted = tuple((one + other) / 2 for one, other in zip(fitted, even, strict=True))
    exponents, bias, noise = fitted
    return Pool(exponents, bias, sizes, noise).measured(shares, codes, row_weight)


def sharpened(pool: Pool, shares: list[np.ndarray], codes: np.ndarray, row_weight: float) -> Pool:
    """Prefer certain classes and noisy labels to uncertain classes, if that fits as well.

    Where classes lie well apart, a steady 30% of other labels throughout one of them is as likely
    under overlap as under noise. But real overlap varies from place to place.
    """
    logits = pool.logits(shares)
    second, first = np.partition(logits, -2, axis=1)[:, -2:].T
    factor = CERTAIN_MARGIN / max(np.quantile(first - second, 1 - CERTAIN_ROWS), 0.01)
    rate = 1 - softmax(logits.T).mean(axis=1) @ pool.noise.diagonal()
    unexplained = (logits.argmax(axis=1) != codes).mean() > (1 + UNEXPLAINED) * rate
    if factor <= 1 or not unexplained or pool.log_likelihood_gain < MIN_GAIN_TO_SHARPEN:
        return pool
    bias = factor * (pool.bias + np.log(pool.prior)) - np.log(pool.prior)
    sharp = replace(pool, exponents=factor * pool.exponents, bias=bias)
    sharp = sharp.refit_noise(shares, codes, row_weight, UNIFORM_NOISE_REWARD)
    sharp = sharp.measured(shares, codes, row_weight)
    enough = (1 - SHARPENING_SHARE) * pool.log_likelihood_gain - SHARPENING_NATS
    return sharp if sharp.log_likelihood_gain > enough else pool


class _Likelihood:
    """The penalised likelihood of the labels.

    Its parameters are the exponents, the biases, and the square roots of the odds of uniform noise
    and of the extra odds for each pair of classes. Each is scaled by how sharply the rows can fix
    it, which saves the optimiser most of its steps.
    """

    def __init__(
        self,
        log_ratios: np.ndarray,
        source_of: np.ndarray,
        codes: np.ndarray,
        prior: np.ndarray,
        row_weight: float = 1,
        reward: float = UNIFORM_NOISE_REWARD,
    ) -> None:
        n_channels, n_rows, n_classes = log_ratios.shape
        # Classes run down the first axis, because NumPy is slow to sum along a short last one.
        by_label = log_ratios.take(np.argsort(codes, kind="stable"), axis=1)
        self.flat = np.ascontiguousarray(by_label.transpose(0, 2, 1)).reshape(n_channels, -1)
        self.given = np.bincount(codes, minlength=n_classes)
        self.source_of, self.prior = source_of, prior
        self.row_weight, self.reward = row_weight, reward
        self.spreads = SPREADS
        self.others = 1 - np.eye(n_classes)
        self.pairs = (self.others > 0) & (n_classes <= MAX_CLASSES_WITH_PAIRS)
        worth = n_rows * row_weight
        class_rows = (worth * prior)[np.nonzero(self.pairs)[0]]
        self.pair_cost = PAIR_NOISE_COST * np.sqrt(class_rows)
        self.pair_floor = PAIR_NOISE_FLOOR / (n_classes - 1)
        self.counts = [n_channels, n_classes, 1, len(class_rows)]
        information = [np.full(n_channels, worth / 20), worth * prior / 7, [worth], class_rows / 2]
        self.scale = np.sqrt(np.concatenate(information) + 2)

    def maximise(
        self,
        exponents: np.ndarray,
        exponent_bounds: tuple[float, float] = (0, 10),
    ) -> tuple[np.ndarray, ...]:
        """Start from these exponents. Return the exponents, the biases and the noise matrix."""
        rest = np.repeat([0, 0.3, 0.1 / np.sqrt(len(self.prior))], self.counts[1:])
        low, high = np.sqrt(ODDS)
        bounds = np.repeat([exponent_bounds, (-10, 10), (low, high), (0, high)], self.counts, 0)
        found = minimize(
            self._loss, np.append(exponents, rest) * self.scale, jac=True, method="L-BFGS-B",
            bounds=bounds * self.scale[:, None],
            options={"ftol": 1e-7, "gtol": 0.01, "maxiter": 100, "maxcor": 20},
        )  # fmt: skip
        exponents, bias, uniform, extra = self._split(found.x)
        odds = self._odds(uniform**2, extra**2)
        return exponents, bias, odds / odds.sum(axis=1, keepdims=True)

    def _split(self, scaled: np.ndarray) -> list[np.ndarray]:
        return np.split(scaled / self.scale, np.cumsum(self.counts[:-1]))

    def _odds(self, uniform: np.ndarray, extra: np.ndarray) -> np.ndarray:
        odds = np.eye(len(self.prior)) + self.others * uniform / (len(self.prior) - 1)
        odds[self.pairs] += extra
        return odds

    def _loss(self, scaled: np.ndarray) -> tuple[float, np.ndarray]:
        n_classes, weight = len(self.prior), self.row_weight
        exponents, bias, root_uniform, root_extra = self._split(scaled)
        uniform, extra = root_uniform**2, root_extra**2
        odds = self._odds(uniform, extra)
        totals = odds.sum(axis=1, keepdims=True)
        noise = odds / totals
        logits = (exponents.astype(np.float32) @ self.flat).reshape(n_classes, -1)
        logits += (bias + np.log(self.prior)).astype(np.float32)[:, None]
        proba = softmax(logits)
        to_label = np.repeat(noise.astype(np.float32), self.given, axis=1)
        likelihood = np.einsum("cr,cr->r", proba, to_label)
        ratio = proba / likelihood
        by_logit = proba - ratio * to_label
        by_noise, present = np.zeros_like(noise), self.given > 0
        starts = (self.given.cumsum() - self.given)[present]
        by_noise[:, present] = -weight * np.add.reduceat(ratio, starts, axis=1)
        by_odds = (by_noise - (by_noise * noise).sum(axis=1, keepdims=True)) / totals * self.others
        by_source = np.bincount(self.source_of, exponents)
        spread = exponents - (by_source / np.bincount(self.source_of))[self.source_of]
        uneven, (within, between) = by_source - by_source.mean(), self.spreads
        value = (
            -weight * np.log(likelihood).sum(dtype=float)
            + within * spread @ spread
            + between * uneven @ uneven
            + BIAS * bias @ bias
            - self.reward * np.log(uniform + UNIFORM_NOISE_ONSET).sum()
            + self.pair_cost @ extra
            - self.pair_floor * np.log(extra + ODDS[0]).sum()
        )
        by_uniform = by_odds.sum() / (n_classes - 1) - self.reward / (uniform + UNIFORM_NOISE_ONSET)
        by_extra = by_odds[self.pairs] + self.pair_cost - self.pair_floor / (extra + ODDS[0])
        gradient = [
            weight * (self.flat @ by_logit.ravel())
            + 2 * (within * spread + between * uneven[self.source_of]),
            weight * by_logit.sum(axis=1) + 2 * BIAS * bias,
            2 * root_uniform * by_uniform,
            2 * root_extra * by_extra,
        ]
        return value, np.concatenate(gradient) / self.scale


def _log_ratios(shares: list[np.ndarray], sizes: np.ndarray) -> np.ndarray:
    """Return the log of share over prior, with all sources' channels on one axis."""
    ratios = np.concatenate(shares, dtype=np.float32)
    ratios *= (sizes.sum() / sizes).astype(np.float32)
    ratios[..., sizes < MIN_ROWS_FOR_EVIDENCE] = 1
    return np.log(ratios, out=ratios)
