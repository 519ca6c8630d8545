"""What a source of evidence is given, and what it gives back."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Protocol

import numpy as np

from hostile_filter import _tuning as tuning
from hostile_filter._data.groups import Groups
from hostile_filter._runtime.arrays import row_sums

# From the positions of some rows to predictions, with channels on the first axis and rows next.
Predictor = Callable[[np.ndarray], np.ndarray]


@dataclass(frozen=True)
class Rows:
    """Encoded rows. The first `len(codes)` are the training rows; any others are only scored."""

    points: np.ndarray
    codes: np.ndarray
    prior: np.ndarray
    # The training rows' groups. No row may be scored by anything that has seen its group's labels.
    groups: np.ndarray | None = None
    # How many training rows are worth one independent row.
    redundancy: float = 1
    # Where the table has them: TF-IDF weights, and the caller's probabilities.
    text: Any = None
    proba: np.ndarray | None = None
    # Whether the points are the main directions of that text, and nothing else.
    is_text_alone: bool = False
    # Each class's place, where they are grades.
    ranks: np.ndarray | None = None
    # The coordinates that mark the missing cells of the number just before them.
    gap_marks: np.ndarray = field(default_factory=lambda: np.empty(0, int))
    # Whether the fewest hierarchies will do.
    is_quick: bool = False

    def in_groups(self, groups: Groups | None) -> "Rows":
        if groups is None:
            return self
        return replace(self, groups=groups.codes, redundancy=groups.redundancy(self.codes))

    @property
    def n_training(self) -> int:
        return len(self.codes)

    def shared_with_gap_marks(self, merits: np.ndarray) -> np.ndarray:
        """Let the mark of a number's missing cells matter at least as much as the number.

        Alone it may say nothing of the labels. But without it, a missing cell passes for a median.
        """
        shared, marks = merits.copy(), self.gap_marks
        shared[marks] = np.maximum(merits[marks], merits[marks - 1])
        return shared

    def row_weight(self, n_sampled: int) -> float:
        """A sample seldom holds two rows of one group, so its rows are worth more each."""
        return 1 / (1 + (self.redundancy - 1) * n_sampled / self.n_training)

    def affordable(self, n_folds: int) -> int:
        """Return how many hierarchies can score each row, if every fold needs its own."""
        width = max(1, max(self.points.shape[1], len(self.prior)) / tuning.WIDE)
        count = 0 if self.is_quick else tuning.EFFORT / (self.n_training * (1 + n_folds) * width)
        return int(np.clip(count, tuning.MIN_HIERARCHIES, tuning.MAX_HIERARCHIES))


@dataclass(frozen=True)
class Fold:
    """A model's training rows, and a mask of the rows that it may score. None stands for all."""

    training_rows: np.ndarray
    held_out: np.ndarray | None
    # From the training rows: how surely each coordinate matters, and the coordinates best first.
    relevance: np.ndarray
    ranking: np.ndarray

    def inputs(self, points: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray, float]:
        """Return the best columns' training cells, those columns, and their centre and size.

        The cells come centred, and at a mean squared length of 1.
        """
        columns = np.sort(self.ranking[: tuning.MAX_INPUTS])
        cells = some_cells(points, self.training_rows, columns)
        centre = cells.mean(axis=0, dtype=float).astype(np.float32)
        cells -= centre
        size = float(np.sqrt(np.einsum("ij,ij->", cells, cells, dtype=float) / len(cells))) or 1
        cells /= size
        return cells, columns, centre, size


@dataclass(frozen=True)
class Context:
    """What sources share. Draw seeds from `rng` before work goes to threads."""

    sigma: float
    n_layers: int
    n_jobs: int | None
    rng: np.random.Generator
    # As in repeated k-fold: each repeat is a list of folds that together score every row.
    repeats: Sequence[Sequence[Fold]]

    @property
    def few_folds(self) -> list[Fold]:
        """The folds for a smooth model, which varies little from repeat to repeat."""
        return [fold for repeat in self.repeats[:2] for fold in repeat]


class Evidence(Protocol):
    def shares(self, positions: np.ndarray) -> np.ndarray:
        """Return positive class shares as [channel, row, class], blind to each row's own label."""


# A source returns None where the table has no column of the kind that it reads.
Source = Callable[[Rows, Context], Evidence | None]


@dataclass(frozen=True)
class CrossFitted:
    """Evidence from one model for each fold, averaged over those that may score a row."""

    # Each model, from positions to [channel, row, class], beside the rows that it may score.
    models: Sequence[tuple[Predictor, np.ndarray | None]]

    def shares(self, positions: np.ndarray) -> np.ndarray:
        sums = None
        for predict, held_out in self.models:
            slots = slice(None) if held_out is None else np.flatnonzero(held_out[positions])
            predicted = predict(positions[slots])
            if sums is None:
                sums = np.zeros((len(predicted), len(positions), predicted.shape[2]), np.float32)
            sums[:, slots] += predicted
        assert sums is not None
        return sums / row_sums(sums)[..., None]


def some_cells(points: np.ndarray, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
    if len(columns) == points.shape[1]:  # Whole rows are faster to copy than single cells.
        return points.take(rows, axis=0)
    return points[np.ix_(rows, columns)]
