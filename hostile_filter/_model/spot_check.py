"""Which rows to check, and what the checked ones can say about the noise rate."""

import numpy as np
import pandas as pd
from scipy.special import expit, logit

from hostile_filter._messages import Notice, counted
from hostile_filter._tables.checks import UNCHECKED

# Even the plainest row is drawn now and then: a systematic mistake looks plain.
LEAST_WEIGHT = 0.05
GOLDEN_STEP = (np.sqrt(5) - 1) / 2
# An interval needs this many checked rows, and this many from each half of the table by hostility.
MIN_CHECKED, MIN_PER_HALF = 20, 4
# The normal quantile for 90%, widened by a tenth because the logit is only an approximation.
REACH = 1.645 * 1.1


def rows_to_check(
    hostility: np.ndarray, codes: np.ndarray, open_rows: np.ndarray, seed: int, count: int
) -> np.ndarray:
    """Draw from the rows that `open_rows` marks, the more often the more doubtful a row is.

    Golden-ratio steps along the rows, sorted by class and hostility, make every start of the list
    an even sample. The steps do not depend on the answers, so a later round goes on with the list.
    """
    rng, order = np.random.default_rng(seed), np.lexsort((hostility, codes))
    reach = np.cumsum(np.sqrt(hostility * (1 - hostility))[order] + LEAST_WEIGHT)
    n_steps = 4 * (min(count, len(codes)) + int((~open_rows).sum()))
    steps = (rng.random() + GOLDEN_STEP * np.arange(n_steps)) % 1
    drawn = pd.unique(order[np.searchsorted(reach, steps * reach[-1])])
    if open_rows[drawn].sum() < count:
        drawn = pd.unique(np.append(drawn, rng.permutation(len(codes))))
    return drawn[open_rows[drawn]][:count]


def no_interval(hostility: np.ndarray, codes: np.ndarray, answers: np.ndarray) -> list[Notice]:
    """Say why the checked rows cannot support an interval, if they cannot."""
    checked = answers != UNCHECKED
    count, middle = int(checked.sum()), np.median(hostility)
    halves = hostility[checked] <= middle, hostility[checked] >= middle
    if checked.all():
        return []
    if count < MIN_CHECKED:
        why = f"{counted(count, 'row')} checked, and it takes {MIN_CHECKED}"
    elif min(half.sum() for half in halves) < MIN_PER_HALF:
        why = "the checked rows are no fair sample, as when only top suspects are checked"
    elif (answers != codes)[checked].all():
        why = "every checked row was wrong, so the rows that were found right seem to be missing"
    else:
        return []
    text = (
        f"No interval for the noise rate: {why}. Check the rows that `review`, `score --sample` "
        "or to_check() choose."
    )
    return [Notice("no-interval", text)]


def interval(rate: float, deviation: float | None) -> tuple[float, float] | None:
    """Return the 90% interval. On the logit's scale it stays between 0 and 1."""
    if deviation is None:
        return None
    if not 0 < rate < 1 or deviation == 0:
        return rate, rate
    margin = REACH * deviation / (rate * (1 - rate))
    return float(expit(logit(rate) - margin)), float(expit(logit(rate) + margin))
