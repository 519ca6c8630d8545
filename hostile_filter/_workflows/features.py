"""Rank a file's features, or measure how hard its classes are to tell apart."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import astuple, dataclass, replace
from functools import partial

import numpy as np
import pandas as pd

from hostile_filter._files import formats
from hostile_filter._files.dataset import ADVICE, Dataset
from hostile_filter._files.source import Selection
from hostile_filter._findings import Complexity, FeatureRanking
from hostile_filter._messages import Notice
from hostile_filter._model.scoring import score_strata
from hostile_filter._model.settings import Settings
from hostile_filter._partitions import kmeans
from hostile_filter._report import summaries
from hostile_filter._report.features import ranked_features
from hostile_filter._runtime.blas import serial
from hostile_filter._saving import Content, save
from hostile_filter._targets.protocol import Feature
from hostile_filter.measures._classics import Classics
from hostile_filter.measures._f5.ranking import Ranker
from hostile_filter.measures._f5.selection import choose_features
from hostile_filter.measures._hostility.result import summarise
from hostile_filter.measures._space import Space
from hostile_filter.plot._canvas import picture
from hostile_filter.plot._curve import draw_curve


@dataclass(frozen=True)
class Request:
    """How many features to select, whether to compute the curve, and the file to `plot` it in."""

    wanted: int | str
    keep: Sequence[str]
    curve: bool
    plot: str | None


def rank_features(
    dataset: Dataset, ranker: Ranker, request: Request, output: str | None
) -> FeatureRanking:
    table, source = dataset.table, dataset.source
    table.need_features("Ranking")
    fewest = 1 if request.wanted == "auto" else min(int(request.wanted), len(table.columns))
    formats.check_size(output, len(source.frame), fewest + 1)
    choice = choose_features(table, ranker, request.wanted, request.keep, find_cut=True)
    features, curve = ranked_features(table, choice), None
    files: dict[str, Content] = {}
    notices = source.notices + table.notices(ADVICE) + choice.notices
    if request.curve:
        from hostile_filter._evaluation.curve import feature_curve  # It imports scikit-learn.

        curve, curve_notices = feature_curve(
            table, ranker, request.wanted, request.keep, choice.count
        )
        notices += curve_notices
        if request.plot:
            draw = partial(draw_curve, list(map(astuple, curve.points)), choice.count)
            files[request.plot] = picture(draw, formats.extension(request.plot)[1:])
    if output:
        names = {*dataset.layout.label_columns, *dataset.layout.labelling_columns.values()}
        names |= {feature.name for feature in features[: choice.count]}
        columns = [name for name in source.frame if name in names]
        selection = Selection(np.arange(len(source.frame)), columns)
        files[output], format_notices = formats.render(source, selection, output)
        notices += format_notices
    save(files)
    return FeatureRanking(
        notices=notices,
        method=ranker.method,
        selected=choice.count,
        automatic=choice.ranking.cut or 0,
        features=features,
        curve=curve,
        output=output,
    )


def complexity(
    dataset: Dataset, settings: Settings, method_is_chosen: bool, output: str | None
) -> Complexity:
    """`output` is a file for the measures of each row."""
    table = dataset.table
    table.need_features("Measuring")
    table.labels.require(Feature.CLASSES, "The command measure")
    classics = Classics(Space(table, random_state=settings.random_state))
    if output:
        classics.check_size_by_row()
    notices = dataset.source.notices + table.notices(ADVICE, table.distance_roles)
    if not method_is_chosen and len(table.rows) > kmeans.MAX_ROWS:
        settings = replace(settings, method="ensemble")
        text = f"Past {kmeans.MAX_ROWS:,} rows, hostility comes from the ensemble."
        notices.append(Notice("ensemble-used", text))
    levels = summarise(score_strata(table, settings), 0.5)
    with serial() if settings.n_jobs == 1 else nullcontext():
        measures, skipped = summaries.measures(classics)
        if output:
            by_row = pd.DataFrame({"row": table.rows + 1, "hostility": levels.instance})
            save({output: formats.render_frame(by_row.join(classics.by_row()), output)[0]})
    return Complexity(
        notices=notices + skipped,
        method=settings.method,
        hostility=summaries.hostility(table, levels),
        measures=measures,
        output=output,
    )
