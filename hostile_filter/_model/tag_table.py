"""A scored table whose labels are tags."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd

from hostile_filter import _tuning as tuning
from hostile_filter._evidence.tag_shares import TagEvidence
from hostile_filter._model.scored_table import ModelledTable
from hostile_filter._model.scores import Scores
from hostile_filter._model.settings import Settings
from hostile_filter._model.tag_checks import TagChecks
from hostile_filter._model.tag_loss import TagLoss
from hostile_filter._model.tag_model import TagModel
from hostile_filter._model.value_table import ValueTable
from hostile_filter._runtime.arrays import COPIED_CELLS, row_blocks, row_sums, slices
from hostile_filter._runtime.blas import serial_blas
from hostile_filter._runtime.progress import report
from hostile_filter._runtime.threads import run_all
from hostile_filter._targets.tag_sets import commonest
from hostile_filter._targets.tags import Tags

# The cells that a fit looks at, and the fewest rows.
FIT_CELLS, FIT_ROWS = 60_000, 1_000


@dataclass(frozen=True)
class TagScores(Scores):
    """A row's error probability is that of any wrong tag. The other arrays are [row, tag].

    The rival's probability is that the tags are right, once the likely errors are mended.
    """

    values: np.ndarray
    errors: np.ndarray
    # How often each tag is given in the row's surroundings.
    tag_shares: np.ndarray
    # Marks the rows whose true tags a check has named.
    is_settled: np.ndarray

    def settled(self, rows: np.ndarray, probability: float) -> Self:
        errors = self.errors.copy()
        errors[rows] *= probability / errors[rows].max(axis=1, keepdims=True).clip(1e-30)
        return replace(super().settled(rows, probability), errors=errors)


@dataclass(frozen=True, kw_only=True)
class TagTable(ValueTable):
    """What it inherits describes the groups of rows that stand in for classes."""

    scores: TagScores
    unchecked: TagScores
    groups_alone: ModelledTable
    # The places of the tags that are common enough to judge. The model has only these, if any.
    judged: np.ndarray
    tag_model: TagModel | None
    # [point, judged tag]: the weighted lifts of the model's accounts without and with noise.
    pooled: np.ndarray
    # For the rows without their copies: the hostility, by the neighbours' true tags.
    disputed: np.ndarray

    @classmethod
    def of(cls, groups: ModelledTable, settings: Settings) -> "TagTable":
        with serial_blas():
            return _fitted(groups, settings)

    @property
    def labels(self) -> Tags:
        return _tags(self.table.labels)

    @property
    def worst_case(self) -> float:
        return self._known_mean(self.disputed[self.original_of])

    @cached_property
    def tag_beliefs(self) -> np.ndarray:
        """For every tag: the probability that anything can be said of it."""
        beliefs = np.zeros(len(self.labels.tags))
        beliefs[self.judged] = self.tag_model.tag_beliefs if self.tag_model else 0
        return beliefs

    def true_shares(self, places: np.ndarray) -> np.ndarray:
        """Return P(tag is true | features) as [row, tag], for some points."""
        known = _tags(self.training.labels).values
        proba = np.tile(known.mean(axis=0, dtype=np.float32), (len(places), 1))
        if model := self.tag_model:
            own = self.pooled[int(model.believed is model.noisy), places]
            proba[:, self.judged] = model.believed.proba(own.T).T
        return proba

    def tag_rates(self) -> pd.DataFrame:
        """Return each tag's rows, and how often it is left out and added, or NaN if unknown."""
        values, errors = self.scores.values, self.scores.errors
        sizes, added = np.count_nonzero(values, axis=0), np.einsum("rt,rt->t", errors, values)
        left_out = (errors.sum(axis=0, dtype=float) - added).clip(0)
        true = sizes - added + left_out
        rates = np.array([left_out / true.clip(1), added / (len(values) - true).clip(1)])
        rates[:, self.tag_beliefs < 0.5] = np.nan
        columns = {"rows": sizes, "left_out": rates[0], "added": rates[1]}
        return pd.DataFrame(columns, pd.Index(self.labels.tags, name="tag", tupleize_cols=False))

    def calibrated(self, sample: np.ndarray, judged: bool) -> Self:
        labels, scores, originals = self.labels, self.unchecked, self.table.originals
        rate = self.learn(labels.answers, sample, judged)[1]
        teaching = np.flatnonzero(np.isin(originals, sample) & labels.is_settled[originals])
        if (model := self.tag_model) and tuning.MIN_CHECKED <= len(teaching) < len(originals):
            given, errors = scores.values[:, self.judged], scores.errors.copy()
            # The checks settle whether there is noise. How much is for them to say too.
            if_noisy = errors[:, self.judged] / model.doubt * model.doubt.clip(tuning.TAG_HEDGE)
            wrong = labels.best_targets[originals[teaching]][:, self.judged] != given[teaching]
            with serial_blas():
                checks = TagChecks.fit(if_noisy[teaching], given[teaching], wrong)
            # The checks speak for a tag that the features do not tell only if enough rows have it.
            is_known = given[teaching].sum(axis=0) >= tuning.MIN_CHECKED_IN_CLASS
            most = np.where(is_known | (model.tag_beliefs >= 0.5), 1, tuning.WEAK_TAG)
            errors[:, self.judged] = most * checks.errors(if_noisy, given)
            scores = _with_errors(scores, errors)
        scores = scores.take(self.table.copies.places) if self.table.copies else scores
        if labels.checks is not None:
            settled = labels.is_settled
            errors = np.where(settled[:, None], labels.best_targets != labels.values, scores.errors)
            scores = replace(_with_errors(scores, errors), is_settled=settled)
            scores = replace(
                scores.with_answers(labels.checks), rival_probability=scores.rival_probability
            )
        return replace(self, scores=scores, measured_rate=rate)


def _tags(labels: object) -> Tags:
    assert isinstance(labels, Tags)
    return labels


def _fitted(groups: ModelledTable, settings: Settings) -> TagTable:
    known, evidence, rng = (
        _tags(groups.training.labels).values,
        groups.evidence,
        settings.generator(),
    )
    judged = np.sort(commonest(known, tuning.MIN_TAG_ROWS))
    own, places = groups.reference or groups, np.arange(len(known))
    if not len(judged):
        none = np.empty((2, len(groups.points), 0), np.float32)
        table = _scored(own, judged, None, none, places)
        batch = replace(groups, reference=table)
        return _scored(batch, judged, None, none, groups.places) if groups.reference else table
    source = TagEvidence.gather(evidence, known[:, judged], int(rng.integers(2**31)))

    def loss_of(points: np.ndarray, values: np.ndarray, row_weight: float) -> TagLoss:
        lifts = np.array(source.lifts(points, slice(None))).transpose(0, 2, 1)
        given = np.ascontiguousarray(values[:, judged].T, np.float32)
        return TagLoss(np.ascontiguousarray(lifts), given, row_weight, source.prior)

    report("Pooling the tags")
    count, rows = max(FIT_CELLS // len(judged), FIT_ROWS), evidence.rows
    sample = rng.permutation(evidence.sample)[:count]
    model = TagModel.fit(loss_of(sample, known[sample], rows.row_weight(len(sample))))
    pooled = _pooled(source, model, evidence.n_jobs)
    table = _scored(own, judged, model, pooled, places)
    if not groups.reference:
        return table
    familiar = np.delete(np.arange(len(groups.places)), groups.unfamiliar)
    if len(sample := rng.permutation(familiar)[:count]):
        values = _tags(groups.table.labels).values[sample]
        pooled = pooled[[0, int(model.believed is model.noisy)]]
        model = model.for_batch(loss_of(groups.places[sample], values, 1))
    return _scored(replace(groups, reference=table), judged, model, pooled, groups.places)


def _pooled(source: TagEvidence, model: TagModel, n_jobs: int | None) -> np.ndarray:
    """Blocks of tags keep channels × rows × tags from ever being held at once."""
    every, n_tags = np.arange(len(source.by_group)), len(source.prior)
    pooled = np.zeros((2, len(every), n_tags), np.float32)

    def fill(tags: slice) -> None:
        channels = source.lifts(every, tags)
        for out, record in zip(pooled, (model.exact, model.noisy), strict=True):
            pairs = zip(record.weights.tolist(), channels, strict=True)
            out[:, tags] = sum(weight * channel for weight, channel in pairs if weight)

    n_blocks = -(-len(every) * n_tags // COPIED_CELLS)
    run_all(fill, slices(n_tags, -(-n_tags // n_blocks)), n_jobs, "Counting the tags")
    return pooled


def _scored(
    groups: ModelledTable, judged: np.ndarray, model: TagModel | None, pooled: np.ndarray,
    places: np.ndarray,
) -> TagTable:  # fmt: skip
    values, known = _tags(groups.distinct.labels).values, _tags(groups.training.labels).values
    errors, hostility = np.zeros(values.shape, np.float32), np.zeros(len(values))
    disputed = np.zeros(len(values))
    shares = np.tile(known.mean(axis=0, dtype=np.float32), (len(values), 1))
    columns = slice(None) if len(judged) == values.shape[1] else judged

    def fill(block: slice) -> None:
        assert model
        given = np.ascontiguousarray(values[block, columns].T, np.float32)
        exact, noisy = (np.ascontiguousarray(each[places[block]].T) for each in pooled)
        around = model.exact.proba(exact)
        if_noisy = model.noisy.proba(noisy)
        errors[block, columns] = model.errors(if_noisy, around, given).T
        shares[block, columns] = around.T
        hostility[block] = np.abs(given - around).max(axis=0)
        true_tags = around + model.noise_belief * (if_noisy - around)
        disputed[block] = np.abs(given - true_tags).max(axis=0)

    if model:
        run_all(fill, row_blocks(len(values), len(judged)), groups.evidence.n_jobs, "Scoring")
    # A tag that is too rare to judge is in dispute wherever it departs from the usual.
    is_rare = ~np.isin(np.arange(values.shape[1]), judged)
    disputed += (1 - disputed) * (np.abs(values[:, is_rare] - shares[:, is_rare]) > 0.5).any(axis=1)
    errors[groups.unfamiliar] *= tuning.FLOOR
    own = groups.scores.take(groups.table.originals) if groups.table.copies else groups.scores
    scores = TagScores(
        **vars(replace(own, hostility=hostility, rival=own.codes)), values=values, errors=errors,
        tag_shares=shares, is_settled=np.zeros(len(values), bool),
    )  # fmt: skip
    return TagTable.over(
        groups, _with_errors(scores, errors), model.noise_belief if model else 0,
        groups_alone=groups, judged=judged, tag_model=model, pooled=pooled, disputed=disputed,
    )  # fmt: skip


def _with_errors(scores: TagScores, errors: np.ndarray) -> TagScores:
    """The cells of a row are taken to be wrong apart from each other."""
    wrong, mended = np.empty((2, len(errors)))
    with np.errstate(divide="ignore"), serial_blas():
        for block in row_blocks(*errors.shape):
            own = errors[block]
            wrong[block] = -np.expm1(row_sums(np.log1p(-own).clip(-50)), dtype=float)
            mended[block] = np.exp(row_sums(np.log(np.maximum(own, 1 - own))))
    return replace(scores, errors=errors, error_probability=wrong + 0.0, rival_probability=mended)
