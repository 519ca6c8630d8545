import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from hostile_filter import hostility
from hostile_filter._tables.table import read_table
from hostile_filter.measures._hostility import ensemble, paper
from hostile_filter.measures._hostility.estimate import Settings, estimate
from hostile_filter.measures._hostility.forest import PSEUDO_COUNT
from hostile_filter.measures._hostility.hierarchy import bisect


def test_two_layers_worked_out_by_hand():
    # Six tight pairs, which form three far-apart fours.
    X = np.array([0, 1, 20, 21, 1000, 1001, 1020, 1021, 2000, 2001, 2020, 2021])[:, None]
    y = list("aaab" "bbbb" "aabb")  # fmt: skip
    first = hostility(X, y, sigma=2, layer=1)
    assert first.instance.tolist() == [0, 0, 0.5, 0.5, 0, 0, 0, 0, 0, 0, 0, 0]
    assert first.per_class.to_dict() == {"a": 1 / 5, "b": 1 / 7}
    assert first.pairwise.to_numpy().tolist() == [[0, 1 / 5], [1 / 7, 0]]
    second = hostility(X, y, sigma=2, layer=2)
    assert (second.instance * 8).tolist() == [1, 1, 3, 5, 0, 0, 0, 0, 2, 2, 2, 2]
    assert second.dataset == 1 / 12
    assert second.layers.to_dict("list") == {
        "layer": [1, 1, 2, 2],
        "class": ["a", "b", "a", "b"],
        "clusters": [6, 6, 3, 3],
        "hostility": [1 / 5, 1 / 7, 0, 1 / 7],
        "overlap": [1 / 5, 1 / 7, 1, 3 / 7],
        "majority_share": pytest.approx([2.5 / 6, 3.5 / 6, 0.5, 0.5]),
    }
    assert hostility(X, y, sigma=2).layer == 1
    assert hostility(X, y, sigma=2, k_min=3).layers["layer"].max() == 1
    assert hostility(X, y, sigma=2, delta="minority").delta == 5 / 12


@pytest.mark.parametrize(
    "options",
    [{"method": "x"}, {"delta": 0}, {"delta": "auto"}, {"sigma": 1}, {"k_min": 0}, {"layer": 9}],
)
def test_a_wrong_argument_is_named(blobs, options):
    with pytest.raises(ValueError, match=next(iter(options))):
        hostility(*blobs, **options)


def test_the_paper_method_refuses_a_large_table():
    rows = np.arange(paper.MAX_ROWS + 1)
    with pytest.raises(ValueError, match=r"limited to 50,000 rows.*ensemble"):
        hostility(rows[:, None] / 3, rows % 2)


def normal_classes(*classes):
    rng = np.random.default_rng(0)
    X = np.vstack([rng.multivariate_normal(mean, spread, 3000) for mean, spread in classes])
    return X, np.repeat(range(len(classes)), 3000)


def test_the_papers_figures_for_normal_classes():
    eye = np.eye(2)
    two = hostility(*normal_classes(((0, 0), eye), ((2, 2), eye)), sigma=8)
    assert two.per_class.tolist() == pytest.approx([0.08, 0.08], abs=0.03)

    three = hostility(*normal_classes(((0, 0), eye), ((3, 3), eye), ((2, -1), [[3, 1], [1, 1]])))
    assert three.per_class[[1, 2]].tolist() == pytest.approx([0.045, 0.139], abs=0.03)
    causes = three.pairwise.to_numpy()[[1, 1, 2, 2, 0], [0, 2, 0, 1, 2]]
    assert causes == pytest.approx([0.021, 0.021, 0.119, 0.018, 0.120], abs=0.03)

    spreads = np.diag([80, 5]), [[1, 2], [2, 5]], np.diag([5, 1])
    wide = hostility(*normal_classes(*zip([(0, 0), (9, 0), (-6, -4)], spreads, strict=True)))
    assert wide.per_class[0] == pytest.approx(0.122, abs=0.03)
    causes = wide.pairwise.to_numpy()[[0, 0, 1, 2], [1, 2, 2, 1]]
    assert causes == pytest.approx([0.061, 0.061, 0, 0], abs=0.03)


def test_the_authors_ranges_on_their_tables(public_data):
    folder = public_data / "hostility-paper"
    for file, lowest, highest in pd.read_csv(folder / "expected.csv").itertuples(index=False):
        X = pd.read_csv(folder / file)
        y = X.pop("y")
        median = np.median([hostility(X, y, sigma=4, random_state=s).dataset for s in range(5)])
        assert lowest - 0.03 <= median <= highest + 0.03, file


@given(st.integers(0, 2**32), st.integers(1, 300), st.sampled_from([8, 24]), st.booleans())
def test_bisection_gives_nested_layers_and_keeps_identical_rows_together(seed, n, width, coarse):
    points = np.random.default_rng(seed).normal(size=(n, width)).astype(np.float32)
    points = points[np.arange(n) % 7] if coarse and n > 7 else points
    leaf_of, *layers = bisect(points, max(n // 5, 1), seed, sigma=5, n_layers=3)
    assert sorted(set(leaf_of)) == layers[0].tolist() and len(layers[0]) <= max(n // 5, 1)
    for fine, wide in zip(layers, layers[1:], strict=False):  # noqa: RUF007
        assert len(set(zip(fine, wide, strict=True))) == len(set(fine))
    cells = map(bytes, points)
    assert len(set(zip(cells, leaf_of, strict=True))) == len(set(map(bytes, points)))


def test_bisection_finds_far_apart_groups_in_any_lane():
    for lane in (0, 7, 8, 23):
        points = np.random.default_rng(0).normal(size=(400, 24)).astype(np.float32)
        points[:200, lane] += 1000
        leaf_of = bisect(points, 40, 0)[0]
        assert not set(leaf_of[:200]) & set(leaf_of[200:])


def test_the_forests_shares_match_a_slow_count(blobs):
    X, y = blobs
    forest = estimate(read_table(X, y), Settings()).clusters
    rows = np.array([0, 57, 199])
    for at, row in enumerate(rows):
        by_kind = [[], [], []]
        for grove, trees in zip(forest.groves, forest.hierarchies, strict=True):
            for tree in trees if grove.held_out is None or grove.held_out[row] else []:
                clusters = tree.paths[tree.leaf_of]
                mates = (clusters == clusters[row]) & (np.arange(200) != row)[:, None]
                counts = mates.T @ np.eye(2)[y] + PSEUDO_COUNT * forest.prior
                by_kind[grove.kind].append(counts / counts.sum(axis=1, keepdims=True))
        slow = [np.mean(shares, axis=0) for shares in by_kind]
        np.testing.assert_allclose(forest.shares(rows)[:, :, at], slow, atol=1e-5)


def test_a_large_table_is_scored_without_folds(monkeypatch):
    monkeypatch.setattr(ensemble, "TEACHER_ROWS", 1000)
    monkeypatch.setattr(ensemble, "POOL_ROWS", 1000)
    rng = np.random.default_rng(0)
    y = rng.integers(3, size=2500)
    X = rng.normal(size=(2500, 3)) + 7 * np.eye(3)[y]
    y[:100] = (y[:100] + 1) % 3
    found = estimate(read_table(X, y), Settings())
    assert all(grove.held_out is None for grove in found.clusters.groves)
    assert np.flatnonzero(found.hostility() >= 0.5).tolist() == list(range(100))


def test_the_ensemble_has_every_level(blobs):
    result = hostility(*blobs, method="ensemble", layer=2)
    assert result.dataset == 8 / 200
    assert result.layers["layer"].tolist() == [1, 1, 2, 2]
    assert result.pairwise.sum(axis=1).tolist() == result.per_class.tolist()
