"""Evidence from many cluster hierarchies, grown under several views of the rows."""

from dataclasses import dataclass, replace

import numpy as np

from hostile_filter._evidence.folds import hierarchy_count
from hostile_filter._evidence.interface import Context, Rows
from hostile_filter._evidence.views import (
    DISCRIMINANT,
    KINDS,
    PLAIN,
    RELEVANT,
    View,
    discriminant_view,
    plain_view,
    relevant_view,
)
from hostile_filter._partitions.hierarchy import Hierarchy, Votes, bisect
from hostile_filter._runtime.threads import run_all

EVEN = "even"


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
    # The kind of view that got most of the hierarchies, or `EVEN`.
    favoured: str

    @property
    def relevance(self) -> np.ndarray:
        """The weight of each coordinate in a squared distance."""
        return next(each.view for each in self.ensembles if each.kind == RELEVANT).metrics[0]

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

    @property
    def broad(self) -> list[int]:
        n_layers = self.plain_hierarchy.n_layers
        return list(range(n_layers - 1, len(KINDS) * n_layers, n_layers))


def gather_clusters(rows: Rows, context: Context) -> ClusterEvidence:
    rng, folds = context.rng, [fold for deal in context.deals for fold in deal]
    count = hierarchy_count(rows, len(context.deals[0]))
    is_uneven = len(folds) == 1 and folds[0].held_out is None and context.favoured != EVEN
    discriminants = run_all(
        lambda fold: discriminant_view(rows.points, rows.codes, fold.training_rows, fold.ranking),
        folds,
        context.n_jobs,
        "Learning views",
    )
    plain = plain_view(rows.points.shape[1], rng)
    ensembles = [ViewEnsemble(PLAIN, plain, rng.integers(2**62, size=count))]
    for fold, discriminant in zip(folds, discriminants, strict=True):
        views = {RELEVANT: relevant_view(fold.relevance, rng), DISCRIMINANT: discriminant}
        for kind, view in views.items():
            seeds = rng.integers(2**62, size=count // len(context.deals))
            ensembles.append(ViewEnsemble(kind, view, seeds, fold.held_out))
    if not is_uneven:
        return ClusterEvidence(ensembles, _grow(ensembles, rows, context), rows, EVEN)

    # On a large table the pool leans on one view, so a first hierarchy of each shows which.
    ensembles = [replace(each, seeds=each.seeds[:1]) for each in ensembles]
    first = ClusterEvidence(ensembles, _grow(ensembles, rows, context), rows, EVEN)
    favoured = context.favoured or _better_view(first)
    (view,) = (each.view for each in ensembles if each.kind == favoured)
    more = [ViewEnsemble(favoured, view, rng.integers(2**62, size=count + 1))]
    hierarchies = first.hierarchies + _grow(more, rows, context)
    return ClusterEvidence(ensembles + more, hierarchies, rows, favoured)


def _better_view(evidence: ClusterEvidence) -> str:
    """The discriminants do not compete: in so few directions, more hierarchies add little."""
    rows = evidence.rows
    sample = np.linspace(0, rows.n_voters - 1, min(20_000, 10**6 // len(rows.prior)), dtype=int)
    own = {
        kind: shares[0, np.arange(len(sample)), rows.codes[sample]].mean()
        for kind, shares in zip(KINDS, evidence.shares_by_view(sample), strict=True)
    }
    return PLAIN if own[PLAIN] > own[RELEVANT] else RELEVANT


def _grow(ensembles: list[ViewEnsemble], rows: Rows, context: Context) -> list[list[Hierarchy]]:
    n_leaves = max(int(rows.n_voters / context.sigma / rows.redundancy), min(2, rows.n_voters))
    seen = [ensemble.view.see(rows.points) for ensemble in ensembles]

    def grow_one(job: tuple[int, int]) -> Hierarchy:
        at, seed = job
        leaf_of, layers = bisect(
            seen[at], n_leaves, seed, ensembles[at].view.metrics,
            sigma=context.sigma, n_layers=context.n_layers, n_voters=rows.n_voters,
        )  # fmt: skip
        return Hierarchy.count(leaf_of, layers, rows.codes, len(rows.prior), rows.groups)

    jobs = [(at, seed) for at, ensemble in enumerate(ensembles) for seed in ensemble.seeds]
    grown = iter(run_all(grow_one, jobs, context.n_jobs, "Clustering"))
    return [[next(grown) for _ in each.seeds] for each in ensembles]
