"""Rank a table's columns by either kind of F5."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd

from hostile_filter._intervals.binning import Bins, bin_values
from hostile_filter._intervals.chance import group_inflation, merit_alone
from hostile_filter._runtime import report, slices
from hostile_filter._tables.roles import Role
from hostile_filter._tables.table import Table
from hostile_filter.measures._f5.published import published_rounds, weighted_shares
from hostile_filter.measures._f5.rounds import Round, describe
from hostile_filter.measures._f5.tolerant import tolerant_rounds

RankingMethod = Literal["tolerant", "paper"]

# In a wider table, only this many of the columns that score best alone enter the rounds.
MAX_CANDIDATES = 2_000
# Past the automatic cut, rounds go on until there are this many; the rest rank by score alone.
MIN_ROUNDS = 10
BLOCK_CELLS = 4_000_000
ROUND_FIELDS = ["feature", "discriminated", "gain", "intervals", "rows_left"]


@dataclass(frozen=True)
class Ranking:
    """`order` holds all column positions, best first; its first `cut` columns beat chance."""

    order: np.ndarray
    scores: np.ndarray
    rounds: pd.DataFrame
    cut: int


def scores_alone(table: Table, method: RankingMethod) -> np.ndarray:
    """Score each column on its own. A column that is left out scores zero."""
    scores, used = np.zeros(len(table.columns)), table.scalars
    for block in slices(len(used), BLOCK_CELLS // len(table.rows)):
        scores[used[block]] = _scores(_bins(table, used[block], method), table, method)
    return scores


def rank(table: Table, method: RankingMethod, pinned: Sequence[int] = ()) -> Ranking:
    report("Sorting the columns")
    used = np.array(table.scalars, int)
    # Published F5 is exact on any table that fits in memory unpacked.
    screen = len(used) > MAX_CANDIDATES and (method != "paper" or table.wide_sparse is not None)
    scores = scores_alone(table, method) if screen else np.zeros(len(table.columns))
    best = used[np.argsort(-scores[used], kind="stable")[:MAX_CANDIDATES]] if screen else used
    candidates = np.union1d(best, np.intersect1d(used, pinned)).astype(int)
    bins = _bins(table, candidates.tolist(), method)
    if len(used) and not screen:
        scores[candidates] = _scores(bins, table, method)

    codes = table.labels.codes
    first = [int(np.searchsorted(candidates, at)) for at in pinned if at in candidates]
    if not len(candidates):
        rounds = iter(list[Round]())
    elif method == "paper":
        rounds = published_rounds(bins, codes, first)
    else:
        rounds = tolerant_rounds(
            bins, codes, first, len(used), group_inflation(bins, codes, table.groups)
        )
    order, cut = list(pinned), len(pinned)
    records: list[tuple[object, ...]] = []
    left = np.ones(len(codes), bool)
    for found in rounds:
        position = int(candidates[found.column])
        if position not in pinned:
            if found.beats_chance and cut == len(order):
                cut += 1
            elif len(order) >= MIN_ROUNDS:
                break
            order.append(position)
        report("Ranking", len(records), len(candidates))
        column = table.columns[position]
        each = describe(
            column, table.values([position])[0], bins.codes[found.column], found.claimed
        )
        classes = table.labels.classes.tolist()
        intervals = {label: part for label, part in zip(classes, each, strict=True) if part}
        newly = int((found.discriminated & left).sum())
        left &= ~found.discriminated
        records.append((column.name, newly, found.gain, intervals, int(left.sum())))

    unused = np.array([not column.is_scalar for column in table.columns])
    by_score = np.lexsort((-scores, unused))
    return Ranking(
        np.concatenate([order, by_score[~np.isin(by_score, order)]]).astype(int),
        scores,
        pd.DataFrame(records, pd.RangeIndex(1, len(records) + 1, name="round"), ROUND_FIELDS),
        cut,
    )


def _bins(table: Table, positions: list[int], method: RankingMethod) -> Bins:
    is_category = np.array([table.columns[at].role is Role.CATEGORY for at in positions], bool)
    codes = np.empty((len(positions), len(table.rows)), np.uint32)
    sizes = np.empty(len(positions), np.int64)
    for block in slices(len(positions), BLOCK_CELLS // len(table.rows)):
        part = bin_values(
            table.values(positions[block]), is_category[block], exact=method == "paper"
        )
        codes[block], sizes[block] = part.codes, part.sizes
    return Bins(codes, sizes, is_category)


def _scores(bins: Bins, table: Table, method: RankingMethod) -> np.ndarray:
    if method == "paper":
        return weighted_shares(bins, table.labels.codes)
    codes = table.labels.codes
    return np.maximum(merit_alone(bins, codes, group_inflation(bins, codes, table.groups)).net, 0)
