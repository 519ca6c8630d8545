import pickle

import imblearn.pipeline
import numpy as np
import pytest
import sklearn
from imblearn.over_sampling import SMOTE
from sklearn.compose import TransformedTargetRegressor, make_column_transformer
from sklearn.ensemble import StackingClassifier, VotingClassifier
from sklearn.linear_model import LogisticRegression, LogisticRegressionCV, Ridge
from sklearn.model_selection import GridSearchCV, GroupKFold
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import LinearSVC

from hostile_filter import HostilityFilter, HostilityWeightedClassifier, HostilityWeightedRegressor


def test_a_clone_gets_the_filters_weights_times_the_callers(blobs):
    X, y = blobs
    inner, own = LogisticRegression(), np.linspace(1, 2, 200)
    model = HostilityWeightedClassifier(inner, soft=False).fit(X, y, sample_weight=own)
    weights = HostilityFilter().fit(X, y).sample_weight_ * own
    assert not hasattr(inner, "coef_")
    np.testing.assert_allclose(model.estimator_.coef_, inner.fit(X, y, weights).coef_)


@pytest.mark.parametrize("routing", [False, True])
def test_an_inner_pipeline_gets_the_weights(blobs, routing):
    X, y = blobs
    with sklearn.config_context(enable_metadata_routing=routing):
        scaler, last = StandardScaler(), LogisticRegression()
        if routing:
            scaler.set_fit_request(sample_weight=False), last.set_fit_request(sample_weight=True)
        model = HostilityWeightedClassifier(make_pipeline(scaler, last), soft=False).fit(X, y)
    expected = LogisticRegression().fit(scaler.fit_transform(X), y, model.sample_weight_)
    np.testing.assert_allclose(model.estimator_[-1].coef_, expected.coef_)


def test_only_the_inner_methods_are_offered():
    model = HostilityWeightedClassifier(LinearSVC())
    assert hasattr(model, "decision_function") and not hasattr(model, "predict_proba")


def test_a_classifier_without_weights_is_refused(blobs):
    with pytest.raises(ValueError, match=r"KNeighborsClassifier.fit takes no sample_weight"):
        HostilityWeightedClassifier(KNeighborsClassifier()).fit(*blobs)


@pytest.mark.parametrize("kind", [VotingClassifier, StackingClassifier])
def test_the_members_of_an_ensemble_get_the_weights(blobs, kind):
    members = [("a", LogisticRegression()), ("b", "drop"), ("c", LinearSVC())]
    model = HostilityWeightedClassifier(kind(members), soft=False).fit(*blobs)
    expected = LogisticRegression().fit(*blobs, model.sample_weight_)
    np.testing.assert_allclose(model.estimators_[0].coef_, expected.coef_)
    with pytest.raises(ValueError, match="cannot pass it on"):
        HostilityWeightedClassifier(kind([("a", KNeighborsClassifier())])).fit(*blobs)


def test_a_search_gets_groups_and_weights_times_the_callers_step_weights(blobs):
    X, y = blobs
    steps, own = make_pipeline(StandardScaler(), LogisticRegression()), np.linspace(1, 2, 200)
    search = GridSearchCV(steps, {"logisticregression__C": [2]}, cv=GroupKFold(2))
    model = HostilityWeightedClassifier(search, soft=False).fit(
        X, y, groups=np.arange(200), logisticregression__sample_weight=own
    )
    weights = HostilityFilter().fit(X, y, groups=np.arange(200)).sample_weight_ * own
    expected = LogisticRegression(C=2).fit(StandardScaler().fit_transform(X), y, weights)
    np.testing.assert_allclose(model.best_estimator_[-1].coef_, expected.coef_)
    assert not hasattr(model, "coef_") and not hasattr(sklearn.clone(model), "best_params_")


@pytest.mark.parametrize("routing", [False, True])
@pytest.mark.parametrize("scoring", [None, "accuracy", ["accuracy", "f1"]])
def test_a_search_scores_its_test_rows_without_weights(blobs, routing, scoring):
    refit = "accuracy" if isinstance(scoring, list) else True
    search = GridSearchCV(LogisticRegression(), {"C": [1]}, cv=4, scoring=scoring, refit=refit)
    with sklearn.config_context(enable_metadata_routing=routing):
        model = pickle.loads(pickle.dumps(HostilityWeightedClassifier(search).fit(*blobs)))
    assert model.best_score_ == pytest.approx(192 / 200) and search.scoring == scoring


@pytest.mark.parametrize("routing", [False, True])
@pytest.mark.parametrize("last", [LogisticRegression(), KNeighborsClassifier(1)])
def test_an_oversampler_in_a_search_by_groups(blobs, flipped, routing, last):
    X, y = blobs
    steps = imblearn.pipeline.make_pipeline(StandardScaler(), SMOTE(random_state=0), last)
    search = GridSearchCV(steps, {"smote__k_neighbors": [3]}, cv=GroupKFold(2), error_score="raise")
    with sklearn.config_context(enable_metadata_routing=routing):
        model = HostilityWeightedClassifier(search).fit(X, y, groups=np.arange(200) // 2)
        assert (model.predict(X[flipped]) != y[flipped]).all()
    assert model.best_score_ == pytest.approx(192 / 200) and len(steps) == 3


@pytest.mark.parametrize("routing", [False, True])
def test_a_search_at_the_end_of_a_pipeline_gets_the_groups(blobs, routing):
    search = GridSearchCV(LogisticRegression(), {"C": [1]}, cv=GroupKFold(2))
    with sklearn.config_context(enable_metadata_routing=routing):
        model = HostilityWeightedClassifier(make_pipeline(StandardScaler(), search))
        model.fit(*blobs, groups=np.arange(200) // 2)
    assert model.estimator_[-1].best_score_ == pytest.approx(192 / 200)


@pytest.mark.parametrize("routing", [False, True])
def test_a_grid_may_put_a_sampler_in_or_leave_it_out(blobs, routing):
    steps = imblearn.pipeline.Pipeline([("more", "passthrough"), ("last", LogisticRegression())])
    grid = {"more": ["passthrough", SMOTE()], "last": [LogisticRegression(), LinearSVC()]}
    with sklearn.config_context(enable_metadata_routing=routing):
        model = HostilityWeightedClassifier(GridSearchCV(steps, grid, cv=2)).fit(*blobs)
    np.testing.assert_allclose(model.cv_results_["mean_test_score"], 192 / 200)


@pytest.mark.filterwarnings("ignore::FutureWarning")
@pytest.mark.parametrize("soft", [False, True])
def test_a_classifier_that_tunes_itself_scores_its_test_rows_without_weights(blobs, soft):
    model = HostilityWeightedClassifier(LogisticRegressionCV(Cs=[1], cv=4), soft=soft).fit(*blobs)
    assert np.mean(model.scores_[1]) == pytest.approx(192 / 200)


@pytest.mark.parametrize("routing", [False, True])
def test_a_nested_scaler_needs_no_request(blobs, routing):
    scaler = make_column_transformer((make_pipeline(StandardScaler()), [0, 1]))
    with sklearn.config_context(enable_metadata_routing=routing):
        model = HostilityWeightedClassifier(make_pipeline(scaler, LogisticRegression()))
        assert model.fit(*blobs).score(*blobs) == 192 / 200


@pytest.mark.parametrize("routing", [False, True])
def test_a_regressor_of_a_transformed_target_gets_the_weights(blobs, routing):
    X, y = blobs[0][:, 1:], np.exp(blobs[0][:, 1] / 4 + blobs[0][:, 0] / 40)
    y[3] *= 1_000
    inner = TransformedTargetRegressor(Ridge(), func=np.log, inverse_func=np.exp)
    with sklearn.config_context(enable_metadata_routing=routing):
        model = HostilityWeightedRegressor(inner).fit(X, y)
    assert model.sample_weight_[3] < 0.01
    np.testing.assert_allclose(
        model.regressor_.coef_, Ridge().fit(X, np.log(y), model.sample_weight_).coef_
    )
