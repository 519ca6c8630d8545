"""Breiman's random forest, for cross-validation: all folds share one binning, and keep no trees.

It follows scikit-learn's defaults: a bootstrap sample for each tree, the Gini criterion, the square
root of the columns tried at each split, and leaves grown until they are pure.
"""

import numpy as np

from hostile_filter._runtime.compiling import inlined, kernel

TREES, BINS = 100, 256
# Fewer rows are sorted by insertion, and more by counting.
FEW_ROWS = 20


def binned(points: np.ndarray) -> np.ndarray:
    """Return each cell's bin as [column, row]. Few distinct values get a bin each."""
    bins = np.empty(points.shape[::-1], np.uint8)
    for out, column in zip(bins, points.T, strict=True):
        values, places, counts = np.unique(column, return_inverse=True, return_counts=True)
        by_rank = (counts.cumsum() - counts) * BINS // len(column)
        out[:] = places if len(values) <= BINS else by_rank[places]
    return bins


def forest_proba(
    bins: np.ndarray,
    train: np.ndarray,
    codes: np.ndarray,
    test: np.ndarray,
    n_classes: int,
    weights: np.ndarray | None = None,
) -> np.ndarray:
    """`codes` and `weights` belong to the `train` rows, which are drawn by their weights."""
    rng, chances = np.random.default_rng(0), np.ones(len(train)) if weights is None else weights
    known, unknown = bins.take(train, axis=1), bins.take(test, axis=1)
    proba, codes = np.zeros((len(test), n_classes)), codes.astype(np.uint16)
    chances, n_tried = chances / chances.sum(dtype=float), int(np.sqrt(len(bins)))
    for seed in rng.integers(2**62, size=TREES):
        _add_tree(known, codes, rng.multinomial(len(train), chances), unknown, n_tried, seed, proba)
    return proba / TREES


@inlined
def _sort(column: np.ndarray, rows: np.ndarray, out: np.ndarray, counts: np.ndarray) -> None:
    """Fill `out` with `bin << 32 | row`, in the order of the bins."""
    if len(rows) < FEW_ROWS:
        for at in range(len(rows)):
            key, place = np.int64(column[rows[at]]) << 32 | rows[at], at
            while place and out[np.uintp(place - 1)] > key:
                out[np.uintp(place)] = out[np.uintp(place - 1)]
                place -= 1
            out[np.uintp(place)] = key
        return
    counts[:] = 0
    for row in rows:
        counts[column[row]] += 1
    start = np.uint32(0)
    for at in range(BINS):
        counts[at], start = start, start + counts[at]
    for row in rows:
        out[counts[column[row]]] = np.int64(column[row]) << 32 | row
        counts[column[row]] += 1


@inlined
def _partition(column: np.ndarray, cut: int, rows: np.ndarray) -> int:
    """Put the rows up to the cut first, and count them."""
    n_left = 0
    for at in range(len(rows)):
        row = rows[at]
        rows[at], rows[np.uintp(n_left)] = rows[np.uintp(n_left)], row
        n_left += column[row] <= cut
    return n_left


@kernel
def _add_tree(
    known: np.ndarray,
    codes: np.ndarray,
    times: np.ndarray,
    unknown: np.ndarray,
    n_tried: int,
    seed: int,
    proba: np.ndarray,
) -> None:
    """Grow a tree on `times` copies of each known row, and add its votes for the unknown rows."""
    rows, asked = np.empty(len(times), np.uint32), np.empty(len(proba), np.uint32)
    columns, n_rows = np.empty(len(known), np.intp), 0
    for row in range(len(times)):
        rows[n_rows] = row
        n_rows += times[row] > 0
    for at in range(len(asked)):
        asked[at] = at
    for at in range(len(columns)):
        columns[at] = at
    keys, counts = np.empty(n_rows, np.int64), np.empty(BINS, np.uint32)
    sizes, left = np.zeros(proba.shape[1], np.int64), np.zeros(proba.shape[1], np.int64)
    # The nodes to visit: the start and stop of their known rows, and of their unknown ones.
    stack = np.empty((n_rows + 1, 4), np.intp)
    stack[0, 0], stack[0, 1], stack[0, 2], stack[0, 3] = 0, n_rows, 0, len(asked)
    depth, state = 1, np.uint64(seed)

    while depth:
        depth -= 1
        start, stop, first, last = (
            stack[depth, 0],
            stack[depth, 1],
            stack[depth, 2],
            stack[depth, 3],
        )
        if first == last:  # No unknown row comes this way, so the branch need not be grown.
            continue
        own, total, squares = rows[start:stop], 0, 0
        for row in own:
            squares += times[row] * (2 * sizes[codes[row]] + times[row])
            sizes[codes[row]] += times[row]
            total += times[row]

        best, best_column, best_cut, tried = 0.0, -1, 0, 0
        for at in range(len(columns) if squares < total * total else 0):
            state = state * np.uint64(6364136223846793005) + np.uint64(1442695040888963407)
            other = at + np.intp((state >> np.uint64(33)) % np.uint64(len(columns) - at))
            columns[at], columns[other] = columns[other], columns[at]
            _sort(known[columns[at]], own, keys, counts)
            if keys[0] >> 32 == keys[len(own) - 1] >> 32:  # A constant column is no try.
                continue
            n_left, left_squares, right_squares = 0, 0, squares
            for place in range(len(own) - 1):
                label, count = codes[np.uint32(keys[place])], times[np.uint32(keys[place])]
                left_squares += count * (2 * left[label] + count)
                right_squares -= count * (2 * (sizes[label] - left[label]) - count)
                left[label] += count
                n_left += count
                here, above = keys[place] >> 32, keys[place + 1] >> 32
                purity = left_squares / n_left + right_squares / (total - n_left)
                if purity * (here != above) > best:
                    best, best_column, best_cut = purity, columns[at], (here + above) // 2
            for row in own:
                left[codes[row]] = 0
            tried += 1
            if tried == n_tried:
                break

        for row in own:
            if best_column < 0 and sizes[codes[row]]:
                for at in range(first, last):
                    proba[asked[at], codes[row]] += sizes[codes[row]] / total
            sizes[codes[row]] = 0
        if best_column >= 0:
            middle = start + _partition(known[best_column], best_cut, own)
            between = first + _partition(unknown[best_column], best_cut, asked[first:last])
            stack[depth, 0], stack[depth, 2] = middle, between
            stack[depth + 1, 0], stack[depth + 1, 1] = start, middle
            stack[depth + 1, 2], stack[depth + 1, 3] = first, between
            depth += 2
