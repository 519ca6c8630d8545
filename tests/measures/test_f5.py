from itertools import groupby

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

from hostile_filter import F5Selector, f5, f5_classif, measures
from hostile_filter._intervals.binning import MAX_BINS, bin_sparse, bin_values
from hostile_filter._intervals.chance import merit_alone
from hostile_filter._intervals.intervals import best_intervals, claimed_bins
from hostile_filter._intervals.weights import Weights


@st.composite
def tables(draw):
    rng = np.random.default_rng(draw(st.integers(0, 2**32)))
    n, levels = draw(st.integers(8, 40)), draw(st.integers(3, 60))
    X = rng.integers(levels, size=(n, 3)) + 0.5
    X[rng.random(X.shape) < draw(st.sampled_from([0, 0.1]))] = np.nan
    return X, rng.permutation(np.arange(n) % draw(st.integers(2, 4))).astype(np.int32)


def slow_runs(x, y, rows):
    """The rows in each class's longest run."""
    values = sorted({x[row] for row in rows if not np.isnan(x[row])})
    groups = [[row for row in rows if x[row] == value] for value in values]
    runs = [
        (label, [row for group in run for row in group])
        for label, run in groupby(groups, lambda g: y[g[0]] if len(set(y[g])) == 1 else None)
    ]
    if len(runs) > 1 and runs[0][0] == runs[-1][0]:
        runs.append((runs[0][0], runs[0][1] + runs[-1][1]))
    longest = {label: run for label, run in sorted(runs, key=lambda run: len(run[1]))}  # noqa: C416
    return [row for label, run in longest.items() if label is not None for row in run]


def slow_f5(X, y):
    rows, columns, sizes = list(range(len(y))), list(range(X.shape[1])), np.bincount(y)
    while columns:
        taken = {column: slow_runs(X[:, column], y, rows) for column in columns}
        best = max(columns, key=lambda c: round(sum(1 / sizes[y[row]] for row in taken[c]), 9))
        rows = [row for row in rows if row not in taken[best]]
        columns.remove(best)
    return len(rows) / len(y)


@given(tables())
def test_f5_matches_a_slow_version(table):
    assert f5(*table).score == pytest.approx(slow_f5(*table))


@given(tables(), st.integers(0, 100))
def test_row_order_does_not_matter(table, seed):
    X, y = table
    order = np.random.default_rng(seed).permutation(len(y))
    assert f5(X[order], y[order]).score == f5(X, y).score
    shuffled, original = F5Selector().fit(X[order], y[order]), F5Selector().fit(X, y)
    assert shuffled.ranking_.tolist() == original.ranking_.tolist()
    assert shuffled.scores_ == pytest.approx(original.scores_)


def test_rounds_worked_out_by_hand():
    X = pd.DataFrame({"x": [1, 2, 3, 4, 5, 5, 6, 7], "colour": list("rrrrrgrr")})
    result = f5(X, list("aabbbaaa"))
    assert result.score == 0
    assert result.rounds["discriminated"].tolist() == [6, 2]
    assert result.rounds["rows_left"].tolist() == [2, 0]
    assert result.rounds["weighted_share"].tolist() == pytest.approx([4 / 5 + 2 / 3, 1 / 5 + 1 / 3])
    assert [{c: i.rule for c, i in each.items()} for each in result.rounds["intervals"]] == [
        {"a": "x ≤ 2 or x ≥ 6", "b": "3 ≤ x ≤ 4"},
        {"a": "colour = g", "b": "colour = r"},
    ]


def test_a_constant_column_in_a_sorted_table_discriminates_nothing():
    assert f5([[1]] * 6, list("aaabbb")).score == 1


def test_the_papers_twenty_values(public_data):
    folder = public_data / "f5-paper"
    for row in pd.read_csv(folder / "expected.csv").itertuples():
        X = pd.read_csv(folder / row.file)
        assert f5(X.drop(columns="target"), X["target"]).score == pytest.approx(row.F5, abs=0.001)


@given(tables(), st.integers(0, 100))
def test_the_best_interval_matches_trying_them_all(table, seed):
    X, y = table
    bins, x, rng = bin_values(X.T), X[:, 0], np.random.default_rng(seed)
    members = y[:, None] == np.arange(y.max() + 1)
    weights, plain = Weights(y), np.ones(members.shape)
    for column in range(seed % 3):
        claimed = rng.random((bins.sizes[column] + 1, y.max() + 1)) < 0.5
        factors = rng.random(y.max() + 1)
        weights.fade(bins.column(column), claimed, factors)
        plain *= np.where(claimed[bins.column(column)] == members, factors, 1)
    own, others = plain * members, plain * ~members
    signed = own / own.sum(axis=0) - others / others.sum(axis=0)
    assert weights.norms == pytest.approx(np.linalg.norm(signed, axis=0))
    gains, ends = best_intervals(bins, np.array([0]), weights)
    known, values = ~np.isnan(x), np.unique(x)
    insides = [(x >= low) & (x <= high) for low in values for high in values]
    options = [*insides, *(known & ~inside for inside in insides), known & False]
    slow = np.max([rows @ signed for rows in options], axis=0) + np.maximum(~known @ signed, 0)
    assert gains[0] == pytest.approx(slow)
    claimed = claimed_bins(bins, 0, ends[0], weights)[bins.column(0)]
    assert (claimed * signed).sum(axis=0) == pytest.approx(slow)


@pytest.mark.parametrize("density", [0.01, 0.6, 1])
def test_sparse_columns_are_binned_and_scored_as_dense_ones(density):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(900, 6)) * (rng.random((900, 6)) < density)
    X[:, 1], X[:5, 2], X[:, 3], y = X[:, 1].round(), np.nan, abs(X[:, 3]), np.arange(900) % 3
    dense, stored = bin_values(X.T), bin_sparse(sparse.csc_array(X))
    assert [stored.column(j).tolist() for j in range(6)] == dense.codes.reshape(6, -1).tolist()
    assert merit_alone(stored, y).net == pytest.approx(merit_alone(dense, y).net)


def test_many_values_share_ordered_bins_of_like_size():
    values = np.random.default_rng(0).exponential(size=(1, 20_000)).round(4)
    bins = bin_values(values)
    assert 200 < bins.sizes[0] <= MAX_BINS
    assert (np.diff(bins.column(0)[values[0].argsort()].astype(int)) >= 0).all()
    assert np.bincount(bins.column(0)).max() < 2 * 20_000 / MAX_BINS


@pytest.mark.parametrize("n_classes", [2, 5])
@pytest.mark.parametrize(("levels", "category"), [(2, 0), (6, 0), (10**6, 0), (3, 1), (40, 1)])
def test_chance_is_what_shuffled_columns_gain(levels, category, n_classes):
    rng = np.random.default_rng(0)
    bins = bin_values(rng.integers(levels, size=(400, 1000)), np.full(400, category, bool))
    merit = merit_alone(bins, np.arange(1000) % n_classes)
    surprise = merit.net / merit.deviation
    assert abs(surprise.mean()) < 0.3
    assert 0.7 < surprise.std() < 1.15


def test_f5_classif_scores_each_column_alone(mixed):
    y = mixed.pop("kind")
    scores = dict(zip(mixed, f5_classif(mixed, y), strict=True))
    assert scores["id"] == 0 and scores["noise"] < 0.1 < 0.5 < scores["size"] <= 1
    assert scores["size"] == f5_classif(mixed[["size"]], y)[0]


def test_the_papers_figures_for_tables_that_its_words_describe():
    """Each has 100 rows a class and two columns. The values are from the paper's tables 1 and 2."""
    rng = np.random.default_rng(0)

    def columns(*labels):
        place = np.concatenate([np.full(100 // labels.count(c), at) for at, c in enumerate(labels)])
        X = rng.random((len(place), 2)) * [0.8, 1] + np.outer(place, [1, 0])
        return X, np.array(labels)[place]

    for apart in (columns(0, 1), columns(0, 1, 2)):
        assert [measures.f2(*apart), measures.f3(*apart), measures.f4(*apart)] == [0, 0, 0]
        assert f5(*apart).score == 0
    enclosed = columns(0, 1, 0)
    assert f5(*enclosed).score == 0
    assert (measures.f3(*enclosed), measures.f4(*enclosed)) == pytest.approx((0.5, 0.5), abs=0.02)
    assert (measures.f1(*enclosed, "mean"), measures.f1v(*enclosed)) == pytest.approx(
        (1, 1), abs=0.06
    )
    for n_classes, published in ((2, 0.905), (3, 0.91)):
        random = rng.random((100 * n_classes, 2)), np.arange(100 * n_classes) % n_classes
        assert f5(*random).score == pytest.approx(published, abs=0.04)
