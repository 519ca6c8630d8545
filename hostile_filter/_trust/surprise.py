"""Whether a batch holds more of something than chance would give it."""

from typing import Any

import numpy as np
from scipy.special import rel_entr

from hostile_filter import _tuning as tuning


def beyond_chance(share: Any, n_rows: Any, usual: Any, n_usual: Any, n_tests: int = 1) -> Any:
    """A one-sided G-test of a share of `n_rows` against the `usual` share of `n_usual` others.

    >>> [bool(beyond_chance(count / 30, 30, 0.01, 1_000)) for count in (2, 6)]
    [False, True]
    """
    share, usual = np.clip(share, 0, 1), np.clip(usual, 0, 1)
    pooled = (share * n_rows + usual * n_usual) / np.maximum(n_rows + n_usual, 1e-9)
    pooled = np.clip(pooled, 1e-12, 1 - 1e-12)

    def nats(own: Any) -> Any:
        return rel_entr(own, pooled) + rel_entr(1 - own, 1 - pooled)

    surprise = n_rows * nats(share) + n_usual * nats(usual)
    return (share > usual) & (surprise > tuning.CHANCE_BAR + np.log(n_tests))
