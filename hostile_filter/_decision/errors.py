"""How likely each label is to be wrong, and when that cannot be told."""

from dataclasses import dataclass

import numpy as np

from hostile_filter._messages import quoted
from hostile_filter._runtime import slices
from hostile_filter._tables.duplicates import label_counts
from hostile_filter._tables.labels import Labels
from hostile_filter.measures._hostility.estimate import Estimate

# The surroundings must beat the class priors by this many nats in all before they are believed.
# Shuffled labels reach it less than once in a thousand tables.
MIN_EVIDENCE = 10.0
# A class's cores are the rows that look most like it, these shares of its size in number.
CORES = (0.25, 0.5)
# The class is told apart if it leads in a core, or holds this share of it.
MIN_CORE_PURITY = 0.4
EVEN_SPLIT_CAP = 0.49


@dataclass(frozen=True)
class Diagnosis:
    """One entry a row; `distinct` has one a class, and is False where nothing can be told."""

    hostility: np.ndarray
    error_probability: np.ndarray
    suggested: np.ndarray
    confidence: np.ndarray
    distinct: np.ndarray
    notices: list[str]

    @property
    def noise_rate(self) -> float:
        return float(self.error_probability.mean())


def diagnose(found: Estimate) -> Diagnosis:
    labels, hostility = found.labels, found.hostility()
    if found.ensemble is None or found.truth is None:
        # The paper has no noise model: hostility stands in for the probability.
        error = hostility.copy()
        _spare_even_splits(error, labels.codes, len(labels.classes), *found.twins)
        suggested = np.where(error >= 0.5, found.shares.argmax(axis=1), labels.codes)
        confidence = found.shares[np.arange(len(suggested)), suggested]
        everything = np.ones(len(labels.classes), bool)
        return Diagnosis(hostility, error, suggested, confidence, everything, [])

    pool = found.ensemble.pool
    distinct = distinct_classes(found.truth, labels, pool.evidence)
    judged = judge(found.truth, labels.codes, pool.noise, distinct, found.twins)
    return Diagnosis(hostility, *judged, distinct, cannot_tell(labels.classes, distinct))


def cannot_tell(classes: np.ndarray, distinct: np.ndarray) -> list[str]:
    if not distinct.any():
        return [
            "Cannot tell which labels are wrong: the features say little about the labels. "
            "No row is treated as an error."
        ]
    if not distinct.all():
        return [
            f"Cannot tell which labels are wrong in class {quoted(classes[~distinct])}: too rare, "
            "or too like the other classes. Those rows are not treated as errors."
        ]
    return []


def distinct_classes(truth: np.ndarray, labels: Labels, evidence: float) -> np.ndarray:
    """Say for each class whether the features set it apart at all."""
    distinct = np.zeros(len(labels.classes), bool)
    if evidence < MIN_EVIDENCE:
        return distinct
    for label, size in enumerate(labels.sizes):
        likeness = truth[:, label]
        places = [-max(int(size * core), min(size, 5)) for core in CORES]
        for cut in np.partition(likeness, places)[places]:
            counts = np.bincount(labels.codes[likeness >= cut], minlength=len(distinct))
            distinct[label] |= counts[label] >= min(MIN_CORE_PURITY * counts.sum(), counts.max())
    return distinct


def judge(
    truth: np.ndarray,
    codes: np.ndarray,
    noise: np.ndarray,
    distinct: np.ndarray,
    twins: tuple[np.ndarray, np.ndarray],
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Apply Bayes' rule. Return the error probability, the suggested class and its probability."""
    error, confidence = np.empty(len(codes)), np.empty(len(codes))
    suggested = np.empty_like(codes)
    # A class that cannot be told apart neither loses rows nor is offered as their true class.
    to_label = np.where(np.outer(distinct, distinct), noise.T, np.eye(len(noise)))
    for block in slices(len(codes), 300_000 // len(noise)):
        own = (np.arange(block.stop - block.start), codes[block])
        posterior = truth[block] * to_label[codes[block]]
        posterior /= (posterior @ np.ones(len(noise)))[:, None]
        posterior[own] = 0
        # Summing the other classes keeps small probabilities apart, which 1 - p would not.
        error[block] = posterior @ np.ones(len(noise))
        suggested[block] = posterior.argmax(axis=1)
        confidence[block] = posterior[own[0], suggested[block]]
    _spare_even_splits(error, codes, len(noise), *twins)
    error = error.clip(0, 1)
    trusted = error < 0.5
    return error, np.where(trusted, codes, suggested), np.where(trusted, 1 - error, confidence)


def _spare_even_splits(
    error: np.ndarray, codes: np.ndarray, n_classes: int, rows: np.ndarray, groups: np.ndarray
) -> None:
    """Where labels tie for the lead among identical rows, none of them is the likely error."""
    counts = label_counts(groups, codes[rows], n_classes)
    leading = counts == counts.max(axis=1, keepdims=True)
    split = rows[leading[groups, codes[rows]] & (leading.sum(axis=1) > 1)[groups]]
    error[split] = np.minimum(error[split], EVEN_SPLIT_CAP)
