import numpy as np
from sklearn.model_selection import RepeatedStratifiedKFold

from hostile_filter._inputs.table import read_table
from hostile_filter._report.folds import held_out_folds


def test_the_folds_are_those_of_scikit_learn():
    rng = np.random.default_rng(0)
    X, y = rng.random((203, 2)), rng.choice(4, 203, p=[0.1, 0.5, 0.3, 0.1])
    expected = RepeatedStratifiedKFold(n_splits=5, n_repeats=2, random_state=7).split(X, y)
    found = held_out_folds(read_table(X, y), 7, 2, "verdict")
    assert [np.flatnonzero(e).tolist() for e in found] == [test.tolist() for _, test in expected]
