"""What is known about each row's label, and Bayes' rule that gets there."""

from collections.abc import Callable
from dataclasses import dataclass, fields, replace
from enum import StrEnum

import numpy as np
import pandas as pd

from hostile_filter._runtime.arrays import slices
from hostile_filter._tables.checks import UNCHECKED
from hostile_filter._tables.duplicates import Twins, label_counts

# The highest error probability that is still no flag.
UNFLAGGED = 0.49


class Kind(StrEnum):
    MISLABELLED = "likely mislabelled"
    AMBIGUOUS = "ambiguous"
    FINE = "looks right"
    UNKNOWN = "cannot tell"
    CHECKED_RIGHT = "checked and right"
    CHECKED_WRONG = "checked and wrong"


@dataclass(frozen=True)
class Scores:
    """One entry a row. A row's rival is the likeliest class other than its label."""

    codes: np.ndarray
    hostility: np.ndarray
    error_probability: np.ndarray
    rival: np.ndarray
    rival_probability: np.ndarray
    # The share of the row's surroundings that carries the rival as its label.
    rival_share: np.ndarray
    # False where nothing can be said of the label. Its error probability is then zero.
    known: np.ndarray
    # What a person found: the true class, `WRONG` or `UNCHECKED`.
    answers: np.ndarray

    @classmethod
    def empty(cls) -> "Scores":
        codes, exact, short = np.empty(0, np.int32), np.empty(0), np.empty(0, np.float32)
        return cls(codes, exact, exact, codes, short, short, np.empty(0, bool), codes)

    @classmethod
    def from_frame(cls, frame: pd.DataFrame) -> "Scores":
        return cls(**{field.name: frame[field.name].to_numpy() for field in fields(cls)})

    @property
    def checked(self) -> np.ndarray:
        return self.answers != UNCHECKED

    @property
    def mislabelled(self) -> np.ndarray:
        """Marks the unchecked rows whose label is more likely wrong than right."""
        return (self.error_probability >= 0.5) & ~self.checked

    @property
    def ambiguous(self) -> np.ndarray:
        return ~self.mislabelled & ~self.checked & self.known & (self.hostility >= 0.5)

    @property
    def suggested(self) -> np.ndarray:
        return np.where(self.error_probability >= 0.5, self.rival, self.codes)

    def kind(self, row: int) -> Kind:
        one = self.take(np.array([row]))
        if one.checked[0]:
            return Kind.CHECKED_RIGHT if one.answers == one.codes else Kind.CHECKED_WRONG
        if not one.known[0]:
            return Kind.UNKNOWN
        return (
            Kind.MISLABELLED if one.mislabelled else Kind.AMBIGUOUS if one.ambiguous else Kind.FINE
        )

    def suspects(self, top: int | None = None, any_kind: bool = False) -> np.ndarray:
        """Return the mislabelled and the ambiguous rows, or any, the likeliest wrong first."""
        rows = np.flatnonzero(self.mislabelled | self.ambiguous | (any_kind & ~self.checked))
        return rows[np.lexsort((-self.hostility[rows], -self.error_probability[rows]))][:top]

    def take(self, rows: np.ndarray) -> "Scores":
        return Scores(**{name: column[rows] for name, column in vars(self).items()})

    def with_answers(self, answers: np.ndarray | None) -> "Scores":
        """Put what people found in place of the estimates."""
        if answers is None:
            return self
        checked, wrong = answers != UNCHECKED, answers != self.codes
        corrected = (answers >= 0) & wrong
        return replace(
            self,
            error_probability=np.where(checked, wrong, self.error_probability),
            rival=np.where(corrected, answers, self.rival),
            rival_probability=np.where(answers >= 0, corrected, self.rival_probability),
            known=self.known | checked,
            answers=answers,
        )

    def without(self, rows: np.ndarray) -> "Scores":
        """Withhold judgement on some rows."""
        kept = np.ones(len(self.codes), bool)
        kept[rows] = False
        error, rival = self.error_probability * kept, self.rival_probability * kept
        return replace(
            self, error_probability=error, rival_probability=rival, known=self.known & kept
        )


def bayes_scores(
    posterior: Callable[[slice], np.ndarray],
    shares: np.ndarray,
    codes: np.ndarray,
    known: np.ndarray,
    twins: Twins,
) -> Scores:
    """`posterior` gives P(true class | given label, surroundings) for a block of the rows."""
    error, rival_probability = np.empty(len(codes)), np.empty(len(codes), np.float32)
    rival, ones = np.empty_like(codes), np.ones(shares.shape[1])
    for block in slices(len(codes), 300_000 // len(ones)):
        own, proba = (np.arange(block.stop - block.start), codes[block]), posterior(block)
        proba[own] = 0
        # Summing the other classes keeps small probabilities apart, which 1 - p would not.
        error[block] = proba @ ones
        proba[own] = -1
        rival[block] = proba.argmax(axis=1)
        rival_probability[block] = proba[own[0], rival[block]]
    blank = np.flatnonzero(error == 0)
    rival[blank] = _likeliest_other(shares[blank], codes[blank])
    return _scores(shares, codes, error, rival, rival_probability, known, twins)


def published_scores(shares: np.ndarray, codes: np.ndarray, twins: Twins) -> Scores:
    """The paper has no noise model, so hostility stands in for the probability."""
    rival = _likeliest_other(shares, codes)
    rival_share, known = shares[np.arange(len(codes)), rival], np.ones(len(codes), bool)
    return _scores(shares, codes, _hostility(shares, codes), rival, rival_share, known, twins)


def _scores(
    shares: np.ndarray,
    codes: np.ndarray,
    error: np.ndarray,
    rival: np.ndarray,
    rival_probability: np.ndarray,
    known: np.ndarray,
    twins: Twins,
) -> Scores:
    # Where labels tie for the lead among identical rows, none of them is the likely error.
    rows, sets = twins
    counts = label_counts(sets, codes[rows], shares.shape[1])
    leading = counts == counts.max(axis=1, keepdims=True)
    split = rows[leading[sets, codes[rows]] & (leading.sum(axis=1) > 1)[sets]]
    error[split] = np.minimum(error[split], UNFLAGGED)
    hostility, rival_share = _hostility(shares, codes), shares[np.arange(len(codes)), rival]
    answers, error = np.full(len(codes), UNCHECKED, np.int32), error.clip(0, 1)
    return Scores(codes, hostility, error, rival, rival_probability, rival_share, known, answers)


def _hostility(shares: np.ndarray, codes: np.ndarray) -> np.ndarray:
    return (1 - shares[np.arange(len(codes)), codes].astype(float)).clip(0, 1)


def _likeliest_other(shares: np.ndarray, codes: np.ndarray) -> np.ndarray:
    others = np.where(codes[:, None] == np.arange(shares.shape[1]), -1, shares)
    return others.argmax(axis=1).astype(codes.dtype)
