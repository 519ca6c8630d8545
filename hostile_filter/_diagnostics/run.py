"""Run every diagnostic, and bound the share of wrong labels by what they find."""

from dataclasses import replace

import numpy as np

from hostile_filter import _tuning as tuning
from hostile_filter._data.duplicates import Duplicates, tied_rows
from hostile_filter._data.roles import Role
from hostile_filter._diagnostics import leakage
from hostile_filter._diagnostics.comparison import compare_batch
from hostile_filter._diagnostics.diagnostic import Diagnostic
from hostile_filter._diagnostics.noise_range import NoiseRange
from hostile_filter._diagnostics.rare_but_true import exceptional_among, exceptions, withheld_rows
from hostile_filter._diagnostics.sample_bias import FairSample, sample_bias
from hostile_filter._diagnostics.unfamiliar import unfamiliar_batch
from hostile_filter._inputs.table import Table
from hostile_filter._messages import Notice, listed
from hostile_filter._model.fit import Fit
from hostile_filter._model.scores import Scores
from hostile_filter._model.settings import Settings


def run_diagnostics(fit: Fit, sample: FairSample, settings: Settings) -> list[Diagnostic]:
    """`fit` is not yet calibrated. A diagnostic for every kind is listed here."""
    blind = None if fit.reference else leakage.blind_to_provenance(fit, settings)
    unusual = exceptions(fit, blind, sample.rows, settings)
    in_patterns = withheld_rows([found for found in unusual if found.pattern], fit.table)
    diagnostics = [
        unfamiliar_batch(fit),
        sample_bias(sample),
        *unusual,
        *fit.diagnostics(sample.rows),
        *_leakage(fit.reference or fit, settings),
        blind and leakage.telling_provenance(fit, blind, in_patterns),
        compare_batch(fit),
    ]
    return [diagnostic for diagnostic in diagnostics if diagnostic]


def _leakage(trained: Fit, settings: Settings) -> list[Diagnostic | None]:
    if not trained.table.has_features:
        return []
    return [
        leakage.leaking_columns(trained, settings),
        leakage.in_sample_probabilities(trained, settings),
        leakage.much_repeated_rows(trained, settings),
    ]


def noise_bounds(scored: Fit, diagnostics: list[Diagnostic]) -> NoiseRange:
    """Withheld suspects may all be right, or all wrong."""
    bounds = NoiseRange.of(scored)
    low, rate, high = bounds.low, bounds.rate, bounds.high
    for exception in exceptional_among(diagnostics):
        share = len(exception.suspects) / len(scored.table.rows)
        counted = scored.scores.error_probability[exception.suspects].sum() / len(scored.table.rows)
        low -= counted * exception.is_withheld
        change = (share if exception.settled is None else share * exception.settled) - counted
        high += change
        rate += 0 if exception.settled is None else change
    # A reference shows how much of the disagreement is overlap, so its bound takes over.
    high = max(rate if scored.reference else high, *(found.high for found in diagnostics), 0)
    return NoiseRange(float(rate), float(max(low, min(scored.proven, rate))), float(min(high, 1)))


def with_diagnostics(
    scores: Scores,
    diagnostics: list[Diagnostic],
    usual: np.ndarray,
    duplicates: Duplicates,
    is_withheld: np.ndarray,
) -> Scores:
    """Mark the rows that the diagnostics concern. `usual` has each stratum's share of the rows."""
    unknown = np.isin(scores.codes, [code for found in diagnostics for code in found.classes])
    unknown[[row for found in diagnostics for row in found.rows]] = True
    least_hostility = 1 - np.minimum(tuning.CONTRADICTED, usual / 2)
    return replace(
        scores,
        unknown=unknown,
        tied=tied_rows(duplicates, scores.codes),
        exceptional=is_withheld,
        isolated=scores.hostility >= least_hostility[scores.codes],
    )


def unused_by_the_paper(table: Table) -> Diagnostic:
    notices = []
    if table.groups or table.copies:
        text = "The method 'paper' lets copies and rows of one group confirm each other's labels."
        notices.append(Notice("groups-unused", text))
    if table.texts and Role.TEXT not in table.distance_roles:
        names = listed([column.name for column in table.texts])
        notices.append(Notice("left-out", f"The method 'paper' leaves out free text: {names}."))
    return Diagnostic(notices)
