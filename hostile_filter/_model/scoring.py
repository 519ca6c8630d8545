"""From a table to each row's scores: by its own rows, by a reference, or as the paper does."""

from dataclasses import replace

import numpy as np
from scipy import sparse

from hostile_filter import _tuning as tuning
from hostile_filter._evidence.familiarity import unfamiliar_rows
from hostile_filter._evidence.interface import Rows
from hostile_filter._evidence.sources import AllEvidence, sample_of
from hostile_filter._inputs.table import Table
from hostile_filter._messages import DataError
from hostile_filter._model.batch import Balance
from hostile_filter._model.model import Model, surroundings
from hostile_filter._model.published import as_published
from hostile_filter._model.scored_table import ModelledTable, ScoredTable
from hostile_filter._model.settings import Settings
from hostile_filter._runtime.blas import serial_blas
from hostile_filter._tables.duplicates import Twins
from hostile_filter._tables.encoding import Encoder
from hostile_filter._targets.grades import Grades
from hostile_filter._targets.labels import Labels


def score_table(
    table: Table, settings: Settings, delta: float = 0.5, reference: Table | None = None
) -> ScoredTable:
    """Score the rows, with no help from checks. `delta` matters only to the paper's layers."""
    if settings.method == "paper":
        given = {
            "A reference table": reference,
            "Learning from checked rows": table.labels.checks is not None,
            "Using given probabilities": table.proba is not None,
            "Treating labels as judged": settings.judged,
        }
        for option in (option for option, is_given in given.items() if is_given):
            raise DataError(f"{option} needs the method 'ensemble', not 'paper'.")
        return as_published(table, settings, delta)
    if not len(table.rows) and not table.unlabelled:
        raise DataError("There are no rows to score.")
    others = [each for each in (reference and table, table.unlabelled) if each]
    with serial_blas():
        own = _by_own_rows(reference or table, others, settings)
        return _by_reference(table, own, settings) if reference else own


def surroundings_of_unlabelled(scored: ModelledTable) -> np.ndarray:
    """With nothing recorded, P(true class) is that of a row's surroundings."""
    if (unlabelled := scored.table.unlabelled) is None:
        return np.empty((0, len(scored.table.labels.classes)))
    with serial_blas():
        proba = surroundings(scored.evidence, scored.model.pool, scored.unlabelled_places)
        return scored.balance.surroundings(proba, unlabelled.proba) if scored.balance else proba


def _by_own_rows(table: Table, others: list[Table], settings: Settings) -> ModelledTable:
    """Score each original once, and give its copies the same scores. `others` are only placed."""
    training = table.without_copies()
    rows = _encoded(training, others, settings)
    # A layer is used while it has enough clusters, and there is always one.
    clusters = (
        rows.n_training / rows.redundancy / settings.sigma ** np.arange(2.0, tuning.LAYERS + 1)
    )
    available = 1 + int((clusters >= (settings.k_min or 2)).sum())
    n_layers, rng = settings.layers(available, available), settings.generator()
    evidence = AllEvidence.gather(rows, settings.sigma, n_layers, settings.n_jobs, rng)
    model, proba, labels = _fitted(evidence, training.labels, settings.sigma)
    table, training = _graded_like(table, labels), replace(training, labels=labels)
    if not training.has_features:
        model, proba = model.blind(), np.tile(model.pool.prior.astype(np.float32), (len(proba), 1))
    points = rows.points[: rows.n_training]
    scores, shares = model.score(
        proba, training.labels, points, training.twins, None, evidence.n_jobs
    )
    places = table.copies.places if table.copies else np.arange(rows.n_training)
    return ModelledTable(
        table=table, training=training, points=rows.points, places=places,
        scores=scores.take(places) if table.copies else scores,
        shares=shares[places] if table.copies else shares,
        relevance=model.relevance, hierarchy=evidence.clusters.first, n_layers=n_layers,
        layer_shares=lambda places: np.mean(evidence.clusters.by_view(places), axis=0),
        model=model, evidence=evidence, distinct=training, distinct_points=points, proba=proba,
    )  # fmt: skip


def _fitted(
    evidence: AllEvidence, labels: Labels, sigma: float
) -> tuple[Model, np.ndarray, Labels]:
    """Grades are taken to overlap, unless each has a region of its own with a sharp border.

    A border shows that only among many different rows: between a few levels, all borders are sharp.
    """
    if not isinstance(labels, Grades):
        return *Model.fit(evidence, labels, sigma), labels
    is_relevant = evidence.relevance >= evidence.relevance.max() / 2
    n_different = len(np.unique(evidence.rows.points[np.ix_(evidence.sample, is_relevant)], axis=0))
    if (
        evidence.rows.text is not None
        or n_different >= tuning.MIN_CHECKED * len(labels.classes) * evidence.rows.redundancy
    ):
        apart = replace(labels, are_apart=True)
        model, proba = Model.fit(evidence, apart, sigma)
        has_region = 2 * np.bincount(proba.argmax(axis=1), None, len(labels.sizes)) >= labels.sizes
        if has_region.all() and 1 - proba.max(axis=1).mean() <= tuning.GRADES_APART:
            return model, proba, apart
    overlapping = replace(labels, are_apart=False)
    return *Model.fit(evidence, overlapping, sigma), overlapping


def _graded_like(table: Table, fitted: Labels) -> Table:
    if isinstance(table.labels, Grades) and isinstance(fitted, Grades):
        return replace(table, labels=replace(table.labels, are_apart=fitted.are_apart))
    return table


def _by_reference(table: Table, reference: ModelledTable, settings: Settings) -> ModelledTable:
    """The reference gives the surroundings, and the table its own class balance and noise."""
    table = _graded_like(table, reference.table.labels)
    model, evidence, labels = reference.model, reference.evidence, table.labels
    places = evidence.rows.n_training + np.arange(len(table.rows))
    points, known = reference.points[evidence.rows.n_training :][: len(places)], evidence.sample
    is_unfamiliar = unfamiliar_rows(points, reference.distinct_points, model.relevance)
    balance = Balance.of_reference(
        model, reference.proba[known], reference.distinct.labels.at(known).record()
    )
    unbalanced = surroundings(evidence, model.pool, places)
    if len(familiar := np.flatnonzero(~is_unfamiliar)):
        sample = familiar[sample_of(len(familiar), len(labels.classes), settings.generator())]
        record = labels.at(sample).record()
        balance, model = balance.fitted(model, unbalanced[sample], record)
        if table.proba is not None and "supplied" not in evidence.by_source:
            likelihood = record.likelihood(model.noise)
            balance = balance.trusting(unbalanced[sample], table.proba[sample], likelihood)
    proba = balance.surroundings(unbalanced, table.proba)
    shares = labels.record().shares(reference.model.noise, unbalanced)
    # These have no surroundings.
    proba[is_unfamiliar], shares[is_unfamiliar] = balance.shares, model.pool.prior
    # The rows do not vouch for each other, so their twins have no say.
    scores, shares = model.score(proba, labels, points, Twins.none(), shares)
    return replace(
        reference, table=replace(table, twins=Twins.by_key(table.row_hashes())), places=places,
        scores=scores, shares=shares, model=model, distinct=table, distinct_points=points,
        proba=proba, reference=reference, unfamiliar=np.flatnonzero(is_unfamiliar),
        balance=balance, looks_like=balance.looks_like(unbalanced),
    )  # fmt: skip


def _encoded(training: Table, others: list[Table], settings: Settings) -> Rows:
    if training.groups and len(training.groups.sizes) == 1:
        raise DataError("Apart from copies, all rows are in one group. Group by another column.")
    encoder, labels = (
        Encoder.fit(training, settings.scaling, n_jobs=settings.n_jobs),
        training.labels,
    )
    points, text = encoder.points(training, settings.n_jobs), encoder.text(training)
    prior, proba = labels.sizes / len(points), training.proba
    for more in others:
        points = np.concatenate([points, encoder.points(more, settings.n_jobs)])
        text = None if text is None else sparse.vstack([text, encoder.text(more)], format="csr")
        proba = None if proba is None or more.proba is None else np.vstack([proba, more.proba])
    rows = Rows(points, labels.codes, prior, text=text, proba=proba, is_quick=settings.is_quick)
    return replace(rows, ranks=labels.ranks, gap_marks=encoder.gap_marks).in_groups(training.groups)
