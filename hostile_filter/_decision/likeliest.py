"""The label that each row of the input should have, whether it has one or not."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from hostile_filter._decision.analysis import Analysis
from hostile_filter._decision.numbers import NumberAssessment
from hostile_filter._decision.settings import LIKELY
from hostile_filter._decision.tags import TagAssessment
from hostile_filter._model.number_table import NumberTable
from hostile_filter._model.scored_table import ModelledTable
from hostile_filter._model.scoring import surroundings_of_unlabelled
from hostile_filter._model.tag_table import TagTable
from hostile_filter._targets.tag_sets import sets_of


class Likeliest(NamedTuple):
    """One entry for each row of the input. All the rows of an item have the item's."""

    codes: np.ndarray
    confidence: np.ndarray


def likeliest_labels(analysis: Analysis, n_rows: int) -> Likeliest:
    scored, scores, table = analysis.scored, analysis.scores, analysis.table
    assert isinstance(scored, ModelledTable)
    codes = table.in_input(scores.suggested, n_rows)
    confidence = table.in_input(scores.confidence, n_rows, np.nan)
    if table.unlabelled:
        proba, rows = surroundings_of_unlabelled(scored), table.unlabelled.rows
        codes[rows], confidence[rows] = proba.argmax(axis=1), proba.max(axis=1)
    leaders = table.labels.items.leaders if table.labels.items else slice(None)
    return Likeliest(codes[leaders], confidence[leaders])


def suggested_labels(analysis: Analysis, n_rows: int) -> np.ndarray:
    """For numbers these are the expected values, or those that checks found."""
    scored, scores, table = analysis.scored, analysis.scores, analysis.table
    if isinstance(scored, TagTable) and isinstance(scores, TagAssessment):
        marks = np.zeros((n_rows, len(scored.labels.tags)), bool)
        marks[table.rows] = scores.values ^ scores.likely_flips
        if table.unlabelled:
            marks[table.unlabelled.rows] = scored.true_shares(scored.unlabelled_places) >= LIKELY
        return sets_of(marks, scored.labels.tags, frozenset)
    if not (isinstance(scored, NumberTable) and isinstance(scores, NumberAssessment)):
        return table.labels.classes[likeliest_labels(analysis, n_rows).codes]
    is_known = scores.checked & ~analysis.decision.dropped
    own = np.where(is_known, scores.after(analysis.decision), scores.expected)
    values = table.in_input(own, n_rows, np.nan)
    if table.unlabelled:
        values[table.unlabelled.rows] = scored.expected(scored.unlabelled_places)[0]
    return values


def item_labels(analysis: Analysis, index: pd.Index) -> pd.DataFrame:
    """`index` is that of the input's rows."""
    labels, likeliest = analysis.table.labels, likeliest_labels(analysis, len(index))
    items = labels.items
    assert items and labels.votes
    votes, first = labels.votes.numbered_by(labels.classes), items.first_rows
    agrees = votes.codes == likeliest.codes[votes.positions]
    counts, agreeing = (
        np.bincount(items.of_row[votes.positions], each, len(first)) for each in (None, agrees)
    )
    return pd.DataFrame(
        {
            "label": labels.classes[likeliest.codes[first]],
            "confidence": likeliest.confidence[first],
            "votes": counts,
            "agreement": agreeing / np.where(counts, counts, np.nan),
        },
        index if items.own_votes is None else items.names.rename("item"),
    )
