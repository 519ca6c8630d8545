import numpy as np
from sklearn.datasets import make_classification
from sklearn.ensemble import RandomForestClassifier
from sklearn.tree import DecisionTreeClassifier

from hostile_filter._partitions import forest


def test_one_tree_on_all_columns_votes_as_scikit_learns_does():
    rng = np.random.default_rng(0)
    X, y = rng.integers(5, size=(3000, 3)), rng.integers(4, size=3000).astype(np.uint16)
    times, proba, bins = rng.integers(3, size=3000), np.zeros((3000, 4)), forest.binned(X)
    forest._add_tree(bins, y, times, bins, 3, 0, proba)
    np.testing.assert_allclose(proba, DecisionTreeClassifier().fit(X, y, times).predict_proba(X))


def test_the_forest_is_as_near_scikit_learns_as_another_seed_is():
    X, y = make_classification(1500, 12, n_informative=6, n_classes=3, flip_y=0.2, random_state=0)
    train, test = np.arange(1000), np.arange(1000, 1500)
    ours = forest.forest_proba(forest.binned(X), train, y[train], test, 3)
    first, second = (
        RandomForestClassifier(random_state=seed).fit(X[train], y[train]).predict_proba(X[test])
        for seed in range(2)
    )
    assert np.abs(ours - first).mean() < 1.1 * np.abs(second - first).mean()


def test_a_row_without_weight_has_no_say():
    y, rows = np.arange(60) % 3, np.arange(60)
    proba = forest.forest_proba(forest.binned(y[:, None]), rows, y, rows, 3, (y < 2) * 1.0)
    assert not proba[:, 2].any() and (proba[y == 0, 0] == 1).all()
