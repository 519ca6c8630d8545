"""Does cleaning help? Cross-validate with and without it, cleaning the training folds only.

Copies count once, and a group stays within one fold. Checked labels replace the given ones in the
test folds. With a fair sample, the cleaning is also tried on that sample, a fifth of it hidden at a
time.
"""

from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from hostile_filter._decision.analysis import Analysis, analyse
from hostile_filter._decision.settings import DecisionSettings
from hostile_filter._decision.soft_labels import obstacle_to_soft_labels, soft_labels_of_table
from hostile_filter._inputs.table import Table
from hostile_filter._messages import DataError, Notice
from hostile_filter._model.settings import Settings
from hostile_filter._report.checked_trial import tally, with_its_sample
from hostile_filter._report.findings import (
    ActionResult,
    Change,
    Evaluation,
    RegressionResult,
    Share,
    plain,
)
from hostile_filter._report.folds import FOLDS, held_out_folds, rows_to_test
from hostile_filter._report.metrics import METRICS, NUMBER_METRICS
from hostile_filter._report.trial import Trial
from hostile_filter._report.verdict import DOING, ON_ITEMS, verdict_on
from hostile_filter._runtime.blas import serial_blas
from hostile_filter._runtime.progress import reporting_to
from hostile_filter._runtime.threads import run_all
from hostile_filter._targets.numbers import Numbers
from hostile_filter._targets.tag_sets import commonest
from hostile_filter._targets.tags import Tags

# With many rows, one deal of the folds is steady enough.
MANY_ROWS, MAX_ROWS, MAX_TAGS = 5_000, 10_000, 20
# From this many rows, a fair sample of checked rows is a better test than all the noisy labels.
ENOUGH_CHECKED = 50
NOISY_TEST = (
    "The test labels are as noisy as the training labels. If they hold errors, that understates "
    "what cleaning gains, and log loss and the Brier score reward a model for predicting the "
    "errors. If they are true outcomes, those two show real harm to the probabilities."
)
VOTED_TEST = (
    "No cleaning means training on each item's commonest vote. The test labels are commonest votes "
    "too, which understates what better labels gain."
)
NUMBER_TEST = (
    "The test values are as noisy as the training values. Wrong ones add to every error alike, and "
    "can swamp the root mean squared error."
)
CHECKED_TEST = (
    "The models are tested on the {:,} checked rows alone. Those labels can be trusted, but they "
    "are few, so only a large change shows."
)


def evaluate(table: Table, settings: Settings, asked: DecisionSettings, trial: Trial) -> Evaluation:
    table.need_features("A verdict")
    actions = _actions(table, settings, asked, trial)
    rng, whole = settings.generator(), with_its_sample(table, settings).without_copies()
    table, notices = rows_to_test(whole, MAX_ROWS, rng, "verdict")
    table, notices = _with_common_tags(table, notices)
    predict, labels, codes = trial.predictor(table), table.labels, table.labels.codes
    given, best, numbers = labels.targets, labels.best_targets, isinstance(labels, Numbers)
    classes = labels.tags if isinstance(labels, Tags) else labels.classes
    if labels.has_classes and np.ptp(best) == 0:
        raise DataError(
            f"By the checked labels every row is of class '{classes[best[0]]}', so there is "
            "nothing for a model to tell apart. A verdict needs two classes."
        )
    repeats = 2 if len(codes) < MANY_ROWS else 1
    folds = held_out_folds(table, int(rng.integers(2**31)), repeats, "verdict")
    inner = replace(settings, n_jobs=None, random_state=int(rng.integers(2**31)))
    is_checked = np.isin(np.arange(len(codes)), _sample(table)) & (
        (labels.answers >= 0) | (best != given).reshape(len(codes), -1).any(axis=1)
    )
    on_checked = is_checked.sum() >= ENOUGH_CHECKED and all(is_checked[e].any() for e in folds)
    predict_softly = trial.soft_predictor(table, predict) if "soften" in actions else None

    def one_fold(held_out: np.ndarray) -> list[np.ndarray]:
        train = np.flatnonzero(~held_out)
        test = np.flatnonzero(held_out & is_checked if on_checked else held_out)
        with reporting_to(None):
            analysis = analyse(table.take(train), inner, replace(asked, action="remove"))

        uncleaned = predict(train, given[train], test, None)

        def trained(action: str) -> np.ndarray:
            if action == "none":
                return uncleaned
            rule = analysis.summary.rule
            rule = replace(rule, settings=replace(asked, action=action))
            decision = rule.for_whole_table(analysis.scores)[1]
            cleaned = analysis.scores.after(decision)
            cleaned = np.unique(codes[train])[cleaned] if labels.has_classes else cleaned
            if predict_softly and action == "soften":
                return predict_softly(train, _soft_matrix(analysis, classes), cleaned, test)
            if action != "reweight" and not (decision.dropped | decision.changed).any():
                return uncleaned
            if action != "reweight":
                return predict(train[~decision.dropped], cleaned[~decision.dropped], test, None)
            if trial.takes_weights:
                return predict(train, cleaned, test, decision.weights)
            drawn = decision.sample_by_weight(rule.floors, inner.generator())
            return predict(train[drawn], cleaned[drawn], test, None)

        return [
            np.append(
                [m.compute(proba, best[test]) for m in trial.metrics.values()], proba.mean(axis=0)
            )
            for proba in map(trained, actions)
        ]

    with serial_blas(), trial.quietly():
        scores = np.array(run_all(one_fold, folds, settings.n_jobs, "Cross-validating"))
    results = [
        _result(action, scores[:, at], scores[:, 0], None if numbers else classes)
        for at, action in enumerate(actions)
    ]
    counts = tally(whole, settings, asked, _sample(whole)) if on_checked else None
    verdict = verdict_on(results, trial, counts, ON_ITEMS if table.labels.items else DOING)
    noisy_test = NUMBER_TEST if numbers else VOTED_TEST if table.labels.items else NOISY_TEST
    return Evaluation(
        verdict=verdict.word,
        summary=verdict.summary,
        metric=trial.metric,
        worse=verdict.worse,
        model=trial.name,
        rows=len(codes),
        folds=FOLDS,
        repeats=repeats,
        chance=None if numbers else 1 / (len(classes) if labels.has_classes else 2),
        results=results,
        mended=counts.mended if counts else None,
        broken=counts.broken if counts else None,
        caveat=CHECKED_TEST.format(is_checked.sum()) if on_checked else noisy_test,
        notices=notices,
    )


def _actions(table: Table, settings: Settings, asked: DecisionSettings, trial: Trial) -> list[str]:
    obstacle = obstacle_to_soft_labels(table.labels, settings, asked)
    if not obstacle and not trial.takes_soft_labels:
        obstacle = f"{trial.name} cannot be trained on soft labels. Test another action."
    if obstacle and trial.action == "soften":
        raise DataError(obstacle)
    last = trial.action or ("remove" if obstacle else "soften")
    return list(dict.fromkeys(["none", "remove", "reweight", last]))


def _soft_matrix(analysis: Analysis, classes: np.ndarray) -> np.ndarray:
    """A fold may lack some of the `classes`."""
    soft = soft_labels_of_table(analysis)
    if not analysis.table.labels.has_classes:
        return soft
    wide = np.zeros((len(soft), len(classes)), soft.dtype)
    wide[:, pd.Index(classes).get_indexer(analysis.table.labels.classes)] = soft
    return wide


def _with_common_tags(table: Table, notices: list[Notice]) -> tuple[Table, list[Notice]]:
    """Every fold must have some rows with each tag, and each tag costs a model."""
    if not isinstance(labels := table.labels, Tags):
        return table, notices
    tags, n_tags = np.sort(commonest(labels.values, 2 * FOLDS, MAX_TAGS)), len(labels.tags)
    if not len(tags):
        raise DataError(f"A verdict needs a tag that {2 * FOLDS} rows have, and as many lack.")
    text = f"The verdict rests on the {len(tags):,} commonest of the {n_tags:,} tags."
    notices = notices + [Notice("sampled", text)] * (len(tags) < n_tags)
    return replace(table, labels=labels.only(tags)), notices


def _sample(table: Table) -> np.ndarray:
    sampled = table.labels.sampled
    return np.empty(0, int) if sampled is None else np.flatnonzero(sampled)


def _result(
    action: str, scores: np.ndarray, baseline: np.ndarray, classes: np.ndarray | None
) -> ActionResult | RegressionResult:
    """Each fold has one row in `scores`: the metrics, then the predicted rate of each class."""
    keys = NUMBER_METRICS if classes is None else METRICS
    changes = {key: _paired(scores[:, at], baseline[:, at]) for at, key in enumerate(keys)}
    if classes is None:
        return RegressionResult(action, **changes)
    rates = zip(classes, scores[:, len(METRICS) :].mean(axis=0).tolist(), strict=True)
    return ActionResult(action, predicted=[Share(plain(c), rate) for c, rate in rates], **changes)


def _paired(scores: np.ndarray, baseline: np.ndarray) -> Change:
    changes = scores - baseline
    # Nadeau and Bengio's correction: the folds share training rows, so they are not independent.
    error = changes.std(ddof=1) * np.sqrt(1 / len(changes) + 1 / (FOLDS - 1))
    margin = float(stdtrit(len(changes) - 1, 0.975) * error)
    change = float(changes.mean())
    return Change(float(scores.mean()), change, change - margin, change + margin)
