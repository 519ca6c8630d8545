"""Take one part of the ensemble away at a time, to see whether it earns its place."""

import warnings
from contextlib import nullcontext
from itertools import product
from unittest.mock import patch

import pandas as pd
from joblib import Parallel, delayed

from benchmarks import tables
from benchmarks.cleaning import FINDING, SETTINGS, detection, dropped_by, means
from benchmarks.printing import show
from hostile_filter import HostilityFilter
from hostile_filter.measures._hostility import ensemble, forest, pooling, views


def without_view(kind: str):
    whole = forest.Forest.shares

    def shares(self, rows):
        result = whole(self, rows)
        result[views.KINDS.index(kind)] = self.prior
        return result

    return patch.object(forest.Forest, "shares", shares)


def without_cross_fitting():
    """Let every fold's view speak for all rows, those that taught it included."""
    return patch.object(ensemble, "Grove", lambda *parts: forest.Grove(*parts[:3]))


VARIANTS = {
    "everything": nullcontext,
    "no plain view": lambda: without_view("plain"),
    "no relevant view": lambda: without_view("relevant"),
    "no discriminant view": lambda: without_view("discriminant"),
    "no cross-fitting": without_cross_fitting,
    "no dropout": lambda: patch.object(views, "DROPOUT", 0),
    "one layer": lambda: patch.object(ensemble, "MAX_LAYERS", 1),
    "one hierarchy a view": lambda: patch.object(ensemble, "_hierarchies", lambda *_: 1),
    "even noise only": lambda: patch.object(pooling, "MAX_CLASSES_WITH_PAIRS", 0),
}


def one_case(table: str, setting: str, seed: int) -> list[dict]:
    warnings.simplefilter("ignore")
    X, given, truth, *_ = tables.noisy_case(table, setting, seed)
    scores = {}
    for name, change in VARIANTS.items():
        with change():
            cleaner = HostilityFilter().fit(X, given)
        scores[name] = detection(given != truth, cleaner.error_probability_, dropped_by(cleaner))
        if name == "everything":
            hostility = cleaner.hostility_
    scores["no noise model"] = detection(given != truth, hostility, hostility >= 0.5)
    return [{"variant": name, "setting": setting} | score for name, score in scores.items()]


def main() -> None:
    cases = product(tables.NOISE, SETTINGS, tables.SEEDS[:1])
    results = Parallel(n_jobs=-1)(delayed(one_case)(*case) for case in cases)
    flat = pd.DataFrame([record for records in results for record in records])
    show("Ablation", means(flat, "variant", FINDING))
