"""A probability for each class in place of a label, so that no row has to go.

    soft label = (1 − a) × P(true class | label, features) + a × P(true class | features)

The first term mends the likely errors. The second takes away some of the chance in a single label,
which helps a model that has few rows to learn from. A row that a protection covers keeps its label.
"""

import numpy as np
import pandas as pd

from hostile_filter import _tuning as tuning
from hostile_filter._decision.analysis import Analysis
from hostile_filter._decision.settings import LIKELY, DecisionSettings
from hostile_filter._messages import DataError
from hostile_filter._model.scored_table import ModelledTable
from hostile_filter._model.scores import Scores
from hostile_filter._model.scoring import surroundings_of_unlabelled
from hostile_filter._model.settings import Settings
from hostile_filter._model.tag_table import TagTable
from hostile_filter._model.voted_table import VotedTable
from hostile_filter._runtime.arrays import row_blocks, row_sums
from hostile_filter._runtime.blas import quiet_products
from hostile_filter._targets.labels import Labels
from hostile_filter._targets.numbers import Numbers


def obstacle_to_soft_labels(
    labels: Labels, settings: Settings, asked: DecisionSettings
) -> str | None:
    """Say why soft labels cannot be the action, if so."""
    if isinstance(labels, Numbers):
        return f"'{labels.name}' holds numbers, which have no soft labels. Use the action reweight."
    if settings.method == "paper":
        return "The action soften needs the method 'ensemble', not 'paper'."
    if asked.rule != "threshold" or asked.threshold != LIKELY:
        return "The action soften keeps every row, so it takes no --delta, --threshold or --remove."
    return None


def need_soft_labels(labels: Labels, settings: Settings, asked: DecisionSettings) -> None:
    if obstacle := obstacle_to_soft_labels(labels, settings, asked):
        raise DataError(obstacle)


@quiet_products()
def soft_labels_of_table(analysis: Analysis) -> np.ndarray:
    """Return [row, class or tag] for the rows that were scored."""
    scored = analysis.scored
    assert isinstance(scored, ModelledTable)
    if isinstance(scored, TagTable):
        return _of_tags(analysis, scored)
    return _of_classes(analysis, scored)


def soft_labels(analysis: Analysis, index: pd.Index) -> pd.DataFrame | None:
    """Return a row for each row of the input. Numbers and the paper's method have none."""
    analysis = analysis.by_item or analysis
    scored, table = analysis.scored, analysis.table
    if not isinstance(scored, ModelledTable) or isinstance(table.labels, Numbers):
        return None
    names = scored.labels.tags if isinstance(scored, TagTable) else table.labels.classes
    soft = of_table = soft_labels_of_table(analysis)
    if len(of_table) < len(index):
        soft = np.full((len(index), len(names)), np.nan, np.float32)
        soft[table.rows] = of_table
        if table.unlabelled:
            soft[table.unlabelled.rows] = (
                scored.true_shares(scored.unlabelled_places)
                if isinstance(scored, TagTable)
                else surroundings_of_unlabelled(scored)
            )
        soft = soft[table.labels.items.leaders] if table.labels.items else soft
    return pd.DataFrame(soft, index, pd.Index(names, tupleize_cols=False), copy=False)


def _softening(scored: ModelledTable, has_learnt_from_checks: bool) -> float:
    """Return the formula's a. With many rows, a model learns more than the surroundings know."""
    rows = scored.evidence.rows
    relative_size = rows.n_training / rows.redundancy / tuning.SOFTENING_ROWS
    most = tuning.SOFTENING * (tuning.SOFTENING_AFTER_CHECKS if has_learnt_from_checks else 1)
    return most / (1 + relative_size**2)


def _is_protected(analysis: Analysis) -> np.ndarray:
    scores, rule = analysis.scores, analysis.summary.rule
    is_spared = ~(rule.eligible & rule.above_floor)[scores.codes] | analysis.decision.floored
    return (is_spared | scores.doubted) & ~scores.checked


def _of_classes(analysis: Analysis, scored: ModelledTable) -> np.ndarray:
    scores, is_protected = analysis.scores, _is_protected(analysis)
    codes, originals = scores.codes, scored.original_of
    softening = _softening(scored, scored.model.calibration is not None)
    # Where the surroundings say nothing of a class, they cannot improve on its labels.
    softening = softening * scored.model.class_beliefs[codes] * ~(is_protected | scores.checked)
    likely = scored.proba
    if isinstance(scored, VotedTable):  # Several votes leave less to chance than one label does.
        likely, softening = scored.posterior, softening / scored.votes.counts[originals]
    # A class that gives nothing away must gain nothing, or it would grow.
    sizes = np.bincount(codes, None, likely.shape[1])
    softened_shares = np.bincount(codes, ~is_protected, len(sizes)) / sizes.clip(1)

    soft = np.empty((len(codes), len(sizes)), np.float32)
    for block in row_blocks(*soft.shape):
        mended = _posterior(scores.take(block), likely[originals[block]], is_protected[block])
        gained = scored.proba[originals[block]] * np.outer(softening[block], softened_shares)
        soft[block] = mended * (1 - row_sums(gained))[:, None] + gained
    return soft


def _posterior(scores: Scores, likely: np.ndarray, is_protected: np.ndarray) -> np.ndarray:
    """The scores give the label and its rival. The other classes share the rest as is `likely`."""
    rows, tiny = np.arange(len(likely)), 1e-20
    error = scores.error_probability * ~is_protected
    rival = np.minimum(scores.rival_probability, error)
    posterior = likely.astype(float) + tiny
    posterior[rows, scores.codes] = posterior[rows, scores.rival] = 0
    posterior *= ((error - rival) / row_sums(posterior).clip(tiny))[:, None]
    posterior[rows, scores.rival] = rival + tiny * error
    posterior[rows, scores.codes] = 1 - error
    return np.asarray(posterior / row_sums(posterior)[:, None])


def _of_tags(analysis: Analysis, scored: TagTable) -> np.ndarray:
    scores, is_protected = scored.scores, _is_protected(analysis)
    mended = np.abs(scores.values - scores.errors * ~is_protected[:, None])
    is_open = ~(is_protected | scores.checked)
    softening = _softening(scored, scored.measured_rate is not None) * scored.tag_beliefs
    around = scored.true_shares(scored.places)
    return np.asarray(mended + np.outer(is_open, softening) * (around - mended), np.float32)
