"""Clean but imbalanced tables: harm to the minority, and δ = "minority" as an undersampler."""

import warnings

import numpy as np

from benchmarks import peers, tables
from benchmarks.cleaning import dropped_by
from benchmarks.printing import gather, show
from hostile_filter import HostilityFilter

PEERS = ("ENN, default", "NeighbourhoodCleaningRule", "RandomUnderSampler", "cleanlab, forest")


def one_case(table: str, seed: int) -> list[dict]:
    warnings.simplefilter("ignore")
    X, y, _, *test = tables.noisy_case(table, "clean", seed)
    drops = {"no cleaning": np.zeros(len(y), bool)}
    drops |= {name: peers.clean(name, X, y)[1] for name in PEERS}
    for delta in ("auto", "minority"):
        drops[f'delta="{delta}"'] = dropped_by(HostilityFilter(delta=delta).fit(X, y))
    minority, records = y == np.bincount(y).argmin(), []
    for name, dropped in drops.items():
        erased = dropped[minority].all()
        train = (X[~dropped], y[~dropped])
        scores = [0.5 if erased else peers.accuracy(j, train, tuple(test)) for j in peers.JUDGES]
        records.append(
            {
                "contender": name,
                "accuracy": np.mean(scores),
                "majority lost": dropped[~minority].mean(),
                "minority lost": dropped[minority].mean(),
            }
        )
    return records


def main() -> None:
    groups = gather(one_case, tables.IMBALANCE, tables.SEEDS).groupby("contender", sort=False)
    show("Imbalanced tables", groups.mean().assign(worst=groups["minority lost"].max()))
