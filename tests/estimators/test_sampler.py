import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from hostile_filter import DataWarning, HostilityFilter, hostility


@pytest.fixture
def imbalanced():
    rng = np.random.default_rng(0)
    y = np.repeat([0, 1, 2], [300, 40, 20])
    return rng.normal(size=(360, 3)) + 1.5 * np.eye(3)[y], y


def losses(X, y, **options):
    return np.bincount(y) - np.bincount(HostilityFilter(**options).fit_resample(X, y)[1])


def test_the_default_removes_exactly_the_flipped_rows(blobs, flipped):
    X, y = blobs
    cleaner = HostilityFilter().fit(X, y)
    assert np.setdiff1d(range(200), cleaner.sample_indices_).tolist() == flipped.tolist()
    assert np.flatnonzero(cleaner.suggested_labels_ != y).tolist() == flipped.tolist()
    assert cleaner.delta_ == 0.5
    assert not hasattr(cleaner, "transform")


@pytest.mark.parametrize("method", ["ensemble", "paper"])
def test_a_number_cuts_on_hostility(blobs, method):
    cleaner = HostilityFilter(delta=0.3, method=method).fit(*blobs)
    measured = hostility(*blobs, method=method, delta=0.3).instance
    np.testing.assert_array_equal(cleaner.hostility_, measured)
    hostile = measured >= 0.3 - 1e-9
    assert cleaner.sample_indices_.tolist() == np.flatnonzero(~hostile).tolist()
    assert cleaner.sample_weight_ == pytest.approx(np.where(hostile, 1 - measured, 1))


@pytest.mark.parametrize(("amount", "count"), [(0, 0), (5, 5), (0.1, 20)])
def test_n_remove_takes_the_likeliest_errors(blobs, amount, count):
    cleaner = HostilityFilter(n_remove=amount).fit(*blobs)
    gone = np.setdiff1d(range(200), cleaner.sample_indices_)
    assert len(gone) == count
    error = cleaner.error_probability_
    assert error[gone].min(initial=1) >= error[cleaner.sample_indices_].max()


def test_the_minority_delta_spares_the_small_classes(imbalanced):
    cleaner = HostilityFilter(delta="minority").fit(*imbalanced)
    assert cleaner.delta_ == 20 / 360
    assert (losses(*imbalanced, delta="minority") > 0).tolist() == [True, False, False]


@pytest.mark.parametrize(
    ("strategy", "loses"),
    [
        ("all", [1, 1, 1]),
        ("majority", [1, 0, 0]),
        ("not minority", [1, 1, 0]),
        ("not majority", [0, 1, 1]),
        ([1], [0, 1, 0]),
    ],
)
def test_sampling_strategy(imbalanced, strategy, loses):
    assert np.sign(losses(*imbalanced, delta=0.3, sampling_strategy=strategy)).tolist() == loses


def test_the_floor_saves_rows_and_says_so(imbalanced):
    with pytest.warns(DataWarning) as caught:
        left = [300, 40, 20] - losses(*imbalanced, delta=0.001, min_class_size=25)
    assert left.tolist() == [25, 25, 20]
    said = " ".join(str(each.message) for each in caught)
    assert "no class may fall below 25 rows" in said and "more than half of class '0'" in said


def test_n_remove_passes_over_protected_rows(imbalanced):
    assert losses(*imbalanced, n_remove=60, min_class_size=35).tolist()[1:] == [5, 0]
    assert losses(*imbalanced, n_remove=60, min_class_size=35).sum() == 60


def test_reweighting_keeps_rows_as_often_as_their_weight(imbalanced):
    gaps = []
    for seed in range(20):
        cleaner = HostilityFilter(action="reweight", delta=0.1, method="paper", random_state=seed)
        weights = cleaner.fit(*imbalanced).sample_weight_
        kept = np.isin(range(360), cleaner.sample_indices_)
        assert kept[weights == 1].all()
        gaps.append([(kept - weights)[part].mean() for part in (weights < 0.5, weights >= 0.5)])
    assert np.abs(np.mean(gaps, axis=0)).max() < 0.03


@pytest.mark.parametrize(
    "options",
    [{"sampling_strategy": {0: 5}}, {"sampling_strategy": [9]}, {"n_remove": 1.5}, {"delta": 2}],
)
def test_a_wrong_parameter_is_named(blobs, options):
    with pytest.raises(ValueError, match=next(iter(options))):
        HostilityFilter(**options).fit(*blobs)


@given(
    st.integers(0, 2**32),
    st.integers(4, 80),
    st.sampled_from(["auto", "minority", 0.2]),
    st.sampled_from(["ensemble", "paper"]),
    st.sampled_from(["remove", "reweight"]),
)
def test_scores_are_shares_and_no_class_falls_below_the_floor(seed, n, delta, method, action):
    rng = np.random.default_rng(seed)
    y = np.append([0, 1], rng.integers(3, size=n - 2))
    X = rng.normal(size=(n, 2)) + 3 * y[:, None] * rng.integers(2)
    cleaner = HostilityFilter(delta=delta, method=method, action=action)
    X_kept, y_kept = cleaner.fit_resample(X, y)
    for scores in (cleaner.hostility_, cleaner.error_probability_, cleaner.sample_weight_):
        assert scores.shape == (n,) and ((scores >= 0) & (scores <= 1)).all()
    assert (np.diff(cleaner.sample_indices_) > 0).all()
    np.testing.assert_array_equal(X_kept, X[cleaner.sample_indices_])
    assert (np.bincount(y_kept) >= np.minimum(np.bincount(y), 5)).all()
    assert (np.bincount(y, cleaner.sample_weight_)[np.unique(y)] > 0).all()
