import numpy as np
import pytest
import sklearn
from sklearn.linear_model import LogisticRegression
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import LinearSVC

from hostile_filter import HostilityFilter, HostilityWeightedClassifier


def test_a_clone_gets_the_filters_weights_times_the_callers(blobs):
    X, y = blobs
    inner, own = LogisticRegression(), np.linspace(1, 2, 200)
    model = HostilityWeightedClassifier(inner).fit(X, y, sample_weight=own)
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
        model = HostilityWeightedClassifier(make_pipeline(scaler, last)).fit(X, y)
    expected = LogisticRegression().fit(scaler.fit_transform(X), y, model.sample_weight_)
    np.testing.assert_allclose(model.estimator_[-1].coef_, expected.coef_)


def test_only_the_inner_methods_are_offered():
    model = HostilityWeightedClassifier(LinearSVC())
    assert hasattr(model, "decision_function") and not hasattr(model, "predict_proba")


def test_a_classifier_without_weights_is_refused(blobs):
    with pytest.raises(ValueError, match=r"KNeighborsClassifier.fit takes no sample_weight"):
        HostilityWeightedClassifier(KNeighborsClassifier()).fit(*blobs)
