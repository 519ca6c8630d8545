"""Each class's best interval in a column, when rows of other classes are allowed in at a cost.

A class's rows weigh +1 in all and the other rows -1, so an interval's gain is the share of the
class that it holds minus the share of the others.
"""

import numpy as np

from hostile_filter._intervals.binning import Bins
from hostile_filter._runtime import kernel

# Gains closer than this are equal: the order of the rows must not break a tie.
TIE = 1e-10


def signed_weights(weights: np.ndarray, members: np.ndarray) -> np.ndarray:
    """Scale `weights[row, class]` to sum to +1 over the class's rows and to -1 over the rest."""
    own = weights * members
    other = weights - own
    return own / column_sums(own) - other / column_sums(other)


def column_sums(matrix: np.ndarray) -> np.ndarray:
    # Several times faster than `sum(axis=0)` on a tall, narrow matrix.
    return np.maximum(np.einsum("ij->j", matrix), 1e-300)


def membership(codes: np.ndarray) -> np.ndarray:
    return codes[:, None] == np.arange(codes.max() + 1)


@kernel
def _scan(
    codes: np.ndarray,
    sizes: np.ndarray,
    is_category: np.ndarray,
    columns: np.ndarray,
    signed: np.ndarray,
    gains: np.ndarray,
    ends: np.ndarray,
) -> None:
    n_rows, n_classes = signed.shape
    for at in range(len(columns)):
        column, size = columns[at], sizes[columns[at]]
        mass = np.zeros((size + 1, n_classes))
        for row in range(n_rows):
            code = codes[column, row]
            for label in range(n_classes):
                mass[code, label] += signed[row, label]
        for label in range(n_classes):
            # Missing cells, and each category, count on their own.
            apart = max(mass[size, label], 0.0)
            running = lowest = highest = best = worst = 0.0
            low_at = high_at = start = stop = gap_start = gap_stop = 0
            for step in range(size):
                if is_category[column]:
                    apart += max(mass[step, label], 0.0)
                    continue
                running += mass[step, label]
                if running - lowest > best + TIE:
                    best, start, stop = running - lowest, low_at, step + 1
                if running - highest < worst - TIE:
                    worst, gap_start, gap_stop = running - highest, high_at, step + 1
                if running <= lowest + TIE:
                    lowest, low_at = running, step + 1
                if running >= highest - TIE:
                    highest, high_at = running, step + 1
            if running - worst > best + TIE:  # The two ends, joined around the worst stretch.
                best, start, stop = running - worst, gap_stop, gap_start
            gains[at, label] = best + apart
            ends[at, label, 0], ends[at, label, 1] = start, stop


def best_intervals(
    bins: Bins, columns: np.ndarray, signed: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Return gains as [column, class] and ends as [column, class, 2]; start > stop wraps round."""
    shape = (len(columns), signed.shape[1])
    gains, ends = np.empty(shape), np.empty((*shape, 2), np.int64)
    _scan(bins.codes, bins.sizes, bins.is_category, columns, signed, gains, ends)
    return gains, ends


def claimed_bins(bins: Bins, column: int, ends: np.ndarray, signed: np.ndarray) -> np.ndarray:
    """Return `claimed[bin, class]` for one column's best intervals; the last bin is missing."""
    slots = bins.sizes[column] + 1
    codes = bins.codes[column].astype(np.intp)
    claimed = np.array([np.bincount(codes, weights, slots) > TIE for weights in signed.T]).T
    if not bins.is_category[column]:
        place = np.arange(slots - 1)[:, None]
        after, before = place >= ends[:, 0], place < ends[:, 1]
        claimed[:-1] = np.where(ends[:, 0] > ends[:, 1], after | before, after & before)
    return claimed
