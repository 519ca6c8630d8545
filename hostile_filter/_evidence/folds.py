"""Folds, so that no model scores a row after training on its label, or on its group's labels."""

import numpy as np
import pandas as pd

from hostile_filter import _tuning as tuning
from hostile_filter._evidence.interface import Fold, Rows, some_cells
from hostile_filter._intervals.binning import bin_values
from hostile_filter._intervals.chance import Merit, merit_alone
from hostile_filter._runtime.arrays import COPIED_CELLS, rows_by_code, slices
from hostile_filter._runtime.threads import run_all

# So many rows of a very wide table stay in the cache.
BLOCK_ROWS = 16


def assign_folds(
    rows: Rows, sample: np.ndarray, rng: np.random.Generator, n_jobs: int | None
) -> list[list[Fold]]:
    """Return the folds of each repeat. No fold scores a row of the `sample` that it trains on."""
    width = min(rows.points.shape[1], tuning.MAX_INPUTS)
    enough = max(tuning.ENOUGH_ROWS, tuning.ROWS_PER_COLUMN * width)
    splits: list[list[tuple[np.ndarray, np.ndarray | None]]]
    if rows.groups is None and rows.n_training >= enough + len(sample):
        # Among so many rows no single label can sway a small model, so one model serves all.
        free = np.delete(np.arange(rows.n_training), sample)
        splits = [[(rng.choice(free, enough, replace=False), None)]]
    else:
        n_repeats = max(rows.affordable(tuning.FOLDS) // tuning.HIERARCHIES_PER_REPEAT, 1)
        splits = [list(split(rows, tuning.FOLDS, enough, rng)) for _ in range(n_repeats)]

    def learn(job: tuple[np.ndarray, np.ndarray | None]) -> Fold:
        threads = n_jobs if job[1] is None else None  # A lone fold has the threads to itself.
        relevance, ranking = coordinate_relevance(
            rows.points, rows.codes, job[0], rows.redundancy, threads
        )
        merits = rows.shared_with_gap_marks(-np.argsort(ranking))
        return Fold(*job, relevance, np.argsort(-merits, kind="stable"))

    folds = iter(
        run_all(learn, [job for repeat in splits for job in repeat], n_jobs, "Learning views")
    )
    return [[next(folds) for _ in repeat] for repeat in splits]


def split(
    rows: Rows, n_folds: int, most: int, rng: np.random.Generator
) -> list[tuple[np.ndarray, np.ndarray]]:
    """Return each fold's training rows, at `most` so many, and a mask of the rows that it scores.

    Classes are spread evenly, and groups are kept whole.
    """
    shuffled = leaders = rng.permutation(rows.n_training)
    if rows.groups is not None:  # A group goes where its first row in the shuffle goes.
        leaders = shuffled[np.sort(np.unique(rows.groups[shuffled], return_index=True)[1])]
    # Classes go in order of appearance, so that renaming them changes nothing.
    appearance = pd.factorize(rows.codes)[0].astype(np.int16)
    ordered = leaders[np.argsort(appearance[leaders], kind="stable")]
    fold_of = np.empty(rows.n_training, np.int8)
    fold_of[ordered if rows.groups is None else rows.groups[ordered]] = (
        np.arange(len(ordered)) % n_folds
    )
    fold_of = fold_of if rows.groups is None else fold_of[rows.groups]
    # No fold has learnt from the other rows, so every fold scores them.
    others, in_order = np.ones(len(rows.points) - rows.n_training, bool), fold_of[shuffled]
    return [
        (shuffled[in_order != fold][:most], np.append(fold_of == fold, others))
        for fold in range(fold_of.max() + 1)
    ]


def coordinate_relevance(
    points: np.ndarray,
    codes: np.ndarray,
    training: np.ndarray,
    redundancy: float = 1,
    n_jobs: int | None = None,
) -> tuple[np.ndarray, np.ndarray]:
    """Return how surely each coordinate beats chance, and the coordinates best first."""
    codes = np.unique(codes[training], return_inverse=True)[1].astype(np.int32)
    tested = _worth_testing(points, codes, training)

    def merit(at: slice) -> Merit:
        cells = some_cells(points, training, tested[at])
        return merit_alone(bin_values(cells.T), codes, redundancy**0.5)

    merits = run_all(merit, slices(len(tested), COPIED_CELLS // len(training)), n_jobs)
    sure, net = np.zeros(points.shape[1]), np.full(points.shape[1], -np.inf)
    sure[tested] = np.concatenate([block.surprise for block in merits]) - 1
    net[tested] = np.concatenate([block.net for block in merits])
    sure = sure.clip(0, tuning.SURELY_RELEVANT)
    return sure / (sure.max() or 1) + tuning.RELEVANCE_FLOOR, np.argsort(-net, kind="stable")


def _worth_testing(points: np.ndarray, codes: np.ndarray, training: np.ndarray) -> np.ndarray:
    """Binning a coordinate costs many times as much as averaging it."""
    if points.shape[1] <= tuning.MAX_TESTED:
        return np.arange(points.shape[1])
    # Each sum is of the cells, and of their absolute values.
    sums, between, squares = np.zeros((3, 2, points.shape[1]))
    for members in (training[rows] for rows in rows_by_code(codes)):
        class_sums = np.zeros_like(sums)
        for block in slices(len(members), BLOCK_ROWS):
            cells = points.take(members[block], axis=0)
            squares += np.einsum("rc,rc->c", cells, cells)
            class_sums += cells.sum(axis=0), np.abs(cells).sum(axis=0)
        sums, between = sums + class_sums, between + class_sums**2 / len(members)
    of_the_mean = sums**2 / len(training)
    # The margin keeps rounding from making a constant coordinate look explained.
    explained = (between - of_the_mean) / (1.0001 * squares - of_the_mean + 1e-30)
    return np.sort(np.argsort(-explained.sum(axis=0), kind="stable")[: tuning.MAX_TESTED])
