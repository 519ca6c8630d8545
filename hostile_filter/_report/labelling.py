"""Findings about votes, annotators and the time of labelling."""

from collections import Counter
from typing import Any

import numpy as np
import pandas as pd

from hostile_filter._decision.analysis import Analysis
from hostile_filter._decision.likeliest import likeliest_labels
from hostile_filter._inputs.table import Table
from hostile_filter._messages import DataError, listed
from hostile_filter._model.annotator_rates import annotator_rates, stretch_of
from hostile_filter._model.scored_table import ModelledTable, ScoredTable
from hostile_filter._model.tag_table import TagTable
from hostile_filter._model.voted_table import VotedTable
from hostile_filter._report.findings import (
    Annotator,
    BadStretch,
    Confusion,
    Name,
    Vote,
    WantedLabel,
    plain,
)
from hostile_filter._report.suggestions import suggest
from hostile_filter._report.tag_findings import tag_rates
from hostile_filter._tables.containers import text_of
from hostile_filter._trust.labelling_list import most_helpful


def findings(scored: ScoredTable) -> dict[str, Any]:
    """Return the fields of `LabellingFindings`."""
    labels = scored.table.labels
    if isinstance(scored, TagTable):
        return {"target_type": labels.kind, "tags": tag_rates(scored)}
    if not isinstance(scored, VotedTable) or labels.votes is None:
        return {"target_type": labels.kind}
    found: dict[str, Any] = {
        "votes": labels.items and len(labels.votes.codes),
        "annotators": annotators(scored),
    }
    found["target_type"] = labels.kind
    if stretch := stretch_of(scored):
        start, end, *figures = vars(stretch).values()
        return found | {"stretch": BadStretch(text_of(start), text_of(end), *figures)}
    return found


def annotators(scored: ScoredTable) -> list[Annotator]:
    rates = annotator_rates(scored) if isinstance(scored, VotedTable) else None
    lines = () if rates is None else rates.itertuples(name=None)
    return [
        Annotator(_name(name), labels, rate, low, high, habit and Confusion(*map(plain, habit)))
        for name, labels, rate, low, high, habit in lines
    ]


def votes_on(table: Table, row: int) -> list[Vote]:
    if (votes := table.labels.votes) is None:
        return []
    return [
        Vote(
            int(votes.positions[at] + 1),
            None if votes.names is None else _name(votes.names[votes.annotators[at]]),
            plain(votes.classes[votes.codes[at]]),
        )
        for at in range(votes.starts[row], votes.starts[row + 1])
    ]


def tallied(votes: list[Vote]) -> str:
    counts = Counter(vote.label for vote in votes).most_common()
    return "Votes: " + listed([f"{count} for '{label}'" for label, count in counts], 4)


def item_at(table: Table, position: int) -> Name | None:
    """Name the item at a position of the input, unless its row is all the name that it has."""
    items = table.labels.items
    return (
        _name(items.names[items.of_row[position]])
        if items and items.own_votes is not None
        else None
    )


def wanted_labels(analysis: Analysis, count: int | None) -> list[WantedLabel]:
    scored, table = analysis.scored, analysis.table
    if not isinstance(scored, ModelledTable):
        raise DataError("--to-label needs the method 'ensemble', not 'paper'.")
    if not table.labels.has_classes:
        by_row = {each.row - 1: each for each in suggest(scored)}
        wanted = most_helpful(scored)[:count].tolist()
        return [WantedLabel(**vars(by_row[at]), item=None, votes=0) for at in wanted]
    n_rows = len(table.labels.items.of_row) if table.labels.items else len(table.rows)
    n_rows = max(
        n_rows, *(each.rows.max(initial=0) + 1 for each in (table, table.unlabelled) if each)
    )
    likeliest, votes = likeliest_labels(analysis, n_rows), table.labels.votes
    counts = table.in_input(votes.counts, n_rows, 0) if votes else np.zeros(n_rows, int)
    return [
        WantedLabel(
            at + 1, plain(table.labels.classes[likeliest.codes[at]]),
            float(likeliest.confidence[at]), item_at(table, at), int(counts[at]),
        )
        for at in most_helpful(scored)[:count].tolist()
    ]  # fmt: skip


def _name(value: Any) -> Name | None:
    return None if np.ndim(value) == 0 and pd.isna(value) else plain(value)
