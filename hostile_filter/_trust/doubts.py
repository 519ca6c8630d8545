"""Score a table, raise every doubt about the result, and bound its share of wrong labels.

A doubt is a reason not to take the scores at their word. It gives a notice, and may widen the
range, or name rows or classes that no threshold then flags. Each has its own module.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from hostile_filter._inputs.table import Table
from hostile_filter._messages import DataError, Notice, listed
from hostile_filter._model.number_table import NumberTable
from hostile_filter._model.scored_table import ModelledTable, ScoredTable
from hostile_filter._model.scoring import score_table
from hostile_filter._model.settings import Settings
from hostile_filter._model.tag_table import TagTable
from hostile_filter._model.voted_table import VotedTable
from hostile_filter._runtime.blas import quiet_products
from hostile_filter._tables.roles import Role
from hostile_filter._trust import leakage
from hostile_filter._trust.comparison import compare_batch
from hostile_filter._trust.doubt import Doubt
from hostile_filter._trust.exceptions import Exceptional, exceptions, with_settled, withheld_rows
from hostile_filter._trust.near_copies import near_copies
from hostile_filter._trust.noise_range import NoiseRange
from hostile_filter._trust.number_doubts import number_doubts
from hostile_filter._trust.placeholder import placeholder_class
from hostile_filter._trust.sampling import CheckList
from hostile_filter._trust.unfair_review import fair_sample, unfair_review
from hostile_filter._trust.unfamiliar import unfamiliar_batch
from hostile_filter._trust.unjudged import unjudged_classes, unjudged_tags
from hostile_filter._trust.voters import voter_notices
from hostile_filter._trust.whole_record import with_whole_record


class Doubted(NamedTuple):
    scored: ScoredTable
    doubts: list[Doubt]
    # What the features and the labels show, before any checks.
    bounds: NoiseRange

    @property
    def noise(self) -> NoiseRange:
        scores = self.scored.scores
        found_wrong = np.sum(scores.checked & (scores.answers != scores.codes))
        return self.bounds.after(self.scored.rate, float(found_wrong / max(len(scores.codes), 1)))


@quiet_products()
def score_and_doubt(
    table: Table, settings: Settings, delta: float = 0.5, reference: Table | None = None
) -> Doubted:
    if table.labels.votes and settings.method == "paper":
        raise DataError("Annotators, votes and times need the method 'ensemble', not 'paper'.")
    if settings.judged or settings.method == "paper":
        table.labels.need_classes("The option judged" if settings.judged else "The method 'paper'")
    scored = score_table(table, settings, delta, reference)
    if not isinstance(scored, ModelledTable):
        return Doubted(scored, [Doubt(_unused_by_the_paper(table))], NoiseRange.of(scored))
    scored = with_whole_record(scored, settings)
    sample = fair_sample(scored, table.labels.answers, CheckList.of(scored, settings))
    blind = None if reference else leakage.blind_to_circumstances(scored, settings)
    unusual = exceptions(scored, blind, sample.rows, settings.judged)
    in_patterns = withheld_rows([each for each in unusual if each.pattern], scored.table)
    comparison = compare_batch(scored)
    found = [
        unfamiliar_batch(scored),
        unfair_review(sample),
        *unusual,
        *_of_the_kind(scored, sample.rows),
        *_leakage(scored.reference or scored, settings),
        blind and leakage.telling_circumstances(scored, blind, in_patterns),
        comparison,
    ]
    doubts = [doubt for doubt in found if doubt]
    bounds = _bounds(scored, doubts, unusual)
    scored = scored.calibrated(sample.rows, settings.judged)
    scored = replace(scored, scores=with_settled(scored.scores, unusual))
    if isinstance(scored, VotedTable):
        doubts.append(Doubt(voter_notices(scored, settings)))
    return Doubted(scored, doubts, bounds)


def _bounds(scored: ModelledTable, doubts: list[Doubt], unusual: list[Exceptional]) -> NoiseRange:
    """Withheld suspects may all be right, or all wrong."""
    bounds = NoiseRange.of(scored)
    low, rate, high = bounds.low, bounds.rate, bounds.high
    for each in unusual:
        share = len(each.suspects) / len(scored.table.rows)
        counted = scored.scores.error_probability[each.suspects].sum() / len(scored.table.rows)
        low -= counted * each.is_withheld
        change = (share if each.settled is None else share * each.settled) - counted
        high += change
        rate += 0 if each.settled is None else change
    # A reference shows how much of the disagreement is overlap, so its bound takes over.
    high = max(rate if scored.reference else high, *(doubt.high for doubt in doubts), 0)
    return NoiseRange(float(rate), float(max(low, min(scored.proven, rate))), float(min(high, 1)))


def _of_the_kind(scored: ModelledTable, sample: np.ndarray) -> list[Doubt | None]:
    trained = scored.reference or scored
    if isinstance(scored, NumberTable):
        return number_doubts(scored)
    if isinstance(scored, TagTable) and isinstance(trained, TagTable):
        return [unjudged_tags(scored), near_copies(trained.groups_alone)]
    if scored.has_several_votes:
        return [placeholder_class(scored)]
    return [unjudged_classes(scored, sample), placeholder_class(scored), near_copies(trained)]


def _leakage(trained: ModelledTable, settings: Settings) -> list[Doubt | None]:
    if not trained.table.has_features:
        return []
    return [
        leakage.leaking_columns(trained, settings),
        leakage.in_sample_probabilities(trained, settings),
        leakage.much_repeated_rows(trained, settings),
    ]


def _unused_by_the_paper(table: Table) -> list[Notice]:
    notices = []
    if table.groups or table.copies:
        text = "The method 'paper' lets copies and rows of one group vouch for each other."
        notices.append(Notice("groups-unused", text))
    if table.texts and Role.TEXT not in table.distance_roles:
        names = listed([column.name for column in table.texts])
        notices.append(Notice("left-out", f"The method 'paper' leaves out free text: {names}."))
    return notices
