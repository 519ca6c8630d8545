"""What the votes show about those who gave them."""

import numpy as np

from hostile_filter._messages import Notice, counted, listed
from hostile_filter._model.annotator_rates import stretch_of
from hostile_filter._model.settings import Settings
from hostile_filter._model.voted_table import VotedTable
from hostile_filter._tables.containers import text_of


def voter_notices(scored: VotedTable, settings: Settings) -> list[Notice]:
    notices = _copying(scored) + _bad_stretch(scored)
    if settings.judged and (scored.votes.counts > 1).any():
        text = "Several votes an item show how people err, so judged will not count."
        notices.append(Notice("unused-option", text))
    return notices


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
