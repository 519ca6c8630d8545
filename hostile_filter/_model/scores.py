"""What the model believes about each row's label."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from hostile_filter._runtime.arrays import row_blocks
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
        posterior: Callable[[slice], np.ndarray], shares: np.ndarray, codes: np.ndarray
    ) -> "Scores":
        """`posterior` gives P(true class | record, surroundings) for a block of the rows."""
        error, rival_probability = np.empty(len(codes)), np.empty(len(codes), np.float32)
        rival, ones = np.empty_like(codes), np.ones(shares.shape[1])
        for block in row_blocks(len(codes), len(ones)):
            own, proba = (np.arange(block.stop - block.start), codes[block]), posterior(block)
            proba[own] = 0
            # Summing the other classes keeps small probabilities apart, which 1 - p would not.
            error[block] = proba @ ones
            proba[own] = -1
            rival[block] = proba.argmax(axis=1)
            rival_probability[block] = proba[own[0], rival[block]]
        rows = np.arange(len(codes))
        return Scores(
            codes, (1 - shares[rows, codes].astype(float)).clip(0, 1), error.clip(0, 1), rival,
            rival_probability, shares[rows, rival], np.full(len(codes), UNCHECKED, np.int32),
        )  # fmt: skip

    @property
    def checked(self) -> np.ndarray:
        return self.answers != UNCHECKED

    def take(self, rows: np.ndarray) -> Self:
        return replace(self, **{name: column[rows] for name, column in vars(self).items()})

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
