"""How `verified` is matched to the rows."""

import numpy as np
import pandas as pd
import pytest

from hostile_filter import HostilityFilter, score_labels
from hostile_filter._inputs.table import read_table

X = pd.DataFrame({"x": [0.1, 0.7, 0.3, 0.9]}, index=[3, 2, 1, 0])
NAMED = X.set_axis(list("abcd"))


@pytest.mark.parametrize(
    ("X", "verified", "answers", "codes"),
    [
        (NAMED, pd.Series({"d": 0, "a": 1, "c": None, "b": None}), [1, -1, -1, 0], []),
        (NAMED, pd.Series({"c": 1}), [-1, -1, 1, -1], []),
        (X, pd.Series({0: 1}), [-1, -1, -1, 1], []),
        (NAMED, pd.Series({"c": 1, "z": 0}), [-1, -1, 1, -1], ["verified-absent"]),
        (NAMED, pd.Series([1, None, None, 0]), [1, -1, -1, 0], []),
        (NAMED, pd.Series([1, None, None, 0], list("wxyz")), [1, -1, -1, 0], []),
        (X, pd.Series([1, None, None, 0]), [1, -1, -1, 0], ["verified-by-position"]),
        (X, [1, None, None, 0], [1, -1, -1, 0], []),
    ],
)
def test_a_series_goes_by_index_and_the_rest_by_position(X, verified, answers, codes):
    table = read_table(X, [0, 1, 1, 0], verified=verified)
    assert table.labels.answers.tolist() == answers
    assert [notice.code for notice in table.labels.notices] == codes


@pytest.mark.parametrize(
    ("verified", "why"),
    [(pd.Series({"z": 1}), "none of its index"), (pd.Series([1, 0], ["a", "a"]), "is repeated")],
)
def test_a_series_that_cannot_be_matched_is_refused(verified, why):
    with pytest.raises(ValueError, match=why):
        score_labels(NAMED, [0, 1, 1, 0], verified=verified)


def test_the_order_of_a_series_changes_nothing(mixed):
    y = mixed.pop("kind")
    verified = y.where(np.arange(200) % 4 == 0)
    first, *others = (
        HostilityFilter().fit(mixed, y, verified=each).error_probability_
        for each in (verified, verified.sample(frac=1, random_state=0), verified.dropna())
    )
    np.testing.assert_array_equal(others, [first, first])
