"""What the model believes about each row's label."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from hostile_filter._runtime.arrays import row_blocks, row_sums
from hostile_filter._runtime.threads import run_all
from hostile_filter._targets.labels import UNCHECKED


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
    # What a person found: the true class, `WRONG` or `UNCHECKED`.
    answers: np.ndarray

    @staticmethod
    def of(
        posterior: Callable[[slice], np.ndarray], shares: np.ndarray, codes: np.ndarray,
        n_jobs: int | None = 1,
    ) -> "Scores":  # fmt: skip
        """`posterior` gives P(true class | record, surroundings) for a block of the rows."""
        hostility, error = np.empty(len(codes)), np.empty(len(codes))
        rival, rival_probability = np.empty_like(codes), np.empty(len(codes), np.float32)
        rival_share = np.empty(len(codes), shares.dtype)

        def fill(block: slice) -> None:
            rows, own, proba = np.arange(block.stop - block.start), codes[block], posterior(block)
            proba[rows, own] = 0
            # Summing the other classes keeps small probabilities apart, which 1 - p would not.
            error[block] = row_sums(proba.astype(float, copy=False)).clip(0, 1)
            proba[rows, own] = -1
            rival[block] = best = proba.argmax(axis=1)
            rival_probability[block] = proba[rows, best]
            rival_share[block] = shares[block][rows, best]
            hostility[block] = (1 - shares[block][rows, own].astype(float)).clip(0, 1)

        run_all(fill, row_blocks(len(codes), shares.shape[1]), n_jobs)
        answers = np.full(len(codes), UNCHECKED, np.int32)
        return Scores(codes, hostility, error, rival, rival_probability, rival_share, answers)

    @property
    def checked(self) -> np.ndarray:
        return self.answers != UNCHECKED

    def take(self, rows: np.ndarray | slice) -> Self:
        return replace(self, **{name: column[rows] for name, column in vars(self).items()})

    def settled(self, rows: np.ndarray, probability: float) -> Self:
        """Give some rows the error probability that was found for others like them."""
        error, rival = self.error_probability.copy(), self.rival_probability.copy()
        rival[rows] *= probability / error[rows].clip(1e-30)
        error[rows] = probability
        return replace(self, error_probability=error, rival_probability=rival)

    def with_answers(self, answers: np.ndarray | None) -> Self:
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
            answers=answers,
        )
