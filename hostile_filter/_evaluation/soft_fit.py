"""Fit a scikit-learn classifier to soft labels.

It gets each row once for each plausible class, with that probability as its weight. Copies of one
row on both sides of a split would leak, so every split is made among the rows first.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

import numpy as np
from sklearn.base import clone
from sklearn.ensemble import AdaBoostClassifier, HistGradientBoostingClassifier
from sklearn.linear_model import LogisticRegressionCV, RidgeClassifierCV
from sklearn.model_selection import check_cv, train_test_split
from sklearn.pipeline import Pipeline
from sklearn.utils import get_tags
from sklearn.utils.class_weight import compute_sample_weight
from sklearn.utils.metadata_routing import get_routing_for_object

from hostile_filter import _tuning as tuning
from hostile_filter._data.containers import take_rows
from hostile_filter._evaluation.fit_parameters import (
    groups_parameter,
    has_sampler,
    is_routed,
    is_search,
    parameters_at,
    weight_parameter,
)


class SoftCopies(NamedTuple):
    """Soft labels as any classifier takes them: a weighted copy of a row for each likely class."""

    rows: np.ndarray
    codes: np.ndarray
    # Those of one row sum to one.
    weights: np.ndarray

    @classmethod
    def of(cls, soft: np.ndarray, required: np.ndarray | None = None) -> "SoftCopies":
        """Each row gets a copy for its `required` class, however unlikely that is."""
        is_kept = soft >= soft.max(axis=1, keepdims=True).clip(max=tuning.LEAST_SOFT_WEIGHT)
        if required is not None:
            is_kept[np.arange(len(soft)), required] = True
        rows, codes = np.nonzero(is_kept)
        weights = soft[rows, codes].astype(float)
        return cls(rows, codes, weights / np.bincount(rows, weights)[rows])


# With early_stopping="auto", histogram boosting stops early above so many rows.
AUTOMATIC_STOPPING = 10_000
# With one of these options, an estimator splits or counts the copies as if they were rows.
MISLED_BY_COPIES = ("oob_score", "probability", "is_unbalance")


class SoftTarget(NamedTuple):
    """`proba` is [row, class], and `classes` holds the label of each of its columns."""

    proba: np.ndarray
    classes: Any
    # One label a row, and its column: for transformers, searches and splits.
    labels: Any
    codes: np.ndarray
    # The caller's own weights, and those that serve where soft labels cannot.
    user_weights: np.ndarray
    plain_weights: np.ndarray
    groups: Any = None


def takes_soft_labels(estimator: Any) -> bool:
    if has_sampler(estimator) or not weight_parameter(estimator):
        return False
    if isinstance(estimator, Pipeline):
        return not getattr(estimator, "transform_input", None) and takes_soft_labels(estimator[-1])
    if is_search(estimator):
        return bool(estimator.refit) and takes_soft_labels(estimator.estimator)
    if isinstance(estimator, RidgeClassifierCV) and estimator.cv is None:  # Leave-one-out.
        return False
    # The parts of an ensemble get the copies as they are, so they must not split them.
    parts = [part for part in estimator.get_params().values() if hasattr(part, "get_params")]
    if any(_splits_rows(part) or _is_misled_by_copies(part) for part in parts):
        return False
    if isinstance(estimator, HistGradientBoostingClassifier):
        return True
    return not (_stops_early(estimator) or _is_misled_by_copies(estimator))


def _splits_rows(estimator: Any) -> bool:
    return _stops_early(estimator) or hasattr(estimator, "cv") or isinstance(estimator, Pipeline)


def _tunes_itself(estimator: Any) -> bool:
    return hasattr(estimator, "cv") and hasattr(estimator, "scoring")


def _stops_early(estimator: Any) -> bool:
    """Say whether it sets rows aside by itself, to see when to stop."""
    return bool(getattr(estimator, "early_stopping", getattr(estimator, "n_iter_no_change", None)))


def _is_misled_by_copies(estimator: Any) -> bool:
    """AdaBoost chases the copies that it gets wrong, and a kernel matrix has a column a row."""
    return (
        any(getattr(estimator, name, None) is True for name in MISLED_BY_COPIES)
        or isinstance(estimator, AdaBoostClassifier)
        or (hasattr(estimator, "fit") and get_tags(estimator).input_tags.pairwise)
    )


def fit_softly(estimator: Any, X: Any, target: SoftTarget, params: dict[str, Any]) -> Any:
    """Fit the estimator in place. `params` holds its other parameters, as `fit` takes them."""
    if isinstance(estimator, Pipeline):
        return _fit_pipeline(estimator, X, target, params)
    if is_search(estimator):
        return _fit_search(estimator, X, target, params)
    if isinstance(estimator, LogisticRegressionCV):
        return _fit_tuned_logistic(estimator, X, target, params)
    return _fit_copies(estimator, X, target, params)


def _fit_pipeline(pipeline: Any, X: Any, target: SoftTarget, params: dict[str, Any]) -> Any:
    """The transformers see each row once."""
    (name, last), head = pipeline.steps[-1], pipeline[:-1]
    if is_routed():
        for_head, for_last = _consumed(head, params) if len(head) else {}, _consumed(last, params)
    else:
        prefix = f"{name}__"
        for_head = {key: value for key, value in params.items() if not key.startswith(prefix)}
        for_last = {key.removeprefix(prefix): params[key] for key in params.keys() - for_head}
    if len(head):
        X = head.fit_transform(X, target.labels, **for_head)
    pipeline.steps = [*head.steps, (name, fit_softly(last, X, target, for_last))]
    return pipeline


def _consumed(estimator: Any, params: dict[str, Any]) -> dict[str, Any]:
    return {key: params[key] for key in get_routing_for_object(estimator).consumes("fit", params)}


def _fit_search(search: Any, X: Any, target: SoftTarget, params: dict[str, Any]) -> Any:
    """The candidates compete with plain weights, and the winner is fitted again."""
    search.fit(X, target.labels, **params, **{str(weight_parameter(search)): target.plain_weights})
    if takes_soft_labels(best := search.best_estimator_):
        passed = {key: params[key] for key in params if key != "groups" or groups_parameter(best)}
        search.best_estimator_ = fit_softly(clone(best), X, target, passed)
    return search


def _fit_tuned_logistic(model: Any, X: Any, target: SoftTarget, params: dict[str, Any]) -> Any:
    """The penalty is chosen on the labels as given, and the coefficients are then fitted again.

    Among models that learnt from soft labels, wrong test labels would favour the least sure one.
    """
    model.fit(X, target.labels, sample_weight=target.user_weights, **params)
    winner = clone(model).set_params(Cs=np.ravel(model.C_)[:1].tolist())
    if np.ndim(model.l1_ratios):
        winner.set_params(l1_ratios=np.ravel(model.l1_ratio_)[:1].tolist())
    winner = _fit_copies(winner, X, target, params)
    model.coef_, model.intercept_ = winner.coef_, winner.intercept_
    return model


def _fit_copies(estimator: Any, X: Any, target: SoftTarget, params: dict[str, Any]) -> Any:
    tested = target.codes if _tunes_itself(estimator) else None
    copies, n_rows = SoftCopies.of(target.proba, tested), len(target.codes)
    changes: dict[str, Any] = {}
    weights = copies.weights * _user_weights(target, copies)
    if str(getattr(estimator, "class_weight", None)).startswith("balanced"):
        by_class = np.ones(target.proba.shape[1])
        by_class[target.codes] = compute_sample_weight("balanced", target.codes)
        weights, changes["class_weight"] = weights * by_class[copies.codes], None
    if hasattr(estimator, "cv") and not isinstance(estimator.cv, str):
        changes["cv"] = _splits_of_copies(estimator, X, target, copies)
        params = {key: value for key, value in params.items() if key != "groups"}

    def arguments(at: np.ndarray) -> tuple[Any, Any, np.ndarray]:
        rows, codes = copies.rows[at], copies.codes[at]
        return take_rows(X, rows), take_rows(target.classes, codes), weights[at]

    training, validation = np.arange(len(weights)), {}
    if isinstance(estimator, HistGradientBoostingClassifier) and "X_val" not in params:
        is_automatic = estimator.early_stopping == "auto" and n_rows > AUTOMATIC_STOPPING
        changes["early_stopping"] = is_automatic or estimator.early_stopping is True
        if changes["early_stopping"] and estimator.validation_fraction:
            is_aside = np.isin(copies.rows, _set_aside(estimator, target))
            training, names = np.flatnonzero(~is_aside), ("X_val", "y_val", "sample_weight_val")
            validation = dict(zip(names, arguments(np.flatnonzero(is_aside)), strict=True))
    X_copies, labels, weights = arguments(training)
    params = parameters_at(params, copies.rows[training], n_rows) | validation
    with _changed(estimator, changes):
        return estimator.fit(X_copies, labels, sample_weight=weights, **params)


def _user_weights(target: SoftTarget, copies: SoftCopies) -> np.ndarray:
    """Weights that depend on the label alone are class weights, so a copy gets its class's."""
    by_class = np.ones(target.proba.shape[1])
    by_class[target.codes] = target.user_weights
    are_by_class = np.array_equal(by_class[target.codes], target.user_weights)
    return by_class[copies.codes] if are_by_class else target.user_weights[copies.rows]


def _splits_of_copies(
    estimator: Any, X: Any, target: SoftTarget, copies: SoftCopies
) -> list[tuple[np.ndarray, np.ndarray]]:
    """A stack must predict every copy. What tunes itself is tested on one label a row."""
    splitter = check_cv(estimator.cv, target.codes, classifier=True)
    groups = (
        target.groups if get_routing_for_object(splitter).consumes("split", ["groups"]) else None
    )
    is_tested = (copies.codes == target.codes[copies.rows]) | (not _tunes_itself(estimator))
    return [
        (
            np.flatnonzero(np.isin(copies.rows, train)),
            np.flatnonzero(np.isin(copies.rows, test) & is_tested),
        )
        for train, test in splitter.split(X, target.codes, groups)
    ]


def _set_aside(booster: Any, target: SoftTarget) -> np.ndarray:
    """Return the rows on which it is validated, drawn as it would draw them itself."""
    rows, size = np.arange(len(target.codes)), booster.validation_fraction
    _, aside = train_test_split(
        rows, test_size=size, stratify=target.codes, random_state=booster.random_state
    )
    return np.asarray(aside)


@contextmanager
def _changed(estimator: Any, changes: dict[str, Any]) -> Iterator[None]:
    """The fitted estimator shows the caller's own parameters again."""
    before = {name: getattr(estimator, name) for name in changes}
    estimator.set_params(**changes)
    try:
        yield
    finally:
        estimator.set_params(**before)
