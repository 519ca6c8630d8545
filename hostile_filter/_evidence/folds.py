"""Folds, so that what has learnt from a row's label never judges that row."""

from dataclasses import dataclass

import numpy as np

from hostile_filter._evidence.interface import Context, Rows

FOLDS = 5


@dataclass(frozen=True)
class Fold:
    training_rows: np.ndarray
    # Marks the rows that this fold judges; None stands for all rows.
    held_out: np.ndarray | None


def single_fold(rows: Rows, context: Context, n_training: int) -> Fold | None:
    """Return one fold for all rows, if the table is large enough for that to be safe.

    Among many thousand training rows, no single one can bend a small model its own way.
    """
    if rows.n_voters < n_training + len(context.pool_rows):
        return None
    free = np.ones(rows.n_voters, bool)
    free[context.pool_rows] = False
    return Fold(context.rng.choice(np.flatnonzero(free), n_training, replace=False), None)


def cross_folds(rows: Rows, rng: np.random.Generator, n_training: int) -> list[Fold]:
    """Deal the voters into stratified folds, each with at most `n_training` training rows."""
    # Classes go in order of appearance, so that renaming them changes nothing.
    first_seen = np.zeros(len(rows.prior), int)
    present, first = np.unique(rows.codes, return_index=True)
    first_seen[present] = first
    shuffled = rng.permutation(rows.n_voters)
    dealt = shuffled[np.argsort(first_seen[rows.codes[shuffled]], kind="stable")]
    fold_of = np.argsort(dealt) % FOLDS
    # No fold has learnt from the rows that do not vote, so every fold judges them.
    others = np.ones(len(rows.points) - rows.n_voters, bool)
    return [
        Fold(shuffled[fold_of[shuffled] != fold][:n_training], np.append(fold_of == fold, others))
        for fold in np.unique(fold_of)
    ]
