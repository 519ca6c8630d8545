"""Rank a file's features, or measure how hard its classes are to tell apart."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from hostile_filter._files import formats
from hostile_filter._files.dataset import ADVICE, Dataset
from hostile_filter._files.source import Selection
from hostile_filter._messages import Notice
from hostile_filter._model.estimate import estimate
from hostile_filter._model.settings import Settings
from hostile_filter._partitions import kmeans
from hostile_filter._report import summaries
from hostile_filter._report.findings import Complexity, FeatureRanking
from hostile_filter._saving import save
from hostile_filter._tables.roles import SCALAR_ROLES
from hostile_filter.measures._f5.ranking import RankingMethod
from hostile_filter.measures._f5.selection import choose_features
from hostile_filter.measures._hostility.result import summarise


def rank_features(
    dataset: Dataset,
    method: RankingMethod,
    wanted: int | str,
    keep: Sequence[str],
    output: str | None,
) -> FeatureRanking:
    choice, source = choose_features(dataset.table, method, wanted, keep), dataset.source
    features = summaries.features(dataset.table, choice)
    if output:
        names = {source.target, *(feature.name for feature in features[: choice.count])}
        columns = [name for name in source.frame if name in names]
        selection = Selection(np.arange(len(source.frame)), columns)
        save({output: formats.render(source, selection, output)})
    return FeatureRanking(
        notices=source.notices + dataset.table.notices(ADVICE, SCALAR_ROLES) + choice.notices,
        method=method,
        selected=choice.count,
        automatic=choice.ranking.cut,
        features=features,
        output=output,
    )


def complexity(dataset: Dataset, settings: Settings, method_is_chosen: bool) -> Complexity:
    table = dataset.table
    notices = dataset.source.notices + table.notices(ADVICE, table.distance_roles)
    if not method_is_chosen and len(table.rows) > kmeans.MAX_ROWS:
        settings = replace(settings, method="ensemble")
        text = f"Past {kmeans.MAX_ROWS:,} rows, hostility comes from the ensemble."
        notices.append(Notice("ensemble-used", text))
    hostility = summaries.hostility(table, summarise(estimate(table, settings), 0.5))
    measures, skipped = summaries.measures(table)
    return Complexity(
        notices=notices + skipped, method=settings.method, hostility=hostility, measures=measures
    )
