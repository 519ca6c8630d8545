"""The hostility paper's main claim: dataset hostility ranks tables by their best error."""

import numpy as np
import pandas as pd
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, StratifiedKFold
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import Pipeline
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier

from benchmarks.printing import show
from benchmarks.tables import PUBLIC_DATA
from hostile_filter import f5, hostility, measures

GRID = [
    {"model": [SVC()], "model__C": [0.3, 1, 10], "model__gamma": ["scale", 0.01, 1]},
    {"model": [KNeighborsClassifier()], "model__n_neighbors": [1, 5, 15]},
    {"model": [DecisionTreeClassifier(random_state=0)], "model__max_depth": [3, 6, None]},
    {"model": [RandomForestClassifier(random_state=0), HistGradientBoostingClassifier()]},
    {"model": [LogisticRegression()]},
]
CLASSICS = ("kdn", "r_value", "n1", "n2", "n3", "lsc", "f1", "f1v", "f2", "f3", "f4")


def main() -> None:
    rows = {}
    for path in sorted((PUBLIC_DATA / "hostility-paper").glob("*.csv")):
        X = pd.read_csv(path)
        if "y" not in X:
            continue
        y, folds = X.pop("y"), StratifiedKFold(5, shuffle=True, random_state=0)
        search = GridSearchCV(
            Pipeline([("model", SVC())]), GRID, scoring="balanced_accuracy", cv=folds, n_jobs=-1
        )
        by_seed = [hostility(X, y, sigma=4, random_state=seed).dataset for seed in range(5)]
        rows[path.stem] = {
            "error": 1 - search.fit(X, y).best_score_,
            "hostility": np.median(by_seed),
            "ensemble": hostility(X, y, method="ensemble").dataset,
            **{name: float(getattr(measures, name)(X, y)) for name in CLASSICS},
            "f5": f5(X, y).score,
        }
    if not rows:
        raise SystemExit(f"No tables under {PUBLIC_DATA}/hostility-paper; set HOSTILE_FILTER_DATA.")
    results = pd.DataFrame(rows).T
    show("By table", results[["error", "hostility", "ensemble"]])
    show("Spearman correlation with the error", results.corr("spearman").iloc[:1, 1:], digits=2)
