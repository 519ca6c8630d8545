"""What deciding about numbers and about tags have in common."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from hostile_filter._decision.assessment import Assessment
from hostile_filter._decision.decision import Rule
from hostile_filter._decision.settings import LIKELY, DecisionSettings


@dataclass(frozen=True)
class ValueAssessment(Assessment):
    @property
    def doubted(self) -> np.ndarray:
        """Identical rows are expected to differ in their values, so no tie is a doubt."""
        return (self.unknown | self.exceptional) & ~self.checked


@dataclass(frozen=True)
class ValueRule(Rule):
    @classmethod
    def of(
        cls, settings: DecisionSettings, classes: np.ndarray, sizes: np.ndarray,
        spared: Sequence[int] = (),
    ) -> Rule:  # fmt: skip
        """A class that only stands in need not survive: it may hold nothing but placeholders."""
        rule = super().of(settings, classes, sizes, spared)
        is_low = settings.rule == "threshold" and settings.threshold < LIKELY
        return replace(
            rule, floors=0 * sizes, floors_below_likely=(sizes // 2 + 1) * is_low,
            above_floor=sizes > 0,
        )  # fmt: skip
