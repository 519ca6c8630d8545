"""Where one more label helps most."""

import numpy as np

from hostile_filter import _tuning as tuning
from hostile_filter._model.number_table import NumberTable
from hostile_filter._model.scored_table import ModelledTable
from hostile_filter._model.scoring import surroundings_of_unlabelled
from hostile_filter._model.tag_table import TagTable
from hostile_filter._model.voted_table import VotedTable


def most_helpful(scored: ModelledTable) -> np.ndarray:
    """Return the positions in the input of the unlabelled rows, or of all items, the best first.

    A label helps where the two likeliest classes are close, and where few votes have been tried.
    A number helps where its range is wide, and tags where many of them are in doubt.
    """
    table = scored.table
    rows = table.unlabelled.rows if table.unlabelled else np.empty(0, int)
    if isinstance(scored, NumberTable):
        worth = scored.recorded.expected.spreads[scored.unlabelled_places]
    elif isinstance(scored, TagTable):
        proba = scored.true_shares(scored.unlabelled_places)
        worth = (proba * (1 - proba)).sum(axis=1)
    else:
        worth = _closeness(surroundings_of_unlabelled(scored))
    if table.labels.items and isinstance(scored, VotedTable):
        own = _closeness(scored.voting.if_noisy) / (1 + scored.votes.counts) ** tuning.SPREADING
        rows = np.append(rows, table.rows)
        worth = np.append(worth, own[scored.original_of] * ~scored.scores.checked)
    # Equals come in random order, since a table is often sorted by something.
    return rows[np.lexsort((np.random.default_rng(0).random(len(rows)), -worth))]


def _closeness(proba: np.ndarray) -> np.ndarray:
    second, first = np.partition(proba, -2, axis=1)[:, -2:].T
    return np.asarray(second / first)
