"""Which rows a person should check."""

from collections.abc import Callable
from functools import partial

import numpy as np
import pandas as pd

from hostile_filter import _tuning as tuning
from hostile_filter._model.scored_table import ScoredTable
from hostile_filter._model.settings import Settings

GOLDEN_STEP = (np.sqrt(5) - 1) / 2


def sampler(scored: ScoredTable, settings: Settings) -> Callable[[int], np.ndarray]:
    """Return what draws a number of rows to check. A copy is settled with its original."""
    scores, is_open = scored.scores, np.zeros(len(scored.table.rows), bool)
    is_open[scored.table.originals] = ~scores.checked[scored.table.originals]
    seed = int(settings.generator().integers(2**31))
    return partial(_draw, scores.hostility, scores.codes, is_open, seed)


def _draw(
    hostility: np.ndarray, codes: np.ndarray, is_open: np.ndarray, seed: int, count: int
) -> np.ndarray:
    """Draw from the open rows, the more often the more doubtful a row is.

    Golden-ratio steps along the rows, sorted by class and hostility, make every start of the list
    an even sample. The steps do not depend on the answers, so a later round goes on with the list.
    """
    rng, order = np.random.default_rng(seed), np.lexsort((hostility, codes))
    reach = np.cumsum(np.sqrt(hostility * (1 - hostility))[order] + tuning.LEAST_DRAW_WEIGHT)
    n_steps = 4 * (min(count, len(codes)) + int((~is_open).sum()))
    steps = (rng.random() + GOLDEN_STEP * np.arange(n_steps)) % 1
    drawn = pd.unique(order[np.searchsorted(reach, steps * reach[-1])])
    if is_open[drawn].sum() < count:
        drawn = pd.unique(np.append(drawn, rng.permutation(len(codes))))
    return drawn[is_open[drawn]][:count]
