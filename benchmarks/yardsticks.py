"""Standard models that judge a generated table, apart from anything that the product does."""

import numpy as np
import pandas as pd
from scipy.stats import rankdata, somersd
from sklearn import ensemble
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.metrics import roc_auc_score

from benchmarks.generator import Case

# A forest that misses no more than this share of the true labels finds them well separated.
MOST_MISSED = 0.02


def as_matrix(X: pd.DataFrame) -> np.ndarray:
    parts = [
        pd.get_dummies(X.drop(columns=["text", "vector", "created"], errors="ignore").assign(one=1))
    ]
    if "text" in X:
        parts.append(CountVectorizer().fit_transform(X["text"]).toarray())
    if "vector" in X:
        parts.append(np.stack(X["vector"]))
    return np.hstack([np.asarray(part, float) for part in parts])


def is_well_separated(case: Case) -> bool:
    """For numbers, what a forest misses is its share of the variance of their ranks."""
    case = case.take(np.unique(case.originals, return_index=True)[1][:1_000])
    options = {"n_estimators": 30, "max_features": 0.5, "oob_score": True, "random_state": 0}
    if case.target_type == "continuous":
        forest, truth = ensemble.RandomForestRegressor(**options), rankdata(case.truth)
    else:
        forest, truth = ensemble.RandomForestClassifier(**options), case.as_target(case.truth)
    X = as_matrix(case.X)
    if case.target_type == "tags":
        votes = [forest.fit(X, tag).oob_decision_function_[:, -1] >= 0.5 for tag in truth.T]
        is_missed = (np.column_stack(votes) != truth)[:, truth.any(axis=0)].any(axis=1)
        return bool(is_missed.mean() <= MOST_MISSED)
    return bool(forest.fit(X, truth).oob_score_ >= 1 - MOST_MISSED)


def booster_auc(
    case: Case, X: np.ndarray, train: np.ndarray, test: np.ndarray, weights=None
) -> float:
    """Train on the given labels, and test on the true ones.

    For numbers and grades, the AUC is the share of pairs of rows that are put in the right order.
    """
    options = {"early_stopping": True, "n_iter_no_change": 5, "random_state": 0}
    booster = ensemble.HistGradientBoostingRegressor(**options)

    def predicted(target: np.ndarray) -> np.ndarray:
        return booster.fit(X[train], target[train], weights).predict(X[test])

    if case.target_type in ("continuous", "ordered"):
        grades = pd.qcut(case.truth[test], 20, labels=False, duplicates="drop")
        return (1 + somersd(grades, predicted(case.given)).statistic) / 2
    if case.target_type == "tags":
        given, truth = case.as_target(case.given), case.as_target(case.truth)
    else:
        given, truth = (each[:, None] == np.arange(3) for each in (case.given, case.truth))
    columns = [at for at in range(3) if 0 < truth[test, at].sum() < len(test)]
    return float(
        np.mean([roc_auc_score(truth[test, at], predicted(given[:, at])) for at in columns])
    )
