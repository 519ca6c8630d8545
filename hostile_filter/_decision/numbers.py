"""Decide about numbers. One is changed only by a slip that explains it, or by a check."""

from dataclasses import dataclass, replace

import numpy as np

from hostile_filter._decision.assessment import Assessment
from hostile_filter._decision.decision import Decision
from hostile_filter._decision.values import ValueAssessment, ValueRule
from hostile_filter._model.number_table import NumberScores


@dataclass(frozen=True)
class NumberAssessment(NumberScores, ValueAssessment):
    def after(self, decision: Decision) -> np.ndarray:
        return np.where(decision.changed, self.mended, self.values)


@dataclass(frozen=True)
class NumberRule(ValueRule):
    def decide(self, scores: Assessment, positions: np.ndarray, proposed: np.ndarray) -> Decision:
        assert isinstance(scores, NumberAssessment)
        decision = super().decide(scores, positions, proposed)
        corrected = scores.checked & ~np.isnan(scores.mended)
        return replace(
            decision, flagged=decision.flagged & ~corrected, dropped=decision.dropped & ~corrected,
            weights=np.where(corrected, 1, decision.weights),
            changed=decision.flagged & ~decision.dropped | corrected,
        )  # fmt: skip
