"""From a table to each row's scores: by its own rows, by a reference, or as the paper does."""

from __future__ import annotations

from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd
from scipy import sparse

from hostile_filter import _tuning as tuning
from hostile_filter._data.columns import Column
from hostile_filter._data.duplicates import Duplicates
from hostile_filter._data.encoding import Encoder
from hostile_filter._data.roles import Role
from hostile_filter._data.text import words
from hostile_filter._evidence.familiarity import near_repeats, unfamiliar_rows
from hostile_filter._evidence.interface import Rows
from hostile_filter._evidence.sources import AllEvidence, sample_of
from hostile_filter._inputs.table import Table
from hostile_filter._messages import DataError
from hostile_filter._model.batch import Balance
from hostile_filter._model.fit import Fit, ScoredTable
from hostile_filter._model.model import Model, out_of_fold_proba
from hostile_filter._model.published import as_published
from hostile_filter._model.settings import Settings
from hostile_filter._runtime.blas import serial_blas


def fit_strata(table: Table, settings: Settings, reference: Table | None = None) -> Fit:
    """Gather the evidence, and fit a transition matrix to the strata. No checked rows are used."""
    if not len(table.rows) and not table.unlabelled:
        raise DataError("There are no rows to score.")
    others = [rows for rows in (reference and table, table.unlabelled) if rows]
    with serial_blas():
        fit = _by_own_rows(reference or table, others, settings)
        return _by_reference(table, fit, settings) if reference else fit


def fit_table(table: Table, settings: Settings, reference: Table | None = None) -> Fit:
    """Fit the strata, and then the noise model of the table's kind of target."""
    strata = fit_strata(table, settings, reference)
    with serial_blas():
        return strata.table.labels.fit(strata, settings)


def quick_refit(table: Table, settings: Settings) -> Fit:
    """Fit a table roughly, for the sake of its noise rate alone."""
    return fit_table(table, replace(settings, layer="auto", is_quick=True))


def score_strata(table: Table, settings: Settings, delta: float = 0.5) -> ScoredTable:
    """Score the strata by either method. `delta` matters only to the paper's layers."""
    if settings.method == "paper":
        return as_published(table, settings, delta)
    return fit_strata(table, settings)


def _by_own_rows(table: Table, others: list[Table], settings: Settings) -> Fit:
    """Score each original once, and give its copies the same scores.

    The `others` are encoded too, so that they can be scored later, but nothing is trained on them.
    """
    training = table.without_copies()
    rows = _encoded(training, others, settings)
    # A layer is used while it has enough clusters, and there is always one.
    clusters = (
        rows.n_training / rows.redundancy / settings.sigma ** np.arange(2.0, tuning.LAYERS + 1)
    )
    available = 1 + int((clusters >= (settings.k_min or 2)).sum())
    n_layers, rng = settings.layers(available, available), settings.generator()
    evidence = AllEvidence.gather(rows, settings.sigma, n_layers, settings.n_jobs, rng)
    labels, model, proba = training.labels.fit_strata(
        evidence, partial(Model.fit, evidence, sigma=settings.sigma)
    )
    table = replace(table, labels=table.labels.fitted_like(labels))
    training = replace(training, labels=labels)
    if not training.has_features:
        model, proba = model.blind(), np.tile(model.pool.prior.astype(np.float32), (len(proba), 1))
    points = rows.points[: rows.n_training]
    scores, shares = model.score(
        proba, training.labels, points, training.duplicates, None, evidence.n_jobs
    )
    places = table.copies.places if table.copies else np.arange(rows.n_training)
    return Fit(
        table=table,
        training=training,
        points=rows.points,
        places=places,
        scores=scores.take(places) if table.copies else scores,
        shares=shares[places] if table.copies else shares,
        relevance=model.relevance,
        hierarchy=evidence.clusters.first,
        n_layers=n_layers,
        layer_shares=lambda places: np.mean(evidence.clusters.by_view(places), axis=0),
        model=model,
        evidence=evidence,
        distinct=training,
        distinct_points=points,
        proba=proba,
    )


def _by_reference(table: Table, reference: Fit, settings: Settings) -> Fit:
    """The reference gives the predictions, and the table its own class balance and noise."""
    table = replace(table, labels=table.labels.fitted_like(reference.table.labels))
    model, evidence, labels = reference.model, reference.evidence, table.labels
    places = evidence.rows.n_training + np.arange(len(table.rows))
    points, known = reference.points[evidence.rows.n_training :][: len(places)], evidence.sample
    # pandas hashes where NumPy would sort the whole reference.
    exact = np.flatnonzero(pd.Index(table.row_hashes()).isin(reference.training.row_hashes()))
    is_unfamiliar = unfamiliar_rows(points, reference.distinct_points, model.relevance)
    balance = Balance.of_reference(
        model, reference.proba[known], reference.distinct.labels.at(known).transitions()
    )
    unbalanced = out_of_fold_proba(evidence, model.pool, places)
    if len(familiar := np.flatnonzero(~is_unfamiliar)):
        sample = familiar[sample_of(len(familiar), len(labels.classes), settings.generator())]
        transitions = labels.at(sample).transitions()
        balance, model = balance.fitted(model, unbalanced[sample], transitions)
        if table.proba is not None and "supplied" not in evidence.by_source:
            likelihood = transitions.likelihood(model.noise)
            balance = balance.trusting(unbalanced[sample], table.proba[sample], likelihood)
    proba = balance.adjusted(unbalanced, table.proba)
    shares = labels.transitions().shares(reference.model.noise, unbalanced)
    # Unfamiliar rows have no neighbours in the reference, so they get the priors.
    proba[is_unfamiliar], shares[is_unfamiliar] = balance.shares, model.pool.prior
    # A batch's rows are no evidence for each other, so its duplicates are not averaged.
    scores, shares = model.score(proba, labels, points, Duplicates.none(), shares)
    return replace(
        reference,
        table=replace(table, duplicates=Duplicates.by_key(table.row_hashes())),
        places=places,
        scores=scores,
        shares=shares,
        model=model,
        distinct=table,
        distinct_points=points,
        proba=proba,
        reference=reference,
        unfamiliar=np.flatnonzero(is_unfamiliar),
        repeated=np.union1d(exact, _near_repeats(table, points, reference)),
        n_exact_repeats=len(exact),
        balance=balance,
        looks_like=balance.looks_like(unbalanced),
    )


def _near_repeats(table: Table, points: np.ndarray, reference: Fit) -> np.ndarray:
    """The points may leave out free text, so that must have the same words too."""
    rows, originals = near_repeats(points, reference.distinct_points)
    is_same = np.ones(len(rows), bool)
    for column, known in zip(table.texts, reference.training.texts, strict=True):
        pairs = zip(_words_at(column, rows), _words_at(known, originals), strict=True)
        is_same &= np.array([one == other for one, other in pairs], bool)
    return rows[is_same]


def _words_at(column: Column, rows: np.ndarray) -> list[list[str]]:
    return [words(column.levels[code].lower()) if code >= 0 else [] for code in column.values[rows]]


def _encoded(training: Table, others: list[Table], settings: Settings) -> Rows:
    if training.groups and len(training.groups.sizes) == 1:
        raise DataError("Apart from copies, all rows are in one group. Group by another column.")
    encoder, points, text = Encoder.fit_transform(training, settings.scaling, settings.n_jobs)
    labels = training.labels
    prior, proba = labels.sizes / len(points), training.proba
    for more in others:
        points = np.concatenate([points, encoder.points(more, settings.n_jobs)])
        text = None if text is None else sparse.vstack([text, encoder.text(more)], format="csr")
        proba = None if proba is None or more.proba is None else np.vstack([proba, more.proba])
    rows = Rows(points, labels.codes, prior, text=text, proba=proba, is_quick=settings.is_quick)
    is_text_alone = Role.TEXT in training.distance_roles
    rows = replace(
        rows, ranks=labels.ranks, gap_marks=encoder.gap_marks, is_text_alone=is_text_alone
    )
    return rows.in_groups(training.groups)
