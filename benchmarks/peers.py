"""The other tools, and the models that judge every contender.

Their results are cached by their input, so a second run pays for this project's code alone.
"""

import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from imblearn import under_sampling
from joblib import Memory
from scipy import sparse
from sklearn.decomposition import TruncatedSVD
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.feature_selection import f_classif, mutual_info_classif
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import balanced_accuracy_score, matthews_corrcoef
from sklearn.model_selection import cross_val_predict
from sklearn.neighbors import KNeighborsClassifier
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_union
from sklearn.tree import DecisionTreeClassifier

from benchmarks import tables

cached = Memory(Path(__file__).parent / ".cache", verbose=0).cache

CLEANLAB_MODELS = {
    "cleanlab, logistic": LogisticRegression(max_iter=300),
    "cleanlab, boosting": HistGradientBoostingClassifier(random_state=0),
    "cleanlab, forest": RandomForestClassifier(100, min_samples_leaf=3, random_state=0),
}
SAMPLERS = {
    "ENN": under_sampling.EditedNearestNeighbours(sampling_strategy="all", kind_sel="mode"),
    "IHT": under_sampling.InstanceHardnessThreshold(random_state=0),
    "ENN, default": under_sampling.EditedNearestNeighbours(),
    "NeighbourhoodCleaningRule": under_sampling.NeighbourhoodCleaningRule(),
    "RandomUnderSampler": under_sampling.RandomUnderSampler(random_state=0),
}
JUDGES = {
    "neighbours": KNeighborsClassifier(5),
    "tree": DecisionTreeClassifier(random_state=0),
    "forest": RandomForestClassifier(100, random_state=0),
    "logistic": LogisticRegression(max_iter=300),
}
RANKERS = ("ANOVA", "mutual information", "mRMR", "forest importance")
SLOW_RANKERS = ("ReliefF", "Boruta")


def cross_validated(name: str, X: np.ndarray, y: np.ndarray) -> np.ndarray:
    return cross_val_predict(CLEANLAB_MODELS[name], X, y, cv=5, method="predict_proba")


def cleanlab_findings(y: np.ndarray, proba: np.ndarray) -> tuple[dict[str, np.ndarray], np.ndarray]:
    """Return each row's suspicion under each of cleanlab's rankings, and whether it is dropped."""
    from cleanlab.count import estimate_py_and_noise_matrices_from_probabilities
    from cleanlab.filter import find_label_issues
    from cleanlab.rank import get_label_quality_scores

    rankings = {
        method: 1 - get_label_quality_scores(y, proba, method=method)
        for method in ("self_confidence", "normalized_margin")
    }
    weighted = proba * estimate_py_and_noise_matrices_from_probabilities(y, proba)[1][y] + 1e-12
    rankings["noise matrix"] = 1 - weighted[np.arange(len(y)), y] / weighted.sum(axis=1)
    return rankings, find_label_issues(y, proba, n_jobs=1)


def clean(
    name: str, X: np.ndarray, y: np.ndarray, cache=cached
) -> tuple[dict[str, np.ndarray], np.ndarray]:
    """Return each row's suspicion by ranking, and whether it is dropped."""
    if name in SAMPLERS:
        dropped = cache(sampled_out)(name, X, y)
        return {"verdict": dropped.astype(float)}, dropped
    return cleanlab_findings(y, cache(cross_validated)(name, X, y))


def tf_idf(texts: pd.Series) -> sparse.csr_matrix:
    words = TfidfVectorizer(ngram_range=(1, 2), min_df=2, sublinear_tf=True)
    pieces = TfidfVectorizer(analyzer="char_wb", ngram_range=(3, 5), min_df=2, sublinear_tf=True)
    return make_union(words, pieces).fit_transform(texts.fillna(""))


@cached
def encoded(X: pd.DataFrame) -> np.ndarray:
    """Make a raw table into standardised numbers; text becomes 64 directions of its TF-IDF."""
    if "text" in X:
        return tables.standardised(
            pd.DataFrame(TruncatedSVD(64, random_state=0).fit_transform(tf_idf(X["text"])))
        )
    return tables.standardised(X.fillna(X.median(numeric_only=True)))


def linear_proba(X: pd.DataFrame, y: np.ndarray) -> np.ndarray:
    """Logistic regression gets a text's whole TF-IDF."""
    inputs = tf_idf(X["text"]) if "text" in X else encoded(X)
    return cross_validated("cleanlab, logistic", inputs, y)


@cached
def out_of_bag_errors(X: np.ndarray, y: np.ndarray) -> np.ndarray:
    """Kwon and Zou's Data-OOB: the share of the trees without a row that get its label wrong."""
    forest = RandomForestClassifier(500, oob_score=True, random_state=0).fit(X, y)
    return 1 - forest.oob_decision_function_[np.arange(len(y)), y]


@cached
def mean_margins(X: np.ndarray, y: np.ndarray, epochs: int = 30) -> np.ndarray:
    """Pleiss et al.'s area under the margin, from a small network while it trains."""
    network, own = (
        MLPClassifier(128, batch_size=32, random_state=0),
        np.eye(y.max() + 1, dtype=bool)[y],
    )
    margins = np.zeros(len(y))
    for _ in range(epochs):
        logits = np.log(
            network.partial_fit(X, y, classes=np.unique(y)).predict_proba(X).clip(1e-12)
        )
        margins += logits[own] - np.where(own, -np.inf, logits).max(axis=1)
    return margins / epochs


def on_raw_table(name: str, X: pd.DataFrame, y: np.ndarray) -> tuple[dict, np.ndarray]:
    """Like `clean`, for a table that must be encoded first."""
    if name == "cleanlab, logistic":
        return cleanlab_findings(y, cached(linear_proba)(X, y))
    if name == "Data-OOB":
        errors = out_of_bag_errors(encoded(X), y)
        return {"default": errors}, errors > 0.5
    if name == "area under the margin":
        margins = mean_margins(encoded(X), y)
        return {"default": -margins}, margins < 0
    return clean(name, encoded(X), y)


def sampled_out(name: str, X: np.ndarray, y: np.ndarray) -> np.ndarray:
    SAMPLERS[name].fit_resample(X, y)
    return ~np.isin(np.arange(len(y)), SAMPLERS[name].sample_indices_)


@cached
def accuracy(
    judge: str,
    train: tuple[np.ndarray, np.ndarray],
    test: tuple[np.ndarray, np.ndarray],
    weights: np.ndarray | None = None,
) -> float:
    """Return the balanced test accuracy of one judge."""
    options = {} if weights is None else {"sample_weight": weights}
    with warnings.catch_warnings(action="ignore"):
        predicted = JUDGES[judge].fit(*train, **options).predict(test[0])
    return balanced_accuracy_score(test[1], predicted)


@cached
def rank(name: str, X: np.ndarray, y: np.ndarray) -> np.ndarray:
    """Return column positions, best first."""
    if name == "mRMR":
        from mrmr import mrmr_classif

        return np.array(mrmr_classif(pd.DataFrame(X), y, K=10, n_jobs=1, show_progress=False))
    if name == "Boruta":
        from boruta import BorutaPy

        shallow = RandomForestClassifier(max_depth=5, class_weight="balanced")
        fitted = BorutaPy(shallow, n_estimators=100, max_iter=30, random_state=0).fit(X, y)
        # Every confirmed column has rank 1, so their importances order them.
        return np.lexsort((-np.nanmean(fitted.importance_history_, axis=0), fitted.ranking_))
    if name == "ANOVA":
        scores = np.nan_to_num(f_classif(X, y)[0])
    elif name == "mutual information":
        scores = mutual_info_classif(X, y, random_state=0)
    elif name == "ReliefF":
        from skrebate import ReliefF

        scores = ReliefF(n_neighbors=10).fit(X, y).feature_importances_
    else:
        scores = RandomForestClassifier(100, random_state=0).fit(X, y).feature_importances_
    return np.argsort(-scores, kind="stable")


@cached
def both_scores(
    judge: str, train: tuple[np.ndarray, np.ndarray], test: tuple[np.ndarray, np.ndarray]
) -> tuple[float, float]:
    """Return one judge's balanced accuracy and Matthews correlation."""
    if np.ptp(train[1]) == 0:
        return 0.5, 0.0
    predicted = JUDGES[judge].fit(*train).predict(test[0])
    return balanced_accuracy_score(test[1], predicted), matthews_corrcoef(test[1], predicted)
