"""The diagnostics of votes: copying, a bad stretch of time, and unanimous items."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, cast

import numpy as np

from hostile_filter._data.containers import text_of
from hostile_filter._diagnostics.rare_but_true import Exceptional
from hostile_filter._inputs.table import Table
from hostile_filter._messages import Notice, counted, listed
from hostile_filter._targets.votes.wording import stretch_of

if TYPE_CHECKING:
    from hostile_filter._targets.votes.fit import VoteFit
    from hostile_filter._targets.votes.target import Votes


def voter_notices(scored: VoteFit, judged: bool) -> list[Notice]:
    notices, names, copying = [], scored.votes.names, scored.voting.copying
    if names is not None and len(copying):
        pairs = [f"'{one}' and '{other}'" for one, other in np.asarray(names)[copying]]
        text = (
            "These annotators agree even on their errors, so each pair counts as about one vote: "
            f"{listed(pairs, 4)}. They may copy each other, or a label that was filled in for them."
        )
        notices.append(Notice("copying", text))
    if stretch := stretch_of(scored):
        text = (
            f"Errors rose from {text_of(stretch.start)} to {text_of(stretch.end)}: about "
            f"{stretch.noise_rate:.0%} of the {counted(stretch.labels, 'label')} of that time look "
            f"wrong, against {stretch.noise_rate_elsewhere:.0%} of the others."
        )
        notices.append(Notice("bad-stretch", text))
    if judged and not scored.heeds_judged:
        text = "judged is ignored, because items with several votes already show how people err."
        notices.append(Notice("unused-option", text))
    return notices


def unanimous(scored: VoteFit, is_suspect: np.ndarray) -> Iterator[Exceptional]:
    suspects = np.flatnonzero(is_suspect & _is_unanimous(scored.table))
    text = (
        f"For {counted(len(suspects), 'item')}, all votes agree, but similar items have another "
        "label. Those may be true exceptions."
    )
    if len(suspects):
        yield Exceptional([Notice("unanimous", text)], covers=_is_unanimous, suspects=suspects)


def _is_unanimous(table: Table) -> np.ndarray:
    votes = cast("Votes", table.labels).votes
    first_camp = votes.camp_sizes[votes.starts[:-1]]
    return np.asarray((votes.counts > 1) & (first_camp == votes.counts))
