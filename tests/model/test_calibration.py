"""Learning from checked rows."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from imblearn.pipeline import make_pipeline
from scipy.optimize import minimize
from scipy.special import log_softmax, logsumexp
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import f1_score

from hostile_filter import HostilityFilter, HostilityWeightedClassifier, score_labels
from hostile_filter._model.logit import Inputs, Logit


@pytest.fixture(scope="module")
def misled():
    """A labeller who calls one whole region of class 0 class 1: no row there looks hostile."""
    rng = np.random.default_rng(0)
    truth = rng.integers(2, size=1000)
    X = rng.normal(size=(1000, 3)) + [4, 0, 0] * truth[:, None]
    given = np.where(X[:, 1] > 0.3, 1, truth)
    return X, given, truth, score_labels(X, given)


def answers(truth, rows):
    return pd.Series(truth).where(np.isin(np.arange(len(truth)), rows))


def test_a_hundred_checked_rows_find_a_systematic_mistake(misled):
    X, given, truth, before = misled
    asked = before.to_check(100)
    after = score_labels(X, given, verified=answers(truth, asked))
    wrong, others = given != truth, np.delete(np.arange(1000), asked)
    assert before.noise_rate < 0.03 and before.noise_interval is None
    assert f1_score(wrong[others], after.rows["error_probability"][others] >= 0.5) > 0.9
    low, high = after.noise_interval
    assert low < wrong.mean() < high < low + 0.08
    assert after.rows["error_probability"][asked].tolist() == wrong[asked].tolist()
    assert after.rows["suggested_label"][asked].tolist() == truth[asked].tolist()


def test_rounds_go_on_down_one_list_and_never_repeat_a_row(misled):
    X, given, truth, before = misled
    first = before.to_check(30)
    second = score_labels(X, given, verified=answers(truth, first)).to_check(40)
    assert [*first, *second] == before.to_check(70).tolist()
    assert sorted(before.to_check(5000)) == list(range(1000))
    with pytest.raises(ValueError, match="number of rows"):
        before.to_check(-1)


@pytest.mark.parametrize(
    ("chosen", "why"),
    [
        (lambda s, wrong: s.to_check(8), "8 rows checked"),
        (lambda s, wrong: s.rows["hostility"].nlargest(60).index, "only top suspects"),
        (lambda s, wrong: np.flatnonzero(wrong), "every checked row was wrong"),
    ],
)
def test_an_unfair_sample_gives_no_interval_and_says_why(misled, chosen, why):
    X, given, truth, before = misled
    after = score_labels(X, given, verified=answers(truth, chosen(before, given != truth)))
    assert after.noise_interval is None
    assert [why in notice for notice in after.notices if notice.code == "no-interval"] == [True]


def test_checks_settle_a_rate_that_the_features_cannot_tell():
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(500, 3)), rng.integers(2, size=500)
    before = score_labels(X, y)
    after = score_labels(X, y, verified=answers(y, before.to_check(60)))
    assert not before.can_tell and after.can_tell and after.noise_interval[1] < 0.12
    assert (after.rows["error_probability"] < 0.5).all()


def test_checking_every_row_gives_the_exact_rate(blobs, flipped):
    X, y = blobs
    scores = score_labels(X, y, verified=y ^ np.isin(np.arange(200), flipped))
    assert scores.noise_interval == (0.04, 0.04) and len(scores.to_check(5)) == 0


@pytest.mark.parametrize("action", ["remove", "reweight", "relabel"])
def test_a_verified_row_is_kept_with_its_verified_class(blobs, flipped, action):
    X, y = blobs
    verified = [None] * 200
    verified[7], verified[32], verified[0] = y[7], 1 - y[32], 1 - y[0]
    cleaner = HostilityFilter(action=action)
    new = cleaner.fit_resample(X, y, verified=verified)[1]
    labels = dict(zip(cleaner.sample_indices_, new, strict=True))
    assert [labels[row] for row in (7, 32, 0)] == [verified[row] for row in (7, 32, 0)]
    assert cleaner.sample_weight_[[7, 32, 0]].tolist() == [1, 1, 1]


@pytest.mark.parametrize(
    "spell",
    [
        lambda y: pd.Series(
            pd.Categorical.from_codes(y, ["b", "a"], ordered=True), np.arange(200) * 2, name="k"
        ),
        lambda y: np.array(["yes", "no"])[y],
        lambda y: y.astype(bool).tolist(),
        lambda y: np.eye(2)[y],
        lambda y: pl.Series(y),
    ],
)
def test_relabelling_keeps_the_type_of_y(blobs, flipped, spell):
    X, y = blobs
    given, expected = spell(y), spell(y ^ np.isin(np.arange(200), flipped))
    X_kept, labels = HostilityFilter(action="relabel").fit_resample(X, given)
    assert len(X_kept) == 200 and type(labels) is type(expected)
    np.testing.assert_array_equal(labels, expected)
    np.testing.assert_array_equal(given, spell(y))
    if isinstance(labels, pd.Series):
        pd.testing.assert_series_equal(labels, expected)


def test_verified_labels_reach_the_filter_in_a_pipeline_and_the_wrapper(misled):
    X, given, truth, before = misled
    verified = answers(truth, before.to_check(100))
    pipeline = make_pipeline(HostilityFilter(action="relabel"), LogisticRegression())
    assert pipeline.fit(X, given).score(X, truth) < 0.9
    assert pipeline.fit(X, given, hostilityfilter__verified=verified).score(X, truth) > 0.95
    wrapper = HostilityWeightedClassifier(LogisticRegression())
    unaided = wrapper.fit(X, given).score(X, truth)
    assert wrapper.fit(X, given, verified=verified).score(X, truth) > unaided + 0.08


def test_an_answer_settles_the_rows_copies(blobs):
    X, y = (np.concatenate([each, each]) for each in blobs)
    scores = score_labels(X, y, verified=answers(y, [207]))
    assert scores.rows["error_probability"][[7, 207]].tolist() == [0, 0]
    assert sorted(scores.to_check(400)) == [row for row in range(200) if row != 7]


@pytest.mark.parametrize(
    ("verified", "message"),
    [([0, 1], "each of the 200 rows"), ([5] * 200, "include '5', but the classes")],
)
def test_unusable_answers_are_named(blobs, verified, message):
    with pytest.raises(ValueError, match=message):
        score_labels(*blobs, verified=verified)


def test_judged_labels_are_suspect_at_a_border_but_not_where_nothing_can_be_told():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(1500, 2))
    y = X[:, 0] + 0.7 * rng.normal(size=1500) > 0
    wrong = y != (X[:, 0] > 0)
    plain, judged = (
        HostilityFilter(judged=own).fit(X, y).error_probability_ for own in (False, True)
    )
    assert f1_score(wrong, judged >= 0.5) > max(0.4, 0.2 + f1_score(wrong, plain >= 0.5))
    assert score_labels(X, rng.permutation(y), judged=True).noise_rate < 0.001


def test_newtons_method_finds_what_a_general_optimiser_finds():
    rng, means, spreads = np.random.default_rng(0), np.arange(4) / 4, np.linspace(0.3, 1.5, 7)
    codes, possible = rng.integers(3, size=30), np.eye(3, dtype=bool)[rng.integers(3, size=30)]
    possible[:5] = ~np.eye(3, dtype=bool)[codes[:5]]
    inputs = Inputs(codes, rng.normal(size=(30, 3, 4)), rng.normal(size=(30, 2)))

    def log_proba(w):
        logits = inputs.terms @ w[:4] + w[4:7] + w[7:16].reshape(3, 3)[codes]
        return log_softmax(logits + inputs.places @ w[16:].reshape(2, 3), axis=1)

    def loss(w):
        offsets = np.append(w[:4] - means, w[4:]) / np.repeat(spreads, [1, 1, 1, 1, 3, 9, 6])
        return offsets @ offsets / 2 - logsumexp(log_proba(w), axis=1, b=possible).sum()

    slow, fast = minimize(loss, np.zeros(22)).x, Logit.fit(inputs, possible, means, spreads)
    np.testing.assert_allclose(
        inputs.proba(fast.pairs, fast.weights), np.exp(log_proba(slow)), atol=0.01
    )
