"""Decide about tags. A row is flagged for one tag that is probably wrong, never for many doubts."""

from dataclasses import dataclass, replace

import numpy as np

from hostile_filter import _tuning as tuning
from hostile_filter._decision.assessment import Assessment
from hostile_filter._decision.decision import Decision
from hostile_filter._decision.settings import LIKELY
from hostile_filter._decision.values import ValueAssessment, ValueRule
from hostile_filter._model.tag_table import TagScores


@dataclass(frozen=True)
class TagDecision(Decision):
    # [row, tag]: the tags that are added or removed.
    flips: np.ndarray


@dataclass(frozen=True)
class TagAssessment(TagScores, ValueAssessment):
    @property
    def grounds(self) -> np.ndarray:
        """Each row's likeliest error."""
        return np.where(self.checked, self.error_probability, self.errors.max(axis=1))

    @property
    def likely_flips(self) -> np.ndarray:
        return (self.errors >= LIKELY) & self.is_wrong[:, None]

    def after(self, decision: Decision) -> np.ndarray:
        assert isinstance(decision, TagDecision)
        return self.values ^ decision.flips


@dataclass(frozen=True)
class TagRule(ValueRule):
    def decide(self, scores: Assessment, positions: np.ndarray, proposed: np.ndarray) -> Decision:
        assert isinstance(scores, TagAssessment)
        mends, corrected = self.settings.action == "relabel", scores.is_settled & scores.is_wrong
        least = max(tuning.SURE_TO_RELABEL, self.cut * (self.settings.rule == "threshold"))
        flips = scores.errors >= least
        rows = np.flatnonzero(proposed & self.exposed(scores, positions))
        lost = flips[rows] if mends else np.ones((len(rows), 1), bool)
        floored = np.union1d(self.floored, positions[self._at_floors(scores, rows, lost)])
        decision = ValueRule.decide(replace(self, floored=floored), scores, positions, proposed)
        changed = decision.flagged & ~scores.checked & mends | corrected
        decision = replace(
            decision, flagged=decision.flagged & ~corrected, dropped=decision.flagged & ~changed,
            weights=np.where(corrected, 1, decision.weights), changed=changed,
        )  # fmt: skip
        return TagDecision(**vars(decision), flips=flips & changed[:, None])

    def _at_floors(self, scores: TagAssessment, rows: np.ndarray, lost: np.ndarray) -> np.ndarray:
        """Return the mildest of the `rows` that must stay, so that no tag loses half of its rows.

        `lost` marks their cells that would go. The same holds for the rows without the tag.
        """
        order = np.argsort(scores.grounds[rows], kind="stable")
        rows, lost, stays = rows[order], lost[order], np.zeros(len(rows), bool)
        with_tag, values = np.count_nonzero(scores.values, axis=0), scores.values[rows]
        for sizes, own in ((with_tag, values), (len(scores.values) - with_tag, ~values)):
            floors = np.minimum(sizes, self.settings.min_class_size)
            floors = np.maximum(floors, (sizes // 2 + 1) * (self.settings.rule == "threshold"))
            own, spare = own & lost, (sizes - floors).clip(0)
            for tag in np.flatnonzero(np.count_nonzero(own, axis=0) > spare):
                going = np.flatnonzero(own[:, tag] & ~stays)
                stays[going[: max(len(going) - spare[tag], 0)]] = True
        return rows[stays]
