"""The measures that a verdict can rest on."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from hostile_filter._targets.numbers import bounded

# A tree is certain and wrong now and then; unbounded, those few rows would be all of its log loss.
MIN_PROBABILITY = 1e-3


@dataclass(frozen=True)
class Metric:
    title: str
    # Takes the class probabilities and the class codes.
    compute: Callable[[np.ndarray, np.ndarray], float]
    # 1 where higher is better, and -1 where lower is.
    sign: int = 1
    needs_probabilities: bool = True

    @property
    def heading(self) -> str:
        return self.title[0].upper() + self.title[1:]


def balanced_accuracy(proba: np.ndarray, codes: np.ndarray) -> float:
    right = proba.argmax(axis=1) == codes
    return float(np.mean([right[codes == label].mean() for label in np.unique(codes)]))


def auc(is_member: np.ndarray, scores: np.ndarray) -> float:
    """scikit-learn spends a millisecond on checks for each class, which adds up to many seconds."""
    others, own = np.sort(scores[~is_member]), scores[is_member]
    below = others.searchsorted(own, "left") + others.searchsorted(own, "right")
    return float(below.mean() / 2 / len(others))


def average_precision(is_member: np.ndarray, scores: np.ndarray) -> float:
    own = np.sort(scores[is_member])
    found, flagged = (len(each) - each.searchsorted(own) for each in (own, np.sort(scores)))
    return float((found / flagged).mean())


def _one_against_the_rest(score: Callable[..., float]) -> Callable[[np.ndarray, np.ndarray], float]:
    """Average over the classes or, with two, take the rarer one."""

    def compute(proba: np.ndarray, codes: np.ndarray) -> float:
        present, sizes = np.unique(codes, return_counts=True)
        if len(present) == 1:  # A fold of whole groups can hold one class; nothing is ranked.
            return 0.5
        chosen = present[[sizes.argmin()]] if proba.shape[1] == 2 else present
        return float(np.mean([score(codes == label, proba[:, label]) for label in chosen]))

    return compute


def _brier(proba: np.ndarray, codes: np.ndarray) -> float:
    """Halved, so that with two classes it is the usual mean squared error of one probability."""
    return float(((proba**2).sum(axis=1) - 2 * _own(proba, codes) + 1).mean() / 2)


def _log_loss(proba: np.ndarray, codes: np.ndarray) -> float:
    return float(-np.log(_own(proba, codes).clip(MIN_PROBABILITY)).mean())


def _own(proba: np.ndarray, codes: np.ndarray) -> np.ndarray:
    return proba[np.arange(len(codes)), codes]


def _of_misses(title: str, summary: Callable[[np.ndarray], float]) -> Metric:
    return Metric(
        title, lambda p, y: float(summary(np.abs(p - bounded(y)))), -1, needs_probabilities=False
    )


# The keys are the JSON's field names.
METRICS = {
    "balanced_accuracy": Metric("balanced accuracy", balanced_accuracy, needs_probabilities=False),
    "accuracy": Metric(
        "accuracy", lambda p, y: float((p.argmax(axis=1) == y).mean()), needs_probabilities=False
    ),
    "auc": Metric("AUC", _one_against_the_rest(auc)),
    "average_precision": Metric("average precision", _one_against_the_rest(average_precision)),
    "brier": Metric("Brier score", _brier, sign=-1),
    "log_loss": Metric("log loss", _log_loss, sign=-1),
}
# These take the predicted numbers and the given ones.
NUMBER_METRICS = {
    "mean_error": _of_misses("mean absolute error", np.mean),
    "median_error": _of_misses("median absolute error", np.median),
    "rms_error": _of_misses("root mean squared error", lambda each: np.sqrt(np.mean(each**2))),
}
ALL_METRICS = METRICS | NUMBER_METRICS


def key_of(metric: str) -> str:
    return metric.replace("-", "_")


def shown_keys(metric: str) -> tuple[str, str]:
    """Return the keys of the verdict's metric, and of the one that is shown beside it."""
    if (key := key_of(metric)) in METRICS:
        return key, "log_loss"
    return key, "mean_error" if key == "median_error" else "median_error"
