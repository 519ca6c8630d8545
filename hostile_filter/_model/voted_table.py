"""A scored table whose labels have votes behind them."""

from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Self

import numpy as np

from hostile_filter import _tuning as tuning
from hostile_filter._model.calibration import Calibration, Cases, Rate
from hostile_filter._model.logit import possible_classes
from hostile_filter._model.scored_table import ModelledTable
from hostile_filter._model.scores import Scores
from hostile_filter._model.voting import Voting, weigh_votes
from hostile_filter._runtime.arrays import by_bayes, row_blocks
from hostile_filter._runtime.blas import serial_blas
from hostile_filter._targets.labels import UNCHECKED
from hostile_filter._targets.votes import Votes


@dataclass(frozen=True, kw_only=True)
class VotedTable(ModelledTable):
    """A row's scores are about its commonest vote. The rate is that of wrong votes."""

    # These are about the rows without their copies. The posterior also knows what was checked.
    voting: Voting
    posterior: np.ndarray

    @classmethod
    def of(cls, plain: ModelledTable) -> "VotedTable":
        voting = _weighed(plain, np.full(len(plain.proba), UNCHECKED))
        own = {field.name: getattr(plain, field.name) for field in fields(plain)}
        return cls(**own, voting=voting, posterior=voting.posterior)._believing(voting.posterior)

    @cached_property
    def votes(self) -> Votes:
        """The votes of the rows without their copies, numbered by the table's classes."""
        labels = self.distinct.labels
        assert labels.votes
        return labels.votes.numbered_by(labels.classes)

    @cached_property
    def vote_errors(self) -> np.ndarray:
        return errors_of(self.posterior, self.votes.rows, self.votes.codes)

    @property
    def rate(self) -> Rate:
        if self.measured_rate:
            return self.measured_rate
        return Rate(self._mean_of_votes(self.vote_errors))

    @property
    def worst_case(self) -> float:
        """A vote has two kinds of neighbours: similar items, and the other votes on its own."""
        votes, model = self.votes, self.model
        belief = model.noise_belief * model.class_beliefs[self.distinct.labels.codes, None]
        around = belief * self.proba + (1 - belief) * self.shares[self._originals]
        by_features = errors_of(around, votes.rows, votes.codes)
        others = votes.counts[votes.rows] - 1
        dissenting = others + 1 - np.bincount(votes.camps)[votes.camps]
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
        is_told = self.model.class_beliefs[self.scores.codes] * self.model.noise_belief >= 0.5
        return super().is_suspect | (is_repeated & is_isolated & is_told)

    @property
    def proven(self) -> float:
        """At best, the commonest vote on each item is right."""
        votes = self.votes
        most = np.maximum.reduceat(np.bincount(votes.camps)[votes.camps], votes.starts[:-1])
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
        votes, plain = self.votes.at(rows), super().cases(rows)
        right = np.zeros((len(rows), len(votes.classes)))
        np.add.at(right, (votes.rows, votes.codes), 1)
        return plain._replace(
            posterior=self.voting.posterior[rows],
            if_noisy=self.voting.if_noisy[rows],
            errors=(votes.counts[:, None] - right[:, : len(plain.prior)])
            / self.votes.counts.mean(),
        )

    def learn(
        self, answers: np.ndarray, sample: np.ndarray, judged: bool
    ) -> tuple[Calibration | None, Rate | None]:
        if (answers != UNCHECKED).all():
            answered = self._believing(self._answered(self.posterior, answers))
            return None, Rate(replace(answered, measured_rate=None).rate.share, 0)
        # Several votes show how people err, which is what `judged` can only guess.
        return super().learn(answers, sample, judged and self.votes.counts.max() == 1)

    def calibrated(self, sample: np.ndarray, judged: bool) -> Self:
        answers, taught = self.table.labels.answers, self
        if len(sample):
            fair = np.where(np.isin(np.arange(len(answers)), sample), answers, UNCHECKED)
            taught = replace(self, voting=_weighed(self, fair[self.table.originals]))
        calibration, rate = taught.learn(answers, sample, judged)
        posterior = taught.voting.posterior
        if calibration:
            rows = np.arange(len(posterior))
            blocks = row_blocks(len(rows), posterior.shape[1])
            with serial_blas():
                posterior = np.vstack(
                    [calibration.posterior(taught.cases(rows[b])) for b in blocks]
                )
        taught = taught._believing(posterior)
        return replace(
            taught, scores=taught.scores.with_answers(self.table.labels.checks),
            posterior=self._answered(posterior, answers), measured_rate=rate,
        )  # fmt: skip

    def _believing(self, posterior: np.ndarray) -> Self:
        shares, codes = self.shares[self._originals], self.distinct.labels.codes
        scores = Scores.of(lambda block: posterior[block].copy(), shares, codes)
        scores = scores.take(self.original_of) if self.table.copies else scores
        return replace(self, scores=scores, posterior=posterior)

    def _answered(self, posterior: np.ndarray, answers: np.ndarray) -> np.ndarray:
        answers, codes = answers[self.table.originals], self.distinct.labels.codes
        if not (checked := answers != UNCHECKED).any():
            return posterior
        possible = possible_classes(codes[checked], answers[checked], posterior.shape[1])
        posterior = posterior.copy()
        posterior[checked] = by_bayes(posterior[checked] + 1e-30, possible)
        return posterior


def errors_of(posterior: np.ndarray, rows: np.ndarray, codes: np.ndarray) -> np.ndarray:
    """Return the error probability of votes. One for a class that no row has is always wrong."""
    right = posterior[rows, codes.clip(max=posterior.shape[1] - 1)]
    return np.where(codes < posterior.shape[1], 1 - right, 1).clip(0, 1)


def _weighed(scored: ModelledTable, answers: np.ndarray) -> Voting:
    labels, n_jobs = scored.distinct.labels, scored.evidence.n_jobs
    with serial_blas():
        return weigh_votes(scored.model, scored.proba, labels, answers, n_jobs)
