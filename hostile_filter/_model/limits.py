"""When the features say too little for labels to be judged, or for the noise rate to be trusted."""

import numpy as np

from hostile_filter._messages import Notice, quoted
from hostile_filter._model.pool import Pool

# The surroundings must beat the class priors by this many nats in all before they are believed.
# Shuffled labels reach it less than once in a thousand tables.
MIN_LOG_LIKELIHOOD_GAIN = 10.0
# A class's cores are the rows that look most like it, these shares of its size in number.
INNER_CORE, OUTER_CORE = 0.25, 0.5
# The class is told apart if it leads in a core, or holds this share of it.
MIN_CORE_PURITY = 0.4
# A class keeps its rows if it is small beside the average class, is seldom certain anywhere, and
# the noise that seems to flow into it is slight.
SMALL_CLASS, SELDOM_CERTAIN, SLIGHT_NOISE = 0.5, 0.85, 0.05
# The rate means little if the cores are this impure, and this many times more so than it says.
MIN_IMPURITY, MAX_IMPURITY_OVER_RATE = 0.08, 2.5

CANNOT_TELL, CANNOT_TELL_CLASS = "cannot-tell", "cannot-tell-class"


def core(likeness: np.ndarray, size: int, share: float) -> np.ndarray:
    """Return the rows that look most like a class of this size."""
    place = -max(int(size * share), min(size, 5), 1)
    return np.flatnonzero(likeness >= np.partition(likeness, place)[place])


def core_labels(proba: np.ndarray, codes: np.ndarray, share: float = INNER_CORE) -> np.ndarray:
    """Return the share of each label in each class's core, as [class, label]."""
    sizes = np.bincount(codes, minlength=proba.shape[1])
    cores = (core(likeness, size, share) for likeness, size in zip(proba.T, sizes, strict=True))
    return np.array([np.bincount(codes[rows], minlength=len(sizes)) / len(rows) for rows in cores])


def impurity(cores: np.ndarray, prior: np.ndarray) -> float:
    """Return the noise rate, were every other label in a core wrong."""
    return float(prior @ (1 - cores.diagonal()))


def separable_classes(proba: np.ndarray, codes: np.ndarray, pool: Pool) -> np.ndarray:
    """Say for each class whether the features set it apart well enough to judge its labels."""
    separable = np.zeros(proba.shape[1], bool)
    if pool.log_likelihood_gain < MIN_LOG_LIKELIHOOD_GAIN:
        return separable
    for share in (INNER_CORE, OUTER_CORE):
        cores = core_labels(proba, codes, share)
        separable |= cores.diagonal() >= np.minimum(MIN_CORE_PURITY, cores.max(axis=1))
    return separable


def overlapped_classes(proba: np.ndarray, pool: Pool) -> np.ndarray:
    """Mark the small classes whose stray rows are more likely real than wrong."""
    balance, n_classes = proba.mean(axis=0, dtype=float), proba.shape[1]
    certainty = np.einsum("rc,rc->c", proba, proba) / len(proba) / balance
    inflow = (balance @ pool.noise - balance * pool.noise.diagonal()) / (1 - balance + 1e-12)
    return (
        (pool.prior < SMALL_CLASS / n_classes)
        & (certainty < SELDOM_CERTAIN)
        & (inflow * (n_classes - 1) < SLIGHT_NOISE)
    )


def limit_notices(
    classes: np.ndarray, separable: np.ndarray, rate: float, core_impurity: float
) -> list[Notice]:
    if not separable.any():
        text = (
            "Cannot tell which labels are wrong: the features say little about the labels. "
            "Every row gets an error probability of 0."
        )
        return [Notice(CANNOT_TELL, text)]
    notices = []
    if core_impurity > max(MIN_IMPURITY, MAX_IMPURITY_OVER_RATE * rate):
        text = (
            f"Cannot tell how many labels are wrong: even among the rows most typical of a class, "
            f"{core_impurity:.0%} have another label. That may be overlap, or it may be errors."
        )
        notices.append(Notice(CANNOT_TELL, text))
    if not separable.all():
        text = (
            f"Cannot tell which labels are wrong in class {quoted(classes[~separable])}: too rare, "
            "or too like the other classes. Those rows get an error probability of 0."
        )
        notices.append(Notice(CANNOT_TELL_CLASS, text))
    return notices


def can_tell(notices: list[Notice]) -> bool:
    return all(notice.code != CANNOT_TELL for notice in notices)


def doubts_first(notices: list[Notice]) -> list[Notice]:
    return sorted(notices, key=lambda notice: notice.code != CANNOT_TELL)
