"""What a source of evidence is given, and what it gives back."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol

import numpy as np


@dataclass(frozen=True)
class Rows:
    """Encoded rows. The first `len(codes)` are the voters; any others are only judged by them."""

    points: np.ndarray
    codes: np.ndarray
    prior: np.ndarray

    @property
    def n_voters(self) -> int:
        return len(self.codes)


@dataclass(frozen=True)
class Context:
    """The settings that sources share. Draw seeds from `rng` before work goes to threads."""

    sigma: float
    n_layers: int
    n_jobs: int | None
    rng: np.random.Generator
    # The voters that the pool will be fitted on. Nothing that judges them may learn from them.
    pool_rows: np.ndarray


class Evidence(Protocol):
    def shares(self, positions: np.ndarray) -> np.ndarray:
        """Return positive class shares as [channel, row, class], blind to each row's own label."""

    def for_other_rows(self) -> "Source":
        """Return a source with the same channels that keeps what was learnt here, but no rows."""


# A source returns None for rows that it has nothing to say about.
Source = Callable[[Rows, Context], Evidence | None]
