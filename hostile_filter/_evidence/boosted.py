"""Evidence from boosted trees, which find what columns say only together, such as a product.

If the evidence is weaker than the user's own model, rows that this model could learn look like
errors. Boosting is costly, so it is used only where a pilot fit to one class adds much.
"""

from collections.abc import Iterable

import numpy as np

from hostile_filter import _tuning as tuning
from hostile_filter._evidence.folds import split
from hostile_filter._evidence.interface import Context, CrossFitted, Evidence, Rows, some_cells
from hostile_filter._evidence.linear import as_shares
from hostile_filter._partitions.boosting import SQUARED_LOSS, Boosted, boost
from hostile_filter._runtime.threads import run_all

# The number of trees, their depth and the learning rate.
Size = tuple[int, int, float]
PILOT_ROWS = 3_000


def gather_boosted(
    rows: Rows, context: Context, others: Iterable[Evidence], sample: np.ndarray
) -> CrossFitted | None:
    """No fold has learnt from the rows of the `sample` that it scores."""
    if rows.is_quick or rows.n_training < tuning.BOOSTING_ROWS * rows.redundancy:
        return None
    fold, seed = context.repeats[0][0], int(context.rng.integers(2**31))
    # Of two classes, one's trees serve the other too.
    count = 1 if len(rows.prior) == 2 else tuning.BOOSTED_CLASSES
    first, *later = classes = np.argsort(-rows.prior, kind="stable")[:count].tolist()

    def grown(code: int, training: np.ndarray, columns: np.ndarray, size: Size) -> Boosted:
        targets = (rows.codes[training] == code) - rows.prior[code]
        return boost(some_cells(rows.points, training, columns), targets, *size, seed, SQUARED_LOSS)

    def scouted(code: int) -> np.ndarray:
        """Random cuts seldom meet on the right columns, so a first run finds those."""
        columns = np.sort(fold.ranking[: 2 * tuning.WIDE])
        gains = grown(code, fold.training_rows, columns, tuning.SCOUTING_TREES).gains
        return np.sort(columns[np.argsort(-gains, kind="stable")[: tuning.BOOSTED_COLUMNS]])

    best = {first: scouted(first)}
    tried = sample if fold.held_out is None else sample[fold.held_out[sample]]
    tried = context.rng.permutation(tried)[:PILOT_ROWS]
    pilot = grown(first, fold.training_rows, best[first], tuning.TRIAL_TREES)
    boosted = pilot.predict(some_cells(rows.points, tried, best[first]))
    known = np.vstack([source.shares(tried)[..., first] for source in others])
    if not _adds_much(boosted, known, rows.codes[tried] == first):
        return None
    best |= zip(later, run_all(scouted, later, context.n_jobs), strict=True)

    def fit(job: tuple[np.ndarray, np.ndarray]) -> np.ndarray:
        training, scored = job[0], np.flatnonzero(job[1])
        offsets = np.zeros((len(scored), len(rows.prior)), np.float32)
        for code in classes:
            trees = grown(code, training, best[code], tuning.CLASS_TREES)
            offsets[:, code] = trees.predict(some_cells(rows.points, scored, best[code]))
        return as_shares(offsets - offsets[:, ::-1] * (count == 1), rows.prior)

    folds = split(rows, tuning.FOLDS, tuning.MOST_ROWS, context.rng)
    shares = np.zeros((1, len(rows.points), len(rows.prior)), np.float32)
    for (_, held_out), predicted in zip(
        folds, run_all(fit, folds, context.n_jobs, "Boosting"), strict=True
    ):
        shares[0, held_out] += predicted
    return CrossFitted([(lambda positions: shares[:, positions], None)])


def _adds_much(boosted: np.ndarray, known: np.ndarray, is_member: np.ndarray) -> bool:
    """Say whether the trees explain enough of what the `known` channels together leave open."""
    inputs = np.vstack([np.ones(len(boosted)), known]).T
    error_without, error_with = (
        np.mean((design @ np.linalg.lstsq(design, is_member, rcond=None)[0] - is_member) ** 2)
        for design in (inputs, np.column_stack([inputs, boosted]))
    )
    least = max(tuning.BOOSTING_GAIN, 2 * tuning.CHANCE_THRESHOLD / max(len(boosted), 1))
    return bool(error_with < (1 - least) * error_without)
