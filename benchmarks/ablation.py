"""Take one part of the ensemble away at a time, to see whether it earns its place."""

import warnings
from contextlib import nullcontext
from unittest.mock import patch

from benchmarks import tables
from benchmarks.cleaning import FINDING, SETTINGS, detection, dropped_by, means, with_best_ranking
from benchmarks.printing import gather, show
from hostile_filter import HostilityFilter
from hostile_filter._evidence import clusters, sources, views
from hostile_filter._model import noise_model, pool


def without_source(name: str):
    return patch.dict(sources.SOURCES, {name: lambda rows, context: None})


def without_view(kind: str):
    whole = clusters.ClusterEvidence.shares_by_view

    def shares(self, positions):
        result = whole(self, positions)
        result[views.KINDS.index(kind)][:] = self.rows.prior
        return result

    return patch.object(clusters.ClusterEvidence, "shares_by_view", shares)


VARIANTS = {
    "everything": nullcontext,
    "no trees": lambda: without_source("trees"),
    "no densities": lambda: without_source("densities"),
    "no plain view": lambda: without_view(views.PLAIN),
    "no relevant view": lambda: without_view(views.RELEVANT),
    "no discriminant view": lambda: without_view(views.DISCRIMINANT),
    "one layer of clusters": lambda: patch.object(noise_model, "MAX_LAYERS", 1),
    "uniform noise only": lambda: patch.object(pool, "MAX_CLASSES_WITH_PAIRS", 0),
}


def one_case(table: str, setting: str) -> list[dict]:
    warnings.simplefilter("ignore")
    X, given, truth, *_ = tables.noisy_case(table, setting, 0)
    found = {}
    for name, change in VARIANTS.items():
        with change():
            cleaner = HostilityFilter().fit(X, given)
        found[name] = cleaner.error_probability_, dropped_by(cleaner)
        if name == "everything":
            hostility = cleaner.hostility_
    found["no noise model"] = hostility, hostility >= 0.5
    return [
        {"variant": name, "setting": setting}
        | detection(given != truth, {"default": score}, dropped)
        for name, (score, dropped) in found.items()
    ]


def main() -> None:
    results = with_best_ranking(gather(one_case, tables.NOISE, SETTINGS), ["setting", "variant"])
    show("Ablation", means(results, "variant", FINDING))
