"""Decide about items, which have no label but their votes; or about the votes themselves."""

from dataclasses import dataclass, replace

import numpy as np

from hostile_filter import _tuning as tuning
from hostile_filter._decision.assessment import Assessment
from hostile_filter._decision.decision import Decision, Rule
from hostile_filter._decision.settings import LIKELY
from hostile_filter._inputs.table import Table
from hostile_filter._model.scores import Scores
from hostile_filter._model.voted_table import VotedTable
from hostile_filter._targets.labels import UNCHECKED


@dataclass(frozen=True)
class ItemAssessment(Assessment):
    """The scores are about each item's commonest vote."""

    @property
    def doubted(self) -> np.ndarray:
        """Identical items have votes of their own, which settle any tie between them."""
        return (self.unknown | self.exceptional) & ~self.checked

    @property
    def is_wrong(self) -> np.ndarray:
        """Marks the items for which another label is likelier."""
        return (self.rival_probability > 1 - self.error_probability) & ~self.doubted

    @property
    def ambiguous(self) -> np.ndarray:
        is_open = self.error_probability >= tuning.UNSETTLED
        is_open |= self.exceptional & self.isolated
        return is_open & ~(self.is_wrong | self.checked | self.unknown)


@dataclass(frozen=True)
class ItemRule(Rule):
    """Every item gets its likeliest label, and then the rule asks how far that can be trusted."""

    def proposed(self, scores: Assessment) -> np.ndarray:
        """By default every item stays, since no label is known to be better than its own."""
        is_asked = self.settings.rule != "threshold" or self.settings.threshold < LIKELY
        return super().proposed(scores) & is_asked

    def for_whole_table(self, scores: Assessment) -> tuple[Rule, Decision]:
        settled = replace(
            scores, codes=scores.suggested, error_probability=1 - scores.confidence,
            rival_probability=np.zeros_like(scores.rival_probability),
            exceptional=np.zeros_like(scores.exceptional),
        )  # fmt: skip
        rule, decision = super().for_whole_table(settled)
        codes = np.where(decision.dropped & scores.checked, scores.codes, decision.codes)
        return rule, replace(decision, codes=codes, changed=codes != scores.codes)


def each_vote(scored: VotedTable, scores: Assessment) -> tuple[Table, Assessment]:
    """Score the rows of the input, where each of them is one vote on an item."""
    table, labels = scored.table, scored.table.labels
    items, votes = labels.items, labels.votes
    assert items and votes and items.own_votes is not None
    place_of = table.in_input(np.arange(len(table.rows)), len(items.of_row))[items.leaders]
    rows = np.flatnonzero((items.own_votes >= 0) & (place_of >= 0))
    places, codes = place_of[rows], items.own_votes[rows]
    # The votes may name classes that are no item's label.
    own = replace(votes, codes=np.arange(len(votes.classes))).numbered_by(labels.classes).codes
    originals = scored.original_of[places]

    def widened(values: np.ndarray) -> np.ndarray:
        return np.pad(values, [(0, 0), (0, 1)])[:, own.clip(max=values.shape[1])]

    posterior = widened(scored.posterior)
    found = Scores.of(
        lambda block: posterior[originals[block]], widened(scored.shares)[places], codes
    )
    answers = np.append(np.argsort(own), UNCHECKED).astype(np.int32)[
        scores.answers.clip(-1)[places]
    ]
    by_vote = replace(
        labels, codes=codes, classes=votes.classes, checks=None, sampled=None, votes=None,
        items=None,
    )  # fmt: skip
    return Table(columns=[], rows=rows, labels=by_vote), Assessment(
        **vars(found.with_answers(answers)),
        unknown=scores.unknown[places],
        tied=np.zeros(len(rows), bool),
        exceptional=scores.exceptional[places],
        isolated=np.zeros(len(rows), bool),
    )
