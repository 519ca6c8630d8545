"""Is it noise, or only overlap?

Sharp surroundings with noisy labels predict much the same as soft surroundings with right labels.
So noise is believed only as far as it beats the best account without any.
"""

import numpy as np
import pandas as pd
from scipy.optimize import minimize
from scipy.special import expit

from hostile_filter import _tuning as tuning
from hostile_filter._runtime.arrays import softmax
from hostile_filter._targets.labels import Record

TINY = np.float32(1e-30)


def noise_belief(
    proba: np.ndarray, record: Record, noise: np.ndarray, row_weight: float, best_column: np.ndarray
) -> float:
    """`proba` holds the surroundings, as [row, class], that were fitted with the `noise`."""
    by_class = np.ascontiguousarray(proba.T)
    with_noise = np.log((by_class * record.likelihood(noise)).sum(axis=0, dtype=float)).sum()
    without_noise = max(_with_soft_borders(by_class, record), _with_long_tails(best_column, record))
    gain = row_weight * (with_noise - without_noise) - _overlap_bar(by_class, record, noise)
    return belief_in_gain(gain, proba, record, noise, row_weight)


def _overlap_bar(proba: np.ndarray, record: Record, noise: np.ndarray) -> float:
    """Return the nats by which noise must win, given the overlap that remains beside it.

    Where nothing lies between the classes, both accounts fit the labels equally well. But overlap
    would have left rows in between, so there noise has a head start.
    """
    # Heavy noise leaves the labels so little to say that most of an overlap can hide under it.
    likelihood = record.likelihood(noise) * proba
    rate = 1 - np.mean((likelihood * record.likelihood(None)).sum(axis=0) / likelihood.sum(axis=0))
    signal = 1 - rate * len(proba) / (len(proba) - 1)
    hidden = max(tuning.CLEAR_SIGNAL / max(signal, tuning.FLOOR), 1)
    whole, far = hidden * (1 - proba.max(axis=0).mean()), hidden * _far_overlap(proba, record)
    # Overlap between near grades is no reason to doubt a far jump, but it does cost the head start.
    excess = max(far - tuning.SLIGHT_OVERLAP, min(whole - tuning.SLIGHT_OVERLAP, 0))
    return float(tuning.OVERLAP_BAR * excess)


def belief_in_gain(
    gain: float, proba: np.ndarray, record: Record, noise: np.ndarray, row_weight: float
) -> float:
    """Turn the nats by which noise beats no noise into a probability."""
    proba, is_right = np.ascontiguousarray(proba.T), record.likelihood(None)
    joint = proba * record.likelihood(noise)
    wrong = 1 - (joint * is_right).sum(axis=0) / joint.sum(axis=0, dtype=float)
    # Two classes have three parameters. Each further one can fit some strays of an overlap by luck.
    spare = np.clip(len(noise) - 3, 0, tuning.PARAMETERS_PER_ERROR * row_weight * wrong.sum())
    # Overlap between near grades counts too, since its tails reach the far ones.
    return float(expit(gain - tuning.PARAMETER_BAR * spare * (1 - proba.max(axis=0).mean())))


def _far_overlap(proba: np.ndarray, record: Record) -> float:
    """Return how much of the [class, row] surroundings lies far from the likeliest class."""
    is_plain = record.near.sum() == len(proba)
    return float(1 - (proba if is_plain else record.near @ proba).max(axis=0).mean())


def _with_long_tails(column: np.ndarray, record: Record) -> float:
    """Return the log likelihood of the labels, if each class is a Laplace peak along one column.

    Beyond the peaks, the odds of such classes stop growing, just as they do under noise.
    """
    is_right = record.likelihood(None)
    codes = is_right.argmax(axis=0)
    peaks = pd.Series(column).groupby(codes).median().reindex(range(len(is_right)), fill_value=0)
    distances = np.abs(column - peaks.to_numpy()[:, None])
    spread = distances[codes, np.arange(len(codes))].mean() * tuning.TAIL_STRETCH + TINY
    proba = softmax(np.log(is_right.sum(axis=1, keepdims=True) + TINY) - distances / spread)
    return float(np.log((proba * is_right).sum(axis=0) + TINY).sum(dtype=float))


def _with_soft_borders(proba: np.ndarray, record: Record) -> float:
    """Return the log likelihood of the labels, once the surroundings are softened and shifted."""
    logs, is_right, (n_classes, n_rows) = np.log(proba + TINY), record.likelihood(None), proba.shape
    # Each class has a bias. A grade also has a slope along the mean grade. That fits any two kinds
    # of rows exactly, since nothing could tell their overlap from noise.
    terms = np.ones((1, n_rows), np.float32)
    if record.steps is not None:
        mean = record.steps[record.steps.sum(axis=1).argmax()].astype(np.float32) @ proba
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
        loss, np.append(power, start), bounds=[(0, None)] + [(None, None)] * start.size,
        jac=True, method="L-BFGS-B", options={"ftol": 0.01 / n_rows, "maxiter": 30},
    )  # fmt: skip
    return float(-n_rows * found.fun)
