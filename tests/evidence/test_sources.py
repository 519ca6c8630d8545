import numpy as np
import pytest

from hostile_filter import HostilityFilter
from hostile_filter._evidence import clusters, folds, sources
from hostile_filter._evidence.interface import Context, Rows
from hostile_filter._evidence.views import KINDS
from hostile_filter._model import noise_model
from hostile_filter._model.settings import Settings
from hostile_filter._partitions.hierarchy import PSEUDO_COUNT


def rows_of(X, y, groups=None):
    return Rows(X.astype(np.float32), y.astype(np.int32), np.bincount(y) / len(y), groups)


def context_for(rows):
    rng = np.random.default_rng(0)
    return Context(5, 3, None, rng, folds.deal_folds(rows, np.arange(rows.n_voters), rng, None))


@pytest.mark.parametrize(("n_voters", "n_groups"), [(200, 0), (150, 0), (200, 40), (150, 3)])
def test_the_shares_match_a_slow_count(blobs, n_voters, n_groups):
    X, y = blobs
    groups = np.arange(200) % (n_groups or 200)
    rows = rows_of(X, y[:n_voters], groups[:n_voters] if n_groups else None)
    evidence, asked = clusters.gather_clusters(rows, context_for(rows)), np.array([0, 57, 199])
    for at, row in enumerate(asked):
        voters = ((groups != groups[row]) | (row >= n_voters)) & (np.arange(200) < n_voters)
        by_kind = {kind: [] for kind in KINDS}
        for ensemble, trees in zip(evidence.ensembles, evidence.hierarchies, strict=True):
            for tree in trees if ensemble.held_out is None or ensemble.held_out[row] else []:
                paths = tree.paths[tree.leaf_of]
                mates = (paths == paths[row]) & voters[:, None]
                counts = mates.T @ np.eye(2)[y] + PSEUDO_COUNT * rows.prior
                by_kind[ensemble.kind].append(counts / counts.sum(axis=1, keepdims=True))
        slow = np.concatenate([np.mean(shares, axis=0) for shares in by_kind.values()])
        np.testing.assert_allclose(evidence.shares(asked)[:, at], slow, atol=1e-5)


@pytest.mark.parametrize("name", ["clusters", "trees", "densities"])
def test_no_source_lets_a_group_vouch_for_itself(name):
    rng = np.random.default_rng(0)
    groups = np.repeat(np.arange(150), 4)
    X, y = rng.normal(size=(150, 30))[groups] + 0.01 * rng.normal(size=(600, 30)), groups % 2

    def accuracy(rows):
        shares = sources.SOURCES[name](rows, context_for(rows)).shares(np.arange(600))
        assert (shares > 0).all() and shares.sum(axis=2) == pytest.approx(1, abs=1e-4)
        return (shares.argmax(axis=2) == y).mean(axis=1).max()

    assert accuracy(rows_of(X, y)) > 0.9
    assert accuracy(rows_of(X, y, groups)) < 0.62


def test_a_large_table_is_scored_without_folds(monkeypatch):
    monkeypatch.setattr(folds, "TRAINING_ROWS", 1000)
    monkeypatch.setattr(noise_model, "POOL_ROWS", 1000)
    rng = np.random.default_rng(0)
    y = rng.integers(3, size=2500)
    X = rng.normal(size=(2500, 3)) + 7 * np.eye(3)[y]
    y[:100] = (y[:100] + 1) % 3
    fit = noise_model.fit_model(rows_of(X, y), Settings())
    assert all(ensemble.held_out is None for ensemble in fit.gathered.clusters.ensembles)
    assert np.flatnonzero(fit.true_class_proba.argmax(axis=1) != y).tolist() == list(range(100))


def test_a_new_source_needs_only_its_line_in_the_list(monkeypatch):
    rng = np.random.default_rng(0)
    truth, wrong = rng.integers(2, size=400), np.arange(400) < 30

    class Hint:
        def shares(self, positions):
            return (0.1 + 0.8 * np.eye(2)[truth[positions]])[None]

        @property
        def broad(self):
            return [0]

    monkeypatch.setitem(sources.SOURCES, "hint", lambda rows, context: Hint())
    monkeypatch.setitem(sources.SOURCES, "silent", lambda rows, context: None)
    cleaner = HostilityFilter().fit(rng.normal(size=(400, 3)), truth ^ wrong)
    assert cleaner.sample_indices_.tolist() == list(range(30, 400))
