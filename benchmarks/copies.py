"""Tables whose rows come several times, exactly or nearly."""

import warnings

import numpy as np
import pandas as pd
from sklearn.metrics import f1_score

from benchmarks import tables
from benchmarks.printing import gather, show
from hostile_filter import score_labels

JITTER, TOLERANCE = 0.05, 0.03


def one_case(table: str) -> list[dict]:
    warnings.simplefilter("ignore")
    X, given, truth, *_ = tables.noisy_case(table, "uniform", 0)
    rng, once = np.random.default_rng(1), np.arange(len(X))
    drawn, thrice = rng.integers(len(X), size=len(X)), np.repeat(once, 3)
    replicates = X[thrice] + JITTER * rng.normal(size=(len(thrice), X.shape[1]))

    def f1(rows: np.ndarray, points: np.ndarray | None = None, **options) -> tuple[float, bool]:
        scores = score_labels(X[rows] if points is None else points, given[rows], **options)
        announced = "near-copies" in [notice.code for notice in scores.notices]
        return f1_score((given != truth)[rows], scores.flagged), announced

    without = f1(once)[0]
    results = {
        "15% of rows twice": (
            f1(np.append(once, rng.permutation(once)[: len(X) * 15 // 100])),
            without,
        ),
        "every row twice": (f1(np.tile(once, 2)), without),
        "a bootstrap sample": (f1(drawn), f1(np.unique(drawn))[0]),
        "three replicates, with groups": (f1(thrice, replicates, groups=thrice), without),
        "three replicates, without": (f1(thrice, replicates), without),
    }
    return [
        {"rows": name, "F1": score, "F1 without copies": alone}
        | {"handled or announced": float(announced or score >= alone - TOLERANCE)}
        for name, ((score, announced), alone) in results.items()
    ]


def false_alarms(table: str, setting: str) -> list[dict]:
    warnings.simplefilter("ignore")
    codes = [
        notice.code for notice in score_labels(*tables.noisy_case(table, setting, 1)[:2]).notices
    ]
    return [{code: float(code in codes) for code in ("near-copies", "leak", "vouching")}]


def main() -> None:
    show("Copies", gather(one_case, tables.NOISE).groupby("rows", sort=False).mean())
    alarms = gather(false_alarms, tables.NOISE, ("clean", "uniform", "pair", "junk"))
    show("Notices on the ordinary tables", pd.DataFrame({"share of runs": alarms.mean()}))
