"""The likeliest labels of the rows that have none."""

from hostile_filter._model.number_table import NumberTable
from hostile_filter._model.scored_table import ModelledTable, ScoredTable
from hostile_filter._model.scoring import surroundings_of_unlabelled
from hostile_filter._model.tag_table import TagTable
from hostile_filter._report.findings import Suggestion, plain
from hostile_filter._report.number_reasons import number_suggestions
from hostile_filter._report.tag_findings import tag_suggestions


def suggest(scored: ScoredTable) -> list[Suggestion]:
    if not isinstance(scored, ModelledTable) or (unlabelled := scored.table.unlabelled) is None:
        return []
    if isinstance(scored, NumberTable):
        return number_suggestions(scored)
    if isinstance(scored, TagTable):
        return tag_suggestions(scored)
    proba, names = surroundings_of_unlabelled(scored), list(map(plain, unlabelled.labels.classes))
    columns = unlabelled.rows + 1, proba.argmax(axis=1), proba.max(axis=1)
    rows = zip(*(each.tolist() for each in columns), strict=True)
    return [Suggestion(row, names[code], confidence) for row, code, confidence in rows]
