"""Score tables that do not fit in memory, on Dask. Needs the ``dask`` extra.

Hostility is local. So the encoding, the views, the pool and the noise model are learnt from a
sample; the space is cut into cells that each fit in memory; and every cell is scored by the same
code as a table in memory. No layer's clusters come near a cell's size, so cells need no summary
of one another.
"""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from sklearn.metrics import pairwise_distances_argmin

from hostile_filter._decision.errors import diagnose, judge
from hostile_filter._messages import DataError, require, warn
from hostile_filter._runtime import report
from hostile_filter._tables.columns import Column, Role
from hostile_filter._tables.duplicates import twins
from hostile_filter._tables.encoding import Encoder
from hostile_filter._tables.table import (
    find_column,
    read_table,
    refuse_infinity,
    role_overrides,
    roles_by_name,
)
from hostile_filter.measures._hostility.ensemble import Ensemble, pooled
from hostile_filter.measures._hostility.estimate import Settings, estimate_points, hostility_of
from hostile_filter.measures._hostility.hierarchy import bisect

__all__ = ["score"]

_SCORES = {
    "position": "int64",
    "hostility": "float64",
    "error_probability": "float64",
    "suggested": "int32",
}


@dataclass(frozen=True)
class _Model:
    """All that a worker needs: nothing in it grows with the table."""

    target: Hashable
    classes: np.ndarray
    columns: list[Column]
    encoder: Encoder
    ensemble: Ensemble
    distinct: np.ndarray
    centres: np.ndarray
    seed: int


def score(
    frame: Any,
    target: Hashable,
    *,
    ignore: Sequence[Hashable] = (),
    categorical: Sequence[Hashable] = (),
    numeric: Sequence[Hashable] = (),
    sigma: float = 5,
    sample_size: int = 100_000,
    cell_size: int = 200_000,
    random_state: int | None = 0,
) -> Any:
    """Score every row of a Dask frame.

    The call reads the table twice, to count the labels and to draw the sample. The rest is lazy.

    Parameters
    ----------
    frame : dask.dataframe.DataFrame
        The features and the target.
    target : name
        The column of labels. Rows without one get missing scores.
    ignore, categorical, numeric : list of names
        Columns to leave out, or to use as categories or numbers whatever they look like.
    sample_size : int
        About how many rows the calling process learns from.
    cell_size : int
        About how many rows a worker scores at once.
    sigma, random_state
        As for `HostilityFilter`.

    Returns
    -------
    dask.dataframe.DataFrame
        ``hostility``, ``error_probability`` and ``suggested_label``, with the index and the
        partitions of `frame`.
    """
    dask, dd = require("dask", "dask"), require("dask.dataframe", "dask")
    if not isinstance(frame, dd.DataFrame):
        raise DataError("This takes a Dask data frame. For a table in memory use HostilityFilter.")
    if min(sample_size, cell_size) < 1_000:
        raise ValueError("sample_size and cell_size must be at least 1,000 rows.")
    target = find_column(target, frame.columns)
    roles = roles_by_name(role_overrides(ignore, (), categorical, numeric), frame.columns, target)
    settings = Settings(sigma=sigma, random_state=random_state, n_jobs=-1)
    seed = int(settings.generator().integers(2**31))
    # Dask's optimiser may merge partitions, and these must keep their numbers.
    parts = frame.to_delayed(optimize_graph=False)

    report("Sampling")
    lengths = dask.compute(*(dask.delayed(len)(part) for part in parts))
    share = min(sample_size / max(sum(lengths), 1), 1)
    drawn = (dask.delayed(_sample)(part, target, share, seed + at) for at, part in enumerate(parts))
    sample = pd.concat(dask.compute(*drawn), ignore_index=True)
    model = _learn(sample, target, roles, settings, -(-sum(lengths) // cell_size), seed)
    shared, starts = dask.delayed(model, traverse=False), np.cumsum([0, *lengths])

    placed = [dask.delayed(_place)(part, shared, at, starts[at]) for at, part in enumerate(parts)]
    cells = _regroup(
        dd.from_delayed(placed, _place(sample.head(0), model, 0, 0)), "cell", len(model.centres)
    )
    scored = [dask.delayed(_score_cell)(cell, shared) for cell in cells]
    returned = _regroup(dd.from_delayed(scored, _no_scores()), "part", len(parts))
    labels = [dask.delayed(pd.DataFrame.get)(part, target) for part in parts]
    return dd.from_delayed(
        [
            dask.delayed(_align)(own, scores, model.classes, start)
            for own, scores, start in zip(labels, returned, starts, strict=False)
        ],
        _align(frame._meta[target], _no_scores(), model.classes, 0),
        divisions=frame.divisions if frame.known_divisions else None,
        verify_meta=False,
    )


def _sample(part: pd.DataFrame, target: Hashable, share: float, seed: int) -> pd.DataFrame:
    """Draw the same share of each class, and at least one row of it."""
    shuffled = part.sample(frac=1, random_state=seed % 2**32).reset_index(drop=True)
    shuffled = shuffled[shuffled[target].notna()]
    by_class = shuffled.groupby(target, observed=True)[target]
    return shuffled[by_class.cumcount() < share * by_class.transform("size")]


def _learn(
    sample: pd.DataFrame,
    target: Hashable,
    roles: dict[Hashable, Role],
    settings: Settings,
    n_cells: int,
    seed: int,
) -> _Model:
    table = read_table(sample.drop(columns=[target]), sample[target], roles)
    columns = [column for column in table.columns if column.used]
    encoder = Encoder.fit(columns, settings.scaling)
    found = estimate_points(encoder.points(columns), table.labels, settings)
    diagnosis, ensemble = diagnose(found), found.ensemble
    assert ensemble is not None
    warn(table.notices("To use one, name it as categorical or numeric.") + diagnosis.notices)

    cell_of = bisect(found.points, n_cells, seed, ensemble.relevance[None])[0]
    centres = pd.DataFrame(found.points).groupby(cell_of).mean().to_numpy(np.float32)
    columns = [replace(column, values=np.empty(0)) for column in columns]
    return _Model(
        target, table.labels.classes, columns, encoder, ensemble, diagnosis.distinct, centres, seed
    )


def _place(part: pd.DataFrame, model: _Model, number: int, start: int) -> pd.DataFrame:
    """Encode a partition's labelled rows, and name the cell that each belongs to."""
    codes = pd.Index(model.classes).get_indexer(part[model.target]).astype(np.int32)
    rows = np.flatnonzero(codes >= 0)
    columns = [column.reread(part[column.name].iloc[rows]) for column in model.columns]
    for column in columns:
        refuse_infinity(column.name, column.values, start + rows)
    points, cells = model.encoder.points(columns), np.empty(0, np.int64)
    if len(rows):
        weights = np.sqrt(model.ensemble.relevance)
        cells = pairwise_distances_argmin(points * weights, model.centres * weights).astype(
            np.int64
        )
    placed = pd.DataFrame(points, columns=[f"x{at}" for at in range(points.shape[1])])
    return placed.assign(code=codes[rows], position=start + rows, part=number, cell=cells)


def _regroup(frame: Any, column: str, count: int) -> list[Any]:
    """Shuffle so that partition k holds the rows whose `column` is k."""
    # Task shuffles are redone piece by piece when a worker is lost.
    indexed = frame.set_index(column, divisions=list(range(count + 1)), shuffle_method="tasks")
    return list(indexed.to_delayed())


def _score_cell(cell: pd.DataFrame, model: _Model) -> pd.DataFrame:
    if cell.empty:
        return _no_scores()
    # Rows arrive in any order; the result must not depend on it.
    cell = cell.sort_values("position")
    points = np.array(cell.drop(columns=["code", "position", "part"]), np.float32, order="C")
    codes, pool, identical = np.array(cell["code"], np.int32), model.ensemble.pool, twins(points)
    forest = model.ensemble.regrow(points, codes, model.seed + int(cell.index[0]))
    truth, shares = pooled(forest, pool, identical, None)
    error, suggested, _ = judge(truth, codes, pool.noise, model.distinct, identical)
    scores = (cell["position"].to_numpy(), hostility_of(shares, codes), error, suggested)
    return pd.DataFrame(dict(zip(_SCORES, scores, strict=True))).assign(
        part=cell["part"].to_numpy()
    )


def _no_scores() -> pd.DataFrame:
    return pd.DataFrame(columns=[*_SCORES, "part"]).astype({**_SCORES, "part": "int64"})


def _align(
    labels: pd.Series, scores: pd.DataFrame, classes: np.ndarray, start: int
) -> pd.DataFrame:
    """Put one partition's scores back in the order, and under the index, of its rows."""
    ordered = scores.set_index("position").reindex(np.arange(start, start + len(labels)))
    suggested = ordered.pop("suggested").fillna(-1).to_numpy(int)
    names = pd.array(classes, dtype=labels.dtype if labels.dtype != "category" else None)
    ordered["suggested_label"] = names.take(suggested, allow_fill=bool((suggested < 0).any()))
    return ordered.set_axis(labels.index)
