import numpy as np
import pandas as pd
import pytest
from amounts import graded, houses
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from hostile_filter import HostilityFilter, score_labels
from hostile_filter._model.pool import _Loss
from hostile_filter._partitions.boosting import boost
from hostile_filter._runtime.blas import serial_blas
from hostile_filter._targets.numbers.error_types import Scale, student
from hostile_filter._targets.transitions import TransitionMatrix

X, PRICES = houses()
SLIPS = {3: 100, 40: 0.001, 77: -1, 120: 10, 200: 0}


def scored(y, X=X, **options):
    return score_labels(X, y, target_type="continuous", **options)


def codes(scores):
    return [notice.code for notice in scores.notices]


def slipped():
    return PRICES * pd.Series(SLIPS).reindex(PRICES.index, fill_value=1)


def swapped(rate=0.1, y=PRICES):
    rng = np.random.default_rng(5)
    return y.mask(rng.random(len(y)) < rate, rng.permutation(y))


@given(st.integers(0, 1000), st.integers(1, 70), st.integers(1, 4))
def test_the_compiled_trees_predict_what_walking_them_does(seed, n_rows, depth):
    rng = np.random.default_rng(seed)
    points = rng.normal(size=(n_rows, 3)).astype(np.float32)
    trees = boost(points, points[:, 0] ** 2, 5, depth, 0.3, seed)
    walked = np.zeros(n_rows)
    for row, tree in np.ndindex(n_rows, 5):
        node = 1
        for _ in range(depth):
            node = 2 * node + (points[row, trees.columns[tree, node]] > trees.cuts[tree, node])
        walked[row] += trees.values[tree, node - 2**depth]
    np.testing.assert_allclose([trees.predict(points), trees.fitted], [walked] * 2, atol=1e-5)


def test_the_scale_and_the_density_match_their_definitions():
    values = PRICES.to_numpy()
    scale = Scale.fit(values)
    np.testing.assert_allclose(scale.back(scale.of(values)), values)
    np.testing.assert_allclose(
        scale.slope(values), scale.of(values + 0.5) - scale.of(values - 0.5), 1e-5
    )
    assert abs(stats.skew(scale.of(values))) < 0.4 < stats.skew(values)
    np.testing.assert_allclose(student(np.arange(5), 2, 7), stats.t.pdf(np.arange(5), 7, scale=2))


def test_slips_are_found_and_only_factors_are_mended():
    scores = scored(slipped())
    assert np.flatnonzero(scores.flagged).tolist() == list(SLIPS)
    assert np.median(np.abs(scores.rows["suggested_label"] / PRICES - 1)) < 0.1
    assert (
        scores.rows["hostility"][list(SLIPS)].min() > 0.9 > 0.1 > scores.rows["hostility"].median()
    )
    cleaner = HostilityFilter(target_type="continuous", action="relabel")
    pd.testing.assert_series_equal(
        cleaner.fit_resample(X, slipped())[1], PRICES.drop(200), check_names=False
    )


@pytest.mark.parametrize("rate", [0.03, 0.1, 0.3])
def test_another_rows_value_is_removed_and_never_rewritten(rate):
    y = swapped(rate)
    scores, is_far = scored(y), np.abs(np.log(y / PRICES)) > 0.7
    assert scores.flagged[is_far].mean() > 0.75 and scores.flagged[y == PRICES].mean() < 0.02
    assert scores.noise_rate == pytest.approx((y != PRICES).mean(), rel=0.45)
    kept = HostilityFilter(target_type="continuous", action="relabel").fit_resample(X, y)[1]
    assert (kept != y[kept.index]).sum() <= 1 and len(kept) < len(y)


@pytest.mark.parametrize(
    "shaped",
    [
        lambda y, _: y**2,
        lambda y, _: 3e5 - y,
        lambda y, rng: rng.poisson(y / 1e5),
        lambda y, rng: y.where(y * rng.lognormal(0, 0.4, len(y)) > 2e5, 0),
        lambda y, rng: y.where(rng.random(len(y)) < 0.7, 0),
        lambda y, rng: y + rng.normal(size=len(y)) * y**2 / 3e6,
        lambda y, _: y.clip(upper=3e5),
        lambda y, _: y * 1e-12,
    ],
    ids="skewed negative counts zeros random-zeros growing-spread capped tiny".split(),
)
def test_ordinary_shapes_flag_nothing(shaped):
    assert scored(shaped(PRICES, np.random.default_rng(1))).flagged.mean() <= 0.01


@pytest.mark.parametrize("times", [4, 10, 100])
def test_an_extreme_with_features_to_match_is_kept(times):
    rows, y, top = X.copy(), PRICES.copy(), X["area"].idxmax()
    y[top] *= times
    assert times < 100 or scored(y).flagged[top]
    rows.loc[top, "area"] *= times
    assert not scored(y, rows).flagged[top]


@pytest.mark.parametrize(
    ("value", "share", "flagged"), [(-999, 0.2, True), (0, 0.04, False), (0, 0.2, False)]
)
def test_a_common_value_is_a_placeholder_or_a_doubt(value, share, flagged):
    has_it = np.arange(len(X)) < share * len(X)
    scores = scored(PRICES.mask(has_it, value))
    assert "common-value" in codes(scores) and scores.noise_range[1] >= share
    assert scores.flagged[has_it].all() if flagged else not scores.flagged.any()


@pytest.mark.parametrize("common", [0, 1e5])
@pytest.mark.parametrize("rate", [0, 0.1, 0.2])
def test_errors_in_who_has_the_common_value_give_no_all_clear(common, rate):
    truth = PRICES.where(PRICES.median() < PRICES, common)
    y = truth.mask(np.random.default_rng(3).random(len(X)) < 2 * rate, common)
    low, high = scored(y).noise_range
    assert low <= (y != truth).mean() <= high and (rate or high < 0.2)


def test_useless_features_cannot_tell_but_still_show_a_wild_slip():
    y = pd.Series(np.random.default_rng(2).normal(50, 5, len(X)))
    y[7] *= 100
    scores = scored(y)
    assert not scores.can_tell and np.flatnonzero(scores.flagged).tolist() == [7]


def test_copies_count_once_and_identical_rows_may_differ():
    y = slipped()
    scores = scored(pd.concat([y, y[:100]]), pd.concat([X, X[:100]]))
    assert "copies" in codes(scores) and scores.flagged.sum() == len(SLIPS) + 3
    scores = scored(pd.concat([y, PRICES[:100] + 100]), pd.concat([X, X[:100]]))
    assert not {"copies", "conflicts"} & set(codes(scores)) and scores.flagged.sum() == len(SLIPS)


def test_near_copies_raise_a_doubt_that_groups_settle():
    source = np.repeat(np.arange(150), 4)
    rows, y = X.iloc[source].copy(), swapped(0.15).iloc[source]
    rows["area"] += np.random.default_rng(0).normal(0, 0.05, len(rows))
    assert "near-copies" in codes(scored(y, rows))
    scores = scored(y, rows, groups=source)
    assert "near-copies" not in codes(scores) and scores.noise_rate > 0.07


@pytest.mark.parametrize("factor", [10, 100])
def test_a_column_that_knows_the_value_is_no_all_clear(factor):
    y = swapped()
    assert "vouching" in codes(scored(y, X.assign(in_cents=100 * y)))
    y, days = PRICES.mask(X.index >= 340, PRICES * factor), pd.date_range("2024", periods=len(X))
    scores = scored(y, X.assign(entered=days))
    assert {"vouching", "pattern"} & set(codes(scores)) or scores.flagged[340:].mean() > 0.9


def test_text_tells_of_a_number():
    rng = np.random.default_rng(0)
    size = rng.integers(4, size=400)
    words = np.array(["tiny", "small", "large", "huge"])[size]
    texts = [
        f"a {word} flat number {at} with view {rng.integers(50)} and more"
        for at, word in enumerate(words)
    ]
    y = 10.0 + 10 * size + rng.normal(size=400)
    y[:5] += np.where(y[:5] < 25, 20, -20)
    scores = scored(y, pd.DataFrame({"text": texts}))
    assert set(scores.rows["error_probability"].nlargest(5).index) == set(range(5))


def test_checks_correct_their_rows_and_measure_the_rate():
    y = swapped(0.2)
    asked = scored(y).to_check(100)
    scores = scored(y, verified=PRICES.iloc[asked])
    assert scores.noise_interval[0] <= (y != PRICES).mean() <= scores.noise_interval[1]
    assert (scores.rows["suggested_label"][asked] == PRICES[asked]).all()
    kept = HostilityFilter(target_type="continuous").fit_resample(
        X, y, verified=PRICES.iloc[asked]
    )[1]
    assert (kept[asked] == PRICES[asked]).all()


def test_a_reference_scores_a_batch_and_suggests_for_gaps():
    rows, y = houses(150, seed=1)
    reference = {"reference": (X, PRICES), "X": rows}
    assert scored(y, **reference).gate(0.05)
    assert not scored(y * 1_000, **reference).gate(0.05)
    assert not scored(swapped(0.3, y), **reference).gate(0.05)
    for scores in (scored(None, **reference), scored(y.mask(y.index < 20), rows)):
        assert np.median(np.abs(scores.rows["suggested_label"] / y - 1)[:20]) < 0.15
    assert sorted(scores.to_label(50)) == list(range(20))


@pytest.mark.parametrize("size", [1, 2, 3])
def test_a_slip_is_found_and_none_invented_in_a_batch_of_a_few_rows(size):
    rows, y = houses(size, seed=1)
    assert scored(y, rows, reference=(X, PRICES)).rows["error_probability"].max() < 0.1
    assert scored(y * 100, rows, reference=(X, PRICES)).flagged.all()


@pytest.mark.parametrize("n_grades", [5, 9])
def test_far_jumps_of_a_grade_are_errors_and_steps_are_overlap(n_grades):
    rows, truth = graded(n_grades=n_grades)
    assert score_labels(rows, truth, target_type="ordered").flagged.mean() <= 0.01
    y = truth.mask(truth.index % 10 == 0, n_grades + 1 - truth)
    as_grades, as_classes = (score_labels(rows, y, target_type=e) for e in ("ordered", "classes"))
    is_far = (y - truth).abs() >= n_grades - 1
    assert as_grades.noise_range[0] <= (y != truth).mean() <= as_grades.noise_range[1]
    assert as_grades.flagged[is_far].mean() > 0.85
    assert as_grades.flagged[y == truth].mean() < 0.02
    assert (as_grades.flagged != (y != truth)).sum() < (as_classes.flagged != (y != truth)).sum()


@pytest.mark.parametrize("unit", [1, 1e-9])
@pytest.mark.parametrize("value", [np.finfo(float).max, -3.4e38])
def test_the_largest_float_is_just_another_wrong_value(value, unit):
    y = (PRICES * unit).mask(PRICES.index == 3, value)
    assert np.flatnonzero(scored(y).flagged).tolist() == [3]


@pytest.mark.parametrize("seed", range(3))
def test_slips_do_not_pass_for_the_long_tails_of_a_loose_prediction(seed):
    rows, y = houses(seed=seed, noise=0.45)
    factors = np.random.default_rng(seed).choice(
        [1, 10, 100, 0.1], len(y), p=[0.94, 0.02, 0.02, 0.02]
    )
    flagged = scored(y * factors, rows).flagged
    assert flagged[factors != 1].mean() > 0.8 and flagged[factors == 1].mean() < 0.01


def test_a_single_digit_is_too_coarse_to_mend():
    y = (PRICES / 200).round().mask(PRICES.index == (PRICES - 2e5).abs().idxmin(), 1)
    kept = HostilityFilter(target_type="continuous", action="relabel").fit_resample(X, y)[1]
    assert kept.equals(y[y != 1])


def test_the_bins_of_pandas_are_grades():
    assert score_labels(X, pd.qcut(swapped(), 5)).flagged.sum() > 5


def test_declared_categories_give_the_order_of_words():
    rows, truth = graded()
    y, words = truth.mask(truth.index % 10 == 0, 6 - truth), ["poor", "fair", "good", "fine", "top"]
    named = pd.Series(pd.Categorical.from_codes(y - 1, words, ordered=True))
    by_words, by_numbers = score_labels(rows, named), score_labels(rows, y, target_type="ordered")
    assert (by_words.flagged == by_numbers.flagged).mean() > 0.98 and by_words.flagged.sum() > 15
    assert score_labels(rows[:200], named[:200].astype(str), reference=(rows, named)).flagged.any()
    with pytest.raises(ValueError, match="order of the grades"):
        score_labels(rows, named.astype(str), target_type="ordered")


@pytest.mark.parametrize(("gap", "n_grades"), [(1.5, 10), (2, 7), (2, 5)])
def test_middle_grades_between_two_kinds_of_rows_are_no_errors(gap, n_grades):
    rng = np.random.default_rng(1)
    X = rng.normal(size=(2_000, 2))
    y = pd.qcut(gap * (X[:, 0] > 0) + rng.normal(size=len(X)), n_grades, labels=False)
    assert score_labels(X, y, target_type="ordered").flagged.mean() < 0.01


@pytest.mark.parametrize("slope", [0, 1, 4])
@pytest.mark.parametrize("other", [11, 10, -1, 0.01])
def test_a_second_lump_of_values_is_no_error(other, slope):
    rng = np.random.default_rng(slope)
    points = rng.normal(size=(600, 3))
    is_other = slope * points[:, 0] + rng.logistic(size=600) > 0
    scores = score_labels(points, np.where(is_other, other, 1) * rng.lognormal(4, 0.1, 600))
    assert scores.flagged.mean() <= 0.02
    assert not scores.can_tell or scores.noise_rate < 0.02


@serial_blas()
def test_the_blur_of_grades_has_the_right_gradient():
    rng, prior = np.random.default_rng(0), np.array([0.1, 0.2, 0.3, 0.4])
    record = TransitionMatrix(rng.integers(4, size=50), 4, np.array([2, 0, 1, 3]))
    lifts = rng.normal(size=(2, 50, 4)).astype(np.float32)
    loss = _Loss(lifts, np.arange(2), np.full(2, 0.5), prior, record, 1)
    point = np.concatenate([[1, 0.5], np.zeros(4), record.parameters(1).start, [-0.3]])

    def at(point):
        return loss(*np.split(point, [2, 6, len(point) - 1]))

    slow = [(at(point + e)[0] - at(point - e)[0]) / 0.02 for e in 0.01 * np.eye(len(point))]
    np.testing.assert_allclose(at(point)[1], slow, atol=0.02)


@pytest.mark.parametrize("share", [0.05, 0.15])
def test_many_values_in_cents_are_slips_all_the_same(share):
    in_cents = np.random.default_rng(0).random(len(X)) < share
    assert scored(PRICES.mask(in_cents, 100 * PRICES)).flagged[in_cents].mean() > 0.9
    tenfold = scored(PRICES.mask(in_cents, 10 * PRICES))
    assert tenfold.flagged[in_cents].mean() > 0.5 or not tenfold.can_tell


@pytest.mark.parametrize("strays", [0.1, 0.25])
@pytest.mark.parametrize("other", [3, 10, -1])
def test_two_lumps_that_one_flag_mostly_explains_are_overlap(other, strays):
    rng = np.random.default_rng(1)
    points = rng.normal(size=(1200, 2))
    is_other = (points[:, 0] > 0) ^ (rng.random(1200) < strays)
    scores = score_labels(points, np.where(is_other, other, 1) * rng.lognormal(4, 0.1, 1200))
    assert scores.flagged.mean() <= 0.02 and not scores.can_tell
