"""scikit-learn's and imbalanced-learn's own checks, and their pipelines."""

import imblearn.pipeline
import pytest
import sklearn.pipeline
from imblearn.utils import estimator_checks as imblearn_checks
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.model_selection import GridSearchCV
from sklearn.neighbors import KNeighborsClassifier
from sklearn.utils import estimator_checks as sklearn_checks

from hostile_filter import (
    F5Selector,
    HostilityFilter,
    HostilityWeightedClassifier,
    HostilityWeightedRegressor,
)

REPEATED_ROWS = "A repeated row changes its neighbours' hostility; a weight does not."


def expected_failures(estimator):
    if not isinstance(estimator, HostilityWeightedClassifier | HostilityWeightedRegressor):
        return {}
    return {
        f"check_sample_weight_equivalence_on_{kind}_data": REPEATED_ROWS
        for kind in ("dense", "sparse")
    }


@sklearn_checks.parametrize_with_checks(
    [
        HostilityFilter(),
        F5Selector(),
        F5Selector(method="paper"),
        HostilityWeightedClassifier(LogisticRegression()),
        HostilityWeightedRegressor(Ridge()),
        HostilityFilter(target_type="continuous"),
        F5Selector(target_type="continuous"),
    ],
    expected_failed_checks=expected_failures,
)
def test_scikit_learn_checks(estimator, check):
    check(estimator)


NOT_BY_DEFAULT = {
    "check_target_type": "A target of numbers is cleaned, and not refused.",
    "check_samplers_fit_resample": "A class without wrong labels loses no row.",
}


@pytest.mark.parametrize(
    ("estimator", "check"),
    [
        (estimator, check)
        for options in ({}, {"delta": 0.1, "sampling_strategy": "not minority"})
        for estimator, check in imblearn_checks.estimator_checks_generator(
            HostilityFilter(**options)
        )
        if options or check.func.__name__ not in NOT_BY_DEFAULT
    ],
)
def test_imbalanced_learn_checks(estimator, check):
    check(estimator)


def test_selector_and_filter_under_a_grid_search(blobs):
    steps = F5Selector(), HostilityFilter(), KNeighborsClassifier(1)
    grid = {
        "hostilityfilter__action": ["remove", "reweight"],
        "f5selector__n_features_to_select": [3],
    }
    search = GridSearchCV(imblearn.pipeline.make_pipeline(*steps), grid, cv=3, error_score="raise")
    assert search.fit(*blobs).best_score_ >= 0.95


@pytest.mark.parametrize("module", [sklearn.pipeline, imblearn.pipeline])
def test_the_wrapper_in_either_pipeline(blobs, module):
    model = module.make_pipeline(F5Selector(3), HostilityWeightedClassifier(LogisticRegression()))
    assert model.fit(*blobs).score(*blobs) == 192 / 200
