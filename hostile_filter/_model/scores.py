"""What is known about each row's label, and Bayes' rule that gets there."""

from dataclasses import dataclass, fields, replace
from enum import StrEnum

import numpy as np
import pandas as pd

from hostile_filter._runtime import slices
from hostile_filter._tables.duplicates import Twins, label_counts

EVEN_SPLIT_CAP = 0.49


class Kind(StrEnum):
    MISLABELLED = "likely mislabelled"
    AMBIGUOUS = "ambiguous"
    FINE = "looks right"
    UNKNOWN = "cannot tell"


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

    @classmethod
    def empty(cls) -> "Scores":
        codes, exact, short = np.empty(0, np.int32), np.empty(0), np.empty(0, np.float32)
        return cls(codes, exact, exact, codes, short, short, np.empty(0, bool))

    @classmethod
    def from_frame(cls, frame: pd.DataFrame) -> "Scores":
        return cls(**{field.name: frame[field.name].to_numpy() for field in fields(cls)})

    @property
    def mislabelled(self) -> np.ndarray:
        return self.error_probability >= 0.5

    @property
    def ambiguous(self) -> np.ndarray:
        return ~self.mislabelled & self.known & (self.hostility >= 0.5)

    @property
    def suggested(self) -> np.ndarray:
        return np.where(self.mislabelled, self.rival, self.codes)

    def kind(self, row: int) -> Kind:
        one = self.take(np.array([row]))
        if not one.known[0]:
            return Kind.UNKNOWN
        return (
            Kind.MISLABELLED if one.mislabelled else Kind.AMBIGUOUS if one.ambiguous else Kind.FINE
        )

    def suspects(self, top: int | None = None, any_kind: bool = False) -> np.ndarray:
        """Return the mislabelled and the ambiguous rows, or any, the likeliest wrong first."""
        rows = np.flatnonzero(self.mislabelled | self.ambiguous | any_kind)
        return rows[np.lexsort((-self.hostility[rows], -self.error_probability[rows]))][:top]

    def take(self, rows: np.ndarray) -> "Scores":
        return Scores(**{name: column[rows] for name, column in vars(self).items()})

    def without(self, unknown: np.ndarray) -> "Scores":
        """Withhold judgement on the marked rows."""
        error, rival = self.error_probability * ~unknown, self.rival_probability * ~unknown
        return replace(
            self, error_probability=error, rival_probability=rival, known=self.known & ~unknown
        )


def bayes_scores(
    true_class_proba: np.ndarray,
    shares: np.ndarray,
    codes: np.ndarray,
    noise: np.ndarray,
    separable: np.ndarray,
    twins: Twins,
) -> Scores:
    # A class that cannot be told apart neither loses rows nor is offered as their true class.
    to_label = np.where(np.outer(separable, separable), noise.T, np.eye(len(noise)))
    error, rival_probability = np.empty(len(codes)), np.empty(len(codes), np.float32)
    rival, ones = np.empty_like(codes), np.ones(len(noise))
    for block in slices(len(codes), 300_000 // len(noise)):
        own = (np.arange(block.stop - block.start), codes[block])
        posterior = true_class_proba[block] * to_label[codes[block]]
        posterior /= (posterior @ ones)[:, None]
        posterior[own] = 0
        # Summing the other classes keeps small probabilities apart, which 1 - p would not.
        error[block] = posterior @ ones
        posterior[own] = -1
        rival[block] = posterior.argmax(axis=1)
        rival_probability[block] = posterior[own[0], rival[block]]
    blank = np.flatnonzero(error == 0)
    rival[blank] = _likeliest_other(shares[blank], codes[blank])
    return _scores(shares, codes, error, rival, rival_probability, separable[codes], twins)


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
    error[split] = np.minimum(error[split], EVEN_SPLIT_CAP)
    hostility, rival_share = _hostility(shares, codes), shares[np.arange(len(codes)), rival]
    return Scores(codes, hostility, error.clip(0, 1), rival, rival_probability, rival_share, known)


def _hostility(shares: np.ndarray, codes: np.ndarray) -> np.ndarray:
    return (1 - shares[np.arange(len(codes)), codes].astype(float)).clip(0, 1)


def _likeliest_other(shares: np.ndarray, codes: np.ndarray) -> np.ndarray:
    others = np.where(codes[:, None] == np.arange(shares.shape[1]), -1, shares)
    return others.argmax(axis=1).astype(codes.dtype)
