"""Hostility as its paper defines it."""

import numpy as np

from hostile_filter._messages import Notice, listed
from hostile_filter._model.results import Estimate, Surroundings
from hostile_filter._model.scores import published_scores
from hostile_filter._model.settings import ROUNDING, Settings
from hostile_filter._partitions import kmeans
from hostile_filter._tables.encoding import encode
from hostile_filter._tables.roles import Role
from hostile_filter._tables.table import Table


def as_published(table: Table, settings: Settings, delta: float) -> Estimate:
    kmeans.check_size(len(table.rows))
    points, labels = encode(table, settings.scaling, settings.n_jobs), table.labels
    hierarchy = kmeans.recursive_kmeans(
        points, labels, settings.sigma, settings.k_min or 0, settings.generator()
    )
    rows = np.arange(len(points))
    means = running_means(hierarchy.shares(rows))
    hostile = 1 - means[:, rows, labels.codes] >= delta - ROUNDING
    stable = kmeans.stable_layer(np.array([labels.means(layer) for layer in hostile]))
    n_layers = settings.layers(stable + 1, hierarchy.n_layers)
    shares, twins, alike = means[n_layers - 1], table.twins, np.ones_like(points[0])
    return Estimate(
        table=table,
        notices=_unused(table),
        scores=published_scores(shares, labels.codes, twins),
        shares=shares,
        surroundings=Surroundings(
            points, table, None, alike, hierarchy, n_layers, hierarchy.shares
        ),
    )


def _unused(table: Table) -> list[Notice]:
    notices = []
    if table.groups or table.copies:
        text = "The method 'paper' lets copies and rows of one group vouch for each other."
        notices.append(Notice("groups-unused", text))
    if table.texts and Role.TEXT not in table.distance_roles:
        names = listed([column.name for column in table.texts])
        notices.append(Notice("left-out", f"The method 'paper' leaves out free text: {names}."))
    return notices


def running_means(layer_shares: np.ndarray) -> np.ndarray:
    return layer_shares.cumsum(axis=0) / np.arange(1, len(layer_shares) + 1)[:, None, None]
