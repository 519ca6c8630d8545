"""Features are ranked by classes. For tags, each tag is a class, and a row stands in all of its."""

from dataclasses import replace

import numpy as np

from hostile_filter import _tuning as tuning
from hostile_filter._inputs.table import Table
from hostile_filter._tables.duplicates import Twins
from hostile_filter._tables.groups import Groups
from hostile_filter._targets.classes import Classes
from hostile_filter._targets.tag_sets import as_objects, commonest
from hostile_filter._targets.tags import Tags

# The commonest tags that count, and the rows that they may come to.
MAX_TAGS, MAX_ROWS = 200, 200_000
OTHER_ROWS = "(other rows)"


def for_ranking(table: Table) -> Table:
    """Return the table without its copies, and with one class a row."""
    table = table.without_copies()
    if not isinstance(labels := table.labels, Tags):
        return table
    tags, n_rows = np.sort(commonest(labels.values, tuning.MIN_TAG_ROWS, MAX_TAGS)), len(table.rows)
    if not len(tags):
        tags = commonest(labels.values, 0, 1)
    # It is the absence of a common tag that says something.
    is_common = np.count_nonzero(labels.values[:, tags], axis=0) > n_rows / 2
    marks = labels.values[:, tags] ^ is_common
    names = [
        f"not {tag}" if flip else tag
        for tag, flip in zip(labels.tags[tags].tolist(), is_common, strict=True)
    ]
    marks = np.column_stack([marks, ~marks.any(axis=1)])
    marks[np.random.default_rng(0).random(n_rows) > MAX_ROWS / np.count_nonzero(marks)] = False
    rows, codes = np.nonzero(marks)
    classes = Classes(labels.name, codes.astype(np.int32), as_objects([*names, OTHER_ROWS]))
    return replace(
        table.take(rows), labels=classes.without_empty_classes(), twins=Twins.none(),
        groups=Groups.of(table.groups.codes[rows] if table.groups else rows),
    )  # fmt: skip
