"""A batch of 200 rows, judged by 2,000 trusted ones."""

import warnings

import numpy as np
from sklearn.metrics import f1_score

from benchmarks import tables
from benchmarks.printing import gather, show
from hostile_filter import score_labels

BATCH, TRUSTED = 200, 2_000


def one_case(table: str, seed: int) -> list[dict]:
    warnings.simplefilter("ignore")
    X, truth = tables.load(table)
    if len(X) < BATCH + TRUSTED:
        return []
    rng = np.random.default_rng(seed)
    rows = rng.permutation(len(X))[: BATCH + TRUSTED]
    X, truth = X[rows], truth[rows]
    given = tables.flip_uniformly(truth, rng)
    wrong, trusted = (given != truth)[:BATCH], (X[BATCH:], truth[BATCH:])
    dirty = score_labels(X[:BATCH], given[:BATCH], reference=trusted)
    clean = score_labels(X[:BATCH], truth[:BATCH], reference=trusted)

    def f1(scores) -> float:
        return f1_score(wrong, scores.flagged[:BATCH])

    return [
        {
            "table": table,
            "F1 by the reference": f1(dirty),
            "F1 in a noisy table": f1(score_labels(X, given)),
            "noise rate error": abs(dirty.noise_rate - wrong.mean()),
            "rate of a clean batch": clean.noise_rate,
            "unfamiliar": len(clean.unfamiliar) / BATCH,
        }
    ]


def main() -> None:
    results = gather(one_case, tables.NOISE + tables.HELD_OUT, tables.SEEDS)
    by_table = results.groupby("table", sort=False).mean()
    by_table.loc["mean"] = by_table.mean()
    show("A batch against a reference", by_table)
