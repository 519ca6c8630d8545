"""The wrapper's own estimator as a source of evidence, so that no weaker model corrects it."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from sklearn.model_selection import PredefinedSplit

from hostile_filter._inputs.table import Table
from hostile_filter._model.settings import Settings
from hostile_filter._report.checked_trial import with_its_sample

# With the final fit, four folds cost about as much as five fits to the whole table.
FOLDS = 4
# Fewer rows may be too few for the estimator, once a fold is gone and it has split the rest.
LEAST_ROWS, LEAST_IN_CLASS = 100, 10

# From the positions of the rows to learn from and their classes, and those of the rows to predict,
# to probabilities with a column for each of those classes.
Predictor = Callable[[np.ndarray, np.ndarray, np.ndarray], np.ndarray]


def can_predict_folds(estimator: Any, table: Table) -> bool:
    """Splits that name their rows hold for the whole table alone."""
    splits = [each for name, each in estimator.get_params().items() if name.split("__")[-1] == "cv"]
    if any(isinstance(each, PredefinedSplit | Iterable) for each in splits):
        return False
    is_enough = table.has_features and len(table.originals) >= LEAST_ROWS
    return is_enough and hasattr(estimator, "predict_proba")


def with_own_evidence(table: Table, settings: Settings, predict: Predictor) -> Table:
    distinct = table.without_copies()
    codes, fold_of = distinct.labels.codes, _deal(distinct, settings.generator())
    proba = np.zeros((len(codes), len(distinct.labels.classes)), np.float32)
    for fold in np.unique(fold_of):
        is_test = fold_of == fold
        # An estimator may insist on every class, so one that would become too small stays whole.
        is_small = np.bincount(codes[~is_test], None, proba.shape[1]) < LEAST_IN_CLASS
        train = np.flatnonzero(~is_test | is_small[codes])
        proba[is_test] = predict(distinct.rows[train], codes[train], distinct.rows[is_test])
    # The rows to check were chosen without this evidence, so they are recognised without it.
    table = with_its_sample(table, settings)
    return replace(table, proba=proba[table.copies.places] if table.copies else proba)


def _deal(table: Table, rng: np.random.Generator) -> np.ndarray:
    """Return each row's fold. Whole groups are dealt, by the class of their first row."""
    groups = table.groups.codes if table.groups else np.arange(len(table.rows))
    strata = pd.factorize(table.labels.codes[np.unique(groups, return_index=True)[1]])[0]
    fold_of = np.empty(len(strata), int)
    fold_of[np.lexsort((rng.random(len(strata)), strata))] = np.arange(len(strata)) % FOLDS
    return np.asarray(fold_of[groups])
