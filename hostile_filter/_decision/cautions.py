"""Signs that cleaning would change what the table says, rather than mend it."""

from collections.abc import Iterator
from itertools import combinations

import numpy as np
import pandas as pd

from hostile_filter._messages import counted, listed
from hostile_filter._tables.columns import Column, Role
from hostile_filter._tables.duplicates import label_counts
from hostile_filter._tables.table import Table

MIN_GROUP = 10
# A number column with this few values, such as a passenger class, groups rows as a category does.
MAX_NUMBER_LEVELS = 6
MAX_LEVELS, MAX_COLUMNS_IN_PAIRS, MAX_ROWS = 50, 12, 50_000


def conflicts(
    twins: tuple[np.ndarray, np.ndarray], codes: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Return the identical rows whose labels differ, and their group numbers."""
    rows, groups = twins
    mixed = (label_counts(groups, codes[rows], codes.max() + 1) > 0).sum(axis=1) > 1
    return rows[mixed[groups]], groups[mixed[groups]]


def conflict_notices(twins: tuple[np.ndarray, np.ndarray], table: Table) -> list[str]:
    rows, groups = conflicts(twins, table.labels.codes)
    if not len(rows):
        return []
    first = table.rows[rows[groups == groups[0]]] + 1
    return [
        f"{counted(len(rows), 'row')} in {counted(len(np.unique(groups)), 'group')} are identical "
        f"in every used column but differ in label, such as rows {listed(first.tolist(), 4)} "
        "(counting from 1)."
    ]


def group_notices(table: Table, flagged: np.ndarray) -> list[str]:
    """Warn where most of one outcome would go within a category, or a pair of categories."""
    if not flagged.any() or table.wide_sparse is not None:
        return []
    rows = slice(None, None, -(-len(flagged) // MAX_ROWS))
    flagged, codes, classes = flagged[rows], table.labels.codes[rows], table.labels.classes
    groupings = list(_groupings(table.columns, rows))
    pairs = (
        (a * len(b_names) + b, [f"{one} and {other}" for one in a_names for other in b_names])
        for (a, a_names), (b, b_names) in combinations(groupings[:MAX_COLUMNS_IN_PAIRS], 2)
    )
    for candidates in (groupings, pairs):
        found = []
        for groups, names in candidates:
            cells = groups * len(classes) + codes
            sizes, lost = np.bincount(cells), np.bincount(cells, flagged)
            for cell in np.flatnonzero((sizes >= MIN_GROUP) & (2 * lost > sizes)):
                group, label = divmod(cell, len(classes))
                where = f"class '{classes[label]}' where {names[group]}"
                found.append((lost[cell], f"{lost[cell] / sizes[cell]:.0%} of {where}"))
        if found:  # A single category says it more simply than the pairs inside it.
            worst = "; ".join(text for _, text in sorted(found, reverse=True)[:3])
            return [f"Cleaning takes {worst}. If those outcomes are rare but real, keep them."]
    return []


def _groupings(columns: list[Column], rows: slice) -> Iterator[tuple[np.ndarray, list[str]]]:
    for column in columns:
        values = column.values[rows]
        if column.role is Role.CATEGORY and len(column.levels) <= MAX_LEVELS:
            names = [f"{column.name} = {level}" for level in column.levels]
            yield values + 1, [f"{column.name} is missing", *names]
        elif column.role is Role.NUMBER and len(pd.unique(values[:50])) <= MAX_NUMBER_LEVELS:
            groups, levels = pd.factorize(values)
            if len(levels) <= MAX_NUMBER_LEVELS:
                names = [f"{column.name} = {level:g}" for level in levels]
                yield groups + 1, [f"{column.name} is missing", *names]
