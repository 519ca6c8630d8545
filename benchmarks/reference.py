"""A batch of 200 rows, judged by 2,000 trusted ones."""

import warnings
from itertools import product

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from sklearn.metrics import f1_score

from benchmarks import tables
from benchmarks.printing import show
from hostile_filter import score_labels

BATCH, TRUSTED = 200, 2_000


def one_case(table: str, seed: int) -> dict | None:
    warnings.simplefilter("ignore")
    X, truth = tables.load(table)
    if len(X) < BATCH + TRUSTED:
        return None
    rng = np.random.default_rng(seed)
    rows = rng.permutation(len(X))[: BATCH + TRUSTED]
    X, truth = X[rows], truth[rows]
    given = tables.flip_uniformly(truth, rng)
    wrong, trusted = (given != truth)[:BATCH], (X[BATCH:], truth[BATCH:])
    dirty = score_labels(X[:BATCH], given[:BATCH], reference=trusted)
    clean = score_labels(X[:BATCH], truth[:BATCH], reference=trusted)

    def f1(scores) -> float:
        return f1_score(wrong, scores.rows["error_probability"][:BATCH] >= 0.5)

    return {
        "table": table,
        "F1 by the reference": f1(dirty),
        "F1 in a noisy table": f1(score_labels(X, given)),
        "noise rate error": abs(dirty.noise_rate - wrong.mean()),
        "rate of a clean batch": clean.noise_rate,
        "unfamiliar": len(clean.unfamiliar) / BATCH,
    }


def main() -> None:
    cases = product(tables.NOISE + tables.HELD_OUT, tables.SEEDS)
    results = Parallel(n_jobs=-1)(delayed(one_case)(*case) for case in cases)
    by_table = pd.DataFrame(filter(None, results)).groupby("table", sort=False).mean()
    by_table.loc["mean"] = by_table.mean()
    show("A batch against a reference", by_table)
