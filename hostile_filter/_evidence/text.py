"""Evidence from free text: a ridge regression of the classes on its TF-IDF weights."""

from typing import Any

import numpy as np

from hostile_filter._evidence.folds import FOLDS, split
from hostile_filter._evidence.interface import Context, Rows, StoredEvidence
from hostile_filter._runtime import run_all, softmax

RIDGE, STEPS = 2.0, 8
TRAINING_ROWS = 50_000
# A small table is cut into more folds, so that each model sees nearly all of it.
SMALL_TABLE = 10_000
# The regression estimates probabilities, but may stray below zero.
FLOOR = 0.1


def gather_text(rows: Rows, context: Context) -> StoredEvidence | None:
    if rows.text is None:
        return None
    n_folds = 2 * FOLDS if rows.n_voters <= SMALL_TABLE else FOLDS

    def predict(fold: tuple[np.ndarray, np.ndarray]) -> np.ndarray:
        training, held_out = fold
        weights = fit_ridge(rows.text[training], rows.codes[training], len(rows.prior))
        return np.asarray(rows.text[np.flatnonzero(held_out)] @ weights)

    folds = split(rows, n_folds, TRAINING_ROWS, context.rng)
    offsets, votes = np.zeros((len(rows.points), len(rows.prior)), np.float32), 0
    for (_, held_out), own in zip(
        folds, run_all(predict, folds, context.n_jobs, "Learning from text"), strict=True
    ):
        offsets[held_out] += own
        votes = votes + held_out
    offsets /= np.reshape(votes, (-1, 1))
    as_probability = np.maximum(rows.prior + offsets, 0) + FLOOR * rows.prior
    as_logit = softmax((4 * offsets + np.log(rows.prior)).T).T
    return StoredEvidence.of(as_probability, as_logit)


def fit_ridge(text: Any, codes: np.ndarray, n_classes: int) -> np.ndarray:
    """Return [feature, class] weights that predict each class's offset from its prior.

    Conjugate gradients solve the dual problem, for all classes at once. A few steps are enough,
    since stopping early only shrinks the weights a little more.
    """
    residual = np.eye(n_classes, dtype=np.float32)[codes]
    residual -= residual.mean(axis=0)
    direction, size = residual.copy(), (residual**2).sum(axis=0)
    weights = np.zeros((text.shape[1], n_classes), np.float32)
    for _ in range(STEPS):
        in_features = text.T @ direction
        moved = text @ in_features + RIDGE * direction
        step = size / np.maximum((direction * moved).sum(axis=0), 1e-20)
        weights += step * in_features
        residual -= step * moved
        before, size = size, (residual**2).sum(axis=0)
        direction = residual + size / np.maximum(before, 1e-20) * direction
    return weights
