"""What a source of evidence is given, and what it gives back."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, Protocol

import numpy as np

from hostile_filter._tables.groups import Groups


@dataclass(frozen=True)
class Rows:
    """Encoded rows. The first `len(codes)` are the voters; any others are only judged by them."""

    points: np.ndarray
    codes: np.ndarray
    prior: np.ndarray
    # The voters' groups. No row may be judged by anything that has seen its group's labels.
    groups: np.ndarray | None = None
    # How many voters are worth one independent row.
    redundancy: float = 1
    # For all rows, where the table has them: TF-IDF weights, and the caller's probabilities.
    text: Any = None
    proba: np.ndarray | None = None

    def in_groups(self, groups: Groups | None) -> "Rows":
        if groups is None:
            return self
        return replace(self, groups=groups.codes, redundancy=groups.redundancy(self.codes))

    @property
    def n_voters(self) -> int:
        return len(self.codes)


@dataclass(frozen=True)
class Fold:
    """Rows to learn from, and the rows that what is learnt may judge: those marked, or all."""

    training_rows: np.ndarray
    held_out: np.ndarray | None
    # From the training rows: how surely each coordinate matters, and the coordinates best first.
    relevance: np.ndarray
    ranking: np.ndarray

    def judges(self, positions: np.ndarray) -> np.ndarray | slice:
        """Return the indices of the positions that this fold may judge."""
        if self.held_out is None:
            return slice(None)
        return np.flatnonzero(self.held_out[positions])


@dataclass(frozen=True)
class Context:
    """What sources share. Draw seeds from `rng` before work goes to threads."""

    sigma: float
    n_layers: int
    n_jobs: int | None
    rng: np.random.Generator
    # Each deal is a list of folds that together judge every row.
    deals: Sequence[Sequence[Fold]]
    # The view to spend most effort on, where a fitted pool already expects one.
    favoured: str | None = None


class Evidence(Protocol):
    @property
    def broad(self) -> list[int]:
        """The channels that rest on so many rows that a row's near copies cannot sway them."""

    def shares(self, positions: np.ndarray) -> np.ndarray:
        """Return positive class shares as [channel, row, class], blind to each row's own label."""


@dataclass(frozen=True)
class StoredEvidence:
    """Evidence that is worked out for all rows at once."""

    channels: np.ndarray

    @classmethod
    def of(cls, *channels: np.ndarray) -> "StoredEvidence":
        """Take positive weights as [row, class], which need not sum to 1."""
        return cls(
            np.array([each / each.sum(axis=1, keepdims=True) for each in channels], np.float32)
        )

    @property
    def broad(self) -> list[int]:
        return []

    def shares(self, positions: np.ndarray) -> np.ndarray:
        return self.channels[:, positions]


# A source returns None where the table has no column of the kind that it reads.
Source = Callable[[Rows, Context], Evidence | None]
