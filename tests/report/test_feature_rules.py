"""The sentence that the ranking gives for a feature, against a count by hand."""

import numpy as np
import pandas as pd
import pytest

from hostile_filter import audit

STEPS = np.tile(np.arange(10.0), 30)


@pytest.mark.parametrize(
    ("cells", "is_met", "condition"),
    [
        (STEPS, STEPS <= 1, "x ≤ 1"),
        (STEPS, (STEPS >= 4) & (STEPS <= 5), "4 ≤ x ≤ 5"),
        (np.where(STEPS <= 1, np.nan, STEPS), STEPS <= 1, "x is missing"),
        (np.array(list("abcdefghij") * 30), STEPS <= 1, "x is one of a, b"),
    ],
)
def test_a_rule_gives_the_share_of_its_class_among_the_rows_that_meet_it(cells, is_met, condition):
    y = np.random.default_rng(0).choice(["common", "usual"], len(cells)).astype(object)
    y[np.flatnonzero(is_met)[6:]] = "marked"
    there, overall = np.mean(y[is_met] == "marked"), np.mean(y == "marked")
    frame = pd.DataFrame({"x": cells, "y": y})
    (feature,) = audit(frame, "y", model="tree").to_dict()["features"]
    shares = f"{there:.0%} are 'marked' ({overall:.0%} overall)"
    assert feature["rule"] == f"Where {condition}, {shares}"
