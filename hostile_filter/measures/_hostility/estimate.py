"""From a table to each row's class shares, by either method."""

from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any, Literal

import numpy as np

from hostile_filter._runtime import serial_blas
from hostile_filter._tables.duplicates import twins
from hostile_filter._tables.encoding import Scaling, encode
from hostile_filter._tables.labels import Labels
from hostile_filter._tables.table import Table
from hostile_filter.measures._hostility import paper
from hostile_filter.measures._hostility.ensemble import (
    Ensemble,
    fit_ensemble,
    most_layers,
    pooled,
)
from hostile_filter.measures._hostility.forest import Forest
from hostile_filter.measures._hostility.hierarchy import Hierarchy

Method = Literal["paper", "ensemble"]
# A hostility of exactly δ counts, however its sum was rounded.
ROUNDING = 1e-9


@dataclass(frozen=True, kw_only=True)
class Settings:
    method: Method = "ensemble"
    sigma: float = 5
    k_min: int | None = None
    layer: int | Literal["auto"] = "auto"
    scale: bool = True
    n_jobs: int | None = None
    random_state: Any = 0

    def __post_init__(self) -> None:
        if self.method not in ("paper", "ensemble"):
            raise ValueError(f"method must be 'paper' or 'ensemble', not {self.method!r}.")
        if not (isinstance(self.sigma, Real) and 2 <= self.sigma < np.inf):
            raise ValueError(f"sigma must be a number of at least 2, not {self.sigma!r}.")
        if not (self.k_min is None or (isinstance(self.k_min, Integral) and self.k_min >= 1)):
            raise ValueError(f"k_min must be None or a positive integer, not {self.k_min!r}.")
        if not (self.layer == "auto" or (isinstance(self.layer, Integral) and self.layer >= 1)):
            raise ValueError(f"layer must be 'auto' or an integer from 1, not {self.layer!r}.")

    @property
    def scaling(self) -> Scaling:
        return "none" if not self.scale else "standard" if self.method == "paper" else "robust"

    def generator(self) -> np.random.Generator:
        seed = self.random_state
        if isinstance(seed, np.random.RandomState):
            seed = seed.randint(2**31 - 1)
        return np.random.default_rng(seed)


@dataclass(frozen=True)
class Estimate:
    """The class shares around each row, and what they were read from."""

    labels: Labels
    points: np.ndarray
    shares: np.ndarray
    clusters: Hierarchy | Forest
    n_layers: int
    # The rows that have an identical row, and their group numbers.
    twins: tuple[np.ndarray, np.ndarray]
    # For the ensemble only: the model, and P(true class) from all labels but the row's own.
    ensemble: Ensemble | None = None
    truth: np.ndarray | None = None

    @property
    def hierarchy(self) -> Hierarchy:
        """The paper's hierarchy, or one that stands for the ensemble's."""
        own = self.clusters
        return own if isinstance(own, Hierarchy) else own.hierarchies[0][0]

    def hostility(self) -> np.ndarray:
        return hostility_of(self.shares, self.labels.codes)

    def layer_shares(self, rows: np.ndarray) -> np.ndarray:
        """Return class shares as [layer, row, class], from near to far."""
        shares = self.clusters.shares(rows)
        return shares.mean(axis=0) if self.ensemble else shares


def threshold(delta: float | str, labels: Labels) -> float:
    if delta == "minority":
        return float(labels.sizes.min() / len(labels.codes))
    if isinstance(delta, str | bool) or not 0 < delta <= 1:
        raise ValueError(f"delta must be a number in (0, 1] or 'minority', not {delta!r}.")
    return float(delta)


def hostility_of(shares: np.ndarray, codes: np.ndarray) -> np.ndarray:
    return (1 - shares[np.arange(len(codes)), codes].astype(float)).clip(0, 1)


def class_means(values: np.ndarray, labels: Labels) -> np.ndarray:
    return np.bincount(labels.codes, values, len(labels.classes)) / labels.sizes


def running_means(layer_shares: np.ndarray) -> np.ndarray:
    return layer_shares.cumsum(axis=0) / np.arange(1, len(layer_shares) + 1)[:, None, None]


def estimate(table: Table, settings: Settings, delta: float = 0.5) -> Estimate:
    """Estimate the shares. `delta` matters only to the paper's choice of layer."""
    if settings.method == "paper":
        paper.check_size(len(table.rows))
    points = encode(table, settings.scaling, settings.n_jobs)
    return estimate_points(points, table.labels, settings, delta)


def estimate_points(
    points: np.ndarray, labels: Labels, settings: Settings, delta: float = 0.5
) -> Estimate:
    identical = twins(points)
    rng = settings.generator()
    if settings.method == "paper":
        hierarchy = paper.recursive_kmeans(points, labels, settings.sigma, settings.k_min or 0, rng)
        rows = np.arange(len(points))
        means = running_means(hierarchy.shares(rows))
        hostile = 1 - means[:, rows, labels.codes] >= delta - ROUNDING
        stable = paper.stable_layer(np.array([class_means(row, labels) for row in hostile]))
        n_layers = _chosen_layers(settings.layer, stable + 1, hierarchy.n_layers)
        return Estimate(labels, points, means[n_layers - 1], hierarchy, n_layers, identical)

    available = most_layers(len(points), settings.sigma, settings.k_min or 2)
    n_layers = _chosen_layers(settings.layer, available, available)
    with serial_blas():
        ensemble, forest = fit_ensemble(
            points, labels, sigma=settings.sigma, n_layers=n_layers, n_jobs=settings.n_jobs, rng=rng
        )
        truth, shares = pooled(forest, ensemble.pool, identical, settings.n_jobs)
    return Estimate(labels, points, shares, forest, n_layers, identical, ensemble, truth)


def _chosen_layers(layer: int | str, automatic: int, available: int) -> int:
    if isinstance(layer, str):
        return automatic
    if layer > available:
        raise ValueError(f"layer is {layer}, but the last layer of this table is {available}.")
    return layer
