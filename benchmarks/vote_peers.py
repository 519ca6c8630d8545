"""The other tools for votes. Each takes a frame with `item`, `annotator` and `label`.

Items and labels are numbered from 0.
"""

from contextlib import redirect_stdout
from typing import NamedTuple

import numpy as np
import pandas as pd
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import KFold, cross_val_predict

from benchmarks.peers import cached

CROWD_KIT = ("Dawid-Skene", "GLAD", "MACE")
CROWDLAB = {
    "CROWDLAB, forest": RandomForestClassifier(100, min_samples_leaf=3, random_state=0),
    "CROWDLAB, logistic": LogisticRegression(C=0.1, max_iter=300),
}
NAMES = ("majority", *CROWD_KIT, *CROWDLAB)


class Consensus(NamedTuple):
    labels: np.ndarray
    confidence: np.ndarray
    # By annotator. Only the order counts.
    error_rates: pd.Series


@cached
def consensus(name: str, votes: pd.DataFrame, points: np.ndarray) -> Consensus:
    if name in CROWDLAB:
        return _crowdlab(name, votes, points)
    proba = _shares(votes) if name == "majority" else _crowd_kit(name, votes)
    labels = _likeliest(proba)
    errors = 1 - proba[votes["item"], votes["label"]]
    rates = pd.Series(errors).groupby(votes["annotator"].to_numpy()).mean()
    return Consensus(labels, proba.max(axis=1), rates)


def _shares(votes: pd.DataFrame) -> np.ndarray:
    return pd.crosstab(votes["item"], votes["label"], normalize="index").to_numpy()


def _likeliest(proba: np.ndarray) -> np.ndarray:
    return (proba + 1e-9 * np.random.default_rng(0).random(proba.shape)).argmax(axis=1)


def _crowd_kit(name: str, votes: pd.DataFrame) -> np.ndarray:
    from crowdkit.aggregation import GLAD, MACE, DawidSkene

    model = {"Dawid-Skene": DawidSkene(), "GLAD": GLAD(n_iter=30), "MACE": MACE(n_restarts=3)}[name]
    proba = model.fit_predict_proba(votes.rename(columns={"item": "task", "annotator": "worker"}))
    proba = proba.sort_index().sort_index(axis=1).to_numpy(float)
    return proba / proba.sum(axis=1, keepdims=True)


def _wide(votes: pd.DataFrame) -> pd.DataFrame:
    return votes.pivot(index="item", columns="annotator", values="label")


def _predicted(name: str, labels: np.ndarray, points: np.ndarray, n_classes: int) -> np.ndarray:
    proba = np.zeros((len(labels), n_classes))
    if points.shape[1]:
        folds = KFold(5, shuffle=True, random_state=0)
        found = cross_val_predict(CROWDLAB[name], points, labels, cv=folds, method="predict_proba")
        proba[:, np.unique(labels)] = found
        return proba
    return proba + np.bincount(labels, minlength=n_classes) / len(labels)


def _crowdlab(name: str, votes: pd.DataFrame, points: np.ndarray) -> Consensus:
    """As cleanlab advises, the model is trained again on the first consensus."""
    from cleanlab.multiannotator import get_label_quality_multiannotator

    labels, n_classes = _likeliest(_shares(votes)), votes["label"].max() + 1
    for _ in range(2):
        proba = _predicted(name, labels, points, n_classes)
        found = get_label_quality_multiannotator(_wide(votes), proba, verbose=False)
        labels = found["label_quality"]["consensus_label"].to_numpy(int)
    confidence = found["label_quality"]["consensus_quality_score"].to_numpy()
    return Consensus(labels, confidence, 1 - found["annotator_stats"]["annotator_quality"])


@cached
def active_lab(votes: pd.DataFrame, points: np.ndarray) -> np.ndarray:
    """Return the items, those that ActiveLab would buy a vote for first."""
    from cleanlab.multiannotator import get_active_learning_scores

    labels, n_classes = _likeliest(_shares(votes)), votes["label"].max() + 1
    proba = _predicted("CROWDLAB, logistic", labels, points, n_classes)
    with redirect_stdout(None):  # It prints every annotator who overlaps with no other.
        return np.argsort(get_active_learning_scores(_wide(votes), proba)[0], kind="stable")
