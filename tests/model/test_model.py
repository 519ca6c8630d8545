from unittest.mock import patch

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import approx_fprime
from scipy.special import softmax
from sklearn.metrics import average_precision_score

from hostile_filter import DataWarning, HostilityFilter, _tuning, score_labels
from hostile_filter._model.pool import _Loss
from hostile_filter._runtime.blas import serial_blas
from hostile_filter._targets.transitions import TransitionMatrix


def classes(n, gap, n_classes=2, seed=0):
    rng = np.random.default_rng(seed)
    y = rng.integers(n_classes, size=n)
    return rng.normal(size=(n, n_classes)) + gap * np.eye(n_classes)[y], y, rng


def test_even_noise_is_measured_and_the_probabilities_are_honest():
    X, truth, rng = classes(2000, 3, n_classes=3)
    wrong = rng.random(2000) < 0.2
    cleaner = HostilityFilter().fit(
        X, np.where(wrong, (truth + rng.integers(1, 3, 2000)) % 3, truth)
    )
    assert cleaner.noise_rate_ == pytest.approx(wrong.mean(), abs=0.03)
    sure = cleaner.error_probability_ > 0.8
    assert wrong[sure].mean() == pytest.approx(cleaner.error_probability_[sure].mean(), abs=0.04)
    assert (cleaner.suggested_labels_ == truth).mean() > 0.95
    assert cleaner.sample_weight_ == pytest.approx(1 - cleaner.error_probability_)


def test_one_way_noise_is_blamed_on_the_class_that_receives_it():
    X, truth, rng = classes(2000, 2.2)
    wrong = (truth == 0) & (rng.random(2000) < 0.3)
    y = truth | wrong
    cleaner = HostilityFilter().fit(X, y)
    assert (cleaner.error_probability_[y == 0] >= 0.5).mean() < 0.01
    by_error, by_hostility = (
        average_precision_score(wrong, score)
        for score in (cleaner.error_probability_, cleaner.hostility_)
    )
    assert by_error > by_hostility + 0.03


def test_overlap_is_not_noise():
    X, y, _ = classes(2000, 1.5)
    cleaner = HostilityFilter().fit(X, y)
    assert (cleaner.hostility_ >= 0.5).mean() > 0.12
    assert len(cleaner.sample_indices_) >= 0.98 * 2000


def test_a_sharp_border_between_few_rows_may_be_luck():
    def heavy_losses():
        tables = [classes(75, 2, n_classes=5, seed=seed)[:2] for seed in range(60)]
        return sum(score_labels(X, y).flagged.mean() > 0.1 for X, y in tables)

    assert heavy_losses() <= 1
    with patch.object(_tuning, "BORDER_ROWS", 0):
        assert heavy_losses() >= 3


@pytest.mark.parametrize("beside_junk", [False, True])
def test_texts_of_few_kinds_may_each_have_their_own_mix_of_classes(beside_junk):
    rng = np.random.default_rng(0)
    topics, padding = rng.integers(8, size=900), rng.integers(40, size=(900, 7))
    y = (topics + (rng.random(900) < 0.3)) % 8
    texts = [
        " ".join([f"topic{topic}", *(f"word{word}" for word in words)])
        for topic, words in zip(topics, padding, strict=True)
    ]
    X = pd.DataFrame({"text": texts} | ({"junk": rng.random(900)} if beside_junk else {}))
    assert not score_labels(X, y).flagged.any()
    # Errors that scatter over all the classes are still found.
    wrong = rng.random(900) < 0.1
    flagged = score_labels(X, (topics + wrong * rng.integers(1, 8, 900)) % 8).flagged
    assert (flagged == wrong).mean() > 0.98


def test_junk_columns_do_not_hide_a_ring():
    rng = np.random.default_rng(0)
    X = rng.uniform(-1, 1, (1200, 22))
    wrong = rng.random(1200) < 0.1
    y = (np.hypot(X[:, 0], X[:, 1]) < 0.8) ^ wrong
    assert average_precision_score(wrong, HostilityFilter().fit(X, y).error_probability_) > 0.8


@pytest.mark.parametrize("shape", [(500, 5), (120, 400), (2000, 10)])
@pytest.mark.parametrize("action", ["remove", "reweight"])
def test_random_labels_cannot_be_told(shape, action):
    rng = np.random.default_rng(0)
    with pytest.warns(DataWarning, match="does not show how many of its labels are wrong"):
        cleaner = HostilityFilter(action=action).fit(
            rng.normal(size=shape), rng.integers(3, size=shape[0])
        )
    assert len(cleaner.sample_indices_) == shape[0]
    assert not cleaner.can_tell_ and cleaner.error_probability_.max() < 0.05


def test_a_rare_class_that_overlaps_everything_is_kept():
    X, y, _ = classes(1500, 4)
    y[:40] = 2
    with pytest.warns(DataWarning, match="The class '2' is too rare"):
        cleaner = HostilityFilter().fit(X, y)
    assert cleaner.sample_indices_[:40].tolist() == list(range(40))


def test_a_mistyped_label_does_not_claim_its_neighbours():
    X, y, _ = classes(120, 5, n_classes=3)
    truth, neighbour = y.copy(), np.argsort(((X - X[0]) ** 2).sum(axis=1))[1]
    y[0], y[neighbour] = 9, (y[neighbour] + 1) % 3
    cleaner = HostilityFilter().fit(X, y)
    assert np.setdiff1d(range(120), cleaner.sample_indices_).tolist() == [neighbour]
    assert cleaner.suggested_labels_[neighbour] == truth[neighbour]


@pytest.mark.parametrize("n_rows", [100, 300])
def test_weak_features_still_order_the_rows(n_rows):
    X, truth, rng = classes(n_rows, 0.6)
    wrong = rng.random(n_rows) < 0.2
    scores = score_labels(X, truth ^ wrong)
    error, hostility = scores.rows["error_probability"], scores.rows["hostility"]
    assert not scores.can_tell and error.max() < 0.5 and error.nunique() > 0.9 * n_rows
    assert average_precision_score(wrong, error) > average_precision_score(wrong, hostility) - 0.03


@pytest.mark.parametrize("share", [0, 0.1, 0.7])
def test_an_unlabelled_row_gets_a_suggestion_and_changes_nothing(share):
    X, y, rng = classes(400, 6, n_classes=3)
    gone = (rng.random(400) < share) | (np.arange(400) == 7)
    names = np.array(["cat", "dog", "fox"], object)[y]
    scores = score_labels(X, np.where(gone, None, names))
    assert scores.rows["suggested_label"].tolist() == names.tolist()
    assert scores.rows["error_probability"][gone].isna().all() and not scores.flagged[gone].any()
    alone = score_labels(X[~gone], names[~gone]).rows
    np.testing.assert_allclose(scores.rows["hostility"][~gone], alone["hostility"], atol=1e-5)


@serial_blas()
def test_the_loss_has_the_gradient_of_a_slow_version():
    rng, source_of, prior = np.random.default_rng(0), np.array([0, 0, 1]), np.array([0.5, 0.3, 0.2])
    lifts, codes = rng.normal(size=(3, 40, 3)).astype(np.float32), rng.integers(3, size=40)
    record, point = TransitionMatrix(codes, 3), rng.uniform(-1, 1, 13)
    fast = _Loss(lifts, source_of, np.array([0.3, 0.7]), prior, record, 0.5)

    def slow(point):
        exponents, bias, (level, *factors) = np.split(point, [3, 6])
        proba = softmax(np.tensordot(exponents, lifts, 1) + np.log(prior) + bias, axis=1)
        recorded = (proba @ record.matrix(point[6:]))[np.arange(40), codes]
        totals, factors = np.array([exponents[:2].sum(), exponents[2]]), np.array(factors)
        offsets = [
            (exponents[:2] - totals[0] / 2) / _tuning.CHANNEL_SPREAD,
            (totals - totals.sum() * np.array([0.3, 0.7])) / _tuning.SOURCE_SPREAD,
            bias / _tuning.BIAS_SPREAD,
            factors / _tuning.PAIR_SPREAD,
        ]
        price = _tuning.PAIR_COST * np.sqrt(np.bincount(codes).repeat(2) / 2) * np.exp(level) / 2
        penalty = (np.concatenate(offsets) ** 2).sum() / 2 - _tuning.PSEUDO_ERRORS * level
        return penalty + price @ (np.exp(factors) - 1 - factors) - np.log(recorded).sum() / 2

    value, gradient = fast(*np.split(point, [3, 6]), np.empty(0))
    assert value == pytest.approx(slow(point), abs=1e-3)
    np.testing.assert_allclose(gradient, approx_fprime(point, slow, 1e-6), atol=1e-2)


@pytest.mark.parametrize("shares", [(0.2, 0.75), (0.1, 0.5, 0.85), (0.15, 0.15, 0.8, 0.9)])
def test_the_mix_of_outcomes_within_a_few_categories_is_no_noise(shares):
    rng = np.random.default_rng(0)
    level = rng.integers(len(shares), size=900)
    X = pd.DataFrame({"group": np.array(list("abcd"))[level]})
    assert not score_labels(X, rng.random(900) < np.array(shares)[level]).flagged.any()


def test_even_noise_over_many_categories_is_still_found():
    rng = np.random.default_rng(0)
    level, wrong = rng.integers(16, size=900), rng.random(900) < 0.15
    given = (level + wrong * rng.integers(1, 4, 900)) % 4
    flagged = score_labels(pd.DataFrame({"code": level}, dtype="category"), given).flagged
    assert flagged.tolist() == wrong.tolist()


def test_noise_that_is_not_believed_flags_nothing_however_sharp_the_surroundings(blobs):
    with patch("hostile_filter._model.model.noise_probability", lambda *_: 0.3):
        scores = score_labels(*blobs)
    assert not scores.flagged.any() and scores.rows["error_probability"].max() > 0.25
