"""The scores of items, which have no label but their votes, and those of the single votes."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np

from hostile_filter._decision.decision import Decision, Rule
from hostile_filter._inputs.table import Table
from hostile_filter._model.fit import ScoredTable
from hostile_filter._model.scores import LIKELY, Scores
from hostile_filter._targets.classes.target import Classes
from hostile_filter._targets.protocol import UNCHECKED, WRONG
from hostile_filter._targets.votes import constants
from hostile_filter._targets.votes.ballots import Items

if TYPE_CHECKING:
    from hostile_filter._targets.votes.fit import VoteFit


@dataclass(frozen=True)
class ItemScores(Scores):
    """The scores are about each item's commonest vote."""

    @property
    def unreliable(self) -> np.ndarray:
        """Identical items have votes of their own, which settle any tie between them."""
        return (self.unknown | self.exceptional) & ~self.checked

    @property
    def is_wrong(self) -> np.ndarray:
        """Marks the items for which another label is likelier."""
        return (self.runner_up_probability > 1 - self.error_probability) & ~self.unreliable

    @property
    def ambiguous(self) -> np.ndarray:
        is_open = self.error_probability >= constants.UNSETTLED
        is_open |= self.exceptional & self.isolated
        return is_open & ~(self.is_wrong | self.checked | self.unknown)

    def decided_by(self, rule: Rule) -> tuple[Rule, Decision]:
        """Every item gets its likeliest label, and the rule asks how far that can be trusted."""
        likeliest = replace(
            self,
            codes=self.suggested,
            error_probability=1 - self.confidence,
            runner_up_probability=np.zeros_like(self.runner_up_probability),
        )
        # By default every item stays, since no label is known to be better than its own.
        proposes = rule.settings.rule != "threshold" or rule.settings.threshold < LIKELY
        rule, trust = rule.for_whole_table(likeliest, proposes)
        codes = np.where(self.answers == WRONG, self.codes, likeliest.codes)
        return rule, replace(trust, codes=codes, targets=codes, changed=codes != self.codes)


def each_vote(scored: VoteFit, items: Items, own_votes: np.ndarray) -> ScoredTable:
    """Score the rows of the input, where each of them is one vote on an item."""
    table, labels, scores, votes = scored.table, scored.labels, scored.scores, scored.labels.votes
    place_of = table.in_input(np.arange(len(table.rows)), len(items.of_row))[items.leaders]
    rows = np.flatnonzero((own_votes >= 0) & (place_of >= 0))
    places, codes = place_of[rows], own_votes[rows]
    # The votes may name classes that are no item's label.
    columns = replace(votes, codes=np.arange(len(votes.classes))).numbered_by(labels.classes).codes
    originals = scored.original_of[places]

    def widened(values: np.ndarray) -> np.ndarray:
        return np.pad(values, [(0, 0), (0, 1)])[:, columns.clip(max=values.shape[1])]

    posterior = widened(scored.posterior)
    of_votes = Scores.of(
        lambda block: posterior[originals[block]], widened(scored.shares)[places], codes
    )
    answers = np.append(np.argsort(columns), UNCHECKED).astype(np.int32)[
        scores.answers.clip(-1)[places]
    ]
    of_votes = replace(
        of_votes.with_answers(answers),
        unknown=scores.unknown[places],
        exceptional=scores.exceptional[places],
    )
    by_vote = Table(columns=[], rows=rows, labels=Classes(labels.name, codes, votes.classes))
    return replace(scored, table=by_vote, scores=of_votes)
