"""Each row's scores with the doubts laid beside them, and the kind of row that makes it."""

from dataclasses import dataclass
from enum import StrEnum
from typing import TYPE_CHECKING

import numpy as np

from hostile_filter import _tuning as tuning
from hostile_filter._decision.conflicts import tied_rows
from hostile_filter._decision.settings import LIKELY
from hostile_filter._model.scores import Scores
from hostile_filter._tables.duplicates import Twins
from hostile_filter._trust.doubt import Doubt

if TYPE_CHECKING:
    from hostile_filter._decision.decision import Decision


class Kind(StrEnum):
    MISLABELLED = "likely mislabelled"
    CONTRADICTED = "contradicted"
    AMBIGUOUS = "ambiguous"
    FINE = "looks right"
    UNKNOWN = "cannot tell"
    UNLABELLED = "no label"
    CHECKED_RIGHT = "checked and right"
    CHECKED_WRONG = "checked and wrong"


@dataclass(frozen=True)
class Assessment(Scores):
    # A doubt says that the scores cannot speak for the row.
    unknown: np.ndarray
    # Its label ties for the lead among identical rows, so none of those is the likely error.
    tied: np.ndarray
    # It belongs to rows that may be rare but true.
    exceptional: np.ndarray
    # Few similar rows have its label, and far fewer than the table as a whole would suggest.
    isolated: np.ndarray

    @classmethod
    def beside(
        cls,
        scores: Scores,
        doubts: list[Doubt],
        twins: Twins,
        prior: np.ndarray,
        exceptional: np.ndarray,
    ) -> "Assessment":
        """`prior` holds each class's share of the rows that the model learnt from."""
        unknown = np.isin(scores.codes, [code for doubt in doubts for code in doubt.classes])
        unknown[[row for doubt in doubts for row in doubt.rows]] = True
        least_hostility = 1 - np.minimum(tuning.CONTRADICTED, prior / 2)
        return cls(
            **vars(scores),
            unknown=unknown,
            tied=tied_rows(twins, scores.codes),
            exceptional=exceptional,
            isolated=scores.hostility >= least_hostility[scores.codes],
        )

    @property
    def doubted(self) -> np.ndarray:
        return (self.unknown | self.tied | self.exceptional) & ~self.checked

    @property
    def grounds(self) -> np.ndarray:
        """The probability that a threshold is held against."""
        return self.error_probability

    @property
    def is_wrong(self) -> np.ndarray:
        """Marks the labels that were found wrong, or are likely wrong with no doubt about it."""
        return (self.grounds >= LIKELY) & ~self.doubted

    @property
    def mislabelled(self) -> np.ndarray:
        return self.is_wrong & ~self.checked

    @property
    def contradicted(self) -> np.ndarray:
        """Marks the unchecked rows whose label the features clearly speak against."""
        return self.mislabelled | (self.isolated & self.ambiguous)

    @property
    def ambiguous(self) -> np.ndarray:
        is_suspect = (self.hostility >= LIKELY) | (self.grounds >= LIKELY)
        return is_suspect & ~(self.is_wrong | self.checked | self.unknown)

    @property
    def suggested(self) -> np.ndarray:
        return np.where(self.is_wrong, self.rival, self.codes)

    @property
    def confidence(self) -> np.ndarray:
        """The probability of each row's suggested label."""
        return np.where(self.is_wrong, self.rival_probability, 1 - self.error_probability)

    def after(self, decision: "Decision") -> np.ndarray:
        """Return each row's class, number or tags once the decision is carried out."""
        return decision.codes

    def kind(self, row: int) -> Kind:
        one = self.take(np.array([row]))
        if one.checked:
            return Kind.CHECKED_WRONG if one.is_wrong else Kind.CHECKED_RIGHT
        if one.unknown:
            return Kind.UNKNOWN
        if one.contradicted:
            return Kind.MISLABELLED if one.is_wrong else Kind.CONTRADICTED
        return Kind.AMBIGUOUS if one.ambiguous else Kind.FINE

    def by_suspicion(self, rows: np.ndarray) -> np.ndarray:
        return rows[np.lexsort((-self.hostility[rows], -self.error_probability[rows]))]

    def suspects(self, top: int | None = None, any_kind: bool = False) -> np.ndarray:
        """Return the mislabelled and the ambiguous rows, or any, the likeliest wrong first."""
        listed = ~self.checked if any_kind else self.mislabelled | self.ambiguous
        return self.by_suspicion(np.flatnonzero(listed))[:top]
