"""From a table to each row's scores: by its own rows, by a reference, or as the paper does."""

from dataclasses import replace

import numpy as np
from scipy import sparse

from hostile_filter._evidence.interface import Rows
from hostile_filter._messages import DataError, Notice, quoted
from hostile_filter._model.familiarity import unfamiliar_rows
from hostile_filter._model.limits import (
    CANNOT_TELL,
    CANNOT_TELL_CLASS,
    limit_notices,
    overlapped_classes,
)
from hostile_filter._model.near_copies import near_copy_notices, vouching_pairs
from hostile_filter._model.noise_model import Fit, Gathered, NoiseModel, fit_model, pool_sample
from hostile_filter._model.published import as_published
from hostile_filter._model.results import Estimate, Surroundings
from hostile_filter._model.settings import Settings
from hostile_filter._model.teaching import Pupil
from hostile_filter._runtime.threads import serial_blas
from hostile_filter._tables.checks import UNCHECKED
from hostile_filter._tables.duplicates import Twins
from hostile_filter._tables.encoding import Encoder
from hostile_filter._tables.table import Table

# The other evidence contradicts a leak if it finds this much more noise without it.
HIDDEN_NOISE = 0.02
MOST_MISSED_IN_SAMPLE = 0.03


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
        return as_published(table, settings, delta)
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
    hidden = _leak_notices(table, rate, settings) + _in_sample_notices(table, rate, settings)
    return near_copy_notices(table, pairs) + hidden + notices


def _leak_notices(table: Table, rate: float, settings: Settings) -> list[Notice]:
    """A column that settles the label is harmless, unless the other evidence contradicts it."""
    leaks = [column.name for column in table.columns if column.leak]
    if not 0 < len(leaks) < sum(column.used for column in table.columns):
        return []
    rest = replace(table, columns=[column for column in table.columns if not column.leak])
    return _hidden_noise(f"{quoted(leaks)} confirms them", rate, _unaided_rate(rest, settings))


def _in_sample_notices(table: Table, rate: float, settings: Settings) -> list[Notice]:
    """Probabilities that miss the errors which the features show have probably seen the labels."""
    if table.proba is None:
        return []
    missed = (table.proba.argmax(axis=1) != table.labels.codes).mean()
    if missed > MOST_MISSED_IN_SAMPLE:
        return []
    others_rate = _unaided_rate(replace(table, proba=None), settings)
    if others_rate < max(HIDDEN_NOISE, 3 * missed):
        return []
    text = (
        "The probabilities agree with nearly every label, as they do when their model was "
        "trained on these rows. Make them by cross-validation."
    )
    doubts = _hidden_noise("the given probabilities confirm them", rate, others_rate)
    return [*doubts, Notice("in-sample", text)]


def _unaided_rate(table: Table, settings: Settings) -> float:
    return estimate(replace(table, answers=None), replace(settings, judged=False)).noise_rate


def _hidden_noise(cause: str, rate: float, others_rate: float) -> list[Notice]:
    text = (
        f"Cannot tell how many labels are wrong: {cause}, but by the rest of the evidence "
        f"{others_rate:.1%} look wrong."
    )
    return [Notice(CANNOT_TELL, text)] if others_rate >= rate + HIDDEN_NOISE else []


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
            # A small class is spared only while the noise into it is slight, in these rows too.
            overlapped = overlapped_classes(fit.true_class_proba, pool)
            model = replace(model, pool=pool, overlapped=overlapped)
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
    if voters.groups and len(voters.groups.sizes) == 1:
        raise DataError("Apart from copies, all rows are in one group. Group by another column.")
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
