"""From a table to each row's scores: by its own rows, by a reference, or as the paper does."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np
from scipy import sparse

from hostile_filter._evidence.interface import Rows
from hostile_filter._messages import DataError, Notice, counted, listed, quoted
from hostile_filter._model.familiarity import unfamiliar_rows
from hostile_filter._model.limits import CANNOT_TELL, CANNOT_TELL_CLASS, limit_notices
from hostile_filter._model.near_copies import near_copy_notices, vouching_pairs
from hostile_filter._model.noise_model import Fit, Gathered, NoiseModel, fit_model, pool_sample
from hostile_filter._model.scores import Scores, published_scores
from hostile_filter._model.settings import ROUNDING, Settings
from hostile_filter._model.spot_check import rows_to_check
from hostile_filter._model.teaching import Pupil
from hostile_filter._partitions import kmeans
from hostile_filter._partitions.hierarchy import Hierarchy
from hostile_filter._runtime import serial_blas
from hostile_filter._tables.checks import UNCHECKED
from hostile_filter._tables.duplicates import Twins
from hostile_filter._tables.encoding import Encoder, encode
from hostile_filter._tables.table import Table

# The other evidence contradicts a leak if it finds this much more noise without it.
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
    # The model before any lesson, which a review teaches after each answer.
    pupil: Pupil | None = None
    # The standard error of the noise rate, where checked rows support one.
    rate_deviation: float | None = None
    reference: Table | None = None
    # The rows that the reference also holds, and those that are unlike all of its rows.
    repeated: np.ndarray = field(default_factory=lambda: np.empty(0, int))
    unfamiliar: np.ndarray = field(default_factory=lambda: np.empty(0, int))

    @property
    def noise_rate(self) -> float:
        n_judged = len(self.table.rows) - int((~self.scores.checked[self.unfamiliar]).sum())
        return float(self.scores.error_probability.sum() / max(n_judged, 1))

    def sampler(self, settings: Settings) -> Callable[[int], np.ndarray]:
        """Return what draws a number of rows to check. A copy is settled with its original."""
        open_rows = ~self.scores.checked
        if self.table.copies:
            open_rows &= np.isin(np.arange(len(open_rows)), self.table.copies.originals)
        seed = int(settings.generator().integers(2**31))
        return partial(rows_to_check, self.scores.hostility, self.scores.codes, open_rows, seed)


def estimate(
    table: Table, settings: Settings, delta: float = 0.5, reference: Table | None = None
) -> Estimate:
    """Score the rows. `delta` matters only to the paper's choice of layer."""
    if settings.method == "paper":
        given = {
            "A reference table": reference,
            "Learning from checked rows": table.answers is not None,
            "Using given probabilities": table.proba is not None,
            "Treating labels as judged": settings.judged,
        }
        for option in (option for option, is_given in given.items() if is_given):
            raise DataError(f"{option} needs the method 'ensemble', not 'paper'.")
        return _as_published(table, settings, delta)
    encoder = Encoder.fit((reference or table).without_copies(), settings.scaling)
    if reference:
        return _by_reference(table, reference, encoder, settings)
    return by_own_rows(table, encoder, settings)


def by_own_rows(table: Table, encoder: Encoder, settings: Settings) -> Estimate:
    """Score each original once, and give its copies the same scores."""
    originals = table.without_copies()
    rows = _rows(encoder, originals, None, settings.n_jobs)
    fit = fit_model(rows, settings)
    pupil, shares = _unaided(fit.model, rows.points, fit.true_class_proba, originals, settings)
    limits = _limits(originals, fit, float(pupil.scores.error_probability.mean()), settings)
    places = table.copies.places if table.copies else None
    found = Estimate(
        table=table,
        scores=pupil.scores if places is None else pupil.scores.take(places),
        shares=shares if places is None else shares[places],
        surroundings=_surroundings(fit.model, fit.gathered, originals, places),
        notices=limits,
        model=fit.model,
        pupil=replace(pupil, redundancy=rows.redundancy),
    )
    return _taught(found, originals, places)


def _unaided(
    model: NoiseModel, points: np.ndarray, proba: np.ndarray, table: Table, settings: Settings
) -> tuple[Pupil, np.ndarray]:
    scored = model.score(points, proba, table.labels.codes, table.twins)
    return Pupil(model, points, proba, scored.scores, settings.judged), scored.shares


def _taught(found: Estimate, scored_rows: Table, places: np.ndarray | None) -> Estimate:
    """Score the rows anew if some were checked, or if the labels are judgements."""
    pupil, answers = found.pupil, scored_rows.answers
    if pupil is None or (answers is None and not pupil.judged):
        return found
    codes = pupil.scores.codes
    taught = pupil.teach(np.full(len(codes), UNCHECKED) if answers is None else answers)
    scores = taught.model.score(
        pupil.points, pupil.true_class_proba, codes, scored_rows.twins
    ).scores
    scores = scores if places is None else scores.take(places)
    # A fair sample of checked rows settles what the features alone could not tell.
    settled = {CANNOT_TELL, CANNOT_TELL_CLASS} if taught.deviation is not None else set()
    settled |= {CANNOT_TELL_CLASS} if taught.model.lesson else set()
    return replace(
        found,
        scores=scores.without(found.unfamiliar).with_answers(found.table.answers),
        notices=[notice for notice in found.notices if notice.code not in settled] + taught.notices,
        model=taught.model,
        rate_deviation=taught.deviation,
    )


def _limits(table: Table, fit: Fit, rate: float, settings: Settings) -> list[Notice]:
    """Say what cannot be told about the table that the model was fitted on."""
    notices = limit_notices(table.labels.classes, fit.model.separable, rate, fit.core_impurity)
    if not fit.model.separable.any():
        return notices
    rows, hierarchy = fit.gathered.rows, fit.gathered.clusters.plain_hierarchy
    pairs = vouching_pairs(rows, hierarchy, fit.pool_rows, fit.broad_proba, rate)
    return near_copy_notices(table, pairs) + _hidden_noise(table, rate, settings) + notices


def _hidden_noise(table: Table, rate: float, settings: Settings) -> list[Notice]:
    """What confirms nearly every label is harmless, unless the other evidence contradicts it."""
    leaks = [column.name for column in table.columns if column.leak]
    rest = replace(table, answers=None)
    if table.proba is not None and (table.proba.argmax(axis=1) == table.labels.codes).mean() > 0.97:
        rest, what = replace(rest, proba=None), "the given probabilities confirm them"
        text = (
            "The probabilities agree with nearly every label, as they do when their model was "
            "trained on these rows. Make them by cross-validation."
        )
        advice = [Notice("in-sample", text)]
    elif 0 < len(leaks) < sum(column.used for column in table.columns):
        rest = replace(rest, columns=[column for column in table.columns if not column.leak])
        what, advice = f"{quoted(leaks)} confirms them", []
    else:
        return []
    others_rate = estimate(rest, replace(settings, judged=False)).noise_rate
    if others_rate < rate + HIDDEN_NOISE:
        return []
    text = (
        f"Cannot tell how many labels are wrong: {what}, but by the rest of the evidence "
        f"{others_rate:.1%} look wrong."
    )
    return [Notice(CANNOT_TELL, text), *advice]


def _by_reference(table: Table, reference: Table, encoder: Encoder, settings: Settings) -> Estimate:
    if not len(table.rows):
        raise DataError(f"There are no rows with a value for the target '{table.labels.name}'.")
    trusted, codes = reference.without_copies(), table.labels.codes
    rows = _rows(encoder, trusted, table, settings.n_jobs)
    both = rows.points
    fit = fit_model(rows, settings)
    model, gathered = fit.model, fit.gathered
    own = _unaided(model, both[: rows.n_voters], fit.true_class_proba, trusted, settings)[0].scores
    notices = _limits(trusted, fit, float(own.error_probability.mean()), settings)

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
    table = replace(table, twins=Twins.none())
    pupil, shares = _unaided(model, both[rows.n_voters :], proba, table, settings)
    hashes = table.row_hashes()
    found = Estimate(
        table=replace(table, twins=Twins.by_key(hashes)),
        scores=pupil.scores.without(np.flatnonzero(unfamiliar)),
        shares=shares,
        surroundings=_surroundings(model, gathered, trusted, places),
        notices=notices,
        model=model,
        pupil=pupil,
        reference=reference,
        repeated=np.flatnonzero(np.isin(hashes, trusted.row_hashes())),
        unfamiliar=np.flatnonzero(unfamiliar),
    )
    return _taught(found, table, None)


def _rows(encoder: Encoder, voters: Table, others: Table | None, n_jobs: int | None) -> Rows:
    points, text = encoder.points(voters, n_jobs), encoder.text(voters)
    if others:
        points = np.concatenate([points, encoder.points(others, n_jobs)])
        text = None if text is None else sparse.vstack([text, encoder.text(others)], format="csr")
    labels = voters.labels
    rows = Rows(
        points, labels.codes, labels.sizes / len(voters.rows), text=text, proba=voters.proba
    )
    return rows.in_groups(voters.groups)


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
