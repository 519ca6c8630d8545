"""Decide about numbers. One is changed only by a slip that explains it, or by a check."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from hostile_filter._decision.assessment import Assessment
from hostile_filter._decision.decision import Decision, Rule
from hostile_filter._decision.settings import LIKELY, DecisionSettings
from hostile_filter._model.number_table import NumberScores


@dataclass(frozen=True)
class NumberAssessment(NumberScores, Assessment):
    @property
    def doubted(self) -> np.ndarray:
        """Identical rows are expected to differ in their numbers, so no tie is a doubt."""
        return self.unknown & ~self.checked

    def after(self, decision: Decision) -> np.ndarray:
        return np.where(decision.changed, self.mended, self.values)


@dataclass(frozen=True)
class NumberRule(Rule):
    @classmethod
    def of(
        cls, settings: DecisionSettings, classes: np.ndarray, sizes: np.ndarray,
        spared: Sequence[int] = (),
    ) -> Rule:  # fmt: skip
        """A range is no class that must survive: one may hold nothing but placeholders."""
        rule = super().of(settings, classes, sizes, spared)
        is_low = settings.rule == "threshold" and settings.threshold < LIKELY
        return replace(
            rule, floors=0 * sizes, floors_below_likely=(sizes // 2 + 1) * is_low,
            above_floor=sizes > 0,
        )  # fmt: skip

    def decide(self, scores: Assessment, positions: np.ndarray, proposed: np.ndarray) -> Decision:
        assert isinstance(scores, NumberAssessment)
        decision = super().decide(scores, positions, proposed)
        corrected = scores.checked & ~np.isnan(scores.mended)
        return replace(
            decision, flagged=decision.flagged & ~corrected, dropped=decision.dropped & ~corrected,
            weights=np.where(corrected, 1, decision.weights),
            changed=decision.flagged & ~decision.dropped | corrected,
        )  # fmt: skip
