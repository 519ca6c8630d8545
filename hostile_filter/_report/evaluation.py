"""Does cleaning help? Cross-validate with and without it, cleaning the training folds only."""

import warnings
from dataclasses import replace

import numpy as np
from scipy.special import stdtrit
from sklearn.exceptions import ConvergenceWarning

from hostile_filter._decision.analysis import analyse
from hostile_filter._decision.settings import DecisionSettings
from hostile_filter._inputs.table import Table
from hostile_filter._messages import CANNOT_TELL, Notice, listed
from hostile_filter._model.settings import Settings
from hostile_filter._report.findings import ActionResult, Change, Evaluation, Share, plain
from hostile_filter._report.folds import FOLDS, held_out_folds, rows_to_test
from hostile_filter._report.metrics import METRICS
from hostile_filter._report.trial import Trial
from hostile_filter._runtime.progress import reporting_to
from hostile_filter._runtime.threads import run_all, serial_blas

ACTIONS = {"none": "", "remove": "Removing the flagged rows", "reweight": "Weighting the rows"}
# With many rows, one deal of the folds is steady enough.
MANY_ROWS, MAX_ROWS = 5_000, 10_000
# A class's predicted rate is mentioned if cleaning lowers it by this share.
NOTABLE_SHIFT = 0.05
CAVEAT = (
    "The test labels are as noisy as the training labels. If they hold errors, that understates "
    "what cleaning gains, and log loss and the Brier score reward a model for predicting the "
    "errors. If they are true outcomes, those two show real harm to the probabilities."
)


def evaluate(table: Table, settings: Settings, asked: DecisionSettings, trial: Trial) -> Evaluation:
    rng = settings.generator()
    table, notices = rows_to_test(table.without_copies(), MAX_ROWS, rng, "verdict")
    predict, codes, classes = trial.predictor(table), table.labels.codes, table.labels.classes
    # The models are tested against the checked labels, where there are any.
    best = table.labels.best_codes
    repeats = 2 if len(codes) < MANY_ROWS else 1
    folds = held_out_folds(table, int(rng.integers(2**31)), repeats, "verdict")
    inner = replace(settings, n_jobs=None, random_state=int(rng.integers(2**31)))
    can_tell: list[bool] = []

    def one_fold(held_out: np.ndarray) -> list[np.ndarray]:
        train, test = np.flatnonzero(~held_out), np.flatnonzero(held_out)
        with reporting_to(None):
            analysis = analyse(table.take(train), inner, asked)
        can_tell.append(analysis.summary.can_tell)
        decision, cleaned = analysis.decision, np.unique(codes[train])[analysis.decision.codes]
        if trial.takes_weights:
            weighted = predict(train, cleaned, test, decision.weights)
        else:
            drawn = decision.sample_by_weight(asked.min_class_size, inner.generator())
            weighted = predict(train[drawn], cleaned[drawn], test, None)
        removed = predict(train[~decision.dropped], cleaned[~decision.dropped], test, None)
        return [
            np.append([m.compute(proba, best[test]) for m in METRICS.values()], proba.mean(axis=0))
            for proba in (predict(train, codes[train], test, None), removed, weighted)
        ]

    with serial_blas(), warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        scores = np.array(run_all(one_fold, folds, settings.n_jobs, "Cross-validating"))
    results = [
        _result(action, scores[:, at], scores[:, 0], classes) for at, action in enumerate(ACTIONS)
    ]
    if 2 * sum(can_tell) < len(can_tell):
        text = "Cannot tell how many labels are wrong, so cleaning may have missed most of them."
        notices.append(Notice(CANNOT_TELL, text))
    verdict, summary, worse = _verdict(results, trial)
    return Evaluation(
        verdict=verdict,
        summary=summary,
        metric=trial.metric,
        worse=worse,
        model=trial.name,
        rows=len(codes),
        folds=FOLDS,
        repeats=repeats,
        chance=1 / len(classes),
        results=results,
        caveat=CAVEAT,
        notices=notices,
    )


def _result(
    action: str, scores: np.ndarray, baseline: np.ndarray, classes: np.ndarray
) -> ActionResult:
    """Each fold has one row in `scores`: the metrics, then the predicted rate of each class."""
    changes = {key: _paired(scores[:, at], baseline[:, at]) for at, key in enumerate(METRICS)}
    rates = zip(classes, scores[:, len(METRICS) :].mean(axis=0).tolist(), strict=True)
    return ActionResult(action, predicted=[Share(plain(c), rate) for c, rate in rates], **changes)


def _paired(scores: np.ndarray, baseline: np.ndarray) -> Change:
    changes = scores - baseline
    # Nadeau and Bengio's correction: the folds share training rows, so they are not independent.
    error = changes.std(ddof=1) * np.sqrt(1 / len(changes) + 1 / (FOLDS - 1))
    margin = float(stdtrit(len(changes) - 1, 0.975) * error)
    change = float(changes.mean())
    return Change(float(scores.mean()), change, change - margin, change + margin)


def _gain(result: ActionResult, key: str) -> tuple[float, float, float]:
    """Return the least, the mean and the most that an action improves a metric by."""
    change, sign = getattr(result, key), METRICS[key].sign
    low, high = sorted([sign * change.low, sign * change.high])
    return low, sign * change.change, high


def _verdict(results: list[ActionResult], trial: Trial) -> tuple[str, str, list[str]]:
    """Return the verdict, its sentences, and the metrics that the action in question harms."""
    untouched, *cleaned = results
    key, measure = trial.key, f"the {trial.name} model's {METRICS[trial.key].title}"
    better, poorer = ("raises", "lowers")[:: METRICS[key].sign]
    best = max(cleaned, key=lambda each: (_gain(each, key)[0] > 0, _gain(each, key)[1]))
    worst = min(cleaned, key=lambda each: _gain(each, key)[2])
    if _gain(best, key)[0] > 0:
        verdict, about = best.action, best
        summary = f"{ACTIONS[best.action]} {better} {measure} by {_gain(best, key)[1]:.3f}."
    elif _gain(worst, key)[2] < 0:
        verdict, about = "do not clean", worst
        summary = f"{ACTIONS[worst.action]} {poorer} {measure} by {-_gain(worst, key)[1]:.3f}."
    else:
        verdict, about = "no clear difference", cleaned[0]
        summary = f"Neither removing nor weighting clearly {better} {measure}."

    worse = [each for each in trial.measurable if _gain(about, each)[2] < 0]
    doing = ACTIONS[about.action] if verdict == "no clear difference" else "It"
    harms = [f"{METRICS[k].title} ({getattr(about, k).change:+.3f})" for k in worse if k != key]
    if harms:
        summary += f" {doing} makes these clearly worse: {listed(harms)}."
    rates = zip(untouched.predicted, about.predicted, strict=True)
    before, after = min(rates, key=lambda pair: (pair[1].share + 1e-9) / (pair[0].share + 1e-9))
    if after.share < (1 - NOTABLE_SHIFT) * before.share:
        summary += (
            f" {'It' if harms else doing} lowers the predicted rate of '{before.class_}' from "
            f"{before.share:.1%} to {after.share:.1%}."
        )
    return verdict, summary, [each.replace("_", "-") for each in worse]
