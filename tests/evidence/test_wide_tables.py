"""Very wide tables take short cuts, which must lose no signal and invent none."""

import numpy as np
import pytest
from scipy.spatial.distance import pdist
from sklearn.feature_selection import f_classif

from hostile_filter import _tuning as tuning
from hostile_filter import score_labels
from hostile_filter._evidence.folds import coordinate_relevance
from hostile_filter._evidence.sketch import sketch


def test_a_sketch_keeps_weighted_distances():
    rng = np.random.default_rng(0)
    points, weights = rng.normal(size=(30, 1_001)), rng.random(1_001) ** 8
    narrow, own = sketch(points.astype(np.float32), weights.astype(np.float32), 0)
    assert narrow.shape == (30, 256)
    assert pdist(narrow, w=own) == pytest.approx(pdist(points, w=weights), rel=0.1)


@pytest.mark.parametrize("sign", ["mean", "spread", "none"])
def test_a_few_columns_among_thousands(sign):
    rng, y = np.random.default_rng(0), np.arange(400) % 2
    X, given = rng.normal(size=(400, 2_500)), y ^ (np.arange(400) < 30)
    X[:, -12:] *= 1 + 6 * y[:, None] * (sign == "spread")
    X[:, -12:] += 3 * y[:, None] * (sign == "mean")
    flagged = score_labels(X, given).flagged
    if sign == "none":
        assert not flagged.any()
    else:
        assert flagged[:30].sum() >= 20 and flagged[30:].sum() <= 5


def test_the_columns_that_are_tested_are_those_whose_means_or_sizes_differ_most(monkeypatch):
    monkeypatch.setattr(tuning, "MAX_TESTED", 10)
    rng = np.random.default_rng(0)
    points, codes = rng.normal(size=(300, 60)).astype(np.float32), rng.integers(3, size=300)
    training = rng.permutation(300)[:200]
    cells, own = points[training], codes[training]
    ratios = np.array([f_classif(each, own)[0] * 2 / 197 for each in (cells, np.abs(cells))])
    expected = np.argsort(-(ratios / (1 + ratios)).sum(axis=0))[:10]
    with_constants = np.hstack([points, np.tile(rng.random(40, np.float32), (300, 1))])
    assert set(coordinate_relevance(with_constants, codes, training)[1][:10]) == set(expected)
