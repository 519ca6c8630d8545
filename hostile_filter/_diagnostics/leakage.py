"""Leakage: something that has seen the labels explains a wrong one as well as a right one.

That may be a column, the caller's own model, or a row's many repeats. One test serves for all of
them: score a sample of the rows again without it, and widen the range to what shows then.
"""

from collections.abc import Hashable
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from hostile_filter import _tuning as tuning
from hostile_filter._data.columns import Column
from hostile_filter._data.copies import MAX_COPIES
from hostile_filter._data.roles import Role
from hostile_filter._diagnostics.diagnostic import Diagnostic
from hostile_filter._diagnostics.noise_range import NoiseRange
from hostile_filter._diagnostics.proxies import (
    find_proxies,
    levels_of,
    missed_by_vote,
    where_rows_gather,
)
from hostile_filter._inputs.table import Table
from hostile_filter._messages import Notice, quoted
from hostile_filter._model.fit import Fit
from hostile_filter._model.scoring import quick_refit
from hostile_filter._model.settings import Settings


class Blind(NamedTuple):
    """Some training rows, scored without the columns that may say who labelled them, or when."""

    rows: np.ndarray
    columns: list[Column]
    scored: Fit

    @property
    def names(self) -> set[Hashable]:
        return {column.name for column in self.columns}


def blind_to_provenance(scored: Fit, settings: Settings) -> Blind | None:
    """Beside much overlap, the errors that such a column hides would not stand out anyway."""
    overlap = scored.scores.hostility.mean() - 2 * scored.rate.share
    if overlap > tuning.UNNOTICED or not scored.table.has_features:
        return None
    rows, table = _some_rows(scored)
    columns = find_proxies(table).of_provenance
    rest = _without(table, columns)
    return Blind(rows, columns, quick_refit(rest, settings)) if rest else None


def telling_provenance(scored: Fit, blind: Blind, in_patterns: np.ndarray) -> Diagnostic | None:
    """Leaving out a useful column widens any range, so these must be seen to hide noise.

    The rows `in_patterns` have been reported already.
    """
    places = np.flatnonzero(~in_patterns[scored.table.originals[blind.rows]])
    if not _hides_noise(_rates(scored, blind.rows[places]), _rates(blind.scored, places)):
        return None
    columns = where_rows_gather(blind.columns, blind.scored.scores.hostility >= 0.5)
    return _leak_diagnostic(columns, NoiseRange.of(blind.scored).high)


def leaking_columns(scored: Fit, settings: Settings) -> Diagnostic | None:
    table = _some_rows(scored)[1]
    of_the_label = find_proxies(table).of_the_label
    # Ordinary columns can correlate with the label as strongly, but they seldom determine it. Even
    # with a true copy, the model misses a few rows of each class, which it needs for training.
    missed = (scored.proba.argmax(axis=1) != scored.distinct.labels.codes).sum()
    missed = (missed - 2 * len(table.labels.classes)) / len(scored.proba)
    is_determined = (
        min(missed, missed_by_vote(of_the_label, table)) <= tuning.MOST_MISSED_BY_COLUMNS
    )
    of_the_label = [column for column in of_the_label if is_determined or column.leak]
    first = NoiseRange.of(scored)
    if copies := [column for column in of_the_label if _may_be_a_copy(column, table)]:
        rest = _without(table, copies)
        high = NoiseRange.of(quick_refit(rest, settings)).high if rest else 1
        if high >= max(first.high + tuning.HIDDEN_NOISE, tuning.NARROW):
            return _leak_diagnostic(copies, high)
    # The others may be true rules, so they must be seen to hide noise.
    if len(copies) < len(of_the_label) and (rest := _without(table, of_the_label)):
        second = NoiseRange.of(quick_refit(rest, settings))
        if second.low > first.rate:
            return _leak_diagnostic(of_the_label, second.high)
    return None


def in_sample_probabilities(scored: Fit, settings: Settings) -> Diagnostic | None:
    """Probabilities that miss the errors which the features show have probably seen the labels."""
    given, codes = scored.training.proba, scored.training.labels.codes
    if given is None or (given.argmax(axis=1) != codes).mean() > tuning.MOST_MISSED_IN_SAMPLE:
        return None
    rows, table = _some_rows(scored)
    second = quick_refit(replace(table, proba=None), settings)
    if not _hides_noise(_rates(scored, rows), _rates(second, np.arange(len(rows)))):
        return None
    text = (
        "The probabilities agree with nearly every label, as they do when their model was "
        "trained on these rows. Make them by cross-validation."
    )
    return Diagnostic([Notice("in-sample", text)], high=NoiseRange.of(second).high)


def much_repeated_rows(scored: Fit, settings: Settings) -> Diagnostic | None:
    """Many identical rows may be separate observations, and so each counts. Or they are one."""
    training = scored.training
    duplicates, sets = training.duplicates
    n_rows = len(training.rows)
    # In a table of a few categories, most rows have identical ones.
    if len(duplicates) <= MAX_COPIES or sets.max() >= n_rows - len(duplicates):
        return None
    alike = pd.Series(duplicates).groupby([sets, training.labels.codes[duplicates]])
    repeats = pd.Series(alike.size().to_numpy(), alike.first().to_numpy())
    if (repeats := repeats[repeats > MAX_COPIES]).empty:
        return None
    rows = np.union1d(np.setdiff1d(_some_rows(scored)[0], duplicates), alike.first())
    second = quick_refit(replace(training.take(rows), unlabelled=None), settings)
    alone = second.scores.hostility[np.searchsorted(rows, repeats.index)]
    together = scored.scores.hostility[scored.table.originals[repeats.index]]
    hidden = repeats[(alone >= 0.5) & (together < 0.5)]
    if hidden.sum() < tuning.HIDDEN_NOISE * n_rows:
        return None
    text = (
        f"Row {training.rows[hidden.idxmax()] + 1} (counting from 1) occurs {hidden.max():,} "
        "times, and similar rows have another label. If those are copies of one row, they only "
        "confirm each other, so the range of wrong labels is wider. Remove the copies, or check "
        "that row."
    )
    high = NoiseRange.of(scored).high + hidden.sum() / n_rows
    return Diagnostic([Notice("near-copies", text)], high=min(float(high), 1))


def _may_be_a_copy(column: Column, table: Table) -> bool:
    """A measurement that parts classes is likelier a true rule than a copy of the label."""
    if (most := table.labels.n_levels) is None:
        return column.leak
    levels = levels_of(column)
    # A copy has no more values than the label, but a count of votes is a number with a few.
    return levels is not None and (column.role is Role.NUMBER or len(column.levels) <= most)


def _some_rows(scored: Fit) -> tuple[np.ndarray, Table]:
    sample = np.random.default_rng(0).permutation(scored.evidence.sample)
    return with_every_class(scored, sample[: tuning.REFIT_ROWS])


def with_every_class(scored: Fit, rows: np.ndarray) -> tuple[np.ndarray, Table]:
    """Return these training rows and the first of each class, and a table of them to fit anew."""
    one_of_each = pd.Series(scored.training.labels.codes).drop_duplicates().index
    rows = np.union1d(rows, one_of_each)
    return rows, replace(scored.training.take(rows), unlabelled=None)


def _without(table: Table, columns: list[Column]) -> Table | None:
    """Return the table without some columns, or None if there are none, or no others."""
    names = {column.name for column in columns}
    others = [column for column in table.columns if column.used and column.name not in names]
    return replace(table, columns=others) if columns and others else None


def _hides_noise(rates: np.ndarray, rates_without: np.ndarray) -> bool:
    return bool((rates_without >= np.maximum(2 * rates, rates + tuning.HIDDEN_NOISE)).any())


def _rates(scored: Fit, rows: np.ndarray) -> np.ndarray:
    """Return the rows' noise rate, and what it would be if overlap could not explain it away."""
    cases = scored.cases(rows)
    errors = [(proba * cases.errors).sum(axis=1) for proba in (cases.posterior, cases.if_noisy)]
    return np.mean([errors[0], scored.case_separability[cases.codes] * errors[1]], axis=1)


def _leak_diagnostic(columns: list[Column], high: float) -> Diagnostic:
    text = (
        f"The labels agree closely with {quoted([column.name for column in columns], 12)}. A "
        "column that came from the labels, or that says who gave them or when, confirms wrong "
        "labels too, so the range of wrong labels is wider. If that is the case here, leave it "
        "out with --ignore (in Python, drop it from X), or name it with --annotator or --time."
    )
    return Diagnostic([Notice("vouching", text)], high=high)
