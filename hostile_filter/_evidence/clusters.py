"""Evidence from many cluster hierarchies, grown under several views of the rows."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from hostile_filter._evidence.folds import FOLDS, cross_folds, single_fold
from hostile_filter._evidence.interface import Context, Rows, Source
from hostile_filter._evidence.views import KINDS, PLAIN, View, plain_view, supervised_views
from hostile_filter._partitions.hierarchy import Hierarchy, Votes, bisect
from hostile_filter._runtime import run_all

# The folds are dealt anew after this many hierarchies, so that no one deal decides a row's fate.
HIERARCHIES_PER_DEAL = 12
# Hierarchies × rows to spend. A small table needs many hierarchies, and can afford them.
EFFORT = 2_400_000
MIN_HIERARCHIES, MAX_HIERARCHIES = 4, 64
# Rows that are enough to learn the supervised views from.
TRAINING_ROWS, TRAINING_ROWS_PER_COLUMN = 10_000, 100


@dataclass(frozen=True)
class ViewEnsemble:
    """The hierarchies to grow under one view. They judge the `held_out` rows, or all."""

    kind: str
    view: View
    seeds: np.ndarray
    held_out: np.ndarray | None = None


@dataclass(frozen=True)
class ClusterEvidence:
    """One channel for each kind of view and each layer."""

    ensembles: list[ViewEnsemble]
    hierarchies: list[list[Hierarchy]]
    rows: Rows

    @property
    def views(self) -> dict[str, View]:
        """One view of each kind."""
        return {kind: next(e.view for e in self.ensembles if e.kind == kind) for kind in KINDS}

    @property
    def plain_hierarchy(self) -> Hierarchy:
        kinds = [ensemble.kind for ensemble in self.ensembles]
        return self.hierarchies[kinds.index(PLAIN)][0]

    def shares(self, positions: np.ndarray) -> np.ndarray:
        return np.concatenate(self.shares_by_view(positions))

    def shares_by_view(self, positions: np.ndarray) -> list[np.ndarray]:
        """Return class shares as [layer, row, class], for each kind of view."""
        rows, n_layers = self.rows, self.plain_hierarchy.n_layers
        votes = {kind: Votes(positions, rows.codes, rows.prior, n_layers) for kind in KINDS}
        for ensemble, hierarchies in zip(self.ensembles, self.hierarchies, strict=True):
            votes[ensemble.kind].add(hierarchies, ensemble.held_out)
        return [each.shares() for each in votes.values()]

    def for_other_rows(self) -> Source:
        return partial(_gather_under, self.views)


def gather_clusters(rows: Rows, context: Context) -> ClusterEvidence:
    rng, width = context.rng, rows.points.shape[1]
    n_training = max(TRAINING_ROWS, TRAINING_ROWS_PER_COLUMN * width)
    if fold := single_fold(rows, context, n_training):
        count, deals, folds = _hierarchies(rows, len(KINDS)), 1, [fold]
    else:
        count = _hierarchies(rows, 1 + (len(KINDS) - 1) * FOLDS)
        deals = max(count // HIERARCHIES_PER_DEAL, 1)
        folds = [fold for _ in range(deals) for fold in cross_folds(rows, rng, n_training)]
    learnt = run_all(
        lambda job: supervised_views(rows.points[job[0]], rows.codes[job[0]], job[1]),
        [(f.training_rows, own) for f, own in zip(folds, rng.spawn(len(folds)), strict=True)],
        context.n_jobs,
        "Learning views",
    )
    ensembles = [ViewEnsemble(PLAIN, plain_view(width, rng), rng.integers(2**62, size=count))]
    ensembles += [
        ViewEnsemble(kind, view, rng.integers(2**62, size=count // deals), fold.held_out)
        for fold, views in zip(folds, learnt, strict=True)
        for kind, view in views.items()
    ]
    return _grow(ensembles, rows, context)


def _gather_under(views: dict[str, View], rows: Rows, context: Context) -> ClusterEvidence:
    count = _hierarchies(rows, len(views))
    ensembles = [
        ViewEnsemble(kind, view, context.rng.integers(2**62, size=count))
        for kind, view in views.items()
    ]
    return _grow(ensembles, rows, context)


def _grow(ensembles: list[ViewEnsemble], rows: Rows, context: Context) -> ClusterEvidence:
    n_leaves = max(int(rows.n_voters / context.sigma), min(2, rows.n_voters))
    seen = [ensemble.view.see(rows.points) for ensemble in ensembles]

    def grow_one(job: tuple[int, int]) -> Hierarchy:
        at, seed = job
        leaf_of, *layers = bisect(
            seen[at], n_leaves, seed, ensembles[at].view.metrics,
            sigma=context.sigma, n_layers=context.n_layers, n_voters=rows.n_voters,
        )  # fmt: skip
        return Hierarchy.count(leaf_of, layers, rows.codes, len(rows.prior))

    jobs = [(at, seed) for at, ensemble in enumerate(ensembles) for seed in ensemble.seeds]
    grown = iter(run_all(grow_one, jobs, context.n_jobs, "Clustering"))
    return ClusterEvidence(ensembles, [[next(grown) for _ in e.seeds] for e in ensembles], rows)


def _hierarchies(rows: Rows, n_ensembles: int) -> int:
    cost = len(rows.points) * n_ensembles * max(1, max(rows.points.shape[1], len(rows.prior)) / 64)
    return int(np.clip(EFFORT / cost, MIN_HIERARCHIES, MAX_HIERARCHIES))
