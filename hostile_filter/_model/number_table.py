"""A scored table whose labels are numbers."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy.special import stdtr, stdtrit

from hostile_filter import _tuning as tuning
from hostile_filter._model.expectation import Expectation
from hostile_filter._model.mixture import FIT_ROWS, Mixture, Recorded
from hostile_filter._model.model import surroundings
from hostile_filter._model.scored_table import ModelledTable
from hostile_filter._model.scores import Scores
from hostile_filter._model.settings import Settings
from hostile_filter._model.value_table import ValueTable
from hostile_filter._runtime.arrays import CACHED_CELLS, slices
from hostile_filter._runtime.blas import serial_blas
from hostile_filter._runtime.threads import run_all
from hostile_filter._targets import slips
from hostile_filter._targets.numbers import Numbers


@dataclass(frozen=True)
class NumberScores(Scores):
    """The rival is no range but a slip, and its probability is that of the slip's mended value."""

    values: np.ndarray
    # What the surroundings expect, and their 90% range.
    expected: np.ndarray
    low: np.ndarray
    high: np.ndarray
    # The likeliest kind of error, and the value that undoes it or that a check gave, or NaN.
    slip: np.ndarray
    mended: np.ndarray


@dataclass(frozen=True, kw_only=True)
class NumberTable(ValueTable):
    """What it inherits describes the ranges."""

    scores: NumberScores
    mixture: Mixture
    # The surroundings of all the points. Only the first of them have values.
    recorded: Recorded
    unchecked: NumberScores

    @classmethod
    def of(cls, ranges: ModelledTable, settings: Settings) -> "NumberTable":
        with serial_blas():
            own = _by_own_rows(ranges.reference or ranges, settings)
            if not ranges.reference:
                return own
            values = own.recorded.values.copy()
            values[ranges.places] = _numbers(ranges).values
            is_common = (values == _numbers(own).common) & (own.recorded.common_share > 0)
            recorded = own.recorded._replace(values=values, is_common=is_common)
            familiar = np.delete(ranges.places, ranges.unfamiliar)
            sample = settings.generator().permutation(familiar)[:FIT_ROWS]
            mixture = (
                Mixture.fit(recorded.at(sample), 1, own.mixture) if len(sample) else own.mixture
            )
            return _scored(replace(ranges, reference=own), mixture, recorded, ranges.places)

    def expected(self, places: np.ndarray) -> np.ndarray:
        """Return some points' expected values, and the ends of their 90% ranges, as three rows."""
        return _expected(self.recorded.at(places), self.mixture, self)

    @property
    def worst_case(self) -> float:
        """A value is in dispute well before it is a whole spread of the target away."""
        places = self.places if self.reference else self.original_of
        against = _hostility(self.recorded.at(places), self.mixture, tuning.DISPUTED_SPREAD)
        # A swapped value that happens to lie near the true one shows only in the mixture's shares.
        return self._known_mean(1 - (1 - against) * (1 - self.scores.error_probability))

    def calibrated(self, sample: np.ndarray, judged: bool) -> Self:
        labels, scores = _numbers(self), self.unchecked
        calibration, rate = self.learn(labels.answers, sample, judged)
        if calibration:
            rows = np.arange(len(scores.codes))
            with serial_blas():
                blocks = [
                    calibration.posterior(self.cases(rows[b]))
                    for b in slices(len(rows), CACHED_CELLS)
                ]
            wrong = np.vstack(blocks)[:, 1]
            # Checks may speak against a slip, but other errors that they reveal are no slips.
            scores = replace(
                scores, error_probability=wrong,
                rival_probability=np.minimum(scores.rival_probability, wrong),
            )  # fmt: skip
        scores = scores.take(self.table.copies.places) if self.table.copies else scores
        scores = scores.with_answers(labels.checks)
        found = np.nan if labels.corrections is None else labels.corrections
        scores = replace(
            scores, mended=np.where(scores.checked, found, scores.mended),
            rival_probability=np.where(scores.checked, ~np.isnan(found), scores.rival_probability),
        )  # fmt: skip
        return replace(self, scores=scores, measured_rate=rate)


def _numbers(scored: ModelledTable) -> Numbers:
    assert isinstance(scored.table.labels, Numbers)
    return scored.table.labels


def _by_own_rows(ranges: ModelledTable, settings: Settings) -> NumberTable:
    labels, evidence, model = ranges.distinct.labels, ranges.evidence, ranges.model
    assert isinstance(labels, Numbers)
    n_rows, n_points, rng = len(labels.codes), len(ranges.points), settings.generator()
    others = surroundings(evidence, model.pool, np.arange(n_rows, n_points))
    proba = np.vstack([ranges.proba, others])
    is_common, shares = labels.values == labels.common, labels.record().shares(model.noise, proba)
    share, chances = 0.0, np.zeros(n_points)
    if _may_be_true(labels, model.class_beliefs[-1]):
        share, chances = is_common.mean(), shares[:, -1]
    values = np.append(labels.values, np.zeros(n_points - n_rows))
    teaches = ~is_common | is_common.all()
    sample = rng.permutation(evidence.sample)[:FIT_ROWS]
    recorded = Recorded(
        values, Expectation.fit(evidence, labels, shares, teaches, rng),
        (values == labels.common) & (share > 0), chances.clip(0, 1 - 1e-6), share,
    )  # fmt: skip
    mixture = Mixture.fit(recorded.at(sample), 1 / evidence.rows.redundancy)
    return _scored(ranges, mixture, recorded, np.arange(n_rows))


def _may_be_true(labels: Numbers, belief: float) -> bool:
    """Say whether the common value is more than a placeholder. `belief` is in its range."""
    is_common = labels.values == labels.common
    if not is_common.any() or is_common.all():
        return False
    if labels.common not in slips.PLACEHOLDERS:
        return True
    low, high = np.quantile(labels.values[~is_common], [0.01, 0.99])
    if labels.common and not low <= labels.common <= high:  # Such as -999.
        return False
    return belief >= tuning.NEARLY_ALL or is_common.mean() >= tuning.MANY_ALIKE


def _scored(
    ranges: ModelledTable, mixture: Mixture, recorded: Recorded, places: np.ndarray
) -> NumberTable:
    rows, labels = recorded.at(places), _numbers(ranges)
    mixture = mixture.beside_ranges(ranges.rate.share)

    def of_block(block: slice) -> np.ndarray:
        posterior = mixture.posterior(rows.at(block))
        slip = posterior[1:].argmax(axis=0) + 1
        return np.array([posterior[1:].sum(axis=0), slip, posterior[slip, np.arange(len(slip))]])

    blocks = slices(len(places), CACHED_CELLS // slips.N_KINDS) or [slice(0)]
    wrong, slip, chance = np.hstack(run_all(of_block, blocks, ranges.evidence.n_jobs, "Scoring"))
    slip = slip.astype(np.int8)
    # A value that is only a little off looks right. A trace of doubt still puts those in order.
    misses = np.abs(rows.expected.scale.of(rows.values) - rows.expected.centres) * ~rows.is_common
    wrong += (1 - wrong) * tuning.LITTLE_OFF * misses / (1 + misses)
    with np.errstate(over="ignore"):
        mended = rows.values / np.append([np.nan] * slips.FIRST_FACTOR, slips.FACTORS)[slip]
    mended[np.isinf(mended)] = np.nan
    # A whole number of one digit has lost the digits that would mend it.
    sizes = np.abs(rows.values)
    mended[labels.is_whole & (sizes < 10) & (np.abs(mended) > sizes)] = np.nan
    own = ranges.scores.take(ranges.table.originals) if ranges.table.copies else ranges.scores
    expected, low, high = _expected(rows, mixture, ranges)
    scores = NumberScores(
        **vars(replace(
            own, hostility=_hostility(rows, mixture), error_probability=wrong.clip(0, 1),
            rival=own.codes, rival_probability=np.where(np.isnan(mended), 0, chance),
        )),
        values=rows.values, expected=expected, low=low, high=high, slip=slip,
        mended=mended.round() if labels.is_whole else mended,
    )  # fmt: skip
    belief = float(min(wrong.sum(), 1))
    return NumberTable.over(ranges, scores, belief, mixture=mixture, recorded=recorded)


def _expected(rows: Recorded, mixture: Mixture, ranges: ModelledTable) -> np.ndarray:
    reach = stdtrit(mixture.degrees, 0.95) * mixture.width * rows.expected.spreads
    found = rows.expected.scale.back(rows.expected.centres + np.outer([0, -1, 1], reach))
    labels, chances = _numbers(ranges.reference or ranges), rows.common_chances
    if rows.common_share and (common := labels.common) is not None:
        found[:, chances > 0.95], found[0, chances > 0.5] = common, common
        found[1] = np.where(chances > 0.05, found[1].clip(max=common), found[1])
        found[2] = np.where(chances > 0.05, found[2].clip(min=common), found[2])
    # Where right values are never negative, neither is a range.
    return found.clip(0) if np.mean(labels.values < 0) < 1 - tuning.NEARLY_ALL else found


def _hostility(rows: Recorded, mixture: Mixture, reach: float = 1) -> np.ndarray:
    """Return the share of each row's surroundings beyond `reach` spreads of the target."""
    offsets = rows.expected.scale.of(rows.values) - rows.expected.centres
    ends = (offsets + np.array([[-reach], [reach]])) / (mixture.width * rows.expected.spreads)
    # The distribution function is slow, so it is read from a table.
    table = np.sinh(np.linspace(-7, 7, 281))
    below, above = np.interp(ends, table, stdtr(mixture.degrees, table))
    near = np.where(
        rows.is_common, rows.common_chances, (1 - rows.common_chances) * (above - below)
    )
    return (1 - near).clip(0, 1)
