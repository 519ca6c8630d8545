"""A forest's balanced accuracy on the features that each ranker puts first."""

import warnings
from itertools import product

import numpy as np
import pandas as pd
from joblib import Parallel, delayed

from benchmarks import peers, tables
from benchmarks.printing import show
from hostile_filter import F5Selector

OURS, RIVAL = "tolerant F5", "forest importance"


def one_case(table: str, noisy: bool, seed: int) -> tuple[dict, dict]:
    warnings.simplefilter("ignore")
    X, given, truth, X_test, y_test, is_noise = tables.ranking_case(table, noisy, seed)

    def accuracy(columns: np.ndarray) -> float:
        # The forest learns from true labels, so that only the ranking suffers from the noise.
        return peers.accuracy("forest", (X[:, columns], truth), (X_test[:, columns], y_test))

    selector = F5Selector().fit(X, given)
    orders = {name: peers.rank(name, X, given) for name in peers.RANKERS}
    orders["published F5"] = np.argsort(F5Selector(method="paper").fit(X, given).ranking_)
    orders[OURS] = np.argsort(selector.ranking_)
    case = {"table": table, "labels": "20% noise" if noisy else "clean"}
    top = {n: np.mean([accuracy(np.sort(o[:k])) for k in (3, 5, 10)]) for n, o in orders.items()}
    chosen = selector.get_support()
    automatic = {
        "share of columns chosen": chosen.mean(),
        "share of noise columns chosen": chosen[is_noise].mean(),
        "accuracy minus all columns'": accuracy(chosen) - accuracy(np.ones_like(chosen)),
    }
    return case | top, case | automatic


def main() -> None:
    cases = product(tables.RANKING, (False, True), tables.SEEDS)
    results = Parallel(n_jobs=-1)(delayed(one_case)(*case) for case in cases)
    top, automatic = (pd.DataFrame(part) for part in zip(*results, strict=True))
    for title, frame in (("Top 3, 5 and 10", top), ('"auto"', automatic)):
        show(title, frame.groupby("labels", sort=False).mean(numeric_only=True).T)
    lead = top.assign(lead=top[OURS] - top[RIVAL])
    show(f"{OURS} minus {RIVAL}", lead.pivot_table("lead", "table", "labels", sort=False))
