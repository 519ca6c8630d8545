"""The stretch of time in which labels went wrong more often."""

import numpy as np

from hostile_filter import _tuning as tuning
from hostile_filter._targets.votes import Votes

# A default that was left in place becomes one of the commonest labels.
MOST_DEFAULTS = 8


def bad_stretch(votes: Votes, expected: np.ndarray) -> np.ndarray:
    """Mark the votes of the stretch, if there is one. `expected` is each vote's probability.

    In the stretch, some of the votes are taken to be random, or to be one default label.
    """
    marked = np.zeros(len(votes.codes), np.intp)
    if (times := votes.times) is None:
        return marked
    timed = np.flatnonzero(~np.isnan(times))
    # Votes of one moment have no order, so they stay together.
    moments = np.unique(times[timed], return_inverse=True)[1]
    codes, expected = votes.codes[timed], expected[timed]
    defaults = np.argsort(-np.bincount(codes))[:MOST_DEFAULTS]
    habits = [1 / len(votes.classes), *(codes == default for default in defaults)]
    # Among more stretches, chance finds a stranger one.
    best = np.log(len(habits) * (moments.max(initial=0) + 1)) + tuning.CHANCE_BAR
    for habit in habits:
        for share in tuning.CARELESS_SHARES:
            gains = np.bincount(moments, np.log(1 - share + share * habit / expected))
            totals = np.append(0, gains.cumsum())
            rises = totals - np.minimum.accumulate(totals)
            if rises[stop := rises.argmax()] > best:
                best = rises[stop]
                marked[timed] = (moments >= totals[:stop].argmin()) & (moments < stop)
    return marked * (not marked[timed].all())
