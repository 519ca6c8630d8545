"""Folds, so that what has learnt from a row's label, or its group's, never judges that row."""

import numpy as np
import pandas as pd

from hostile_filter._evidence.interface import Fold, Rows
from hostile_filter._intervals.binning import bin_values
from hostile_filter._intervals.chance import merit_alone
from hostile_filter._runtime.arrays import slices
from hostile_filter._runtime.threads import run_all

FOLDS = 5
# Rows that are enough to learn a small model from.
TRAINING_ROWS, TRAINING_ROWS_PER_COLUMN = 10_000, 100
# Hierarchies × rows to spend. A small table needs many hierarchies, and can afford them.
EFFORT = 1_800_000
MIN_HIERARCHIES, MAX_HIERARCHIES = 3, 48
# The folds are dealt anew after this many hierarchies, so that no one deal decides a row's fate.
HIERARCHIES_PER_DEAL = 12
# No coordinate is silenced outright: it may matter only together with others.
RELEVANCE_FLOOR = 0.02
# A coordinate that beats chance by this many deviations is fully relevant: the question is
# whether it matters, not how much it does alone.
SURE = 6
BLOCK_CELLS = 4_000_000


def hierarchy_count(rows: Rows, n_folds: int) -> int:
    """Return how many hierarchies of one kind should judge each row."""
    width = max(1, max(rows.points.shape[1], len(rows.prior)) / 64)
    cost = len(rows.points) * (1 + 2 * n_folds) * width
    return int(np.clip(EFFORT / cost, MIN_HIERARCHIES, MAX_HIERARCHIES))


def deal_folds(
    rows: Rows, pool_rows: np.ndarray, rng: np.random.Generator, n_jobs: int | None
) -> list[list[Fold]]:
    """Deal the voters into folds. No fold that judges the `pool_rows` has learnt from them."""
    n_training = max(TRAINING_ROWS, TRAINING_ROWS_PER_COLUMN * rows.points.shape[1])
    splits: list[list[tuple[np.ndarray, np.ndarray | None]]]
    if rows.groups is None and rows.n_voters >= n_training + len(pool_rows):
        # Among so many training rows none can bend a small model its own way, so one serves all.
        free = np.delete(np.arange(rows.n_voters), pool_rows)
        splits = [[(rng.choice(free, n_training, replace=False), None)]]
    else:
        n_deals = max(hierarchy_count(rows, FOLDS) // HIERARCHIES_PER_DEAL, 1)
        splits = [list(split(rows, FOLDS, n_training, rng)) for _ in range(n_deals)]

    def learn(job: tuple[np.ndarray, np.ndarray | None]) -> Fold:
        training, held_out = job
        found = coordinate_relevance(rows.points, rows.codes, training, rows.redundancy)
        return Fold(training, held_out, *found)

    folds = iter(run_all(learn, [job for deal in splits for job in deal], n_jobs, "Learning views"))
    return [[next(folds) for _ in deal] for deal in splits]


def split(
    rows: Rows, n_folds: int, n_training: int, rng: np.random.Generator
) -> list[tuple[np.ndarray, np.ndarray]]:
    """Return each fold's training rows, at most `n_training`, and a mask of the rows it judges."""
    shuffled = rng.permutation(rows.n_voters)
    fold_of = assign_folds(rows.codes, rows.groups, shuffled, n_folds)
    # No fold has learnt from the rows that do not vote, so every fold judges them.
    others, dealt = np.ones(len(rows.points) - rows.n_voters, bool), fold_of[shuffled]
    return [
        (shuffled[dealt != fold][:n_training], np.append(fold_of == fold, others))
        for fold in range(fold_of.max() + 1)
    ]


def assign_folds(
    codes: np.ndarray, groups: np.ndarray | None, shuffled: np.ndarray, n_folds: int
) -> np.ndarray:
    """Return each row's fold. Classes are spread evenly, and groups are kept whole."""
    if groups is not None:
        # A group goes where its first row in the shuffle goes.
        shuffled = shuffled[np.sort(np.unique(groups[shuffled], return_index=True)[1])]
    # Classes go in order of appearance, so that renaming them changes nothing.
    appearance = pd.factorize(codes)[0].astype(np.int16)
    dealt = shuffled[np.argsort(appearance[shuffled], kind="stable")]
    fold_of = np.empty(len(codes), np.int8)
    fold_of[dealt if groups is None else groups[dealt]] = np.arange(len(dealt)) % n_folds
    return fold_of if groups is None else fold_of[groups]


def coordinate_relevance(
    points: np.ndarray, codes: np.ndarray, training: np.ndarray, redundancy: float = 1
) -> tuple[np.ndarray, np.ndarray]:
    """Return how surely each coordinate beats chance, and the coordinates best first."""
    codes = np.unique(codes[training], return_inverse=True)[1].astype(np.int32)
    merits = [
        merit_alone(bin_values(points[training, block].T.copy()), codes, np.sqrt(redundancy))
        for block in slices(points.shape[1], BLOCK_CELLS // len(training))
    ]
    surprise = (np.concatenate([each.surprise for each in merits]) - 1).clip(0, SURE)
    net = np.concatenate([each.net for each in merits])
    return surprise / (surprise.max() or 1) + RELEVANCE_FLOOR, np.argsort(-net, kind="stable")
