"""Evidence from extremely randomised trees, whose splits follow the labels.

A tree's nodes are clusters too. They find sharp rules, and ignore the columns that say nothing.
"""

from dataclasses import dataclass

import numpy as np

from hostile_filter._evidence.folds import FOLDS, split
from hostile_filter._evidence.interface import Context, Rows
from hostile_filter._partitions.hierarchy import Hierarchy, Votes, grow_tree
from hostile_filter._runtime.threads import run_all

# The most training rows in a node of each layer.
NODE_ROWS = np.array([3, 12, 60])
TRAINING_ROWS = 20_000
# Trees × rows to spend, and the fewest and most trees that judge each row.
EFFORT, MIN_VOTES, MAX_VOTES = 600_000, 2, 60


@dataclass(frozen=True)
class TreeEvidence:
    """One channel for each layer."""

    # Each tree, and the rows that had no say in its splits.
    trees: list[tuple[Hierarchy, np.ndarray]]
    rows: Rows

    def shares(self, positions: np.ndarray) -> np.ndarray:
        votes = Votes(positions, self.rows.codes, self.rows.prior, len(NODE_ROWS))
        for tree, held_out in self.trees:
            votes.add([tree], held_out)
        return votes.shares()

    @property
    def broad(self) -> list[int]:
        return []


def gather_trees(rows: Rows, context: Context) -> TreeEvidence:
    # With rows to spare, two folds do as well as five, and every tree judges more rows.
    n_folds = 2 if rows.n_voters >= TRAINING_ROWS else FOLDS
    width = max(1, max(rows.points.shape[1], len(rows.prior)) / 64)
    n_votes = int(np.clip(EFFORT / (len(rows.points) * n_folds * width), MIN_VOTES, MAX_VOTES))
    limits = (NODE_ROWS * rows.redundancy).round().astype(np.int64)

    def grow(rng: np.random.Generator) -> list[tuple[Hierarchy, np.ndarray]]:
        trees = []
        for training, held_out in split(rows, n_folds, TRAINING_ROWS, rng):
            leaf_of, layers = grow_tree(
                rows.points, rows.codes, training, limits, int(rng.integers(2**62))
            )
            counted = Hierarchy.count(leaf_of, layers, rows.codes, len(rows.prior), rows.groups)
            trees.append((counted, held_out))
        return trees

    grown = run_all(grow, context.rng.spawn(n_votes), context.n_jobs, "Growing trees")
    return TreeEvidence([tree for deal in grown for tree in deal], rows)
