"""What votes add to the doubts, and which doubts they settle."""

from dataclasses import replace

import numpy as np

from hostile_filter import _tuning as tuning
from hostile_filter._messages import CANNOT_TELL, Notice, counted, listed
from hostile_filter._model.annotator_rates import stretch_of
from hostile_filter._model.settings import Settings
from hostile_filter._model.voted_table import VotedTable
from hostile_filter._tables.containers import text_of
from hostile_filter._trust.doubt import Doubt, rate_unknown

OF_THE_FEATURES = (CANNOT_TELL, "cannot-tell-class")


def with_votes(scored: VotedTable, doubts: list[Doubt], settings: Settings) -> list[Doubt]:
    """Votes that disagree show the errors, whatever the features can tell."""
    votes, notices = scored.votes, []
    n_repeated = int((votes.counts > 1).sum())
    disagree = votes.camps.max() + 1 > len(votes.counts)
    are_many = n_repeated >= min(tuning.MIN_CHECKED, len(votes.counts) / 2)
    if disagree and are_many:
        doubts = [
            replace(d, notices=[n for n in d.notices if n.code not in OF_THE_FEATURES], classes=())
            for d in doubts
        ]
    elif not scored.table.has_features and not scored.measured_rate:
        why = "the votes never disagree" if are_many else "too few items have several votes"
        notices.append(rate_unknown(f"{why}, and there are no features to go by."))
        doubts = [
            replace(d, notices=[n for n in d.notices if n.code != CANNOT_TELL]) for d in doubts
        ]
    if scored.voting.unexplained >= tuning.HIDDEN_NOISE and not scored.measured_rate:
        why = (
            f"the features contradict {scored.voting.unexplained:.0%} of the items, though their "
            "votes agree. That may be overlap, or the annotators may have copied one label."
        )
        notices.append(rate_unknown(why))
    if settings.judged and n_repeated:
        text = "Several votes an item show how people err, so judged will not count."
        notices.append(Notice("unused-option", text))
    return [*doubts, Doubt(notices + _copying(scored) + _bad_stretch(scored))]


def _copying(scored: VotedTable) -> list[Notice]:
    if (names := scored.votes.names) is None or not len(scored.voting.copying):
        return []
    pairs = [f"'{one}' and '{other}'" for one, other in np.asarray(names)[scored.voting.copying]]
    text = (
        f"These annotators agree even on their errors, so each pair counts as about one vote: "
        f"{listed(pairs, 4)}. They may copy each other, or a label that was filled in for them."
    )
    return [Notice("copying", text)]


def _bad_stretch(scored: VotedTable) -> list[Notice]:
    if (stretch := stretch_of(scored)) is None:
        return []
    text = (
        f"Errors rose from {text_of(stretch.start)} to {text_of(stretch.end)}: about "
        f"{stretch.noise_rate:.0%} of the {counted(stretch.labels, 'label')} of that time look "
        f"wrong, against {stretch.noise_rate_elsewhere:.0%} of the others."
    )
    return [Notice("bad-stretch", text)]
