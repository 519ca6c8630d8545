"""Nested clusters of the rows, with their class counts."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from hostile_filter._partitions import kernel
from hostile_filter._runtime.arrays import rows_by_code

# Each cluster's class counts are smoothed by this pseudo-count, split by the class prior.
PSEUDO_COUNT = 1.0
# A large table is first cut into subtrees that fit the processor's cache, by a sample of each.
SUBTREE_BYTES, SUBTREE_SAMPLE, MIN_SUBTREES, MAX_SUBTREES = 2**18, 64, 16, 2**15


class GroupCells(NamedTuple):
    """The training rows counted by group, leaf and class, in that order, and each one's cell."""

    cell_of: np.ndarray
    # One row a cell: group, leaf, class, count.
    cells: np.ndarray

    @classmethod
    def of(cls, groups: np.ndarray, leaf_of: np.ndarray, codes: np.ndarray) -> "GroupCells":
        parts = groups, leaf_of[: len(codes)], codes
        shape = tuple(int(part.max()) + 1 for part in parts)
        keys, cell_of, counts = np.unique(
            np.ravel_multi_index(parts, shape), return_inverse=True, return_counts=True
        )
        cells = np.column_stack([*np.unravel_index(keys, shape), counts])
        return cls(cell_of.astype(np.int32), np.ascontiguousarray(cells, np.int32))


@dataclass(frozen=True)
class Hierarchy:
    """Row i lies in cluster `paths[leaf_of[i], layer]`. Clusters are numbered across layers."""

    leaf_of: np.ndarray
    paths: np.ndarray
    counts: np.ndarray
    group_cells: GroupCells | None = None

    @classmethod
    def count(
        cls,
        leaf_of: np.ndarray,
        layers: np.ndarray,
        codes: np.ndarray,
        n_classes: int,
        groups: np.ndarray | None = None,
    ) -> "Hierarchy":
        """Build from each leaf's cluster, as [layer, leaf]; the first layer is the leaves.

        `codes` and `groups` belong to the training rows, which are the first rows.
        """
        leaf_of = leaf_of.astype(np.uint32, copy=False)
        paths, counts = kernel.count_classes(leaf_of, layers, codes, n_classes)
        cells = None if groups is None else GroupCells.of(groups, leaf_of, codes)
        return cls(leaf_of, paths, counts, cells)

    @property
    def n_layers(self) -> int:
        return self.paths.shape[1]

    def layer_counts(self, layer: int) -> np.ndarray:
        """Return the rows of each class in each cluster of a layer."""
        return self.counts[np.unique(self.paths[:, layer]), :-1]

    def shares(self, rows: np.ndarray) -> np.ndarray:
        """Return class shares as [layer, row, class], the row itself included."""
        counts = self.counts[self.paths[self.leaf_of[rows]].T].astype(float)
        return counts[..., :-1] / counts[..., -1:]


class NeighbourShares:
    """Leave-one-out neighbourhood class shares of some rows, averaged over hierarchies.

    Where the hierarchies know groups, a row's whole group is left out.
    """

    def __init__(
        self, positions: np.ndarray, codes: np.ndarray, prior: np.ndarray, n_layers: int
    ) -> None:
        self._positions, self._prior = positions, prior.astype(np.float32)
        self._codes = _of_training_rows(codes, positions)
        self._sums = np.zeros((n_layers, len(positions), len(prior) + 1), np.float32)
        self._hierarchies = np.zeros(len(positions), np.float32)

    def add(self, hierarchies: list[Hierarchy], held_out: np.ndarray | None = None) -> None:
        """Let the hierarchies vote on the rows that `held_out` marks, or on all."""
        positions, sums = self._positions, self._sums
        slots = np.arange(len(positions)) if held_out is None else held_out[positions].nonzero()[0]
        self._hierarchies[slots] += len(hierarchies)
        served = positions[slots]
        for hierarchy in hierarchies:
            clusters = hierarchy.leaf_of.take(served), hierarchy.paths, hierarchy.counts
            if hierarchy.group_cells is None:
                kernel.add_shares(*clusters, self._codes, slots, PSEUDO_COUNT, sums)
            else:
                cell_of, cells = hierarchy.group_cells
                kernel.add_shares_of_other_groups(
                    *clusters, _of_training_rows(cell_of, served), cells, slots, PSEUDO_COUNT, sums
                )

    def shares(self) -> np.ndarray:
        """Return the shares as [layer, row, class]."""
        return np.asarray(kernel.mean_shares(self._sums, self._prior, self._hierarchies))


def bisect(
    points: np.ndarray,
    n_leaves: int,
    seed: int,
    weights: np.ndarray | None = None,
    *,
    sigma: float = 1,
    n_layers: int = 1,
    n_training: int | None = None,
) -> tuple[np.ndarray, np.ndarray]:
    """Return each row's leaf, and each leaf's cluster in layers that grow `sigma`-fold."""
    if weights is None:
        weights = np.ones(points.shape[1], np.float32)
    # Nodes under a limit average about 0.7 of it.
    limits = np.array([1] + [int(1.4 * sigma**layer) for layer in range(1, n_layers)], np.int64)
    n_training = len(points) if n_training is None else n_training
    n_leaves, seed, no_planes = int(n_leaves), int(seed), np.empty((0, 0), np.float32)
    # No cluster may be as large as a subtree.
    n_subtrees = min(
        points[:n_training].nbytes // SUBTREE_BYTES,
        n_leaves // max(4 * limits[-1], 128),
        MAX_SUBTREES,
    )
    if n_subtrees < MIN_SUBTREES:
        leaf_of, opens, _ = kernel.bisect(
            points, n_training, weights, n_leaves, limits, seed, no_planes
        )
        return leaf_of, kernel.number_clusters(opens, n_layers)

    rng, leaf_of = np.random.default_rng(seed), np.empty(len(points), np.uint32)
    all_opens, n_done = [], 0
    for rows in _subtrees(points, n_training, weights, int(n_subtrees), rng):
        n_subtree_training = int(np.count_nonzero(rows < n_training))
        quota, seed = max(n_leaves * n_subtree_training // n_training, 1), int(rng.integers(2**62))
        subtree_leaves, opens, _ = kernel.bisect(
            points.take(rows, 0), n_subtree_training, weights, quota, limits, seed, no_planes
        )
        leaf_of[rows] = subtree_leaves + np.uint32(n_done)
        all_opens.append(opens)
        n_done += len(opens)
    return leaf_of, kernel.number_clusters(np.concatenate(all_opens), n_layers)


class Planes(NamedTuple):
    """A tree of planes that cuts the space into parts, in which any row finds its own."""

    planes: np.ndarray
    children: np.ndarray
    n_parts: int

    @classmethod
    def fit(cls, sample: np.ndarray, weights: np.ndarray, count: int, seed: int) -> "Planes":
        count = min(int(count), MAX_SUBTREES)
        planes, limits = np.zeros((count, sample.shape[1] + 1), np.float32), np.ones(1, np.int64)
        _, opens, children = kernel.bisect(
            sample, len(sample), weights, count, limits, seed, planes
        )
        return cls(planes, children, len(opens))

    def part_of(self, points: np.ndarray) -> np.ndarray:
        return np.asarray(kernel.descend_planes(points, self.planes, self.children))


def _subtrees(
    points: np.ndarray, n_training: int, weights: np.ndarray, count: int, rng: np.random.Generator
) -> list[np.ndarray]:
    """Return the rows of each subtree, in order. Each has training rows."""
    sample = points.take(rng.integers(n_training, size=SUBTREE_SAMPLE * count), 0)
    subtree_of = Planes.fit(sample, weights, count, int(rng.integers(2**62))).part_of(points)
    found = rows_by_code(subtree_of)
    # Rounding could send a subtree's only training rows away; its others then join the first.
    untrained = [rows for rows in found if len(rows) and rows[0] >= n_training]
    found = [rows for rows in found if len(rows) and rows[0] < n_training]
    return [np.concatenate([found[0], *untrained]), *found[1:]]


def grow_tree(
    points: np.ndarray, codes: np.ndarray, training_rows: np.ndarray, limits: np.ndarray, seed: int
) -> tuple[np.ndarray, np.ndarray]:
    """Like `bisect`, with splits that separate the classes of the training rows.

    A cluster of layer l has at most `limits[l]` training rows, or only one class among them.
    """
    others = np.ones(len(points), bool)
    others[training_rows] = False
    order, rest = training_rows.astype(np.uint32), np.flatnonzero(others)
    leaf_of, opens = kernel.grow_tree(
        points, codes, order, rest, int(codes.max()) + 1, limits, int(seed)
    )
    return leaf_of, kernel.number_clusters(opens, len(limits))


def _of_training_rows(values: np.ndarray, positions: np.ndarray) -> np.ndarray:
    """Look up one value a training row; other rows get -1."""
    return np.where(positions < len(values), values.take(positions, mode="clip"), -1)
