"""Evidence from a normal density for each class: linear and quadratic discriminants.

Clusters and trees see a few columns at a time. These see how many columns vary together.
"""

from functools import partial

import numpy as np
from scipy import linalg

from hostile_filter import _tuning as tuning
from hostile_filter._evidence.interface import (
    Context,
    CrossFitted,
    Fold,
    Predictor,
    Rows,
    some_cells,
)
from hostile_filter._runtime.arrays import CACHED_CELLS, rows_by_code, slices, softmax
from hostile_filter._runtime.threads import run_all


def gather_densities(rows: Rows, context: Context) -> CrossFitted:
    folds = context.few_folds
    fitted = run_all(partial(_fit, rows), folds, context.n_jobs, "Fitting")
    return CrossFitted(
        [(predict, fold.held_out) for predict, fold in zip(fitted, folds, strict=True)]
    )


def _fit(rows: Rows, fold: Fold) -> Predictor:
    """Fit in the principal directions of the coordinates, weighted by their relevance."""
    cells, columns, centre, size = fold.inputs(rows.points)
    codes, weights = rows.codes[fold.training_rows], fold.relevance[columns]
    scatter = (cells.T @ cells) * np.outer(weights, weights)
    largest = max(len(scatter) - tuning.WIDE, 0), len(scatter) - 1
    directions = linalg.eigh(scatter, subset_by_index=largest)[1] * weights[:, None]
    seen, width = (cells @ directions.astype(np.float32)).astype(float), directions.shape[1]

    sizes = np.bincount(codes, minlength=len(rows.prior))
    members = [seen[part] for part in rows_by_code(codes, len(sizes))]
    means = np.array([part.sum(axis=0) / max(len(part), 1) for part in members])
    scatters = np.array(
        [(part - mean).T @ (part - mean) for part, mean in zip(members, means, strict=True)]
    )
    pooled = scatters.sum(axis=0) / len(seen)
    borrowed = tuning.SHRINKING_ROWS * width * rows.redundancy
    ridge = np.trace(pooled) / width * borrowed / len(seen) + 1e-12
    # After this, the pooled covariance is the identity.
    sphering = np.linalg.inv(np.linalg.cholesky(pooled + ridge * np.eye(width))).T
    shrunk = sphering.T @ scatters @ sphering + borrowed * np.eye(width)
    roots = np.linalg.cholesky(shrunk / (sizes + borrowed)[:, None, None])
    log_volumes = np.log(np.diagonal(roots, axis1=1, axis2=2)).sum(axis=1)
    projection, means, whitening, offsets, floor = (
        array.astype(np.float32)
        for array in (
            directions @ sphering / size,
            means @ sphering,
            np.linalg.inv(roots),
            np.log(sizes + rows.prior) - [0 * log_volumes, log_volumes],
            tuning.FLOOR * rows.prior,
        )
    )

    def predict(positions: np.ndarray) -> np.ndarray:
        """Return two channels: under one covariance, and under each class's own."""
        inputs = some_cells(rows.points, positions, columns) - centre
        seen = (projection.T @ inputs.T).clip(-1e6, 1e6)
        distances = np.empty((2, len(means), len(positions)), np.float32)
        for block in slices(len(positions), max(CACHED_CELLS // means.size, 64)):
            apart = seen[:, block] - means[:, :, None]
            for out, gaps in zip(distances, (apart, whitening @ apart), strict=True):
                np.einsum("cdr,cdr->cr", gaps, gaps, out=out[:, block])
        return np.array(
            [softmax(logits).T + floor for logits in offsets[:, :, None] - distances / 2]
        )

    return predict
