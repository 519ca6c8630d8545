"""Which rows a reference table can speak for, and which it already holds."""

import numpy as np

from hostile_filter._runtime.arrays import slices
from hostile_filter._runtime.threads import serial_blas

# The reference is compared in blocks of this many rows; the first block sets the usual distance.
BLOCK_ROWS = 2_000
# A row is unfamiliar if it is this much further from the reference than nearly all of the
# reference's own rows are from their nearest different row.
MARGIN, NEARLY_ALL = 1.5, 0.99


def unfamiliar_rows(points: np.ndarray, reference: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Mark the rows that have no row of the reference anywhere near them."""
    order = np.random.default_rng(0).permutation(len(reference))
    scale = np.sqrt(weights)
    with serial_blas():
        sample = np.unique(reference[order[:BLOCK_ROWS]] * scale, axis=0)
        gaps = _squared_distances(sample, sample)
        np.fill_diagonal(gaps, np.inf)
        limit = MARGIN**2 * np.quantile(gaps.min(axis=1), NEARLY_ALL, method="higher")
        unfamiliar = np.ones(len(points), bool)
        for block in slices(len(reference), BLOCK_ROWS):
            known, left = reference[order[block]] * scale, np.flatnonzero(unfamiliar)
            for part in slices(len(left), BLOCK_ROWS):
                nearest = _squared_distances(points[left[part]] * scale, known).min(axis=1)
                unfamiliar[left[part]] = nearest > limit
    return unfamiliar


def _squared_distances(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    return (a * a).sum(axis=1)[:, None] - 2 * a @ b.T + (b * b).sum(axis=1)
