"""From a table to each row's scores: by its own rows, by a reference, or as the paper does."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace

import numpy as np

from hostile_filter._evidence.interface import Rows
from hostile_filter._messages import DataError, Notice, counted, listed
from hostile_filter._model.familiarity import unfamiliar_rows
from hostile_filter._model.limits import inseparable_notices
from hostile_filter._model.noise_model import NoiseModel, pool_sample
from hostile_filter._model.scores import Scores, published_scores
from hostile_filter._model.settings import ROUNDING, Settings
from hostile_filter._partitions import kmeans
from hostile_filter._partitions.hierarchy import Hierarchy
from hostile_filter._runtime import serial_blas
from hostile_filter._tables.duplicates import Twins, find_twins, repeated_in
from hostile_filter._tables.encoding import Encoder, encode
from hostile_filter._tables.table import Table


@dataclass(frozen=True)
class Surroundings:
    """Where the rows lie, for explanations and for hostility by layer."""

    points: np.ndarray
    # The rows that judged them: the same rows, or the reference's.
    voters: np.ndarray
    # The weight of each coordinate in a squared distance.
    relevance: np.ndarray
    # The paper's hierarchy, or one that stands for the ensemble's.
    hierarchy: Hierarchy
    n_layers: int
    # Gives the class shares of some rows as [layer, row, class], from near to far.
    layer_shares: Callable[[np.ndarray], np.ndarray]


@dataclass(frozen=True, kw_only=True)
class Estimate:
    table: Table
    scores: Scores
    # The class shares around each row.
    shares: np.ndarray
    surroundings: Surroundings
    twins: Twins
    # What cannot be told, and why.
    notices: list[Notice] = field(default_factory=list)
    model: NoiseModel | None = None
    reference: Table | None = None
    # The rows that the reference also holds, and those that are unlike all of its rows.
    repeated: np.ndarray = field(default_factory=lambda: np.empty(0, int))
    unfamiliar: np.ndarray = field(default_factory=lambda: np.empty(0, int))

    @property
    def noise_rate(self) -> float:
        n_judged = len(self.table.rows) - len(self.unfamiliar)
        return float(self.scores.error_probability.sum() / max(n_judged, 1))


def estimate(
    table: Table, settings: Settings, delta: float = 0.5, reference: Table | None = None
) -> Estimate:
    """Score the rows. `delta` matters only to the paper's choice of layer."""
    if settings.method == "paper":
        if reference:
            raise DataError("A reference table needs the method 'ensemble', not 'paper'.")
        return _as_published(table, settings, delta)
    encoder = Encoder.fit(reference or table, settings.scaling)
    if reference:
        return _by_reference(table, reference, encoder, settings)
    return by_own_rows(table, encoder, settings)


def by_own_rows(table: Table, encoder: Encoder, settings: Settings) -> Estimate:
    points, labels = encoder.points(table, settings.n_jobs), table.labels
    rows = Rows(points, labels.codes, labels.sizes / len(points))
    model, gathered, proba = NoiseModel.fit(rows, settings)
    twins, clusters = find_twins(points), gathered.clusters
    scored = model.score(proba, labels.codes, twins)
    return Estimate(
        table=table,
        scores=scored.scores,
        shares=scored.shares,
        surroundings=Surroundings(
            points, points, model.relevance, clusters.plain_hierarchy, model.n_layers,
            lambda rows: np.mean(clusters.shares_by_view(rows), axis=0),
        ),
        twins=twins,
        notices=inseparable_notices(labels.classes, model.separable),
        model=model,
    )  # fmt: skip


def _by_reference(table: Table, reference: Table, encoder: Encoder, settings: Settings) -> Estimate:
    if not len(table.rows):
        raise DataError(f"There are no rows with a value for the target '{table.labels.name}'.")
    both = np.concatenate([encoder.points(each, settings.n_jobs) for each in (reference, table)])
    n_voters, codes = len(reference.rows), table.labels.codes
    voters, points = both[:n_voters], both[n_voters:]
    rows = Rows(both, reference.labels.codes, reference.labels.sizes / n_voters)
    model, gathered, _ = NoiseModel.fit(rows, settings)

    unfamiliar = unfamiliar_rows(points, voters, model.relevance)
    familiar = np.flatnonzero(~unfamiliar)
    with serial_blas():
        if len(familiar):
            sample = familiar[pool_sample(len(familiar), len(rows.prior), settings.generator())]
            pool = model.pool.for_batch(gathered.shares(n_voters + sample), codes[sample])
            model = replace(model, pool=pool)
        proba = gathered.true_class_proba(model.pool, n_voters + np.arange(len(points)))
    # These rows do not vouch for each other, so their twins have no say.
    scored, clusters = model.score(proba, codes, Twins.none()), gathered.clusters
    return Estimate(
        table=table,
        scores=scored.scores.without(unfamiliar),
        shares=scored.shares,
        surroundings=Surroundings(
            points, voters, model.relevance, clusters.plain_hierarchy, model.n_layers,
            lambda rows: np.mean(clusters.shares_by_view(n_voters + rows), axis=0),
        ),
        twins=find_twins(points),
        notices=inseparable_notices(table.labels.classes, model.separable),
        model=model,
        reference=reference,
        repeated=np.flatnonzero(repeated_in(points, voters)),
        unfamiliar=np.flatnonzero(unfamiliar),
    )  # fmt: skip


def reference_notices(found: Estimate) -> list[Notice]:
    def rows(positions: np.ndarray) -> str:
        numbers = listed((found.table.rows[positions] + 1).tolist(), 5)
        return f"{counted(len(positions), 'row')} ({numbers}; counting from 1)"

    notices = []
    if len(found.repeated):
        text = (
            f"Already in the reference, in every used column: {rows(found.repeated)}. "
            "In a test set, such rows flatter a model that was trained on the reference."
        )
        notices.append(Notice("repeats-reference", text))
    if len(found.unfamiliar):
        text = (
            f"Unlike anything in the reference: {rows(found.unfamiliar)}. Their labels cannot be "
            "judged, so they are kept and left out of the noise rate."
        )
        notices.append(Notice("unlike-reference", text))
    return notices


def _as_published(table: Table, settings: Settings, delta: float) -> Estimate:
    kmeans.check_size(len(table.rows))
    points, labels = encode(table, settings.scaling, settings.n_jobs), table.labels
    hierarchy = kmeans.recursive_kmeans(
        points, labels, settings.sigma, settings.k_min or 0, settings.generator()
    )
    rows = np.arange(len(points))
    means = running_means(hierarchy.shares(rows))
    hostile = 1 - means[:, rows, labels.codes] >= delta - ROUNDING
    stable = kmeans.stable_layer(np.array([labels.means(layer) for layer in hostile]))
    n_layers = settings.layers(stable + 1, hierarchy.n_layers)
    shares, twins, alike = means[n_layers - 1], find_twins(points), np.ones_like(points[0])
    return Estimate(
        table=table,
        scores=published_scores(shares, labels.codes, twins),
        shares=shares,
        surroundings=Surroundings(points, points, alike, hierarchy, n_layers, hierarchy.shares),
        twins=twins,
    )


def running_means(layer_shares: np.ndarray) -> np.ndarray:
    return layer_shares.cumsum(axis=0) / np.arange(1, len(layer_shares) + 1)[:, None, None]
