"""Does a low noise rate rest on a few columns that have seen the labels?

Such a column explains a wrong label as well as a right one, and so may the caller's own model. One
test serves for all of them: score a sample of the rows again without it.
"""

from dataclasses import replace

import numpy as np
import pandas as pd

from hostile_filter import _tuning as tuning
from hostile_filter._inputs.table import Table
from hostile_filter._messages import Notice, quoted
from hostile_filter._model.scored_table import ModelledTable
from hostile_filter._model.scoring import score_table
from hostile_filter._model.settings import Settings
from hostile_filter._tables.columns import Column
from hostile_filter._trust.doubt import Doubt, rate_unknown
from hostile_filter._trust.mixed_cores import mixed_cores
from hostile_filter._trust.near_copies import near_copies
from hostile_filter._trust.witnesses import levels_of, where_rows_gather, witnesses


def vouching_columns(
    scored: ModelledTable, settings: Settings, is_trusted: bool = False
) -> Doubt | None:
    """Who labelled a trusted table, and when, is not in question."""
    if mixed_cores(scored, settings):  # There is no all-clear to question.
        return None
    rows, table = some_rows(scored)
    echoes, circumstances = witnesses(table)
    # Honest columns can be just as like the label, but they seldom settle it. Even a true copy
    # misses a few rows of each class, which the model needs to learn it.
    missed = _missed(scored).sum() - 2 * len(table.labels.classes)
    is_settled = missed <= tuning.MOST_MISSED_BY_COLUMNS * len(scored.proba)
    echoes = [column for column in echoes if is_settled or column.leak]
    for columns in (echoes, [] if is_trusted else circumstances):
        if not (rest := without(table, columns)):
            continue
        second = second_opinion(rest, settings)
        if hidden := _hidden_noise(scored, rows, second):
            if columns is circumstances:
                columns = where_rows_gather(columns, _missed(second))
            return doubt(columns, f"without that, about {hidden:.0%} of them look wrong")
        # A measurement that parts the classes is likelier a true rule than a copy of the label.
        is_copy = columns is echoes and any(levels_of(each) is not None for each in echoes)
        if is_copy and is_settled and not _can_tell(second, settings):
            return doubt(columns, "the other columns cannot confirm them")
    return None


def in_sample_probabilities(scored: ModelledTable, settings: Settings) -> Doubt | None:
    """Probabilities that miss the errors which the features show have probably seen the labels."""
    given, codes = scored.training.proba, scored.training.labels.codes
    if given is None or (given.argmax(axis=1) != codes).mean() > tuning.MOST_MISSED_IN_SAMPLE:
        return None
    rows, table = some_rows(scored)
    second = second_opinion(replace(table, proba=None), settings)
    if not (hidden := _hidden_noise(scored, rows, second)):
        return None
    why = f"the given probabilities confirm them, but without those {hidden:.0%} look wrong."
    text = (
        "The probabilities agree with nearly every label, as they do when their model was "
        "trained on these rows. Make them by cross-validation."
    )
    return Doubt([rate_unknown(why), Notice("in-sample", text)])


def some_rows(scored: ModelledTable) -> tuple[np.ndarray, Table]:
    sample = np.random.default_rng(0).permutation(scored.evidence.sample)
    one_of_each = pd.Series(scored.training.labels.codes).drop_duplicates().index
    rows = np.union1d(sample[: tuning.SECOND_OPINION_ROWS], one_of_each)
    return rows, replace(scored.training.take(rows), unlabelled=None)


def without(table: Table, columns: list[Column]) -> Table | None:
    """Return the table without some columns, or None if there are none, or no others."""
    names = {column.name for column in columns}
    others = [column for column in table.columns if column.used and column.name not in names]
    return replace(table, columns=others) if columns and others else None


def second_opinion(table: Table, settings: Settings) -> ModelledTable:
    second = score_table(table, replace(settings, layer="auto", is_quick=True))
    assert isinstance(second, ModelledTable)
    return second


def _hidden_noise(first: ModelledTable, rows: np.ndarray, second: ModelledTable) -> float:
    """Return the second opinion's noise rate if that is clearly the higher, and otherwise 0."""
    own, other = _rates(first, rows), _rates(second, slice(None))
    return float((other * (other >= np.maximum(2 * own, own + tuning.HIDDEN_NOISE))).max())


def _rates(scored: ModelledTable, rows: np.ndarray | slice) -> np.ndarray:
    """Return the rows' noise rate, and what it would be if overlap could not explain it away."""
    labels = scored.distinct.labels.at(rows)
    cases = scored.model.cases(scored.proba[rows], labels, scored.distinct_points[rows])
    weigh = scored.model.class_beliefs[labels.codes]
    own = np.arange(len(labels.codes)), labels.codes
    return np.mean([1 - cases.posterior[own], weigh * (1 - cases.if_noisy[own])], axis=1)


def _missed(scored: ModelledTable) -> np.ndarray:
    return np.asarray(scored.proba.argmax(axis=1) != scored.distinct.labels.codes)


def _can_tell(scored: ModelledTable, settings: Settings) -> bool:
    is_told = (scored.model.class_beliefs >= 0.5).any()
    return bool(is_told and not (mixed_cores(scored, settings) or near_copies(scored, settings)))


def doubt(columns: list[Column], otherwise: str, has_options: bool = True) -> Doubt:
    names = quoted([column.name for column in columns], 12)
    advice = (
        "A column that came from the labels, or that says who gave them or when, vouches for wrong "
        f"labels too. If that is true of {names}, use --ignore (in Python, drop it from X)."
    )
    advice += " Better, name it with --annotator or --time, if it is one of those." * has_options
    why = f"the labels agree with {names}, but {otherwise}."
    return Doubt([rate_unknown(why), Notice("vouching", advice)])
