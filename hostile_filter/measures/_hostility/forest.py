"""Many hierarchies under several views, and the class shares that they give each row."""

from dataclasses import dataclass

import numpy as np

from hostile_filter._runtime import run_all
from hostile_filter.measures._hostility import kernel
from hostile_filter.measures._hostility.hierarchy import Hierarchy, bisect
from hostile_filter.measures._hostility.views import KINDS, View

PSEUDO_COUNT = 1.0


@dataclass(frozen=True)
class Grove:
    """The hierarchies to grow under one view. They speak for the `held_out` rows, or for all."""

    kind: int
    view: View
    seeds: np.ndarray
    held_out: np.ndarray | None = None


@dataclass(frozen=True)
class Forest:
    groves: list[Grove]
    hierarchies: list[list[Hierarchy]]
    codes: np.ndarray
    prior: np.ndarray

    @classmethod
    def grow(
        cls,
        points: np.ndarray,
        codes: np.ndarray,
        prior: np.ndarray,
        groves: list[Grove],
        *,
        sigma: float,
        n_layers: int,
        n_jobs: int | None,
    ) -> "Forest":
        n_leaves = max(int(len(points) / sigma), min(2, len(points)))
        seen = [grove.view.see(points) for grove in groves]

        def grow_one(job: tuple[int, int]) -> Hierarchy:
            at, seed = job
            leaf_of, *layers = bisect(
                seen[at], n_leaves, seed, groves[at].view.metrics, sigma=sigma, n_layers=n_layers
            )
            return Hierarchy.count(leaf_of, layers, codes, len(prior))

        jobs = [(at, seed) for at, grove in enumerate(groves) for seed in grove.seeds]
        grown = iter(run_all(grow_one, jobs, n_jobs, "Clustering"))
        return cls(groves, [[next(grown) for _ in g.seeds] for g in groves], codes, prior)

    @property
    def n_layers(self) -> int:
        return self.hierarchies[0][0].n_layers

    def shares(self, rows: np.ndarray) -> np.ndarray:
        """Return leave-one-out class shares as [kind of view, layer, row, class]."""
        n_classes, codes = len(self.prior), self.codes[rows]
        sums = np.zeros((len(KINDS), self.n_layers, len(rows), n_classes + 1), np.float32)
        votes = np.zeros((len(KINDS), 1, len(rows), 1), np.float32)
        for grove, hierarchies in zip(self.groves, self.hierarchies, strict=True):
            if grove.held_out is None:
                slots = np.arange(len(rows))
            else:
                slots = np.flatnonzero(grove.held_out[rows])
            served = rows[slots]
            votes[grove.kind, 0, slots] += len(hierarchies)
            for tree in hierarchies:
                kernel.add_shares(
                    tree.leaf_of.take(served),
                    tree.paths,
                    tree.counts,
                    codes,
                    slots,
                    PSEUDO_COUNT,
                    sums[grove.kind],
                )
        # Rounding can leave a count that should be zero just below it.
        shares = np.maximum(sums[..., :-1], 0)
        shares += sums[..., -1:] * self.prior.astype(np.float32)
        shares /= votes
        return shares
