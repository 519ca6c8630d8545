"""Hostility from an ensemble of hierarchies: decide how much to grow, grow it, and pool it."""

from dataclasses import dataclass, replace

import numpy as np

from hostile_filter._runtime import report, run_all, slices
from hostile_filter._tables.duplicates import average_within
from hostile_filter._tables.labels import Labels
from hostile_filter.measures._hostility.forest import Forest, Grove
from hostile_filter.measures._hostility.pooling import Pool, fit_pool
from hostile_filter.measures._hostility.views import KINDS, plain_view, supervised_views

# Coarser layers than this added nothing to the pool.
MAX_LAYERS = 3
FOLDS = 5
# The folds are dealt anew after this many hierarchies, so that no one deal decides a row's fate.
HIERARCHIES_PER_DEAL = 12
# Hierarchies × rows to spend. A small table needs many hierarchies, and can afford them.
EFFORT = 2_400_000
MIN_HIERARCHIES, MAX_HIERARCHIES = 4, 64
# Rows that are enough to learn the supervised views from, and to fit the pool on.
TEACHER_ROWS, TEACHER_ROWS_PER_COLUMN = 10_000, 100
POOL_ROWS = 10_000
BLOCK_CELLS = 50_000


@dataclass(frozen=True)
class Ensemble:
    """The views and the pool, which can be applied to other rows of the same table."""

    groves: list[Grove]
    pool: Pool
    sigma: float
    n_layers: int

    @property
    def relevance(self) -> np.ndarray:
        """The weight of each coordinate in a squared distance."""
        return next(grove for grove in self.groves if grove.kind == 1).view.metrics[0]

    def regrow(self, points: np.ndarray, codes: np.ndarray, seed: int) -> Forest:
        """Grow the same kind of forest over other rows."""
        rng = np.random.default_rng(seed)
        count = _hierarchies(points, len(self.pool.prior), len(KINDS))
        groves = [
            replace(grove, seeds=rng.integers(2**62, size=count), held_out=None)
            for grove in self.groves[: len(KINDS)]
        ]
        return Forest.grow(
            points, codes, self.pool.prior, groves,
            sigma=self.sigma, n_layers=self.n_layers, n_jobs=None,
        )  # fmt: skip


def most_layers(n_rows: int, sigma: float, fewest_clusters: int) -> int:
    """Count the layers that still have enough clusters; there is always one."""
    enough = [n_rows / sigma**layer >= fewest_clusters for layer in range(2, MAX_LAYERS + 1)]
    return 1 + sum(enough)


def fit_ensemble(
    points: np.ndarray,
    labels: Labels,
    *,
    sigma: float,
    n_layers: int,
    n_jobs: int | None,
    rng: np.random.Generator,
) -> tuple[Ensemble, Forest]:
    codes, prior = labels.codes, labels.sizes / len(points)
    shuffled = rng.permutation(len(points))
    n_teachers = max(TEACHER_ROWS, TEACHER_ROWS_PER_COLUMN * points.shape[1])
    lessons: list[tuple[np.ndarray, np.ndarray | None]]
    if len(points) >= n_teachers + POOL_ROWS:
        # Among this many teachers no row can bend a view its own way, so one view serves all.
        count, repeats = _hierarchies(points, len(prior), len(KINDS)), 1
        lessons = [(shuffled[-n_teachers:], None)]
    else:
        # A view that has seen a row's label would confirm it, so each fold learns from the rest.
        count = _hierarchies(points, len(prior), 1 + 2 * FOLDS)
        repeats = max(count // HIERARCHIES_PER_DEAL, 1)
        lessons = [
            (shuffled[~held_out[shuffled]][:n_teachers], held_out)
            for _ in range(repeats)
            for held_out in _stratified_folds(codes, rng)
        ]
    learnt = run_all(
        lambda job: supervised_views(points[job[0]], codes[job[0]], job[1]),
        [(rows, own) for (rows, _), own in zip(lessons, rng.spawn(len(lessons)), strict=True)],
        n_jobs,
        "Learning views",
    )
    groves = [Grove(0, plain_view(points.shape[1], rng), rng.integers(2**62, size=count))]
    for (_, held_out), views in zip(lessons, learnt, strict=True):
        for kind, view in enumerate(views, start=1):
            groves.append(Grove(kind, view, rng.integers(2**62, size=count // repeats), held_out))
    forest = Forest.grow(
        points, codes, prior, groves, sigma=sigma, n_layers=n_layers, n_jobs=n_jobs
    )

    report("Pooling")
    # No view that speaks for these rows has seen their labels.
    pool_rows = np.sort(shuffled[: min(POOL_ROWS, 100 * POOL_ROWS // len(prior))])
    pool = fit_pool(forest.shares(pool_rows), codes[pool_rows], labels.sizes)
    return Ensemble(groves, pool, sigma, n_layers), forest


def pooled(
    forest: Forest, pool: Pool, twins: tuple[np.ndarray, np.ndarray], n_jobs: int | None
) -> tuple[np.ndarray, np.ndarray]:
    """Return P(true class) and P(given label) from each row's surroundings."""
    n_rows, n_classes = len(forest.codes), len(pool.prior)
    truth = np.empty((n_rows, n_classes), np.float32)

    def fill(block: slice) -> None:
        truth[block] = pool.truth(forest.shares(np.arange(block.start, block.stop)))

    # Blocks keep views × layers × rows × classes from ever being held at once.
    run_all(fill, slices(n_rows, max(BLOCK_CELLS // n_classes, 500)), n_jobs, "Scoring")
    # Identical rows share their shares. For the truth that holds only within a label:
    # a twin's shares count the row's own label, which would then vouch for itself.
    rows, groups = twins
    average_within(truth, rows, groups * n_classes + forest.codes[rows])
    shares = truth @ pool.noise.astype(np.float32)
    average_within(shares, rows, groups)
    return truth, shares


def _hierarchies(points: np.ndarray, n_classes: int, n_groves: int) -> int:
    cost = len(points) * n_groves * max(1, max(points.shape[1], n_classes) / 64)
    return int(np.clip(EFFORT / cost, MIN_HIERARCHIES, MAX_HIERARCHIES))


def _stratified_folds(codes: np.ndarray, rng: np.random.Generator) -> list[np.ndarray]:
    # Classes go in order of appearance, so that renaming them changes nothing.
    _, first_seen = np.unique(codes, return_index=True)
    shuffled = rng.permutation(len(codes))
    dealt = shuffled[np.argsort(first_seen[codes[shuffled]], kind="stable")]
    folds = np.argsort(dealt) % FOLDS
    return [folds == fold for fold in np.unique(folds)]
