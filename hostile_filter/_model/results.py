"""The result of scoring a table."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial

import numpy as np

from hostile_filter._messages import Notice, counted, listed
from hostile_filter._model.noise_model import NoiseModel
from hostile_filter._model.scores import Scores
from hostile_filter._model.settings import Settings
from hostile_filter._model.spot_check import rows_to_check
from hostile_filter._model.teaching import Pupil
from hostile_filter._partitions.hierarchy import Hierarchy
from hostile_filter._tables.table import Table


@dataclass(frozen=True)
class Surroundings:
    """Where the rows lie, for explanations and for hostility by layer."""

    # The voters' points come first. The voters are the table's originals, or the reference's.
    points: np.ndarray
    voters: Table
    # Each row's place among the points; None where that is the row's own number.
    places: np.ndarray | None
    # The weight of each coordinate in a squared distance.
    relevance: np.ndarray
    # The paper's hierarchy, or one that stands for the ensemble's.
    hierarchy: Hierarchy
    n_layers: int
    shares_at: Callable[[np.ndarray], np.ndarray]

    def place(self, rows: np.ndarray) -> np.ndarray:
        return rows if self.places is None else self.places[rows]

    def layer_shares(self, rows: np.ndarray) -> np.ndarray:
        """Return class shares as [layer, row, class], from near to far."""
        return self.shares_at(self.place(rows))


@dataclass(frozen=True, kw_only=True)
class Estimate:
    table: Table
    scores: Scores
    # The class shares around each row.
    shares: np.ndarray
    surroundings: Surroundings
    # What cannot be told, and why.
    notices: list[Notice] = field(default_factory=list)
    model: NoiseModel | None = None
    # The model before any lesson, which a review teaches after each answer.
    pupil: Pupil | None = None
    # The standard error of the noise rate, where checked rows support one.
    rate_deviation: float | None = None
    reference: Table | None = None
    # The rows that the reference also holds, and those that are unlike all of its rows.
    repeated: np.ndarray = field(default_factory=lambda: np.empty(0, int))
    unfamiliar: np.ndarray = field(default_factory=lambda: np.empty(0, int))

    @property
    def noise_rate(self) -> float:
        n_judged = len(self.table.rows) - int((~self.scores.checked[self.unfamiliar]).sum())
        return float(self.scores.error_probability.sum() / max(n_judged, 1))

    def sampler(self, settings: Settings) -> Callable[[int], np.ndarray]:
        """Return what draws a number of rows to check. A copy is settled with its original."""
        open_rows = ~self.scores.checked
        if self.table.copies:
            open_rows &= np.isin(np.arange(len(open_rows)), self.table.copies.originals)
        seed = int(settings.generator().integers(2**31))
        return partial(rows_to_check, self.scores.hostility, self.scores.codes, open_rows, seed)


def reference_notices(found: Estimate) -> list[Notice]:
    def rows(positions: np.ndarray) -> str:
        numbers = listed((found.table.rows[positions] + 1).tolist(), 5)
        return f"{counted(len(positions), 'row')} ({numbers}; counting from 1)"

    notices = []
    if len(found.repeated):
        text = (
            f"Already in the reference, in every used column: {rows(found.repeated)}. "
            "In a test set, such rows flatter a model that was trained on the reference."
        )
        notices.append(Notice("repeats-reference", text))
    if len(found.unfamiliar):
        text = (
            f"Unlike anything in the reference: {rows(found.unfamiliar)}. Their labels cannot be "
            "judged, so they are kept and left out of the noise rate."
        )
        notices.append(Notice("unlike-reference", text))
    return notices
