"""Signs that cleaning would change what the table says, rather than mend it."""

from collections.abc import Iterator
from itertools import combinations

import numpy as np
import pandas as pd

from hostile_filter._decision.settings import DecisionSettings
from hostile_filter._inputs.table import Table
from hostile_filter._messages import Notice
from hostile_filter._runtime.arrays import surely_more_values
from hostile_filter._tables.columns import MISSING, Column
from hostile_filter._tables.roles import Role

MIN_GROUP = 10
# A number column with this few values, such as a passenger class, groups rows as a category does.
MAX_NUMBER_LEVELS = 6
MAX_LEVELS, MAX_COLUMNS_IN_PAIRS, MAX_ROWS = 50, 12, 50_000


def caution_rows(positions: np.ndarray, n_rows: int) -> np.ndarray:
    """Choose the rows to look at, in a way that any part of a table can follow by itself."""
    return np.flatnonzero(positions % max(-(-n_rows // MAX_ROWS), 1) == 0)


def category_notices(
    table: Table, rows: np.ndarray, flagged: np.ndarray, asked: DecisionSettings
) -> list[Notice]:
    """Warn where most of one outcome would go within a category, or a pair of categories."""
    # The minority δ clears whole regions on purpose.
    if not flagged.any() or table.wide_sparse is not None or asked.delta == "minority":
        return []
    codes, classes = table.labels.codes[rows], table.labels.classes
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
            fewer = (
                "ask for fewer rows" if asked.rule == "n_remove" else f"set a higher {asked.rule}"
            )
            text = f"Cleaning takes {worst}. If those outcomes are rare but real, {fewer}."
            return [Notice("category-loss", text)]
    return []


def _groupings(columns: list[Column], rows: np.ndarray) -> Iterator[tuple[np.ndarray, list[str]]]:
    for column in columns:
        if not column.is_scalar:
            continue
        if column.role is Role.CATEGORY and len(column.levels) <= MAX_LEVELS:
            names = [f"{column.name} = {level}" for level in column.levels]
            yield column.values[rows].clip(MISSING) + 1, [f"{column.name} is missing", *names]
        elif column.role is Role.NUMBER and not surely_more_values(
            column.values, MAX_NUMBER_LEVELS
        ):
            groups, levels = pd.factorize(column.values[rows])
            if len(levels) <= MAX_NUMBER_LEVELS:
                names = [f"{column.name} = {level:g}" for level in levels]
                yield groups + 1, [f"{column.name} is missing", *names]
