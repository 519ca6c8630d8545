"""Notice rows that come in near copies, such as repeated measurements of one sample.

Near copies share their label and vouch for it. Distance alone cannot show that: in two columns,
many unrelated rows lie close. The sign is in the dissenters, the rows with another label deep in
a class's region. Their nearest neighbour agrees with them far more often than chance explains.
"""

from collections.abc import Hashable
from typing import NamedTuple

import numpy as np
import pandas as pd

from hostile_filter._evidence.interface import Rows
from hostile_filter._messages import Notice
from hostile_filter._model.limits import CANNOT_TELL, OUTER_CORE, core
from hostile_filter._partitions.hierarchy import Hierarchy
from hostile_filter._tables.table import Table

# The noise rate must explain under this share of the dissenters.
EXPLAINED = 1 / 3
MAX_DISSENTERS, MAX_CANDIDATES = 800, 2_000
# Chance agreement is read from the neighbours at these ranks.
WIDER = slice(10, 30)


class _Sign(NamedTuple):
    """With this share of dissenters, so many nearest neighbours agree so much more than chance."""

    dissent: float
    neighbours: int
    excess: float
    standard_errors: float


# In a crowded table, a near copy is only one of several close rows, and the sign is fainter.
SIGNS = _Sign(0.08, 1, 0.1, 3.5), _Sign(0.15, 3, 0.03, 2.5)


def vouching_pairs(
    rows: Rows, hierarchy: Hierarchy, sample: np.ndarray, broad_proba: np.ndarray, rate: float
) -> np.ndarray:
    """Return dissenters beside their near copies, one pair a row; none if there is no such sign.

    `broad_proba` has the sample's class probabilities from evidence that a few rows cannot sway.
    """
    codes, dissents, dissent = rows.codes[sample], np.zeros(len(sample), bool), 0.0
    for label, size in enumerate(np.bincount(codes)):
        inside = core(broad_proba[:, label], size, OUTER_CORE)
        dissents[inside] |= codes[inside] != label
        dissent += size / len(codes) * (codes[inside] != label).mean()
    none = np.empty((0, 2), int)
    if dissent < max(min(sign.dissent for sign in SIGNS), rate / EXPLAINED):
        return none
    dissenters = np.random.default_rng(0).permutation(sample[dissents])[:MAX_DISSENTERS]
    dissenters, neighbours = _neighbours(rows, hierarchy, dissenters)
    agrees = rows.codes[neighbours] == rows.codes[dissenters, None]
    chance = agrees[:, WIDER].mean(axis=1)
    variance = (chance * (1 - chance)).sum() + 1
    for sign in SIGNS:
        excess = (agrees[:, : sign.neighbours].mean(axis=1) - chance).sum()
        bar = max(
            sign.excess * len(chance), sign.standard_errors * np.sqrt(variance / sign.neighbours)
        )
        if dissent >= sign.dissent and excess > bar:
            return np.column_stack([dissenters, neighbours[:, 0]])[agrees[:, 0]]
    return none


def near_copy_notices(table: Table, pairs: np.ndarray) -> list[Notice]:
    if not len(pairs):
        return []
    first, second = table.rows[pairs[0]] + 1
    name = _likely_group(table, pairs)
    likely = "" if name is None else f" The column '{name}' looks like it."
    doubt = "Cannot tell how many labels are wrong: near copies vouch for each other's labels."
    advice = (
        f"Many rows seem to have near copies, such as rows {first} and {second} (counting from 1). "
        "If rows share a patient, a sample or the like, name that column with --group (groups= in "
        f"Python).{likely} If the table was oversampled, clean it before that step."
    )
    return [Notice(CANNOT_TELL, doubt), Notice("near-copies", advice)]


def _neighbours(
    rows: Rows, hierarchy: Hierarchy, wanted: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Return the wanted rows that have enough neighbours of other groups, and those neighbours."""
    # Leaves with near numbers lie near each other, and a split seldom parts near copies.
    by_leaf = np.argsort(hierarchy.leaf_of[: rows.n_voters], kind="stable")
    places = np.searchsorted(hierarchy.leaf_of[by_leaf], hierarchy.leaf_of[wanted])
    starts = (places - MAX_CANDIDATES // 2).clip(0, max(rows.n_voters - MAX_CANDIDATES, 0))
    groups = np.arange(rows.n_voters) if rows.groups is None else rows.groups
    found = {}
    for row, start in zip(wanted, starts, strict=True):
        others = by_leaf[start : start + MAX_CANDIDATES]
        others = others[groups[others] != groups[row]]
        if len(others) >= WIDER.stop:
            offsets = rows.points[others] - rows.points[row]
            # Among equal distances, the order of the table must not choose the nearest.
            ties = np.random.default_rng(row).random(len(others))
            found[row] = others[
                np.lexsort((ties, np.einsum("ij,ij->i", offsets, offsets)))[: WIDER.stop]
            ]
    return np.array(list(found), int), np.array(list(found.values()), int).reshape(-1, WIDER.stop)


def _likely_group(table: Table, pairs: np.ndarray) -> Hashable | None:
    """Name the column of many values on which the pairs agree most."""
    best, name = 0.5, None
    for column in (column for column in table.columns if len(column.values)):
        levels = pd.factorize(column.keys, use_na_sentinel=False)[0]
        if ((np.bincount(levels) / len(levels)) ** 2).sum() < 0.05:
            agreement = (levels[pairs[:, 0]] == levels[pairs[:, 1]]).mean()
            # Of equals, the column with more values says more.
            if (score := agreement + levels.max() / len(levels) / 100) > best:
                best, name = score, column.name
    return name
