"""Evidence from free text: a ridge regression and naive Bayes on its TF-IDF weights."""

from typing import Any

import numpy as np

from hostile_filter._evidence.folds import FOLDS, split
from hostile_filter._evidence.interface import Context, Rows, StoredEvidence
from hostile_filter._runtime.arrays import softmax
from hostile_filter._runtime.threads import run_all

RIDGE, STEPS = 2.0, 8
TRAINING_ROWS = 50_000
# A small table is cut into more folds, so that each model sees nearly all of it.
SMALL_TABLE = 10_000
# The regression estimates probabilities, but may stray below zero.
FLOOR = 0.1
# Naive Bayes adds this much to each weight's sum in the average class.
SMOOTHING = 0.3


def gather_text(rows: Rows, context: Context) -> StoredEvidence | None:
    if rows.text is None:
        return None
    n_folds = 2 * FOLDS if rows.n_voters <= SMALL_TABLE else FOLDS

    def predict(fold: tuple[np.ndarray, np.ndarray]) -> np.ndarray:
        training, held_out = fold
        known = rows.text[training], rows.codes[training], len(rows.prior)
        judged = rows.text[np.flatnonzero(held_out)]
        by_ridge, by_bayes = judged @ fit_ridge(*known), judged @ fit_naive_bayes(*known)
        # Naive Bayes is too sure of itself, by an amount that differs from text to text.
        return np.array([by_ridge, by_bayes / (by_bayes.std() or 1)])

    folds = split(rows, n_folds, TRAINING_ROWS, context.rng)
    sums, votes = np.zeros((2, len(rows.points), len(rows.prior)), np.float32), 0
    for (_, held_out), own in zip(
        folds, run_all(predict, folds, context.n_jobs, "Learning from text"), strict=True
    ):
        sums[:, held_out] += own
        votes = votes + held_out
    offsets, log_odds = sums / np.reshape(votes, (-1, 1))
    as_probability = np.maximum(rows.prior + offsets, 0) + FLOOR * rows.prior
    as_logits = (softmax((each + np.log(rows.prior)).T).T for each in (4 * offsets, log_odds))
    return StoredEvidence.of(as_probability, *as_logits)


def fit_naive_bayes(text: Any, codes: np.ndarray, n_classes: int) -> np.ndarray:
    """Return [feature, class] log odds against the average class."""
    sums = text.T @ np.eye(n_classes, dtype=np.float32)[codes]
    totals = sums.sum(axis=0)
    # Smoothing in proportion to each class's total keeps unseen words from favouring a small one.
    logs = np.log(sums / totals.clip(1e-9) + SMOOTHING * n_classes / max(totals.sum(), 1e-9))
    return np.asarray(logs - logs.mean(axis=1, keepdims=True))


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
