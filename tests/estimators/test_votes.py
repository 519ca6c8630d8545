import numpy as np
import pytest
from crowds import CLASSES, columns, items, of_items, rows
from imblearn.pipeline import Pipeline
from sklearn import config_context
from sklearn.linear_model import LogisticRegression

from hostile_filter import F5Selector, HostilityFilter, HostilityWeightedClassifier

X, TRUTH = items(150)
WIDE = columns(TRUTH, ann=0.1, bob=0.25, cy=0.5)
VOTES = rows(X, WIDE)
LONG, ABOUT = VOTES[list(X)], {"annotators": VOTES["who"], "items": VOTES["item"]}
TRUE_VOTES = of_items(CLASSES[TRUTH], VOTES["item"])


def test_the_filter_drops_or_mends_single_votes():
    kept, labels = HostilityFilter().fit_resample(LONG, VOTES["label"], **ABOUT)
    assert (
        kept.equals(LONG.loc[labels.index]) and (labels == TRUE_VOTES[labels.index]).mean() > 0.97
    )
    assert len(kept) > 0.95 * (VOTES["label"] == TRUE_VOTES).sum()
    labels = HostilityFilter(action="relabel").fit_resample(LONG, VOTES["label"], **ABOUT)[1]
    assert len(labels) > 430 and (labels == TRUE_VOTES[labels.index]).mean() > 0.95
    assert len(HostilityFilter(n_remove=200).fit_resample(LONG, VOTES["label"], **ABOUT)[1]) == 250


@pytest.mark.parametrize("routed", [False, True])
def test_a_pipeline_delivers_annotators_items_and_time(routed):
    about = ABOUT | {"time": np.arange(len(LONG))}
    pipeline = Pipeline([("clean", HostilityFilter()), ("model", LogisticRegression())])
    with config_context(enable_metadata_routing=routed):
        names = {name if routed else f"clean__{name}": each for name, each in about.items()}
        pipeline.fit(LONG, VOTES["label"], **names)
    alone = HostilityFilter().fit(LONG, VOTES["label"], **about)
    np.testing.assert_array_equal(pipeline["clean"].error_probability_, alone.error_probability_)


@pytest.mark.parametrize("wide", [WIDE, WIDE.to_numpy()], ids=["frame", "array"])
def test_columns_of_votes_become_labels(wide):
    steps = [F5Selector(3, target_type="votes"), HostilityFilter(target_type="votes")]
    pipeline = Pipeline([*zip("ab", steps, strict=True), ("model", LogisticRegression())])
    weighted = HostilityWeightedClassifier(LogisticRegression(), target_type="votes")
    for model in (pipeline, weighted):
        assert model.fit(X, wide).score(X, CLASSES[TRUTH]) > 0.93
    assert len(steps[1].sample_indices_) == len(X)
    strict = HostilityFilter(target_type="votes", threshold=0.2).fit(X, wide)
    weighted.set_params(soft=False).fit(X, wide)
    assert 0 < len(X) - len(strict.sample_indices_) == (weighted.sample_weight_ <= 0.8).sum()


def test_the_weighted_classifier_weighs_each_vote():
    model = HostilityWeightedClassifier(LogisticRegression()).fit(LONG, VOTES["label"], **ABOUT)
    is_right = VOTES["label"] == TRUE_VOTES
    assert (
        model.sample_weight_[is_right].mean() > 0.8 > 0.2 > model.sample_weight_[~is_right].mean()
    )


def test_the_papers_method_refuses_votes():
    with pytest.raises(ValueError, match="need the method 'ensemble'"):
        HostilityFilter(method="paper").fit(LONG, VOTES["label"], **ABOUT)
