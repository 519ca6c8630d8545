"""Can noise be told from overlap at all, where a few categories make only a few kinds of row?

Nothing can lie between two categories, so a sharp border there is no sign of noise. Each kind of
row may have its own mix of true classes, and noise between pairs of classes fits any such mix. Only
noise that is slight, or that is spread evenly over many kinds, stands out from that account.
"""

import numpy as np
import pandas as pd
from scipy.special import expit

from hostile_filter import _tuning as tuning
from hostile_filter._evidence.sources import AllEvidence

# The even rates that are tried, and the rows of the whole table with which each kind may start.
RATES, IMAGINARY_ROWS = np.geomspace(0.005, 0.5, 20)[:, None], np.array([[0.3], [1], [3]])


def chance_to_discern_noise(evidence: AllEvidence, proba: np.ndarray) -> float:
    """`proba` holds the surroundings of the evidence's sample."""
    rows, kinds = evidence.rows, _kinds_of_row(evidence)
    # Grades have their order to go by.
    if rows.ranks is not None or 2 * kinds.max() > len(kinds):
        return 1
    codes, n_classes = rows.codes[evidence.sample], len(rows.prior)
    own = proba[np.arange(len(codes)), codes].astype(float)
    even = np.log((1 - RATES) * own + RATES * (1 - own) / (n_classes - 1)).sum(axis=1)
    # Each label is predicted from the others of its kind.
    pairs = pd.factorize(kinds * n_classes + codes)[0]
    alike, others = (np.bincount(each)[each] - 1 for each in (pairs, kinds))
    mixed = np.log((alike + IMAGINARY_ROWS * rows.prior[codes]) / (others + IMAGINARY_ROWS))
    gain = rows.row_weight(len(codes)) * (even.max() - mixed.sum(axis=1).max())
    bar = tuning.OVERLAP_BAR * (RATES[even.argmax(), 0] - tuning.SLIGHT_OVERLAP)
    return float(expit(gain - bar))


def _kinds_of_row(evidence: AllEvidence) -> np.ndarray:
    """Give one number to the rows that agree wherever a coordinate says anything of the labels."""
    relevance = evidence.relevance
    best = np.argsort(-relevance, kind="stable")[: tuning.WIDE]
    best = best[relevance[best] >= tuning.TELLING * relevance.max()]
    cells = evidence.rows.points[np.ix_(evidence.sample, best)]
    sums = (cells * np.random.default_rng(0).random(len(best))).sum(axis=1)
    return np.asarray(pd.factorize(sums)[0])
