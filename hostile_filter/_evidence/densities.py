"""Evidence from a bell-shaped density for each class: linear and quadratic discriminants.

Clusters and trees see a few columns at a time. These see how many columns vary together.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy import linalg

from hostile_filter._evidence.blocks import Centred, some_cells
from hostile_filter._evidence.interface import Context, Fold, Rows
from hostile_filter._runtime.arrays import slices, softmax
from hostile_filter._runtime.threads import run_all

# The densities live in this many principal directions of the most relevant coordinates.
DIRECTIONS, MAX_INPUTS = 48, 512
# Coordinates are weighted by their relevance to one of these powers. The first keeps those that
# matter only together with others, and the second shuts out junk.
RELEVANCE_POWERS = (0.5, 1.5)
MAX_DEALS = 2
# A class's covariance is blended with the pooled one, which counts as this many rows a direction.
POOLED_ROWS = 0.5
# Student's t with these degrees of freedom keeps a far-out row from getting a certain class.
TAIL_DEGREES = 10
# No class's share falls below this much of its prior.
FLOOR = 0.001
BLOCK_CELLS = 60_000


@dataclass(frozen=True)
class _Densities:
    columns: np.ndarray
    centre: np.ndarray
    # To principal directions, scaled so that the pooled covariance is the identity.
    projection: np.ndarray
    means: np.ndarray
    # For each class: what turns its own covariance into the identity, and the log of its volume.
    whitening: np.ndarray
    log_volumes: np.ndarray
    log_prior: np.ndarray

    @classmethod
    def fit(cls, rows: Rows, fold: Fold, power: float) -> "_Densities":
        columns = np.sort(fold.ranking[:MAX_INPUTS])
        points, codes = (
            Centred(rows.points, fold.training_rows, columns),
            rows.codes[fold.training_rows],
        )
        weights = fold.relevance[columns] ** power
        scatter = sum((block.T @ block).astype(float) for _, block in points)
        directions = linalg.eigh(scatter * np.outer(weights, weights))[1][:, -DIRECTIONS:]
        directions *= weights[:, None]
        seen, width = np.vstack([block @ directions for _, block in points]), directions.shape[1]

        sizes = np.bincount(codes, minlength=len(rows.prior))
        members = np.split(seen[np.argsort(codes, kind="stable")], sizes.cumsum()[:-1])
        means = np.array([own.sum(axis=0) / max(len(own), 1) for own in members])
        scatters = np.array(
            [(own - m).T @ (own - m) for own, m in zip(members, means, strict=True)]
        )
        pooled = scatters.sum(axis=0) / len(seen)
        ridge = np.trace(pooled) / width * max(0.002, 0.3 * width * rows.redundancy / len(seen))
        sphering = np.linalg.inv(np.linalg.cholesky(pooled + (ridge + 1e-12) * np.eye(width))).T
        borrowed = POOLED_ROWS * width * rows.redundancy
        own = sphering.T @ scatters @ sphering + borrowed * np.eye(width)
        roots = np.linalg.cholesky(own / (sizes + borrowed)[:, None, None])
        return cls(
            columns,
            points.centre,
            (directions @ sphering / points.size).astype(np.float32),
            (means @ sphering).astype(np.float32),
            np.linalg.inv(roots).astype(np.float32),
            np.log(np.diagonal(roots, axis1=1, axis2=2)).sum(axis=1).astype(np.float32),
            np.log(sizes + rows.prior).astype(np.float32),
        )

    def proba(self, points: np.ndarray, positions: np.ndarray) -> np.ndarray:
        """Return [channel, class, row]: under one covariance, and under each class's own."""
        inputs = some_cells(points, positions, self.columns) - self.centre
        seen = (self.projection.T @ inputs.T).clip(-1e6, 1e6)
        distances = np.empty((2, len(self.means), len(positions)), np.float32)
        # The blocks stay in the processor's cache.
        for block in slices(len(positions), max(BLOCK_CELLS // self.means.size, 64)):
            offsets = seen[:, block] - self.means[:, :, None]
            for out, each in zip(distances, (offsets, self.whitening @ offsets), strict=True):
                np.einsum("cdr,cdr->cr", each, each, out=out[:, block])
        logits = np.log(distances + TAIL_DEGREES) * (-(TAIL_DEGREES + len(seen)) / 2)
        logits += np.array([self.log_prior, self.log_prior - self.log_volumes])[:, :, None]
        return np.array([softmax(each) for each in logits])


@dataclass(frozen=True)
class DensityEvidence:
    fitted: list[tuple[_Densities, Fold]]
    rows: Rows

    def shares(self, positions: np.ndarray) -> np.ndarray:
        prior = self.rows.prior
        sums = np.zeros((2, len(prior), len(positions)), np.float32)
        for densities, fold in self.fitted:
            slots = fold.judges(positions)
            sums[..., slots] += densities.proba(self.rows.points, positions[slots])
        sums *= (1 - FLOOR) / sums[0].sum(axis=0)
        sums += (FLOOR * prior[:, None]).astype(np.float32)
        return sums.transpose(0, 2, 1)

    @property
    def broad(self) -> list[int]:
        return [0, 1]

    def agreement(self) -> float:
        """Return the mean share of a sample's own labels, which wrong labels shift but little."""
        sample = np.linspace(0, self.rows.n_voters - 1, min(self.rows.n_voters, 2_000), dtype=int)
        return float(self.shares(sample)[:, np.arange(len(sample)), self.rows.codes[sample]].mean())


def gather_densities(rows: Rows, context: Context) -> DensityEvidence:
    def fit(folds: Sequence[Fold], power: float) -> DensityEvidence:
        fitted = run_all(
            partial(_Densities.fit, rows, power=power), folds, context.n_jobs, "Fitting"
        )
        return DensityEvidence(list(zip(fitted, folds, strict=True)), rows)

    first, *others = context.deals[:MAX_DEALS]
    # A table that needs no folds has rows enough to see through junk columns.
    powers = RELEVANCE_POWERS if len(first) > 1 else RELEVANCE_POWERS[:1]
    tried = {power: fit(first, power) for power in powers}
    power = max(tried, key=lambda each: len(tried) == 1 or tried[each].agreement())
    more = fit([fold for deal in others for fold in deal], power)
    return DensityEvidence(tried[power].fitted + more.fitted, rows)
