"""Evidence from many cluster hierarchies, under two views: plain, and weighted by relevance."""

from dataclasses import dataclass

import numpy as np

from hostile_filter import _tuning as tuning
from hostile_filter._evidence.interface import Context, Rows
from hostile_filter._evidence.sketch import sketch
from hostile_filter._partitions.hierarchy import Hierarchy, NeighbourShares, bisect
from hostile_filter._runtime.threads import run_all

# Hierarchies, beside the rows that they may score: those marked, or all.
Ensemble = tuple[list[Hierarchy], np.ndarray | None]


@dataclass(frozen=True)
class HierarchyEvidence:
    """One channel for each view and each layer."""

    views: list[list[Ensemble]]
    rows: Rows

    @property
    def first(self) -> Hierarchy:
        return self.views[0][0][0][0]

    def shares(self, positions: np.ndarray) -> np.ndarray:
        return np.concatenate(self.by_view(positions))

    def by_view(self, positions: np.ndarray) -> list[np.ndarray]:
        """Return class shares as [layer, row, class], for each view."""
        found = []
        for ensembles in self.views:
            votes = NeighbourShares(
                positions, self.rows.codes, self.rows.prior, self.first.n_layers
            )
            for hierarchies, held_out in ensembles:
                votes.add(hierarchies, held_out)
            found.append(votes.shares())
        return found


def gather_clusters(rows: Rows, context: Context) -> HierarchyEvidence:
    rng, folds = context.rng, [fold for repeat in context.repeats for fold in repeat]
    n_leaves = max(int(rows.n_training / context.sigma / rows.redundancy), min(2, rows.n_training))

    def plan(weights: np.ndarray, count: int) -> list[tuple[np.ndarray, int]]:
        return [(weights.astype(np.float32), seed) for seed in rng.integers(2**62, size=count)]

    def grow(job: tuple[np.ndarray, int]) -> Hierarchy:
        points, weights = sketch(rows.points, *job)
        leaf_of, layers = bisect(
            points,
            n_leaves,
            job[1],
            weights,
            sigma=context.sigma,
            n_layers=context.n_layers,
            n_training=rows.n_training,
        )
        return Hierarchy.count(leaf_of, layers, rows.codes, len(rows.prior), rows.groups)

    plans = [plan(np.ones(rows.points.shape[1]), rows.affordable(tuning.FOLDS))]
    # This view gains most from more hierarchies, so it gets the effort that fewer folds leave.
    count = rows.affordable(len(context.repeats[0]))
    per_repeat = max(count // len(context.repeats), 1)
    plans += [plan(rows.shared_with_gap_marks(fold.relevance) ** 2, per_repeat) for fold in folds]
    grown = iter(
        run_all(grow, [job for jobs in plans for job in jobs], context.n_jobs, "Clustering")
    )
    plain, *relevant = ([next(grown) for _ in jobs] for jobs in plans)
    by_fold = [(ensemble, fold.held_out) for ensemble, fold in zip(relevant, folds, strict=True)]
    return HierarchyEvidence([[(plain, None)], by_fold], rows)
