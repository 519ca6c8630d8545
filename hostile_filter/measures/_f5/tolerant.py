"""Tolerant F5: greedy rounds in which discriminated rows fade instead of leaving."""

from collections.abc import Iterator, Sequence

import numpy as np
from scipy.special import ndtri

from hostile_filter._intervals.binning import Bins
from hostile_filter._intervals.chance import chance_levels, merit
from hostile_filter._intervals.intervals import (
    best_intervals,
    claimed_bins,
    column_sums,
    membership,
    signed_weights,
)
from hostile_filter.measures._f5.rounds import Round

# The exponent on a round's error odds. One would forget the rows that it got right altogether.
FADE = 0.75
# The accepted share of noise among the columns that are said to beat chance.
FALSE_DISCOVERIES = 0.05


def tolerant_rounds(
    bins: Bins, codes: np.ndarray, pinned: Sequence[int], n_tried: int, inflation: np.ndarray
) -> Iterator[Round]:
    """Yield rounds, the pinned columns first. `n_tried` counts columns screened out earlier too."""
    members, sizes = membership(codes), np.bincount(codes)
    weights, levels = np.ones(members.shape), chance_levels(bins)
    left, waiting = np.arange(len(bins.codes)), list(pinned)
    rows = np.arange(len(codes))
    while len(left):
        signed = signed_weights(weights, members)
        # A class that earlier rounds have settled has less say.
        own = np.bincount(codes, weights[rows, codes])
        others = np.maximum(column_sums(weights) - own, 0)
        importance = sizes * np.sqrt(own / sizes * others / (len(codes) - sizes)) + 1e-300
        gains, ends = best_intervals(bins, left, signed)
        found = merit(gains, levels[left], signed, importance, inflation[left])
        # Benjamini and Hochberg's bar, which falls with each column taken.
        bar = -ndtri(FALSE_DISCOVERIES * (len(bins.codes) - len(left) + 1) / n_tried)
        beats_chance = found.net > bar * found.deviation
        if waiting:
            best = int(np.flatnonzero(left == waiting.pop(0))[0])
        else:
            best = int(np.where(beats_chance | ~beats_chance.any(), found.net, -np.inf).argmax())
        column = int(left[best])
        claimed = claimed_bins(bins, column, ends[best], signed)
        right = claimed.take(bins.codes[column], axis=0) == members
        yield Round(column, float(found.net[best]), claimed, right[rows, codes], beats_chance[best])

        error = ((1 - gains[best]) / 2).clip(0.01, 0.5)
        weights *= 1 + right * ((error / (1 - error)) ** FADE - 1)
        weights /= weights.max()
        copies = _copies(bins, left, best, gains)
        left = left[~copies | np.isin(left, waiting)]


def _copies(bins: Bins, left: np.ndarray, best: int, gains: np.ndarray) -> np.ndarray:
    """Mark the chosen column and its copies, which could otherwise win with a second interval."""
    copies = np.abs(gains - gains[best]).max(axis=1) < 1e-9
    chosen = bins.codes[left[best]].astype(np.int64)
    for at in np.flatnonzero(copies):
        other = bins.codes[left[at]]
        mirrored = np.ptp(chosen + other) == 0
        copies[at] = mirrored or np.array_equal(chosen, other)
    return copies
