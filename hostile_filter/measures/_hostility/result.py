"""Hostility at the level of rows, classes, pairs of classes and the table."""

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
import pandas as pd

from hostile_filter._data.duplicates import label_counts
from hostile_filter._inputs.table import read_table
from hostile_filter._messages import warn
from hostile_filter._model.fit import ScoredTable
from hostile_filter._model.published import running_means
from hostile_filter._model.scoring import score_strata
from hostile_filter._model.settings import ROUNDING, Method, Settings, hostility_cut
from hostile_filter._runtime.arrays import slices


@dataclass(frozen=True, eq=False)
class HostilityResult:
    """Hostility at every level. All values lie in [0, 1], and higher is harder.

    Attributes
    ----------
    instance : ndarray
        One hostility a row, in input order.
    per_class : Series
        The share of each class's rows with hostility ≥ δ.
    pairwise : DataFrame
        The cell [a, b] is the share of class a's rows whose neighbourhood holds a share of at least
        δ of class b.
    dataset : float
        The share of all rows with hostility ≥ δ.
    layers : DataFrame
        One row per layer and class: ``layer``, ``class``, ``clusters``, ``hostility``,
        ``overlap`` (the share of rows with any hostility) and ``majority_share`` (the share of
        clusters where the class is the majority).
    layer : int
        The last layer that the values above draw on, counted from 1.
    delta : float
        The δ that was used.
    """

    instance: np.ndarray
    per_class: pd.Series
    pairwise: pd.DataFrame
    dataset: float
    layers: pd.DataFrame
    layer: int
    delta: float


def hostility(
    X: Any,
    y: Any,
    *,
    method: Method = "paper",
    delta: float | Literal["minority"] = 0.5,
    sigma: float = 5,
    k_min: int | None = None,
    layer: int | Literal["auto"] = "auto",
    scale: bool = True,
    n_jobs: int | None = None,
    random_state: Any = 0,
) -> HostilityResult:
    """Measure the share of each row's neighbourhood that other classes hold.

    Parameters
    ----------
    X : data frame, array or sparse matrix
        The features. Text, dates and missing cells are fine.
    y : array-like
        One label a row.
    method : {"paper", "ensemble"}
        The published measure (up to 50,000 rows), or the steadier and faster estimate that
        `HostilityFilter` uses.
    delta : float or "minority"
        The hostility from which a row counts as hostile. "minority" is the smallest class's share.
    sigma : float
        Rows per cluster in the first layer, and clusters per cluster after it.
    k_min : int, optional
        Add no layer with fewer clusters than this.
    layer : int or "auto"
        The last layer to use. "auto" is the paper's 25% rule, or every layer for the ensemble.
    scale : bool
        Whether to put the columns on one scale.
    n_jobs : int, optional
        Threads for the ensemble; -1 is all cores. The result does not depend on it.
    random_state : int, RandomState or None
        The seed.

    Returns
    -------
    HostilityResult

    References
    ----------
    Lancho, Martín de Diego, Cuesta, Aceña and Moguerza, "Hostility measure for multi-level study
    of data complexity", 2023.

    Examples
    --------
    >>> X = [[0], [1], [2], [3], [4], [100], [101], [102], [103], [104]]
    >>> result = hostility(X, list("aaaabbbbbb"))
    >>> result.instance.round(1).tolist()
    [0.2, 0.2, 0.2, 0.2, 0.8, 0.0, 0.0, 0.0, 0.0, 0.0]
    >>> result.dataset
    0.1
    """
    settings = Settings(
        method=method,
        sigma=sigma,
        k_min=k_min,
        layer=layer,
        scale=scale,
        n_jobs=n_jobs,
        random_state=random_state,
    )
    table = read_table(X, y)
    cut = hostility_cut(delta, table.labels.sizes)
    warn(table.notices(usable=table.distance_roles) if method == "paper" else table.notices())
    return summarise(score_strata(table, settings, cut), cut)


def summarise(scored: ScoredTable, delta: float) -> HostilityResult:
    labels, instance = scored.table.labels, scored.scores.hostility
    hostile = instance >= delta - ROUNDING
    rows, causes = np.nonzero(scored.shares >= delta - ROUNDING)
    pairwise = np.zeros((len(labels.classes),) * 2)
    counts = label_counts(labels.codes[rows], causes, len(labels.classes))
    pairwise[: len(counts)] = counts
    np.fill_diagonal(pairwise, 0)
    return HostilityResult(
        instance=instance,
        per_class=pd.Series(labels.means(hostile), labels.index, name="hostility"),
        pairwise=pd.DataFrame(
            pairwise / labels.sizes[:, None], labels.index, labels.index.rename("caused by")
        ),
        dataset=float(hostile.mean()),
        layers=_layers(scored, delta),
        layer=scored.n_layers,
        delta=delta,
    )


def _layers(scored: ScoredTable, delta: float) -> pd.DataFrame:
    labels, hierarchy = scored.table.labels, scored.hierarchy
    label_shares = np.empty((hierarchy.n_layers, len(labels.codes)))
    for block in slices(len(labels.codes), 200_000 // len(labels.classes)):
        rows = np.arange(block.start, block.stop)
        means = running_means(scored.layer_shares(scored.places[rows]))
        label_shares[:, block] = means[:, rows - block.start, labels.codes[block]]
    # The ensemble's shares are smoothed, so they are never exactly one.
    pure = hierarchy.counts[:, :-1].max(axis=1) == hierarchy.counts[:, -1]
    leaves = hierarchy.leaf_of[scored.places]
    frames = []
    for layer, shares in enumerate(label_shares):
        counts = hierarchy.layer_counts(layer)
        leaders = counts == counts.max(axis=1, keepdims=True)
        mixed = ~pure[hierarchy.paths[leaves, layer]]
        columns = {
            "layer": layer + 1,
            "class": labels.classes,
            "clusters": len(counts),
            "hostility": labels.means(1 - shares >= delta - ROUNDING),
            "overlap": labels.means(mixed),
            "majority_share": (leaders / leaders.sum(axis=1, keepdims=True)).mean(axis=0),
        }
        frames.append(pd.DataFrame(columns))
    return pd.concat(frames, ignore_index=True)
