import tracemalloc

import numpy as np
import pandas as pd
import problexity
import pytest
from scipy.sparse.csgraph import minimum_spanning_tree
from scipy.spatial.distance import cdist

from hostile_filter import measures

# The paper's values for these do not come from the files that its authors released.
UNREPRODUCIBLE = {
    "two-class/oblique.csv": {"F1", "F1v", "F2", "F3", "F4"},
    "three-class/3-columns.csv": {"F1", "F1v"},
}


def test_overlap_measures_match_the_f5_papers_tables(public_data):
    folder = public_data / "f5-paper"
    for file, expected in pd.read_csv(folder / "expected.csv", index_col="file").iterrows():
        X = pd.read_csv(folder / file)
        y = X.pop("target")
        for name in {"F1", "F1v", "F2", "F3", "F4"} - UNREPRODUCIBLE.get(file, set()):
            value = (
                measures.f1(X, y, "mean") if name == "F1" else getattr(measures, name.lower())(X, y)
            )
            assert value == pytest.approx(expected[name], abs=0.001), (file, name)


def test_overlap_measures_worked_out_by_hand():
    X, y = np.array([[0, 0], [2, 4], [4, 2], [2, 1], [4, 3], [6, 2]]), list("aaabbb")
    assert measures.f1(X, y) == pytest.approx(16 / 22)
    assert measures.f1(X, y, "mean") == pytest.approx((16 / 22 + 1) / 2)
    assert measures.f1v(X[:, :1], y) == pytest.approx(1 / 2)
    assert measures.f2(X, y) == pytest.approx(2 / 6 * 2 / 4)
    assert measures.f3(X, y) == pytest.approx(4 / 6)
    assert measures.f4(X, y) == pytest.approx(2 / 6)


@pytest.fixture(params=[2, 3])
def table(request):
    rng = np.random.default_rng(request.param)
    y = rng.integers(request.param, size=90)
    return rng.normal(size=(90, 3)) * [1, 2, 3] + y[:, None], y


@pytest.mark.parametrize("scale", [True, False])
def test_neighbourhood_measures_match_the_full_matrix(table, scale):
    X, y = table
    points = X / X.std(axis=0) if scale else X
    distance, other = cdist(points, points), y[:, None] != y
    strangers = np.take_along_axis(other, distance.argsort(axis=1)[:, 1:], axis=1)
    enemy = np.where(other, distance, np.inf).min(axis=1)
    friend = np.where(other | np.eye(90, dtype=bool), np.inf, distance).min(axis=1)
    crossing = (minimum_spanning_tree(distance).toarray() > 0) & other
    slow = {
        "kdn": strangers[:, :5].mean(axis=1),
        "r_value": strangers[:, :7].sum(axis=1) > 3,
        "n1": crossing.any(axis=0) | crossing.any(axis=1),
        "n2": friend / (friend + enemy),
        "n3": strangers[:, 0],
        "lsc": 1 - (distance < enemy[:, None]).mean(axis=1),
    }
    for name, instance in slow.items():
        result = getattr(measures, name)(X, y, scale=scale)
        assert result.instance == pytest.approx(instance.astype(float)), name
        assert result.per_class[0] == pytest.approx(instance[y == 0].mean())
        whole = friend.sum() / (friend + enemy).sum() if name == "n2" else instance.mean()
        assert float(result) == pytest.approx(whole)


@pytest.mark.parametrize("name", ["n3", "lsc"])
def test_neighbourhood_measures_match_problexity(table, name):
    X, y = table
    theirs = getattr(problexity.classification, name)(X, y % 2)
    assert float(getattr(measures, name)(X, y % 2, scale=False)) == pytest.approx(theirs)


@pytest.mark.parametrize("name", ["kdn", "n1", "n2", "lsc"])
def test_no_measure_holds_all_pairs(name):
    X = np.random.default_rng(0).normal(size=(4000, 2))
    measures.n3(X[:9], X[:9, 0] > 0)
    tracemalloc.start()
    getattr(measures, name)(X, X[:, 0] > 0)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 4000**2 * 8 / 4


def test_a_quadratic_measure_refuses_a_large_table():
    rows = np.arange(20_001)
    with pytest.raises(ValueError, match=r"N1 .* limited to 20,000 rows.*sample"):
        measures.n1(rows[:, None] / 3, rows % 2)
