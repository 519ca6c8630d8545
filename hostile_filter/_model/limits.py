"""When the features say too little for the labels to be judged."""

import numpy as np

from hostile_filter._messages import Notice, quoted

# The surroundings must beat the class priors by this many nats in all before they are believed.
# Shuffled labels reach it less than once in a thousand tables.
MIN_LOG_LIKELIHOOD_GAIN = 10.0
# A class's cores are the rows that look most like it, these shares of its size in number.
CORES = (0.25, 0.5)
# The class is told apart if it leads in a core, or holds this share of it.
MIN_CORE_PURITY = 0.4


def separable_classes(
    true_class_proba: np.ndarray, codes: np.ndarray, log_likelihood_gain: float
) -> np.ndarray:
    """Say for each class whether the features set it apart at all."""
    separable = np.zeros(true_class_proba.shape[1], bool)
    if log_likelihood_gain < MIN_LOG_LIKELIHOOD_GAIN:
        return separable
    for label, size in enumerate(np.bincount(codes)):
        likeness = true_class_proba[:, label]
        places = [-max(int(size * core), min(size, 5)) for core in CORES]
        for cut in np.partition(likeness, places)[places]:
            counts = np.bincount(codes[likeness >= cut], minlength=len(separable))
            separable[label] |= counts[label] >= min(MIN_CORE_PURITY * counts.sum(), counts.max())
    return separable


def inseparable_notices(classes: np.ndarray, separable: np.ndarray) -> list[Notice]:
    if not separable.any():
        text = (
            "Cannot tell which labels are wrong: the features say little about the labels. "
            "No row is treated as an error."
        )
        return [Notice("cannot-tell", text)]
    if not separable.all():
        text = (
            f"Cannot tell which labels are wrong in class {quoted(classes[~separable])}: too rare, "
            "or too like the other classes. Those rows are not treated as errors."
        )
        return [Notice("cannot-tell-class", text)]
    return []
