"""Evidence from extremely randomised trees, whose splits follow the labels.

A tree's nodes are clusters too. They find sharp rules, and ignore the columns that say nothing.
"""

import numpy as np

from hostile_filter import _tuning as tuning
from hostile_filter._evidence.clusters import Ensemble, HierarchyEvidence
from hostile_filter._evidence.folds import split
from hostile_filter._evidence.interface import Context, Rows
from hostile_filter._partitions.hierarchy import Hierarchy, grow_tree
from hostile_filter._runtime.threads import run_all


def gather_trees(rows: Rows, context: Context) -> HierarchyEvidence:
    # With rows to spare, two folds do as well as five, and every tree scores more rows.
    most = 2 * tuning.ENOUGH_ROWS
    n_folds = 2 if rows.n_training >= most else tuning.FOLDS
    sizes = context.sigma ** np.arange(1.0, tuning.LAYERS + 1) * rows.redundancy
    limits = np.ceil(sizes.clip(max=most)).astype(np.int64)

    def grow(rng: np.random.Generator) -> list[Ensemble]:
        trees: list[Ensemble] = []
        for training, held_out in split(rows, n_folds, most, rng):
            nodes = grow_tree(rows.points, rows.codes, training, limits, int(rng.integers(2**62)))
            tree = Hierarchy.count(*nodes, rows.codes, len(rows.prior), rows.groups)
            trees.append(([tree], held_out))
        return trees

    seeds = context.rng.spawn(rows.affordable(n_folds))
    grown = run_all(grow, seeds, context.n_jobs, "Growing trees")
    return HierarchyEvidence([[tree for deal in grown for tree in deal]], rows)
