"""Evidence from extremely randomised trees, whose splits follow the labels.

A tree's nodes are clusters too. They find sharp rules, and ignore the columns that say nothing.
"""

from itertools import chain

import numpy as np

from hostile_filter import _tuning as tuning
from hostile_filter._evidence.clusters import Ensemble, HierarchyEvidence
from hostile_filter._evidence.folds import split
from hostile_filter._evidence.interface import Context, Fold, Rows
from hostile_filter._partitions.hierarchy import Hierarchy, grow_tree
from hostile_filter._runtime.threads import run_all

# Two folds do as well as five at a quarter of the cost, as the nodes count all rows anyway.
N_FOLDS = 2
# The rows that a tree learns from, a mask of those that it scores, and its seed.
Plan = tuple[np.ndarray, np.ndarray, int]


def gather_trees(rows: Rows, context: Context) -> HierarchyEvidence:
    most = 2 * tuning.ENOUGH_ROWS
    sizes = context.sigma ** np.arange(1.0, tuning.LAYERS + 1) * rows.redundancy
    limits = np.ceil(sizes.clip(max=most)).astype(np.int64)

    def tree(points: np.ndarray, training: np.ndarray, seed: int) -> Hierarchy:
        nodes = grow_tree(points, rows.codes, training, limits, seed)
        return Hierarchy.count(*nodes, rows.codes, len(rows.prior), rows.groups)

    def plan(rng: np.random.Generator) -> list[Plan]:
        folds = split(rows, N_FOLDS, most, rng)
        return [(*fold, int(rng.integers(2**62))) for fold in folds]

    def on_all_columns(job: Plan) -> Ensemble:
        training, held_out, seed = job
        return [tree(rows.points, training, seed)], held_out

    def on_best_columns(job: tuple[Fold, np.random.Generator]) -> Ensemble:
        """Labels chose the columns, so the trees must keep to the same folds."""
        fold, rng = job
        points = rows.points.take(np.sort(fold.ranking[: tuning.MAX_INPUTS]), axis=1)
        seeds = rng.integers(2**62, size=rows.affordable(tuning.FOLDS))
        return [tree(points, fold.training_rows[:most], seed) for seed in seeds], fold.held_out

    folds, n_jobs = context.repeats[0], context.n_jobs
    if rows.points.shape[1] > tuning.MAX_TESTED and len(folds) > 1:
        jobs = list(zip(folds, context.rng.spawn(len(folds)), strict=True))
        grown = run_all(on_best_columns, jobs, n_jobs, "Growing trees")
    else:
        generators = context.rng.spawn(rows.affordable(tuning.FOLDS))
        plans = list(chain(*run_all(plan, generators, n_jobs)))
        grown = run_all(on_all_columns, plans, n_jobs, "Growing trees")
    return HierarchyEvidence([grown], rows)
