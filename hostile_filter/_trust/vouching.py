"""A column, or the caller's own model, may have seen the labels, and so confirm the wrong ones."""

from dataclasses import replace

from hostile_filter import _tuning as tuning
from hostile_filter._messages import Notice, quoted
from hostile_filter._model.scored_table import ModelledTable
from hostile_filter._model.scoring import score_table
from hostile_filter._model.settings import Settings
from hostile_filter._trust.doubt import Doubt, rate_unknown


def vouching_columns(scored: ModelledTable, settings: Settings) -> Doubt | None:
    """A column that settles the label is harmless, unless the other evidence contradicts it."""
    table = replace(scored.table, unlabelled=None)
    leaks = [column.name for column in table.columns if column.leak]
    if not 0 < len(leaks) < sum(column.used for column in table.columns):
        return None
    rest = replace(table, columns=[column for column in table.columns if not column.leak])
    others_rate = score_table(rest, settings).noise_rate
    return Doubt(_hidden_noise(f"{quoted(leaks)} confirms them", scored.noise_rate, others_rate))


def in_sample_probabilities(scored: ModelledTable, settings: Settings) -> Doubt | None:
    """Probabilities that miss the errors which the features show have probably seen the labels."""
    table = scored.table
    if table.proba is None:
        return None
    missed = (table.proba.argmax(axis=1) != table.labels.codes).mean()
    if missed > tuning.MOST_MISSED_IN_SAMPLE:
        return None
    others_rate = score_table(replace(table, proba=None), settings).noise_rate
    if others_rate < max(tuning.HIDDEN_NOISE, tuning.MAX_IMPURITY_OVER_RATE * missed):
        return None
    text = (
        "The probabilities agree with nearly every label, as they do when their model was "
        "trained on these rows. Make them by cross-validation."
    )
    hidden = _hidden_noise("the given probabilities confirm them", scored.noise_rate, others_rate)
    return Doubt([*hidden, Notice("in-sample", text)])


def _hidden_noise(cause: str, rate: float, others_rate: float) -> list[Notice]:
    why = f"{cause}, but by the rest of the evidence {others_rate:.1%} look wrong."
    return [rate_unknown(why)] if others_rate >= rate + tuning.HIDDEN_NOISE else []
