"""Very wide tables take short cuts, which must lose no signal and invent none."""

import numpy as np
import pytest
from scipy.spatial.distance import pdist

from hostile_filter import score_labels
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
