"""Is it noise, or only overlap?

Sharp class borders with noisy labels predict much the same as soft borders with right labels. So
the probability of noise comes from its Bayes factor against the best hypothesis without any.

Where a few categories make only a few kinds of row, nothing can lie between two of them, so a sharp
border is no sign of noise. Each kind of row may have its own mix of true classes, and noise between
pairs of classes fits any such mix. Only noise that is slight, or is spread evenly over many kinds,
stands out from that.
"""

from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.optimize import minimize
from scipy.special import expit

from hostile_filter import _tuning as tuning
from hostile_filter._evidence.sources import AllEvidence
from hostile_filter._runtime.arrays import softmax
from hostile_filter._targets.transitions import TransitionMatrix

# The uniform noise rates that are tried, and the pseudo-counts that smooth each kind of row.
RATES, PSEUDO_ROWS = np.geomspace(0.005, 0.5, 20)[:, None], np.array([[0.3], [1], [3]])


def chance_to_discern_noise(evidence: AllEvidence, proba: np.ndarray, text_tells: bool) -> float:
    """`proba` holds the out-of-fold probabilities of the evidence's sample."""
    rows, kinds = evidence.rows, _kinds_of_row(evidence, text_tells)
    # Grades have their order to go by.
    if rows.ranks is not None or 2 * kinds.max() > len(kinds):
        return 1
    codes, n_classes = rows.codes[evidence.sample], len(rows.prior)
    of_label = proba[np.arange(len(codes)), codes].astype(float)
    even = np.log((1 - RATES) * of_label + RATES * (1 - of_label) / (n_classes - 1)).sum(axis=1)
    # Each label is predicted from the others of its kind. Where those are few, from the priors and
    # the kinds nearby.
    pairs = pd.factorize(kinds * n_classes + codes)[0]
    alike, others = (np.bincount(keys)[keys] - 1 for keys in (pairs, kinds))
    expected = (rows.prior[codes] + of_label) / 2
    mixed = np.log((alike + PSEUDO_ROWS * expected) / (others + PSEUDO_ROWS))
    gain = rows.row_weight(len(codes)) * (even.max() - mixed.sum(axis=1).max())
    threshold = tuning.OVERLAP_THRESHOLD * (RATES[even.argmax(), 0] - tuning.SLIGHT_OVERLAP)
    return float(expit(gain - threshold))


def _kinds_of_row(evidence: AllEvidence, text_tells: bool) -> np.ndarray:
    """Give one number to the rows that agree wherever a feature says anything of the labels."""
    rows, sample, relevance = evidence.rows, evidence.sample, evidence.relevance
    # The directions of text mix the terms that tell with those that do not.
    best = np.argsort(-relevance, kind="stable")[: 0 if rows.is_text_alone else tuning.WIDE]
    best = best[relevance[best] > tuning.TELLING]
    rng = np.random.default_rng(0)
    sums = (rows.points[np.ix_(sample, best)] * rng.random(len(best))).sum(axis=1)
    if text_tells:
        terms = _telling_terms(rows.text[sample], rows.codes[sample], rows.prior)
        # Whole numbers add up alike in any order.
        sums += terms @ rng.integers(2**30, size=terms.shape[1])
    return np.asarray(pd.factorize(sums)[0])


def _telling_terms(text: Any, codes: np.ndarray, prior: np.ndarray) -> Any:
    """Mark each row's terms, among those whose rows' labels depart from the priors."""
    present = sparse.csr_array((np.ones(text.nnz, int), text.indices, text.indptr), text.shape)
    members = sparse.csr_array(codes == np.arange(len(prior))[:, None])
    counts = (members @ present).tocoo()
    expected = prior[counts.row] * present.sum(axis=0)[counts.col]
    nats = np.bincount(counts.col, counts.data * np.log(counts.data / expected), text.shape[1])
    # As in Akaike's criterion, each class's share costs one nat.
    nats -= len(prior) - 1
    return present[:, np.flatnonzero(nats >= tuning.TELLING * nats.max(initial=0))]


TINY = np.float32(1e-30)


def noise_probability(
    proba: np.ndarray,
    transitions: TransitionMatrix,
    noise: np.ndarray,
    row_weight: float,
    best_column: np.ndarray,
) -> float:
    """`proba` holds out-of-fold probabilities as [row, class], fitted along with `noise`."""
    by_class = np.ascontiguousarray(proba.T)
    with_noise = np.log((by_class * transitions.likelihood(noise)).sum(axis=0, dtype=float)).sum()
    without_noise = max(
        _with_soft_borders(by_class, transitions), _with_long_tails(best_column, transitions)
    )
    threshold = _overlap_threshold(by_class, transitions, noise, row_weight)
    gain = row_weight * (with_noise - without_noise) - threshold
    return noise_probability_of_gain(gain, proba, transitions, noise, row_weight)


def _overlap_threshold(
    proba: np.ndarray, transitions: TransitionMatrix, noise: np.ndarray, row_weight: float
) -> float:
    """Return the nats by which noise must win, given the overlap that remains beside it.

    Where nothing lies between the classes, both hypotheses fit the labels equally well. But overlap
    would have left rows in between, so there the threshold is negative.
    """
    # Heavy noise leaves the labels so little to say that most of an overlap can hide under it.
    n_classes, n_rows = proba.shape
    rate = transitions.error_probability(noise, proba).mean()
    signal = 1 - rate * n_classes / (n_classes - 1)
    hidden = max(tuning.CLEAR_SIGNAL / max(signal, tuning.FLOOR), 1)
    # Between a few rows, a sharp border can be drawn by luck.
    hidden *= 1 + (tuning.BORDER_ROWS * n_classes / (n_rows * row_weight)) ** 2
    whole, far = hidden * (1 - proba.max(axis=0).mean()), hidden * _far_overlap(proba, transitions)
    # Overlap between near grades cannot explain a far jump, so it raises the threshold only to 0.
    excess = max(far - tuning.SLIGHT_OVERLAP, min(whole - tuning.SLIGHT_OVERLAP, 0))
    return float(tuning.OVERLAP_THRESHOLD * excess)


def noise_probability_of_gain(
    gain: float,
    proba: np.ndarray,
    transitions: TransitionMatrix,
    noise: np.ndarray,
    row_weight: float,
) -> float:
    """Turn the nats by which noise beats no noise into a probability."""
    proba = np.ascontiguousarray(proba.T)
    wrong = transitions.error_probability(noise, proba)
    # Two classes have three parameters. Each further one can fit some of an overlap by luck.
    n_extra = np.clip(len(noise) - 3, 0, tuning.PARAMETERS_PER_ERROR * row_weight * wrong.sum())
    # Overlap between near grades counts too, since its tails reach the far ones.
    return float(
        expit(gain - tuning.PARAMETER_THRESHOLD * n_extra * (1 - proba.max(axis=0).mean()))
    )


def _far_overlap(proba: np.ndarray, transitions: TransitionMatrix) -> float:
    """Return how much of the [class, row] probability lies far from the likeliest class."""
    is_plain = transitions.near.sum() == len(proba)
    return float(1 - (proba if is_plain else transitions.near @ proba).max(axis=0).mean())


def _with_long_tails(column: np.ndarray, transitions: TransitionMatrix) -> float:
    """Return the log likelihood of the labels, if each class is a Laplace peak along one column.

    Beyond the peaks, the odds of such classes stop growing, just as they do under noise.
    """
    is_right = transitions.likelihood(None)
    codes = is_right.argmax(axis=0)
    peaks = pd.Series(column).groupby(codes).median().reindex(range(len(is_right)), fill_value=0)
    distances = np.abs(column - peaks.to_numpy()[:, None])
    spread = distances[codes, np.arange(len(codes))].mean() * tuning.TAIL_STRETCH + TINY
    proba = softmax(np.log(is_right.sum(axis=1, keepdims=True) + TINY) - distances / spread)
    return float(np.log((proba * is_right).sum(axis=0) + TINY).sum(dtype=float))


def _with_soft_borders(proba: np.ndarray, transitions: TransitionMatrix) -> float:
    """Return the log likelihood of the labels, once `proba` is softened and shifted."""
    logs, is_right = np.log(proba + TINY), transitions.likelihood(None)
    n_classes, n_rows = proba.shape
    # Each class has a bias. A grade also has a slope along the mean grade. That fits any two kinds
    # of rows exactly, since nothing could tell their overlap from noise.
    terms = np.ones((1, n_rows), np.float32)
    if transitions.steps is not None:
        mean = transitions.steps[transitions.steps.sum(axis=1).argmax()].astype(np.float32) @ proba
        terms = np.vstack([terms, (mean - mean.mean()) / (mean.std() + 1e-3)])

    def loss(point: np.ndarray) -> tuple[float, np.ndarray]:
        point = point.astype(np.float32)
        softened = softmax(point[0] * logs + point[1:].reshape(-1, n_classes).T @ terms)
        fitted = np.einsum("cr,cr->r", softened, is_right) + TINY
        by_logit = softened - softened * is_right / fitted
        slope = np.append(np.vdot(by_logit, logs), terms @ by_logit.T)
        return -np.log(fitted).sum(dtype=float) / n_rows, slope.astype(float) / n_rows

    power, start = 0.3, np.zeros((len(terms), n_classes))
    start[0] = (1 - power) * np.log(proba.mean(axis=1) + 1 / n_rows)
    found = minimize(
        loss,
        np.append(power, start),
        bounds=[(0, None)] + [(None, None)] * start.size,
        jac=True,
        method="L-BFGS-B",
        options={"ftol": 0.01 / n_rows, "maxiter": 30},
    )
    return float(-n_rows * found.fun)
