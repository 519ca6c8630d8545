"""From a table to each row's scores: by its own rows, by a reference, or as the paper does."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace

import numpy as np

from hostile_filter._evidence.interface import Rows
from hostile_filter._messages import DataError, Notice, counted, listed, quoted
from hostile_filter._model.familiarity import unfamiliar_rows
from hostile_filter._model.limits import CANNOT_TELL, limit_notices
from hostile_filter._model.near_copies import near_copy_notices, vouching_pairs
from hostile_filter._model.noise_model import Fit, Gathered, NoiseModel, fit_model, pool_sample
from hostile_filter._model.scores import Scores, published_scores
from hostile_filter._model.settings import ROUNDING, Settings
from hostile_filter._partitions import kmeans
from hostile_filter._partitions.hierarchy import Hierarchy
from hostile_filter._runtime import serial_blas
from hostile_filter._tables.duplicates import Twins
from hostile_filter._tables.encoding import Encoder, encode
from hostile_filter._tables.table import Table

# The other columns contradict a leak if they find this much more noise without it.
HIDDEN_NOISE = 0.02


@dataclass(frozen=True)
class Surroundings:
    """Where the rows lie, for explanations and for hostility by layer."""

    # The voters' points come first. The voters are the table's originals, or the reference's.
    points: np.ndarray
    voters: Table
    # Each row's place among the points; None where that is the row's own number.
    places: np.ndarray | None
    # The weight of each coordinate in a squared distance.
    relevance: np.ndarray
    # The paper's hierarchy, or one that stands for the ensemble's.
    hierarchy: Hierarchy
    n_layers: int
    shares_at: Callable[[np.ndarray], np.ndarray]

    def place(self, rows: np.ndarray) -> np.ndarray:
        return rows if self.places is None else self.places[rows]

    def layer_shares(self, rows: np.ndarray) -> np.ndarray:
        """Return class shares as [layer, row, class], from near to far."""
        return self.shares_at(self.place(rows))


@dataclass(frozen=True, kw_only=True)
class Estimate:
    table: Table
    scores: Scores
    # The class shares around each row.
    shares: np.ndarray
    surroundings: Surroundings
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
    encoder = Encoder.fit((reference or table).without_copies(), settings.scaling)
    if reference:
        return _by_reference(table, reference, encoder, settings)
    return by_own_rows(table, encoder, settings)


def by_own_rows(table: Table, encoder: Encoder, settings: Settings) -> Estimate:
    """Score each original once, and give its copies the same scores."""
    originals = table.without_copies()
    rows = _voters(originals, encoder.points(originals, settings.n_jobs))
    fit = fit_model(rows, settings)
    scored = fit.model.score(fit.true_class_proba, rows.codes, originals.twins)
    places = table.copies.places if table.copies else None
    return Estimate(
        table=table,
        scores=scored.scores if places is None else scored.scores.take(places),
        shares=scored.shares if places is None else scored.shares[places],
        surroundings=_surroundings(fit.model, fit.gathered, originals, places),
        notices=_limits(originals, fit, float(scored.scores.error_probability.mean()), settings),
        model=fit.model,
    )


def _limits(table: Table, fit: Fit, rate: float, settings: Settings) -> list[Notice]:
    """Say what cannot be told about the table that the model was fitted on."""
    notices = limit_notices(table.labels.classes, fit.model.separable, rate, fit.core_impurity)
    if not fit.model.separable.any():
        return notices
    rows, hierarchy = fit.gathered.rows, fit.gathered.clusters.plain_hierarchy
    pairs = vouching_pairs(rows, hierarchy, fit.pool_rows, fit.broad_proba, rate)
    return near_copy_notices(table, pairs) + _hidden_by_leaks(table, rate, settings) + notices


def _hidden_by_leaks(table: Table, rate: float, settings: Settings) -> list[Notice]:
    """A column that settles the label is harmless, unless the other columns contradict it."""
    leaks = [column.name for column in table.columns if column.leak]
    if not 0 < len(leaks) < len(table.used):
        return []
    rest = replace(table, columns=[column for column in table.columns if not column.leak])
    others_rate = estimate(rest, settings).noise_rate
    if others_rate < rate + HIDDEN_NOISE:
        return []
    text = (
        f"Cannot tell how many labels are wrong: {quoted(leaks)} confirms them, but by the other "
        f"columns {others_rate:.1%} look wrong."
    )
    return [Notice(CANNOT_TELL, text)]


def _by_reference(table: Table, reference: Table, encoder: Encoder, settings: Settings) -> Estimate:
    if not len(table.rows):
        raise DataError(f"There are no rows with a value for the target '{table.labels.name}'.")
    trusted, codes = reference.without_copies(), table.labels.codes
    both = np.concatenate([encoder.points(each, settings.n_jobs) for each in (trusted, table)])
    rows = _voters(trusted, both)
    fit = fit_model(rows, settings)
    model, gathered = fit.model, fit.gathered
    own_rate = model.score(fit.true_class_proba, rows.codes, trusted.twins).scores.error_probability
    notices = _limits(trusted, fit, float(own_rate.mean()), settings)

    places = np.arange(rows.n_voters, len(both))
    unfamiliar = unfamiliar_rows(both[rows.n_voters :], both[: rows.n_voters], model.relevance)
    familiar = np.flatnonzero(~unfamiliar)
    with serial_blas():
        if len(familiar):
            sample = familiar[pool_sample(rows, settings.generator(), len(familiar))]
            pool = model.pool.refit_noise(gathered.shares(places[sample]), codes[sample])
            model = replace(model, pool=pool)
        proba = gathered.true_class_proba(model.pool, places)
    if 2 * len(familiar) < len(codes):
        text = "Cannot tell how many labels are wrong: most rows are unlike the reference's."
        notices.insert(0, Notice(CANNOT_TELL, text))
    # These rows do not vouch for each other, so their twins have no say.
    scored = model.score(proba, codes, Twins.none())
    return Estimate(
        table=replace(table, twins=Twins.by_key(hashes := table.row_hashes())),
        scores=scored.scores.without(unfamiliar),
        shares=scored.shares,
        surroundings=_surroundings(model, gathered, trusted, places),
        notices=notices,
        model=model,
        reference=reference,
        repeated=np.flatnonzero(np.isin(hashes, trusted.row_hashes())),
        unfamiliar=np.flatnonzero(unfamiliar),
    )


def _voters(table: Table, points: np.ndarray) -> Rows:
    return Rows.of(points, table.labels.codes, table.labels.sizes / len(table.rows), table.groups)


def _surroundings(
    model: NoiseModel, gathered: Gathered, voters: Table, places: np.ndarray | None
) -> Surroundings:
    clusters = gathered.clusters
    return Surroundings(
        gathered.rows.points,
        voters,
        places,
        model.relevance,
        clusters.plain_hierarchy,
        model.n_layers,
        lambda places: np.mean(clusters.shares_by_view(places), axis=0),
    )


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
    unused = "The method 'paper' lets copies and rows of one group vouch for each other."
    shares, twins, alike = means[n_layers - 1], table.twins, np.ones_like(points[0])
    return Estimate(
        table=table,
        notices=[Notice("groups-unused", unused)] if table.groups or table.copies else [],
        scores=published_scores(shares, labels.codes, twins),
        shares=shares,
        surroundings=Surroundings(
            points, table, None, alike, hierarchy, n_layers, hierarchy.shares
        ),
    )


def running_means(layer_shares: np.ndarray) -> np.ndarray:
    return layer_shares.cumsum(axis=0) / np.arange(1, len(layer_shares) + 1)[:, None, None]
