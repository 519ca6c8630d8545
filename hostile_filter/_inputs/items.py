"""What votes mean for the features: an item has one set of them, and so have its copies."""

from dataclasses import replace
from typing import Any

import numpy as np

from hostile_filter._messages import DataError
from hostile_filter._tables.copies import Copies
from hostile_filter._tables.features import Features
from hostile_filter._tables.schema import Schema
from hostile_filter._targets.labels import Labels
from hostile_filter._targets.votes import Items


def refuse_differing_rows(features: Features, X: Any, items: Items | None) -> None:
    """`features` were read from the items' first rows, and `X` holds all of their rows."""
    if items is None or len(items.names) == X.shape[0]:
        return
    every, leaders = Schema.of(features).read(X, np.arange(X.shape[0])), items.leaders
    used = (column for column in every.columns if column.used)
    if every.wide_sparse is None:
        compared = ((f"the column '{column.name}'", column.keys) for column in used)
    else:
        compared = (("their features", keys) for keys in [every.row_hashes()])
    for where, keys in compared:
        rows = np.flatnonzero(keys != keys[leaders])
        for row in rows[~(np.isnan(keys[rows]) & np.isnan(keys[leaders[rows]]))][:1]:
            raise DataError(
                f"Rows {leaders[row] + 1} and {row + 1} (counting from 1) are both item "
                f"'{items.names[items.of_row[row]]}', but differ in {where}. If that describes "
                "the vote and not the item, name it with --annotator, --time or --ignore (in "
                "Python, take it out of X). If the rows are different things, use --group instead."
            )


def with_same_record(features: Features, labels: Labels) -> Features:
    """Identical rows with other votes, or another number, are second opinions, and no copies."""
    if (copies := features.copies) is None or (signatures := labels.signatures()) is None:
        return features
    kinds = np.column_stack([copies.places.astype(np.uint64), signatures])
    _, first, kind_of = np.unique(kinds, axis=0, return_index=True, return_inverse=True)
    return replace(features, copies=Copies.of(first[kind_of.ravel()]))
