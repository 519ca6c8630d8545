"""Take away one source, rule or constant at a time, to see whether it earns its place."""

import warnings
from contextlib import contextmanager, nullcontext, suppress
from dataclasses import replace
from unittest.mock import patch

import numpy as np
import pandas as pd
from sklearn.metrics import average_precision_score, f1_score

from benchmarks import generator, tables
from benchmarks.printing import gather, show
from benchmarks.promises import cleaned
from benchmarks.real_errors import gold_answers
from hostile_filter import _tuning as tuning
from hostile_filter import score_labels
from hostile_filter._diagnostics import leakage, rare_but_true
from hostile_filter._diagnostics import run as checks
from hostile_filter._evidence.sources import AllEvidence
from hostile_filter._messages import DataError
from hostile_filter._model import model, pool, scoring
from hostile_filter._targets import transitions

NAMES = [name for name in vars(tuning) if name.isupper()]
OF_THE_EVIDENCE = NAMES[: NAMES.index("MIN_CLASS_ROWS")]
gather_anew, shares_anew = AllEvidence.gather, AllEvidence.shares


@contextmanager
def evidence_kept():
    """Encode a table once, and gather its evidence once for each seed and set of constants."""
    encoded, evidence, shares, encode = [], {}, {}, scoring._encoded

    def encode_once(*arguments):
        encoded.append(encoded[0] if encoded else encode(*arguments))
        return encoded[0]

    def gather_once(*arguments):
        key = str(arguments[-1].bit_generator.state), *(getattr(tuning, n) for n in OF_THE_EVIDENCE)
        if key not in evidence:
            new = evidence[key] = gather_anew(*arguments)
            shares[id(new)] = shares_anew(new, np.arange(len(new.rows.points)))
        return evidence[key]

    def look_up(self, positions):
        return [each[:, positions] for each in shares[id(self)]]

    with (
        patch.multiple(AllEvidence, gather=gather_once, shares=look_up),
        patch.object(scoring, "_encoded", encode_once),
        # These checks seldom change a flag, and they score other tables.
        patch.object(rare_but_true, "_beside_patterns", lambda *_: []),
        patch.object(checks, "_leakage", lambda *_: []),
        patch.object(leakage, "blind_to_provenance", lambda *_: None),
    ):
        yield


def silenced(source: str, channels: slice = slice(None)):
    """Let some of a source's channels say no more than the priors do."""

    def change():
        whole = AllEvidence.shares

        def shares(self, positions):
            found = dict(zip(self.by_source, whole(self, positions), strict=True))
            if source in found:
                found[source][channels] = self.rows.prior
            return list(found.values())

        return patch.object(AllEvidence, "shares", shares)

    return change


def constants(**values) -> dict:
    return {
        f"{name} = {value}": lambda name=name, value=value: patch.object(tuning, name, value)
        for name, value in values.items()
    }


def equal_merits(shares, *_):
    return np.full(len(shares), 1 / len(shares))


def noise_is_certain():
    return patch.object(model, "noise_probability", lambda *_: 1.0)


def classes_are_told():
    fit = model.Model.fit

    def certain(*arguments, **options):
        fitted, proba = fit(*arguments, **options)
        return replace(fitted, separability=np.ones_like(fitted.separability)), proba

    return patch.object(model.Model, "fit", certain)


EVIDENCE = {
    "no clusters": silenced("clusters"),
    "no plain view": silenced("clusters", slice(3)),
    "no relevant view": silenced("clusters", slice(3, None)),
    "no trees": silenced("trees"),
    "no boosted trees": silenced("boosted"),
    "no densities": silenced("densities"),
    "no linear density": silenced("densities", slice(1)),
    "no quadratic density": silenced("densities", slice(1, None)),
    "no linear source": silenced("vectors"),
    "no ridge on text": silenced("text", slice(1)),
    "no naive Bayes on text": silenced("text", slice(1, None)),
} | constants(
    FOLDS=2,
    WIDE=16,
    MAX_INPUTS=32,
    MAX_HIERARCHIES=12,
    HIERARCHIES_PER_REPEAT=48,
    SURELY_RELEVANT=1000,
    LAYERS=1,
    SHRINKING_ROWS=0.001,
    FLOOR=1e-9,
    REGRESSION_FLOOR=0.001,
    RIDGE=0.01,
    RIDGE_STEPS=1,
    SMOOTHING=0.001,
)
MODEL = {
    "uniform noise only": lambda: patch.object(transitions, "MAX_CLASSES_WITH_PAIRS", 0),
    "sources start equal": lambda: patch.object(pool, "_merits", equal_merits),
    "noise is never doubted": noise_is_certain,
    "few kinds show noise": lambda: patch.object(model, "chance_to_discern_noise", lambda *_: 1),
    "classes are never doubted": classes_are_told,
} | constants(
    MIN_CLASS_ROWS=0,
    CHANNEL_SPREAD=100,
    SOURCE_SPREAD=100,
    BIAS_SPREAD=100,
    PSEUDO_ERRORS=0,
    PAIR_SPREAD=100,
    PAIR_COST=0,
    SHARP_START=1,
    TABLE_THRESHOLD=0,
    CLASS_THRESHOLD=0,
    PARAMETER_THRESHOLD=0,
    OVERLAP_THRESHOLD=0,
    CLEAR_SIGNAL=0,
    BORDER_ROWS=0,
    TAIL_STRETCH=0,
)
SMALL_TABLES = {"everything": nullcontext} | {
    name: MODEL[name] for name in ("BORDER_ROWS = 0", "few kinds show noise")
}
CALIBRATION = constants(
    JUDGED_WEIGHTS=(1, 0, 0, 0),
    TERM_SPREAD=0.001,
    LABEL_SPREAD=0.001,
    REGION_SPREADS=(0.001,),
    TRUSTING=0.001,
    REGION_RELEVANCE=0,
    RELEVANCE_FLOOR=1e-6,
    REVIEWER_ERROR_ODDS=1e-30,
    WIDENING=1,
    LEAST_DRAW_WEIGHT=100,
)
SETTINGS = ("clean", "uniform", "pair", "junk", "heavy")
CASES = [(table, setting) for setting in SETTINGS for table in tables.NOISE]
CASES += [(table, "real") for table in tables.NATURAL]
CASES += [(table, "text") for table in tables.TEXT]
# These test the model's priors alone.
PRIORS_CASES = [(table, "rare") for table in tables.IMBALANCE]
PRIORS_CASES += [(t, setting) for setting in ("cycle", "typos", "shuffled") for t in tables.NOISE]


def labelled(table: str, setting: str) -> tuple:
    rng = np.random.default_rng(0)
    if setting in ("real", "text"):
        X, given, truth = tables.natural(table)
        return X, given if setting == "real" else tables.flip_uniformly(truth, rng), truth
    X, given, truth, *_ = tables.noisy_case(table, "clean" if setting == "rare" else setting, 0)
    if setting == "cycle":
        given = (truth + (rng.random(len(X)) < 0.25)) % (truth.max() + 1)
    elif setting == "typos":
        given[:3] = truth[:3] = truth.max() + np.arange(1, 4)
    elif setting == "shuffled":
        X, given = X[:100], rng.permutation(truth)[:100]
        truth = given
    return X, given, truth


def finding(scores, wrong: np.ndarray, rows=slice(None)) -> dict[str, float]:
    error, flagged = scores.rows["error_probability"].to_numpy(), scores.flagged.to_numpy()
    return {
        "AP": average_precision_score(wrong[rows], error[rows]),
        "F1": f1_score(wrong[rows], flagged[rows]),
    }


def unchecked(X, given, truth, setting: str, seed: int) -> dict[str, float]:
    scores = score_labels(X, given, random_state=seed)
    if (given != truth).any():
        return finding(scores, given != truth)
    rows = given == np.bincount(given).argmin() if setting == "rare" else slice(None)
    return {"lost": scores.flagged[rows].mean()}


def checked(X, given, truth, setting: str, seed: int) -> dict[str, float]:
    """Five reviews of 50 rows each, and for people's errors `judged` too."""
    wrong, reviews = given != truth, []
    for asked in score_labels(X, given, random_state=seed).to_check(250).reshape(5, -1):
        scores = score_labels(X, given, verified=gold_answers(truth, asked), random_state=seed)
        low, high = scores.noise_interval or (0, 1)
        found = finding(scores, wrong, np.delete(np.arange(len(X)), asked))
        reviews.append(found | {"holds": low <= wrong.mean() <= high})
    found = pd.DataFrame(reviews).mean().to_dict()
    if setting == "real":
        judged = finding(score_labels(X, given, judged=True, random_state=seed), wrong)
        found |= {f"judged {name}": value for name, value in judged.items()}
    return found


def one_case(case: tuple[str, str], measure, variants: dict) -> list[dict]:
    warnings.simplefilter("ignore")
    table, records = labelled(*case), []
    with evidence_kept():
        unchanged = {"everything": nullcontext, "another seed": nullcontext}
        for name, change in (unchanged | variants).items():
            with change():
                found = measure(*table, case[1], int(name == "another seed"))
            records.append({"variant": name} | {f"{m}, {case[1]}": v for m, v in found.items()})
    return records


def compare(title: str, cases: list, measure, variants: dict) -> None:
    results = gather(one_case, cases, measure=measure, variants=variants)
    means = results.groupby("variant", sort=False).mean()
    means.iloc[1:] = (means.iloc[1:] - means.iloc[0]).round(3) + 0
    show(f"{title}: the change from everything", means)


def evidence() -> None:
    compare("The evidence", CASES, unchecked, EVIDENCE)


def pooling() -> None:
    compare("The model", CASES + PRIORS_CASES, unchecked, MODEL)


def small_table(seed: int) -> list[dict]:
    """One recipe twice: clean with overlapping classes, and noisy with classes apart."""
    warnings.simplefilter("ignore")
    clean = generator.draw(seed, classes="overlapping", errors="none")
    noisy, records = generator.draw(seed, **generator.WELL_SEPARATED, errors="uniform"), []
    for name, change in SMALL_TABLES.items():
        with change(), suppress(DataError):  # A few recipes make a table that is refused.
            lost, gone = (np.isnan(cleaned(case)[1]) for case in (clean, noisy))
            found = gone[noisy.wrong].mean() if noisy.wrong.any() else np.nan
            figures = {"rows lost": lost.mean(), "tables that lose over 0.15": lost.mean() > 0.15}
            records.append({"variant": name, **figures, "errors removed": found})
    return records


def small() -> None:
    recipes = map(generator.recipe_of, range(300_000, 302_000))
    seeds = [recipe.seed for recipe in recipes if recipe.n_rows <= 400 and recipe.n_columns <= 30]
    results = gather(small_table, seeds).groupby("variant", sort=False).mean()
    show(f"{len(seeds)} small generated tables", results)


def calibration() -> None:
    cases = [case for case in CASES if case[1] in ("real", "uniform")]
    compare("Checked rows", cases, checked, CALIBRATION)


def main(*parts: str) -> None:
    for part in (evidence, pooling, small, calibration):
        if not parts or part.__name__ in parts:
            part()
