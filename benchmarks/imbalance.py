"""Clean but imbalanced tables: harm to the minority, and δ = "minority" as an undersampler."""

import warnings

import numpy as np
from imblearn.combine import SMOTEENN
from imblearn.over_sampling import SMOTE

from benchmarks import peers, tables
from benchmarks.cleaning import dropped_by
from benchmarks.printing import gather, show
from hostile_filter import HostilityFilter

PEERS = ("ENN, default", "NeighbourhoodCleaningRule", "RandomUnderSampler", "cleanlab, forest")
MINORITY = 'delta="minority"'


def one_case(table: str, seed: int) -> list[dict]:
    warnings.simplefilter("ignore")
    X, y, _, *test = tables.noisy_case(table, "clean", seed)
    drops = {"no cleaning": np.zeros(len(y), bool)}
    drops |= {name: peers.clean(name, X, y)[1] for name in PEERS}
    for delta in ("auto", "minority"):
        drops[f'delta="{delta}"'] = dropped_by(HostilityFilter(delta=delta).fit(X, y))
    trains = {name: (X[~dropped], y[~dropped]) for name, dropped in drops.items()}
    trains["SMOTE"] = SMOTE(random_state=0).fit_resample(X, y)
    trains["SMOTEENN"] = SMOTEENN(random_state=0).fit_resample(X, y)
    trains[f"{MINORITY}, then SMOTE"] = SMOTE(random_state=0).fit_resample(*trains[MINORITY])
    minority, records = y == np.bincount(y).argmin(), []
    for name, train in trains.items():
        scores = [peers.both_scores(judge, tuple(train), tuple(test)) for judge in peers.JUDGES]
        record = dict(zip(("accuracy", "Matthews"), np.mean(scores, axis=0), strict=True))
        if name in drops:
            record["majority lost"] = drops[name][~minority].mean()
            record["minority lost"] = drops[name][minority].mean()
        records.append({"contender": name} | record)
    return records


def main() -> None:
    groups = gather(one_case, tables.IMBALANCE, tables.SEEDS).groupby("contender", sort=False)
    show("Imbalanced tables", groups.mean().assign(worst=groups["minority lost"].max()))
