"""Ways of looking at the rows: as they are, by relevance, and along the class differences."""

from dataclasses import dataclass

import numpy as np
from scipy import linalg

from hostile_filter._evidence.blocks import Centred

PLAIN, RELEVANT, DISCRIMINANT = KINDS = ("plain", "relevant", "discriminant")
# Each split ignores this share of the coordinates, so that the hierarchies differ more.
DROPOUT = 0.4
MAX_DISCRIMINANT_INPUTS = 1024
MAX_DISCRIMINANTS = 32


@dataclass(frozen=True)
class View:
    """A projection of some columns, if any, and the metrics for the kernel to choose from."""

    metrics: np.ndarray
    columns: np.ndarray | None = None
    projection: np.ndarray | None = None

    def see(self, points: np.ndarray) -> np.ndarray:
        if self.projection is None:
            return points
        wide = points.shape[1] > MAX_DISCRIMINANT_INPUTS
        return (points[:, self.columns] if wide else points) @ self.projection


def plain_view(width: int, rng: np.random.Generator) -> View:
    return View(_with_dropout(np.ones(width), rng))


def relevant_view(relevance: np.ndarray, rng: np.random.Generator) -> View:
    return View(_with_dropout(relevance**2, rng))


def discriminant_view(
    points: np.ndarray, codes: np.ndarray, training: np.ndarray, ranking: np.ndarray
) -> View:
    """Learn from the `training` rows. Of a wide table, the best coordinates by `ranking` serve."""
    columns = np.sort(ranking[:MAX_DISCRIMINANT_INPUTS])
    codes = np.unique(codes[training], return_inverse=True)[1]
    projection = _discriminants(Centred(points, training, columns), codes)
    return View(np.ones((1, projection.shape[1]), np.float32), columns, projection)


def _with_dropout(weights: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    kept = rng.random((64, len(weights)), np.float32) >= DROPOUT
    kept[0] = True
    return (kept * weights).astype(np.float32)


def _discriminants(points: Centred, codes: np.ndarray) -> np.ndarray:
    """Return linear discriminants, from a covariance that is shrunk more the wider the table."""
    n_rows, width, sizes = len(codes), len(points.centre), np.bincount(codes)
    one_hot = np.eye(len(sizes), dtype=np.float32)
    means = sum(one_hot[codes[at]].T @ block for at, block in points) / sizes[:, None]
    between, within = (means.T * sizes / n_rows) @ means, np.zeros((width, width))
    for at, block in points:
        block -= means.astype(np.float32)[codes[at]]
        within += block.T @ block / n_rows
    used = max(int(np.count_nonzero(np.diag(within))), 1)
    shrinkage = min(1, 0.7 * used / n_rows + 0.001)
    ridge = shrinkage * np.trace(within) / used + 1e-6 * np.trace(between) / used + 1e-30
    count = min(max(len(sizes) - 1, 1), width, MAX_DISCRIMINANTS)
    _, directions = linalg.eigh(
        between,
        (1 - shrinkage) * within + ridge * np.eye(width),
        subset_by_index=[width - count, width - 1],
    )
    return np.ascontiguousarray(directions[:, ::-1] / (np.abs(directions).max() or 1), np.float32)
