"""Score a table by all that was recorded about its rows, before any doubt or check."""

from dataclasses import replace

from hostile_filter._inputs.table import Table
from hostile_filter._model.number_table import NumberTable
from hostile_filter._model.scored_table import ModelledTable
from hostile_filter._model.scoring import score_table
from hostile_filter._model.settings import Settings
from hostile_filter._model.tag_table import TagTable
from hostile_filter._model.voted_table import VotedTable
from hostile_filter._targets.numbers import Numbers
from hostile_filter._targets.tags import Tags


def with_whole_record(scored: ModelledTable, settings: Settings) -> ModelledTable:
    """Score the rows again where more was recorded than one class each."""
    if isinstance(scored.table.labels, Numbers):
        return NumberTable.of(scored, settings)
    if isinstance(scored.table.labels, Tags):
        return TagTable.of(scored, settings)
    return VotedTable.of(scored) if scored.table.labels.votes and len(scored.table.rows) else scored


def second_opinion(table: Table, settings: Settings) -> ModelledTable:
    """Score a table roughly, for the sake of its noise rate alone."""
    second = score_table(table, replace(settings, layer="auto", is_quick=True))
    assert isinstance(second, ModelledTable)
    return with_whole_record(second, settings)
