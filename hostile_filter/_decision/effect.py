"""What a plan does to a table, in counts that add up over its parts."""

from collections.abc import Sequence
from dataclasses import astuple, dataclass
from typing import Any

import numpy as np

from hostile_filter._decision.plan import Plan
from hostile_filter._model.scores import Scores


@dataclass(frozen=True)
class Effect:
    # For each class: its flagged rows, and its rows or its weight afterwards.
    flagged: np.ndarray
    after: np.ndarray
    removed: int
    relabelled: int
    # How many wrong labels are expected to be left, or how much weight on them.
    remaining_errors: float

    @classmethod
    def of(cls, plan: Plan, scores: Scores) -> "Effect":
        n_classes, is_weighted = len(plan.ruling.sizes), plan.ruling.policy.action == "reweight"
        weights, changed = (
            plan.weights if is_weighted else ~plan.dropped,
            plan.codes != scores.codes,
        )
        still_wrong = np.where(changed, 1 - scores.rival_probability, scores.error_probability)
        return cls(
            np.bincount(scores.codes[plan.flagged], minlength=n_classes),
            np.bincount(plan.codes, weights, n_classes),
            0 if is_weighted else int(plan.dropped.sum()),
            int(changed.sum()),
            float(still_wrong @ weights),
        )

    @classmethod
    def total(cls, parts: Sequence["Effect"]) -> "Effect":
        sums: list[Any] = [sum(each) for each in zip(*map(astuple, parts), strict=True)]
        return cls(*sums)
