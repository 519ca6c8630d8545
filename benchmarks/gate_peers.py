"""Two other ways to stop a bad batch. Both see the reference, as the gate does."""

import io
from contextlib import redirect_stdout

import numpy as np
import pandas as pd
from scipy import stats
from sklearn.decomposition import TruncatedSVD
from sklearn.ensemble import RandomForestClassifier
from sklearn.feature_extraction.text import TfidfVectorizer

from benchmarks import tables
from benchmarks.peers import cached

NAMES = ("Datalab", "Datalab, lenient", "drift test")
# The drift test's false alarms for all columns together, which is what the gate promises.
LEVEL = 0.02


def failures(X: pd.DataFrame, y, batch: pd.DataFrame, given, limit: float) -> dict[str, bool]:
    both, labels = pd.concat([X, batch], ignore_index=True), np.append(y, given)
    surplus = datalab_surplus(both, labels, len(X))
    found = surplus > limit, surplus > 2 * limit, drifts(both, labels, len(X))
    return dict(zip(NAMES, found, strict=True))


def _numbers(X: pd.DataFrame) -> pd.DataFrame:
    """Make text and vectors into columns of numbers, and leave identifiers out."""
    parts = []
    for name, cells in X.items():
        if np.ndim(next(iter(cells.dropna()), 0)):
            parts.append(cells.map(lambda v: np.atleast_1d(v).astype(float)).apply(pd.Series))
        elif cells.dtype.kind in "iufb" or cells.nunique() <= max(len(cells) / 20, 30):
            parts.append(cells.to_frame(name))
        elif cells.astype(str).str.count(" ").mean() >= 2:
            weights = TfidfVectorizer(sublinear_tf=True).fit_transform(cells.fillna("").astype(str))
            width = min(32, weights.shape[1] - 1)
            parts.append(pd.DataFrame(TruncatedSVD(width, random_state=0).fit_transform(weights)))
        elif (numbers := pd.to_numeric(cells, errors="coerce")).notna().mean() > 0.5:
            parts.append(numbers.to_frame())
    return pd.concat(parts or [X.astype(str)], axis=1, ignore_index=True)


@cached
def datalab_surplus(X: pd.DataFrame, labels: np.ndarray, n_known: int) -> float:
    """Return how much larger a share of the batch has an issue than of the reference.

    Datalab takes no row without a label, so those count as issues, and so do new classes.
    """
    from cleanlab import Datalab

    cells, is_known = _numbers(X), np.isin(labels, labels[:n_known])
    features = tables.standardised(cells.fillna(cells.median(numeric_only=True)))[is_known]
    codes = np.unique(labels[is_known], return_inverse=True)[1]
    forest = RandomForestClassifier(100, min_samples_leaf=3, oob_score=True, random_state=0)
    forest.fit(features[:n_known], codes[:n_known])
    proba = np.vstack([forest.oob_decision_function_, forest.predict_proba(features[n_known:])])
    lab, kinds = Datalab({"y": codes}, label_name="y", verbosity=0), ("label", "outlier")
    with redirect_stdout(io.StringIO()):
        options = {"label": {"clean_learning_kwargs": {"find_label_issues_kwargs": {"n_jobs": 1}}}}
        lab.find_issues(features=features, pred_probs=proba, issue_types=options | {"outlier": {}})
    has_issue = ~is_known
    has_issue[is_known] = lab.issues[[f"is_{kind}_issue" for kind in kinds]].any(axis=1)
    return has_issue[n_known:].mean() - has_issue[:n_known].mean()


@cached
def drifts(X: pd.DataFrame, labels: np.ndarray, n_known: int) -> bool:
    """Kolmogorov-Smirnov on numbers; chi-squared on levels, on gaps and on the label."""
    cells, is_new, p_values = _numbers(X), np.arange(len(X)) >= n_known, []
    for column in (*(own for _, own in cells.items()), pd.Series(labels).map(str)):
        if is_number := column.dtype.kind in "iuf":
            halves = [column[marks].dropna() for marks in (is_new, ~is_new)]
            if all(map(len, halves)):
                p_values.append(stats.ks_2samp(*halves, method="asymp").pvalue)
        levels = column.isna() if is_number else column.astype(object).map(str)
        # Chi-squared is far too eager on rare levels, so they are merged.
        levels = levels.mask(levels.map(levels.value_counts()) * is_new.mean() < 2, "rare")
        if (counts := pd.crosstab(levels.astype(str), is_new)).shape[0] > 1:
            p_values.append(stats.chi2_contingency(counts).pvalue)
    return bool(np.nanmin([1, *p_values]) * len(p_values) < LEVEL)
