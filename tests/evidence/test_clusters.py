import numpy as np
import pytest

from hostile_filter import HostilityFilter
from hostile_filter._evidence import clusters, sources
from hostile_filter._evidence.interface import Context, Rows
from hostile_filter._evidence.views import KINDS
from hostile_filter._model import noise_model
from hostile_filter._model.settings import Settings
from hostile_filter._partitions.hierarchy import PSEUDO_COUNT


def rows_of(X, y):
    return Rows(X.astype(np.float32), y.astype(np.int32), np.bincount(y) / len(y))


@pytest.mark.parametrize("n_voters", [200, 150])
def test_the_shares_match_a_slow_count(blobs, n_voters):
    X, y = blobs
    rows = rows_of(X, y[:n_voters])
    context = Context(5, 3, None, np.random.default_rng(0), np.arange(n_voters))
    evidence, asked = clusters.gather_clusters(rows, context), np.array([0, 57, 199])
    for at, row in enumerate(asked):
        voters = (np.arange(200) != row) & (np.arange(200) < n_voters)
        by_kind = {kind: [] for kind in KINDS}
        for ensemble, trees in zip(evidence.ensembles, evidence.hierarchies, strict=True):
            for tree in trees if ensemble.held_out is None or ensemble.held_out[row] else []:
                paths = tree.paths[tree.leaf_of]
                mates = (paths == paths[row]) & voters[:, None]
                counts = mates.T @ np.eye(2)[y] + PSEUDO_COUNT * rows.prior
                by_kind[ensemble.kind].append(counts / counts.sum(axis=1, keepdims=True))
        slow = np.concatenate([np.mean(shares, axis=0) for shares in by_kind.values()])
        np.testing.assert_allclose(evidence.shares(asked)[:, at], slow, atol=1e-5)


def test_a_large_table_is_scored_without_folds(monkeypatch):
    monkeypatch.setattr(clusters, "TRAINING_ROWS", 1000)
    monkeypatch.setattr(noise_model, "POOL_ROWS", 1000)
    rng = np.random.default_rng(0)
    y = rng.integers(3, size=2500)
    X = rng.normal(size=(2500, 3)) + 7 * np.eye(3)[y]
    y[:100] = (y[:100] + 1) % 3
    _, gathered, proba = noise_model.NoiseModel.fit(rows_of(X, y), Settings())
    assert all(ensemble.held_out is None for ensemble in gathered.clusters.ensembles)
    assert np.flatnonzero(proba.argmax(axis=1) != y).tolist() == list(range(100))


def test_a_new_source_needs_only_its_line_in_the_list(monkeypatch):
    rng = np.random.default_rng(0)
    truth, wrong = rng.integers(2, size=400), np.arange(400) < 30

    class Hint:
        def shares(self, positions):
            return (0.1 + 0.8 * np.eye(2)[truth[positions]])[None]

        def for_other_rows(self):
            return lambda rows, context: self

    monkeypatch.setitem(sources.SOURCES, "hint", lambda rows, context: Hint())
    monkeypatch.setitem(sources.SOURCES, "silent", lambda rows, context: None)
    cleaner = HostilityFilter().fit(rng.normal(size=(400, 3)), truth ^ wrong)
    assert cleaner.sample_indices_.tolist() == list(range(30, 400))
