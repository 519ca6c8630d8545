import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from hostile_filter._data.encoding import Encoder
from hostile_filter._data.schema import Schema
from hostile_filter._inputs.table import read_further, read_table
from hostile_filter._targets.reading import read_labels


def read_like(table, X, y):
    return read_further(Schema.of(table), X, read_labels(y))


def points_of(table, X, y):
    return Encoder.fit_transform(table, "robust").encoder.points(read_like(table, X, y))


@pytest.mark.parametrize("rows", [slice(None), slice(3, 4), slice(150, 170)])
def test_further_rows_land_where_the_first_did(mixed, rows):
    y = mixed.pop("kind")
    X = mixed.assign(
        price=[f"{value:.3f} kg".replace(".", ",") for value in mixed["size"] + 9],
        day=mixed["seen"].dt.strftime("%d/%m/%Y"),
        shop=pd.Categorical(np.arange(200) % 3),
    )
    table = read_table(X, y)
    further = X[rows].iloc[:, ::-1].rename(columns=str.upper).astype({"SHOP": float})
    np.testing.assert_array_equal(
        points_of(table, further.drop(columns="ID").assign(extra=1), y[rows]),
        Encoder.fit_transform(table, "robust").encoder.points(table)[rows],
    )


def test_further_rows_of_a_wide_sparse_matrix():
    X, y = sparse.random(80, 400, 0.1, "csr", random_state=0), np.arange(80) % 2
    table = read_table(X, y)
    np.testing.assert_allclose(points_of(table, X[5:9], y[5:9]), points_of(table, X, y)[5:9])


def test_another_unit_is_not_read_as_the_first():
    table = read_table(pd.DataFrame({"w": ["1.5 kg", "2 kg", "4 kg"]}), [0, 1, 1])
    further = read_like(table, pd.DataFrame({"w": ["500 g", "700 g"]}), [0, 1])
    assert np.isnan(further.columns[0].values).all()
    assert "2 cells read as missing: '500 g', '700 g'" in further.notices()[0]


def test_an_unseen_level_is_neither_of_the_known_two():
    table = read_table(pd.DataFrame({"c": ["a", "b", "a"]}), [0, 1, 1])
    a, b, new = points_of(table, pd.DataFrame({"c": ["a", "b", "z"]}), [0, 1, 1])[:, 0]
    assert new == (a + b) / 2 != a


def test_the_marks_of_missing_numbers_are_found_among_the_coordinates():
    X = pd.DataFrame(np.random.default_rng(0).normal(size=(50, 40))).add_prefix("x")
    X.insert(2, "kind", ["a", "b", "c", "d", "e"] * 10)
    gaps = {"x0": 3, "x1": 4, "x5": 5, "x38": 6}
    for name, row in gaps.items():
        X.loc[row, name] = np.nan
    table = read_table(X, np.arange(50) % 2)
    encoder = Encoder.fit_transform(table, "robust").encoder
    marks = encoder.points(table)[:, encoder.gap_marks]
    assert marks.nonzero()[0].tolist() == list(gaps.values())
