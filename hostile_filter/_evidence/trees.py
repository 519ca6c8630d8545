"""Evidence from extremely randomised trees, whose splits follow the labels.

A tree's nodes are clusters too. They find sharp rules, and ignore the columns that say nothing.
"""

import numpy as np

from hostile_filter import _tuning as tuning
from hostile_filter._evidence.clusters import Ensemble, HierarchyEvidence
from hostile_filter._evidence.folds import split
from hostile_filter._evidence.interface import Context, Fold, Rows
from hostile_filter._partitions.hierarchy import Hierarchy, grow_tree
from hostile_filter._runtime.threads import run_all


def gather_trees(rows: Rows, context: Context) -> HierarchyEvidence:
    # With rows to spare, two folds do as well as five, and every tree scores more rows.
    most = 2 * tuning.ENOUGH_ROWS
    n_folds = 2 if rows.n_training >= most else tuning.FOLDS
    sizes = context.sigma ** np.arange(1.0, tuning.LAYERS + 1) * rows.redundancy
    limits = np.ceil(sizes.clip(max=most)).astype(np.int64)

    def tree(points: np.ndarray, training: np.ndarray, rng: np.random.Generator) -> Hierarchy:
        nodes = grow_tree(points, rows.codes, training, limits, int(rng.integers(2**62)))
        return Hierarchy.count(*nodes, rows.codes, len(rows.prior), rows.groups)

    def on_all_columns(rng: np.random.Generator) -> list[Ensemble]:
        folds = split(rows, n_folds, most, rng)
        return [([tree(rows.points, training, rng)], held_out) for training, held_out in folds]

    def on_best_columns(job: tuple[Fold, np.random.Generator]) -> list[Ensemble]:
        """Labels chose the columns, so the trees must keep to the same folds."""
        fold, rng = job
        points = rows.points.take(np.sort(fold.ranking[: tuning.MAX_INPUTS]), axis=1)
        trees = [tree(points, fold.training_rows[:most], rng) for _ in range(count)]
        return [(trees, fold.held_out)]

    count, folds = rows.affordable(n_folds), context.deals[0]
    if rows.points.shape[1] > tuning.MAX_TESTED and len(folds) > 1:
        jobs = list(zip(folds, context.rng.spawn(len(folds)), strict=True))
        grown = run_all(on_best_columns, jobs, context.n_jobs, "Growing trees")
    else:
        grown = run_all(on_all_columns, context.rng.spawn(count), context.n_jobs, "Growing trees")
    return HierarchyEvidence([[tree for deal in grown for tree in deal]], rows)
