"""The wrapper trains on soft labels, and never splits a row's copies."""

from typing import ClassVar

import numpy as np
import pandas as pd
import pytest
import sklearn
from lightgbm import LGBMClassifier, early_stopping
from sklearn import ensemble
from sklearn.base import clone
from sklearn.calibration import CalibratedClassifierCV
from sklearn.linear_model import (
    LogisticRegression,
    LogisticRegressionCV,
    RidgeClassifierCV,
    SGDClassifier,
)
from sklearn.model_selection import GridSearchCV, GroupKFold, KFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from xgboost import XGBClassifier

from benchmarks import tables
from hostile_filter import HostilityFilter, HostilityWeightedClassifier, score_labels
from tests import crowds

pytestmark = pytest.mark.filterwarnings("ignore:The table alone does not show")


@pytest.fixture
def overlapping():
    rng = np.random.default_rng(0)
    y = rng.integers(2, size=300)
    return rng.normal(size=(300, 3)) + 0.8 * y[:, None], y


class Witness(LogisticRegression):
    """Records, by their first cell, the rows that it is asked about after learning from them."""

    leaked: ClassVar = []

    def fit(self, X, y, sample_weight=None):
        self.seen_ = np.asarray(X)[:, 0]
        return super().fit(X, y, sample_weight)

    def decision_function(self, X):
        self.leaked.append(np.isin(np.asarray(X)[:, 0], self.seen_).sum())
        return super().decision_function(X)


def by_hand(estimator, X, soft, own=1):
    """The slow, obvious way: one copy of every row for every class."""
    kept = np.where(soft >= 0.02, soft, 0)
    weights = (kept / kept.sum(axis=1, keepdims=True)).T * own
    labels = np.repeat(np.arange(soft.shape[1]), len(X))
    return clone(estimator).fit(np.vstack([X] * soft.shape[1]), labels, weights.ravel())


@pytest.mark.parametrize("routing", [False, True])
def test_the_last_step_gets_the_copies_and_the_others_each_row_once(overlapping, routing):
    (X, y), own, last = overlapping, np.linspace(1, 2, 300), LogisticRegression(tol=1e-8)
    with sklearn.config_context(enable_metadata_routing=routing):
        model = HostilityWeightedClassifier(make_pipeline(StandardScaler(), last)).fit(X, y, own)
    expected = by_hand(last, StandardScaler().fit_transform(X), model.soft_labels_.to_numpy(), own)
    np.testing.assert_allclose(model.estimator_[-1].coef_, expected.coef_, atol=1e-4)
    assert model.estimator_[0].n_samples_seen_ == len(model.sample_weight_) == 300
    assert (model.soft_labels_.max(axis=1) < 0.9).mean() > 0.3


@pytest.mark.parametrize(
    "estimator",
    [
        Witness(),
        GridSearchCV(Witness(), {"C": [0.1, 1]}, cv=KFold(3, shuffle=True, random_state=0)),
        GridSearchCV(Witness(), {"C": [1]}, cv=GroupKFold(2)),
        GridSearchCV(Witness(), {"C": [1]}, cv=list(KFold(2).split(range(300)))),
        ensemble.StackingClassifier([("only", Witness())], cv=KFold(3, shuffle=True)),
        CalibratedClassifierCV(Witness(), cv=KFold(3, shuffle=True)),
    ],
    ids=["alone", "search", "by groups", "fixed splits", "stack", "calibration"],
)
@pytest.mark.filterwarnings("ignore:The estimator's own predictions")
def test_nothing_is_tested_on_a_row_that_it_learnt_from(overlapping, estimator):
    Witness.leaked.clear()
    model = HostilityWeightedClassifier(estimator).fit(*overlapping, groups=np.arange(300) // 2)
    assert model.soft_labels_ is not None and Witness.leaked and not any(Witness.leaked)
    assert str(getattr(model.estimator_, "cv", "")) == str(getattr(estimator, "cv", ""))


def test_the_winner_of_a_search_is_fitted_to_the_soft_labels(overlapping):
    search = GridSearchCV(LogisticRegression(tol=1e-8), {"C": [0.1]}, cv=2)
    model = HostilityWeightedClassifier(search).fit(*overlapping)
    expected = by_hand(model.best_estimator_, overlapping[0], model.soft_labels_.to_numpy())
    np.testing.assert_allclose(model.best_estimator_.coef_, expected.coef_, atol=1e-4)


def test_early_stopping_is_judged_on_other_rows(overlapping):
    class Booster(ensemble.HistGradientBoostingClassifier):
        def fit(self, X, y, sample_weight=None, *, X_val=None, **others):
            self.rows_ = X, X_val
            return super().fit(X, y, sample_weight, X_val=X_val, **others)

    model = HostilityWeightedClassifier(Booster(early_stopping=True, max_iter=5)).fit(*overlapping)
    training, validation = (set(each[:, 0]) for each in model.rows_)
    assert len(training) == 270 and len(validation) == 30 and not training & validation


@pytest.mark.filterwarnings("ignore:.*eval_set.*deprecated")
def test_lightgbm_and_xgboost_stop_early_on_the_callers_validation_set(overlapping):
    X, y = overlapping
    train, valid = (X[:150], y[:150]), [(X[150:], y[150:])]
    light = HostilityWeightedClassifier(LGBMClassifier(n_estimators=300, verbose=-1, n_jobs=1))
    light.fit(*train, eval_set=valid, callbacks=[early_stopping(3, verbose=False)])
    extreme = HostilityWeightedClassifier(XGBClassifier(early_stopping_rounds=3, n_jobs=1))
    extreme.fit(*train, eval_set=valid, verbose=False, base_margin=None)
    assert light.best_iteration_ < 300 and extreme.estimator_.best_iteration < 99
    assert all(e.soft_labels_ is not None and e.score(*valid[0]) > 0.7 for e in (light, extreme))


@pytest.mark.parametrize(
    ("estimator", "options"),
    [
        (LogisticRegression(), {"soft": False}),
        (LogisticRegression(), {"delta": 0.6}),
        (LogisticRegression(), {"method": "paper"}),
        (SGDClassifier(early_stopping=True), {}),
        (RidgeClassifierCV(), {}),
        (ensemble.AdaBoostClassifier(n_estimators=3), {}),
        (ensemble.GradientBoostingClassifier(n_estimators=3, n_iter_no_change=2), {}),
        (ensemble.RandomForestClassifier(30, oob_score=True), {}),
        (ensemble.VotingClassifier([("only", SGDClassifier(early_stopping=True))]), {}),
    ],
)
def test_plain_weights_serve_where_copies_cannot(blobs, estimator, options):
    model = HostilityWeightedClassifier(estimator, **options).fit(*blobs)
    plain = HostilityFilter(**{name: each for name, each in options.items() if name != "soft"})
    assert model.soft_labels_ is None
    np.testing.assert_array_equal(model.sample_weight_, plain.fit(*blobs).sample_weight_)


def test_balanced_classes_are_counted_by_rows(overlapping):
    X, y = overlapping
    rows = (y == 0) | (np.arange(300) % 3 == 0)
    X, y, inner = X[rows], y[rows], LogisticRegression(class_weight="balanced", tol=1e-8)
    model = HostilityWeightedClassifier(inner).fit(X, y)
    stated = clone(inner).set_params(class_weight=dict(enumerate(len(y) / 2 / np.bincount(y))))
    expected = by_hand(stated, X, model.soft_labels_.to_numpy())
    np.testing.assert_allclose(model.intercept_, expected.intercept_, atol=1e-3)
    assert model.estimator_.class_weight == "balanced"


def test_the_estimator_is_fitted_five_times_or_once_with_given_probabilities(overlapping):
    for given, count in ((None, 4), (np.full((300, 2), 0.5), 0)):
        Witness.leaked.clear()
        HostilityWeightedClassifier(Witness()).fit(*overlapping, pred_proba=given)
        assert len(Witness.leaked) == count


def test_its_own_predictions_find_errors_that_nothing_else_sees():
    X = np.random.default_rng(0).normal(size=(600, 30))
    truth = (X[:, 0] * X[:, 1] * X[:, 2] > 0).astype(int)
    wrong = np.arange(600) % 10 == 0
    sign = sklearn.preprocessing.FunctionTransformer(lambda X: np.sign(X[:, :3].prod(1))[:, None])
    model = HostilityWeightedClassifier(make_pipeline(sign, LogisticRegression()))
    assert (model.fit(X, truth ^ wrong).soft_labels_.idxmax(axis=1) == truth).mean() > 0.99
    assert not score_labels(X, truth ^ wrong).flagged.any()


def test_names_of_classes_a_tiny_class_and_copies_of_rows_come_through(blobs):
    X, y = pd.DataFrame(blobs[0]), pd.Series(np.array(["dog", "cat"])[blobs[1]], dtype="category")
    y = y.cat.add_categories("ant").mask(y.index == 0, "ant")
    X, y = pd.concat([X, X[:20]]), pd.concat([y, y[:20]])
    with pytest.warns(UserWarning, match="cop"):
        model = HostilityWeightedClassifier(LogisticRegression()).fit(X, y)
    assert model.classes_.tolist() == ["ant", "cat", "dog"] and model.score(X, y) > 0.94


def test_votes_in_columns_and_in_rows():
    X, truth = crowds.items()
    wide = crowds.columns(truth, a=0.1, b=0.2, c=0.3)
    model = HostilityWeightedClassifier(LogisticRegression(), target_type="votes").fit(X, wide)
    long = crowds.rows(X, wide)
    about = {"items": long.pop("item"), "annotators": long.pop("who")}
    labels = long.pop("label")
    by_row = HostilityWeightedClassifier(LogisticRegression()).fit(long, labels, **about)
    assert by_row.soft_labels_.shape == (600, 3) and model.soft_labels_.shape == (200, 3)
    assert (model.predict(X) == by_row.predict(X)).mean() > 0.98


def test_the_filter_does_not_cost_a_booster_that_learns_products_of_columns():
    X, truth = tables.products(16_000, 7)
    given, test = (
        tables.flip_uniformly(truth, np.random.default_rng(0))[:12_000],
        slice(12_000, None),
    )
    kept = HostilityFilter().fit(X[:12_000], given).sample_indices_

    def accuracy(rows):
        booster = LGBMClassifier(verbose=-1, n_jobs=1).fit(X[rows], given[rows])
        return booster.score(X[test], truth[test])

    assert accuracy(kept) > accuracy(np.arange(12_000)) + 0.005


@pytest.mark.filterwarnings("ignore::hostile_filter.DataWarning")
def test_an_estimator_that_needs_the_whole_table_still_gets_soft_labels(blobs):
    X, y = pd.DataFrame({"level": blobs[0][:, 0].round().clip(-1, 5)}), blobs[1]
    X.loc[0, "level"] = 9
    with pytest.warns(UserWarning, match="not among the evidence.*unknown categories"):
        model = HostilityWeightedClassifier(make_pipeline(OneHotEncoder(), LogisticRegression()))
        assert model.fit(X, y).soft_labels_ is not None


def test_one_hot_labels_get_plain_weights(blobs):
    forest = ensemble.RandomForestClassifier(5)
    model = HostilityWeightedClassifier(forest).fit(blobs[0], pd.get_dummies(blobs[1]))
    assert model.soft_labels_ is None and model.predict(blobs[0]).shape == (200, 2)


def test_weights_that_follow_the_label_act_as_class_weights(overlapping):
    (X, y), inner = overlapping, LogisticRegression(tol=1e-8)
    model = HostilityWeightedClassifier(inner).fit(X, y, sample_weight=1 + 4 * y)
    stated = clone(inner).set_params(class_weight={0: 1, 1: 5})
    expected = by_hand(stated, X, model.soft_labels_.to_numpy())
    np.testing.assert_allclose(model.intercept_, expected.intercept_, atol=1e-3)


@pytest.mark.filterwarnings("ignore::hostile_filter.DataWarning")
def test_a_class_too_small_for_the_folds_does_not_look_learnable():
    X, y = np.random.default_rng(0).normal(size=(400, 5)), np.arange(400) < 12
    model = HostilityWeightedClassifier(ensemble.ExtraTreesClassifier(20, random_state=0))
    np.testing.assert_allclose(model.fit(X, y).soft_labels_.iloc[:, 1], y, atol=0.01)


@pytest.mark.filterwarnings("ignore::FutureWarning")
@pytest.mark.parametrize("options", [{}, {"l1_ratios": [0.2, 0.8], "solver": "saga"}])
def test_wrong_labels_do_not_make_a_model_that_tunes_itself_unsure(options):
    rng = np.random.default_rng(0)
    truth = rng.integers(2, size=1_000)
    X, y = rng.normal(size=(1_000, 5)) + 2.5 * truth[:, None], truth ^ (rng.random(1_000) < 0.2)
    tuned = LogisticRegressionCV(Cs=5, cv=3, scoring="neg_log_loss", **options)
    proba = HostilityWeightedClassifier(tuned).fit(X, y).predict_proba(X)
    assert proba[np.arange(1_000), truth].mean() > 0.9
