"""Does cleaning help? Cross-validate with and without it, cleaning the training folds only."""

import warnings
from dataclasses import replace

import numpy as np
from scipy import stats
from sklearn.base import clone
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import RepeatedStratifiedKFold
from sklearn.tree import DecisionTreeClassifier

from hostile_filter._decision.analysis import analyse
from hostile_filter._decision.plan import Policy
from hostile_filter._messages import DataError, Notice, quoted
from hostile_filter._model.settings import Settings
from hostile_filter._report.findings import ActionResult, Change, Evaluation
from hostile_filter._runtime import reporting_to, run_all, serial_blas
from hostile_filter._tables.encoding import encode, without_zero_columns
from hostile_filter._tables.table import Table

MODELS = {
    "forest": RandomForestClassifier(100, random_state=0),
    "boosting": HistGradientBoostingClassifier(early_stopping=False, random_state=0),
    "logistic": LogisticRegression(max_iter=500),
    "tree": DecisionTreeClassifier(random_state=0),
}
ACTIONS = ("none", "remove", "reweight")
FOLDS, REPEATS, MAX_ROWS = 5, 2, 10_000
# A tree is certain and wrong now and then; unbounded, those few rows would be all of its log loss.
MIN_PROBABILITY = 1e-3
CAVEAT = (
    "The test labels are as noisy as the training labels. That understates what cleaning gains, "
    "and log loss rewards a model for predicting the noise, so the verdict rests on balanced "
    "accuracy."
)


def evaluate(table: Table, settings: Settings, policy: Policy, model: str = "forest") -> Evaluation:
    if model not in MODELS:
        raise ValueError(f"model must be one of {quoted(MODELS)}, not {model!r}.")
    rng, notices = settings.generator(), []
    if len(table.rows) > MAX_ROWS:
        text = f"The verdict rests on {MAX_ROWS:,} of the {len(table.rows):,} rows."
        notices.append(Notice("sampled", text))
        table = table.take(np.sort(rng.permutation(len(table.rows))[:MAX_ROWS]))
    large = table.labels.sizes >= FOLDS
    if large.sum() < 2:
        raise DataError(
            f"A verdict needs two classes of '{table.labels.name}' with {FOLDS} or more rows each."
        )
    if not large.all():
        small = quoted(table.labels.classes[~large])
        text = f"The evaluation leaves out class {small}: fewer than {FOLDS} rows."
        notices.append(Notice("small-class", text))
        table = table.take(np.flatnonzero(large[table.labels.codes]))

    # The encoding never looks at a label, so it can be shared between the folds.
    points, codes = without_zero_columns(encode(table, "robust")), table.labels.codes
    splitter = RepeatedStratifiedKFold(
        n_splits=FOLDS, n_repeats=REPEATS, random_state=rng.integers(2**31)
    )
    inner = replace(settings, n_jobs=None, random_state=int(rng.integers(2**31)))

    def one_fold(split: tuple[np.ndarray, np.ndarray]) -> list[tuple[float, float]]:
        train, test = split
        with reporting_to(None):
            plan = analyse(table.take(train), inner, policy).plan
        options = ((train, None), (train[~plan.flagged], None), (train, plan.weights))
        fitted = (
            clone(MODELS[model]).fit(points[r], codes[r], sample_weight=w) for r, w in options
        )
        return [_scores(one.predict_proba(points[test]), codes[test]) for one in fitted]

    with serial_blas(), warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        folds = list(splitter.split(points, codes))
        # Boosting has threads of its own.
        n_jobs = None if model == "boosting" else settings.n_jobs
        scores = np.array(run_all(one_fold, folds, n_jobs, "Cross-validating"))
    results = [
        ActionResult(action, *(_paired(scores[:, at, m], scores[:, 0, m]) for m in range(2)))
        for at, action in enumerate(ACTIONS)
    ]
    verdict, summary = _verdict(results[1:], model)
    return Evaluation(
        verdict=verdict,
        summary=summary,
        model=model,
        rows=len(codes),
        folds=FOLDS,
        repeats=REPEATS,
        chance=1 / len(table.labels.classes),
        results=results,
        caveat=CAVEAT,
        notices=notices,
    )


def _scores(probabilities: np.ndarray, codes: np.ndarray) -> tuple[float, float]:
    recalls = np.bincount(codes, probabilities.argmax(axis=1) == codes) / np.bincount(codes)
    own = probabilities[np.arange(len(codes)), codes]
    return float(recalls.mean()), float(-np.log(own.clip(MIN_PROBABILITY)).mean())


def _paired(scores: np.ndarray, baseline: np.ndarray) -> Change:
    """Return the mean, and the change from no cleaning with its 95% interval."""
    changes = scores - baseline
    # Nadeau and Bengio's correction: the folds share training rows, so they are not independent.
    error = changes.std(ddof=1) * np.sqrt(1 / len(changes) + 1 / (FOLDS - 1))
    margin = float(stats.t.ppf(0.975, len(changes) - 1) * error)
    change = float(changes.mean())
    return Change(float(scores.mean()), change, change - margin, change + margin)


def _verdict(results: list[ActionResult], model: str) -> tuple[str, str]:
    gains = {result.action: result.balanced_accuracy for result in results}
    best = max(gains, key=lambda action: (gains[action].low > 0, gains[action].change))
    worst = min(gains, key=lambda action: gains[action].high)
    doing = {"remove": "Removing the flagged rows", "reweight": "Weighting the rows"}
    measure = f"the {model} model's balanced accuracy"
    if gains[best].low > 0:
        return best, f"{doing[best]} raises {measure} by {gains[best].change:.3f}."
    if gains[worst].high < 0:
        return "do not clean", f"{doing[worst]} lowers {measure} by {-gains[worst].change:.3f}."
    return "no clear difference", f"Neither removing nor weighting clearly raises {measure}."
