import numpy as np
import pandas as pd
import pytest

from hostile_filter import DataWarning, F5Selector


@pytest.mark.parametrize("method", ["tolerant", "paper"])
@pytest.mark.parametrize("copy", [lambda a: a, lambda a: -3 * a])
def test_a_copy_loses_to_a_complement(method, copy):
    rng = np.random.default_rng(0)
    a, b = rng.random((2, 400))
    X = pd.DataFrame({"a": a, "copy": copy(a), "b": b})
    chosen = F5Selector(2, method=method).fit(X, (a > 0.5) | (b > 0.8)).get_feature_names_out()
    assert chosen.tolist() == ["a", "b"]


@pytest.mark.parametrize(("wanted", "count"), [(1, 1), (0.5, 3), (7, 7), (99, 7), (1.0, 7)])
def test_counts_and_fractions(mixed, wanted, count):
    y = mixed.pop("kind")
    selector = F5Selector(wanted).fit(mixed, y)
    assert sorted(selector.ranking_) == list(range(1, 8))
    pd.testing.assert_frame_equal(
        selector.transform(mixed), mixed.loc[:, selector.ranking_ <= count]
    )


def test_auto_takes_what_matters_and_no_noise():
    X = np.random.default_rng(0).normal(size=(1500, 30))
    y = X[:, 3] + X[:, 11] + X[:, 20] ** 2 > 1
    assert F5Selector().fit(X, y).get_support(indices=True).tolist() == [3, 11, 20]


def test_auto_says_when_nothing_beats_chance():
    X = np.random.default_rng(0).normal(size=(300, 5))
    with pytest.warns(DataWarning, match="No feature does better than chance"):
        assert F5Selector().fit(X, np.arange(300) % 2).n_features_ == 1


def test_missing_cells_can_be_the_signal():
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(200, 3)), np.arange(200) % 2
    X[y == 1, 2] = np.nan
    intervals = F5Selector().fit(pd.DataFrame(X, columns=list("abc")), y).rounds_["intervals"][1]
    assert [intervals[0].rule, intervals[1].rule] == ["c is filled in", "c is missing"]


def test_dates_are_ranked_and_shown_as_dates():
    X = pd.DataFrame({"day": pd.date_range("2024-01-01", periods=60), "x": np.arange(60) % 7 / 2})
    rounds = F5Selector().fit(X, np.arange(60) >= 31).rounds_
    assert rounds["intervals"][1][True].rule == "day ≥ 2024-02-01"


@pytest.mark.parametrize("method", ["tolerant", "paper"])
def test_keep_pins_columns_by_name_or_position(mixed, method):
    y = mixed.pop("kind")
    selector = F5Selector(3, method=method, keep=["noise", 0]).fit(mixed, y)
    assert selector.ranking_[[6, 0]].tolist() == [1, 2] and selector.n_features_ == 3
    with pytest.raises(ValueError, match="Did you mean 'noise'"):
        F5Selector(keep=["nois"]).fit(mixed, y)


def test_a_wide_table_is_screened_without_losing_its_signal():
    X, y = np.random.default_rng(0).normal(size=(150, 2500)), np.arange(150) % 2
    X[:, 2400] += 2.5 * y
    assert F5Selector(3).fit(X, y).ranking_[2400] == 1


def test_set_output(mixed, blobs):
    y = mixed.pop("kind")
    out = (
        F5Selector(2, keep=["town", "seen"]).set_output(transform="pandas").fit_transform(mixed, y)
    )
    pd.testing.assert_frame_equal(out, mixed[["town", "seen"]])
    named = F5Selector(1, keep=[2]).set_output(transform="polars").fit_transform(*blobs)
    assert named.columns == ["x2"]
