"""A scored table whose labels have votes behind them."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self, cast

import numpy as np
import pandas as pd

from hostile_filter import _tuning as tuning
from hostile_filter._data.containers import text_of
from hostile_filter._diagnostics.diagnostic import Diagnostic
from hostile_filter._diagnostics.rare_but_true import Exceptional
from hostile_filter._findings import WantedLabel, plain
from hostile_filter._messages import Notice
from hostile_filter._model.calibration import Calibration, Cases, Rate
from hostile_filter._model.fit import Fit, ScoredTable, closeness
from hostile_filter._model.logit import possible_classes
from hostile_filter._model.scores import Scores
from hostile_filter._runtime.arrays import by_bayes
from hostile_filter._runtime.blas import serial_blas
from hostile_filter._targets.classes.diagnostics import placeholder_class
from hostile_filter._targets.classes.fit import ClassFit
from hostile_filter._targets.protocol import UNCHECKED
from hostile_filter._targets.votes import constants
from hostile_filter._targets.votes.ballots import Ballots, errors_of
from hostile_filter._targets.votes.diagnostics import unanimous, voter_notices
from hostile_filter._targets.votes.scores import ItemScores, each_vote
from hostile_filter._targets.votes.voting import Voting, weigh_votes
from hostile_filter._targets.votes.wording import annotator_rates, annotators, item_name, stretch_of

if TYPE_CHECKING:
    from hostile_filter._targets.votes.target import Votes


@dataclass(frozen=True, kw_only=True)
class VoteFit(ClassFit):
    """A row's scores are about its commonest vote. The rate is that of wrong votes."""

    # These are about the rows without their copies. The posterior also knows what was checked.
    voting: Voting
    posterior: np.ndarray

    @classmethod
    def of(cls, strata: Fit) -> VoteFit:
        voting = _weighed(strata, np.full(len(strata.proba), UNCHECKED))
        fit = cls.over(strata, voting=voting, posterior=voting.posterior)
        return fit._with_posterior(voting.posterior)

    @property
    def labels(self) -> Votes:
        return cast("Votes", self.table.labels)

    @cached_property
    def votes(self) -> Ballots:
        """The votes of the rows without their copies, numbered by the table's classes."""
        labels = cast("Votes", self.distinct.labels)
        return labels.votes.numbered_by(labels.classes)

    @cached_property
    def vote_errors(self) -> np.ndarray:
        return errors_of(self.posterior, self.votes.rows, self.votes.codes)

    @property
    def rate(self) -> Rate:
        return self.measured_rate or Rate(self._mean_of_votes(self.vote_errors))

    @property
    def worst_case(self) -> float:
        """A vote has two kinds of neighbours: similar items, and the other votes on its own."""
        votes, model = self.votes, self.model
        trust = model.noise_probability * model.separability[self.distinct.labels.codes, None]
        neighbourhood = trust * self.proba + (1 - trust) * self.shares[self._originals]
        by_features = errors_of(neighbourhood, votes.rows, votes.codes)
        others = votes.counts[votes.rows] - 1
        dissenting = others + 1 - votes.camp_sizes
        # Votes that never disagree may all have been copied from one label.
        if not dissenting.any():
            return self._mean_of_votes(by_features)
        by_votes = np.where(others, dissenting / others.clip(1), by_features)
        return min(
            self._mean_of_votes(by_features),
            self._mean_of_votes(by_votes) + self.voting.unexplained,
        )

    @property
    def is_suspect(self) -> np.ndarray:
        """Several votes outweigh the features, but all who voted may have made one mistake."""
        is_repeated = (self.votes.counts > 1)[self.original_of]
        is_isolated = self.scores.hostility >= 1 - tuning.CONTRADICTED
        is_told = self.model.separability[self.scores.codes] * self.model.noise_probability >= 0.5
        return super().is_suspect | (is_repeated & is_isolated & is_told)

    @property
    def proven(self) -> float:
        """At best, the commonest vote on each item is right."""
        votes = self.votes
        most = np.maximum.reduceat(votes.camp_sizes, votes.starts[:-1])
        return self._mean_of_votes((1 - most / votes.counts)[votes.rows])

    @property
    def _originals(self) -> np.ndarray | slice:
        return self.table.originals if self.table.copies else slice(None)

    def _mean_of_votes(self, values: np.ndarray) -> float:
        weights = np.bincount(self.original_of).astype(float)
        weights[self.unfamiliar[~self.scores.checked[self.unfamiliar]]] = 0
        weights = weights[self.votes.rows]
        return float(values @ weights / max(weights.sum(), 1))

    def cases(self, rows: np.ndarray) -> Cases:
        votes, cases = self.votes.at(rows), super().cases(rows)
        right = np.zeros((len(rows), len(votes.classes)))
        np.add.at(right, (votes.rows, votes.codes), 1)
        return cases._replace(
            posterior=self.voting.posterior[rows],
            if_noisy=self.voting.if_noisy[rows],
            errors=(votes.counts[:, None] - right[:, : len(cases.prior)])
            / self.votes.counts.mean(),
        )

    def learn(
        self, answers: np.ndarray, sample: np.ndarray, judged: bool
    ) -> tuple[Calibration | None, Rate | None]:
        if (answers != UNCHECKED).all():
            answered = self._with_posterior(self._answered(self.posterior, answers))
            return None, Rate(replace(answered, measured_rate=None).rate.share, 0)
        return super().learn(answers, sample, judged)

    @property
    def heeds_judged(self) -> bool:
        """Several votes show how people err, which is what `judged` can only guess."""
        return bool(self.votes.counts.max() == 1)

    def calibrated(self, sample: np.ndarray, judged: bool) -> Self:
        answers, fit = self.table.labels.answers, self
        if len(sample):
            fair = np.where(np.isin(np.arange(len(answers)), sample), answers, UNCHECKED)
            fit = replace(self, voting=_weighed(self, fair[self.table.originals]))
        calibration, rate = fit.learn(answers, sample, judged)
        posterior = fit.voting.posterior
        if calibration:
            with serial_blas():
                posterior = fit.posterior_by(calibration)
        fit = fit._with_posterior(posterior)
        return replace(
            fit,
            model=replace(self.model, calibration=calibration),
            scores=fit.scores.with_checks(self.labels),
            posterior=self._answered(posterior, answers),
            measured_rate=rate,
        )

    @property
    def has_several_votes(self) -> bool:
        """Whether most rows have several, so that the votes show the errors by themselves."""
        counts = self.labels.votes.counts
        return 2 * int((counts > 1).sum()) > len(counts)

    def diagnostics(self, sample: np.ndarray) -> list[Diagnostic | None]:
        return [placeholder_class(self)] if self.has_several_votes else super().diagnostics(sample)

    def exceptions(self, is_suspect: np.ndarray) -> Iterator[Exceptional]:
        yield from unanimous(self, is_suspect)
        if not self.has_several_votes:
            yield from super().exceptions(is_suspect)

    def final_notices(self, judged: bool) -> list[Notice]:
        return voter_notices(self, judged)

    def by_input_row(self) -> ScoredTable | None:
        items = self.labels.items
        if items is None or items.own_votes is None:
            return None
        return each_vote(self, items, items.own_votes)

    def worth_of_labels(self) -> tuple[np.ndarray, np.ndarray]:
        """Any item may get a further vote, which helps most where few have been tried."""
        rows, worth = super().worth_of_labels()
        if not self.labels.items:
            return rows, worth
        further = closeness(self.voting.if_noisy) / (1 + self.votes.counts) ** constants.SPREADING
        further = further[self.original_of] * ~self.scores.checked
        return np.append(rows, self.table.rows), np.append(worth, further)

    def wanted_label(self, position: int) -> WantedLabel | None:
        if not self.labels.items:
            return None
        item = next(self._likeliest.iloc[self.labels.item_of(np.array([position]))].itertuples())
        name = item_name(self.labels, position)
        return WantedLabel(position + 1, plain(item.label), item.confidence, name, item.votes)

    def soft_labels(self, is_protected: np.ndarray) -> np.ndarray:
        return self._softened(is_protected, self.posterior, self.votes.counts[self.original_of])

    def findings(self) -> dict[str, Any]:
        stretch = stretch_of(self)
        return {
            "votes": self.labels.items and len(self.labels.votes.codes),
            "annotators": annotators(self),
            "stretch": stretch
            and replace(stretch, start=text_of(stretch.start), end=text_of(stretch.end)),
        }

    def tables(self, index: pd.Index) -> dict[str, Any]:
        tables = {"annotators": annotator_rates(self), "stretch": stretch_of(self)}
        if items := self.labels.items:
            names = index if items.own_votes is None else items.names.rename("item")
            return tables | {"items": self._likeliest.set_axis(names)}
        return tables

    @cached_property
    def _likeliest(self) -> pd.DataFrame:
        """Each item's likeliest label, with its confidence, its votes and their agreement."""
        labels, items = self.labels, self.labels.items
        assert items
        n_rows, first = len(items.of_row), items.first_rows
        votes = labels.votes.numbered_by(labels.classes)
        codes = self.table.for_every_row(self.scores.suggested, n_rows, self.unlabelled_targets)
        confidence = self.table.for_every_row(
            self.scores.confidence, n_rows, lambda: self.unlabelled_proba().max(axis=1)
        )
        voted_on = items.of_row[votes.positions]
        counts = np.bincount(voted_on, None, len(first))
        agreeing = np.bincount(voted_on, votes.codes == codes[votes.positions], len(first))
        return pd.DataFrame(
            {
                "label": labels.classes[codes[first]],
                "confidence": confidence[first],
                "votes": counts,
                "agreement": agreeing / np.where(counts, counts, np.nan),
            }
        )

    def _with_posterior(self, posterior: np.ndarray) -> Self:
        shares, codes = self.shares[self._originals], self.distinct.labels.codes
        kind = ItemScores if self.labels.items else Scores
        scores = kind.of(lambda block: posterior[block].copy(), shares, codes)
        return replace(self, scores=self.with_copies(scores), posterior=posterior)

    def _answered(self, posterior: np.ndarray, answers: np.ndarray) -> np.ndarray:
        answers, codes = answers[self.table.originals], self.distinct.labels.codes
        if not (checked := answers != UNCHECKED).any():
            return posterior
        possible = possible_classes(codes[checked], answers[checked], posterior.shape[1])
        posterior = posterior.copy()
        posterior[checked] = by_bayes(posterior[checked] + 1e-30, possible)
        return posterior


def _weighed(scored: Fit, answers: np.ndarray) -> Voting:
    labels, n_jobs = cast("Votes", scored.distinct.labels), scored.evidence.n_jobs
    with serial_blas():
        return weigh_votes(scored.model, scored.proba, labels, answers, n_jobs)
