"""Return mended tags in the caller's own container."""

from typing import Any

import narwhals as nw
import numpy as np
import pandas as pd
from scipy import sparse

from hostile_filter._targets import tag_shapes as shapes
from hostile_filter._targets.tag_sets import as_objects, sets_of
from hostile_filter._targets.tag_spellings import TagSpellings
from hostile_filter._targets.tags import Tags


def with_tags(y: Any, labels: Tags, values: np.ndarray) -> Any:
    """`labels` were read from `y`, and `values` are their new marks."""
    if sparse.issparse(y):
        return type(y)(sparse.coo_array(values.astype(y.dtype)))
    columns, rows = shapes.as_columns(y), np.flatnonzero((values != labels.values).any(axis=1))
    cells = shapes.as_cells(y) if columns is None else columns
    spellings = TagSpellings(labels, cells, spelt=labels.tags.tolist())
    new = map(spellings.cell, rows.tolist(), sets_of(values[rows], labels.tags))
    lists = {name: own.tolist() for name, own in pd.DataFrame(cells).items()}
    for row, cell in zip(rows.tolist(), new, strict=True):
        for name, own in [(next(iter(lists)), cell)] if columns is None else cell.items():
            lists[name][row] = _as_type_of(lists[name][row], own)
    return _in_container(y, lists, is_one_column=columns is None)


def _as_type_of(old: Any, new: Any) -> Any:
    if isinstance(old, np.ndarray):
        return np.array(new)
    return type(old)(new) if isinstance(old, set | frozenset | tuple) else new


def _in_container(y: Any, lists: dict[Any, list[Any]], is_one_column: bool) -> Any:
    first = next(iter(lists.values()))
    if isinstance(y, pd.Series):
        return pd.Series(as_objects(first), y.index, y.dtype, y.name)
    if isinstance(y, pd.DataFrame):
        columns = {name: as_objects(own) for name, own in zip(y, lists.values(), strict=True)}
        return pd.DataFrame(columns, y.index).astype(y.dtypes)
    if isinstance(y, list | tuple):
        return type(y)(first if is_one_column else map(list, zip(*lists.values(), strict=True)))
    if isinstance(y, np.ndarray):
        cells = as_objects(first) if is_one_column else np.array(list(lists.values()), y.dtype).T
        return cells.reshape(y.shape)
    own = nw.from_native(y, allow_series=True)
    if isinstance(own, nw.Series):
        return nw.new_series(own.name, first, own.dtype, backend=own.implementation).to_native()
    data = dict(zip(own.columns, lists.values(), strict=True))
    return nw.from_dict(data, own.schema, backend=own.implementation).to_native()
