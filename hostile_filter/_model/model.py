"""The fitted model:  P(true class | row) ∝ P(class | features) × P(label | class)."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import expit

from hostile_filter import _tuning as tuning
from hostile_filter._data.duplicates import Duplicates, average_within
from hostile_filter._evidence.sources import AllEvidence
from hostile_filter._model.calibration import Calibration, Cases
from hostile_filter._model.overlap import chance_to_discern_noise, noise_probability
from hostile_filter._model.pool import Pool, fit_pool
from hostile_filter._model.scores import Scores
from hostile_filter._runtime.arrays import by_bayes, row_blocks
from hostile_filter._runtime.progress import report
from hostile_filter._runtime.threads import run_all
from hostile_filter._targets.protocol import Target


@dataclass(frozen=True)
class Model:
    """All that was learnt from a table. Nothing in it grows with the number of rows."""

    pool: Pool
    noise: np.ndarray
    # For each class, the probability that the features tell it from the others.
    separability: np.ndarray
    # The probability that noise, and not overlap alone, explains the disagreeing labels.
    noise_probability: float
    # The weight of each coordinate in a squared distance.
    relevance: np.ndarray
    sigma: float
    n_layers: int
    # Whether free text says anything about the labels.
    text_is_informative: bool
    calibration: Calibration | None = None

    @classmethod
    def fit(cls, evidence: AllEvidence, labels: Target, sigma: float) -> tuple["Model", np.ndarray]:
        """Return the model, and the out-of-fold probabilities of the training rows."""
        report("Pooling")
        rows, sample = evidence.rows, evidence.sample
        shares, transitions = evidence.shares(sample), labels.at(sample).transitions()
        row_weight = rows.row_weight(len(sample))
        pool, noise = fit_pool(shares, transitions, labels.sizes, row_weight)
        if len(sample) == rows.n_training:
            proba = pool.proba(shares)
        else:
            proba = out_of_fold_proba(evidence, pool, np.arange(rows.n_training))

        def gain(shares: np.ndarray) -> np.ndarray:
            """By how many nats the shares make the sample's labels likelier than the priors do."""
            of_label = shares[..., np.arange(len(sample)), rows.codes[sample]]
            return row_weight * np.log(of_label / rows.prior[rows.codes[sample]]).sum(axis=-1)

        table_separability = expit(
            gain(transitions.shares(noise, proba[sample])) - tuning.TABLE_THRESHOLD
        )
        entropies, losses = _class_losses(labels, noise, proba, evidence.n_jobs)
        separability = expit(
            (entropies - losses).clip(0) / rows.redundancy - tuning.CLASS_THRESHOLD
        )
        text = dict(zip(evidence.by_source, shares, strict=True)).get("text")
        text_tells = text is not None and bool(gain(text).max() >= tuning.TABLE_THRESHOLD)
        best_column = rows.points[sample, evidence.relevance.argmax()]
        discernible = chance_to_discern_noise(evidence, proba[sample], text_tells)
        return cls(
            pool,
            noise,
            table_separability * separability,
            min(
                noise_probability(proba[sample], transitions, noise, row_weight, best_column),
                discernible,
            ),
            evidence.relevance,
            sigma,
            evidence.clusters.first.n_layers,
            text_tells,
        ), proba

    def blind(self) -> "Model":
        """Return the model for items without features, which predicts the class priors."""
        pool = replace(self.pool, exponents=0 * self.pool.exponents, bias=0 * self.pool.bias)
        noise = np.append(np.log(tuning.FLOOR), 0 * self.noise[1:])
        return replace(self, pool=pool, noise=noise, separability=0 * self.separability)

    def posterior(self, proba: np.ndarray, labels: Target) -> np.ndarray:
        """Return P(true class | label, features) as [row, class], before any calibration."""
        # Classes run down the first axis, because NumPy is slow to sum along a short last one.
        transitions, proba = labels.transitions(), np.ascontiguousarray(proba.T, float)
        if_noisy = proba * transitions.likelihood(self.noise)
        # `proba` was fitted assuming noise. Without noise, or for a class that the features cannot
        # predict, the given label stands. The floor leaves enough to rank the rows by.
        weight = self.separability[labels.codes] * max(self.noise_probability, tuning.FLOOR)
        if_noisy *= weight / if_noisy.sum(axis=0)
        return np.asarray(if_noisy + (1 - weight) * transitions.likelihood(None)).T

    def cases(self, proba: np.ndarray, labels: Target, points: np.ndarray) -> Cases:
        transitions, posterior = labels.transitions(), self.posterior(proba, labels)
        if_noisy = by_bayes(proba, transitions.likelihood(self.noise).T)
        shares = transitions.shares(self.noise, proba)
        if transitions.steps is not None:
            # Near grades around a row speak for its label more than against it.
            moved = (1 - tuning.NEAR_GRADES) * shares * transitions.near[labels.codes]
            shares -= moved
            shares[np.arange(len(shares)), labels.codes] += moved.sum(axis=1)
        errors = 1 - transitions.likelihood(None).T
        return Cases(labels.codes, posterior, if_noisy, shares, self.pool.prior, points, errors)

    def score(
        self,
        proba: np.ndarray,
        labels: Target,
        points: np.ndarray,
        duplicates: Duplicates,
        shares: np.ndarray | None = None,
        n_jobs: int | None = 1,
    ) -> tuple[Scores, np.ndarray]:
        """Return the scores, and the share of each label in each row's neighbourhood.

        Where the neighbours are a reference's rows, the caller gives the `shares`.
        """
        # Identical rows get equal shares. `proba` is averaged only within a label, because a
        # duplicate's prediction has seen this row's label, which would leak back into its score.
        rows, sets = duplicates
        average_within(proba, rows, sets * proba.shape[1] + labels.codes[rows])
        shares = labels.transitions().shares(self.noise, proba) if shares is None else shares
        average_within(shares, rows, sets)

        def posterior(block: slice) -> np.ndarray:
            if self.calibration:
                cases = self.cases(proba[block], labels.at(block), points[block])
                return self.calibration.posterior(cases)
            return self.posterior(proba[block], labels.at(block))

        return Scores.of(posterior, shares, labels.codes, n_jobs), shares


def out_of_fold_proba(evidence: AllEvidence, pool: Pool, positions: np.ndarray) -> np.ndarray:
    """Return P(true class) as [row, class], from every label but the row's own."""
    proba = np.empty((len(positions), len(pool.prior)), np.float32)

    def fill(block: slice) -> None:
        proba[block] = pool.proba(evidence.shares(positions[block]))

    # Blocks keep channels × rows × classes from ever being held at once.
    blocks = row_blocks(len(positions), len(pool.prior))
    run_all(fill, blocks, evidence.n_jobs, "Scoring")
    return proba


def _class_losses(
    labels: Target, noise: np.ndarray, proba: np.ndarray, n_jobs: int | None
) -> tuple[np.ndarray, np.ndarray]:
    """Return each class's one-against-rest log loss: under the prior, and under the model."""
    sizes, prior = labels.sizes, labels.sizes / len(proba)

    def gains(block: slice) -> np.ndarray:
        part = labels.at(block)
        shares = part.transitions().shares(noise, proba[block]).clip(1e-7, 1 - 1e-7)
        of_label = shares[np.arange(len(shares)), part.codes]
        as_members = np.bincount(part.codes, np.log(of_label / (1 - of_label)), len(sizes))
        return np.asarray(np.ones(len(of_label)) @ np.log(1 - shares) + as_members)

    losses = -np.sum(run_all(gains, row_blocks(len(proba), len(sizes)), n_jobs), axis=0)
    return -sizes * np.log(prior) - (len(proba) - sizes) * np.log1p(-prior), losses
