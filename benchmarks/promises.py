"""What the product must never do, measured on generated tables."""

import re
import warnings
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd

from benchmarks import generator, number_generator, tag_generator, vote_generator, yardsticks
from benchmarks.cleaning import dropped_by
from benchmarks.generator import WELL_SEPARATED
from benchmarks.printing import gather, show
from hostile_filter import HostilityFilter, score_labels
from hostile_filter._messages import DataError

# Tests and tuning use the seeds below this one.
FIRST_SEED, N_TABLES = 200_000, 150
# Probabilities are compared in so many bins, of which those with enough rows count.
BINS, ENOUGH_IN_BIN = 5, 30
LIMIT = 0.05
DRAWS = {
    "classes": generator.draw,
    "grades": partial(number_generator.draw, kind="ordered"),
    "numbers": partial(number_generator.draw, kind="continuous"),
    "tags": tag_generator.draw,
    "votes": vote_generator.draw,
}


def score(case: generator.Case, **options):
    options["target_type"] = case.target_type
    return score_labels(
        case.X, case.as_target(case.given), groups=case.groups, **case.about, **options
    )


def cleaned(case: generator.Case, verified=None, **options) -> tuple[HostilityFilter, np.ndarray]:
    """Return the fitted filter and each row's label afterwards, or NaN where the row is dropped."""
    cleaner, labels = (
        HostilityFilter(target_type=case.target_type, **options),
        np.full(len(case.given), np.nan),
    )
    verified = verified if verified is None else case.as_target(verified)
    about = {"groups": case.groups, "verified": verified, **case.about}
    kept = cleaner.fit_resample(case.X, case.as_target(case.given), **about)[1]
    labels[cleaner.sample_indices_] = case.as_codes(kept)
    return cleaner, labels


def harm(case: generator.Case, labels: np.ndarray, rows: np.ndarray) -> float:
    """Right labels changed or dropped, less wrong labels mended or dropped."""
    broken = ~case.wrong & (labels != case.given)
    mended = case.wrong & (np.isclose(labels, case.truth) | np.isnan(labels))
    return (broken[rows].sum() - mended[rows].sum()) / len(labels)


def largest_class_loss(case: generator.Case, labels: np.ndarray) -> float:
    """For numbers, the classes are the upper and the lower half. Each tag is a class."""
    if case.target_type == "tags":
        before, after = case.marks(case.given), case.marks(labels)
        return ((before & ~after).sum(axis=0) / before.sum(axis=0).clip(1)).max()
    classes = case.given > np.median(case.given) if case.target_type == "continuous" else case.given
    return pd.Series(labels != case.given).groupby(classes).mean().max()


def follows_features(case: generator.Case) -> bool:
    """Such errors cannot be seen without checked rows."""
    recipe = case.recipe
    shown_by = {"annotator": "annotator", "period": "time", "default": "time"}
    return recipe.errors == "region" or shown_by.get(recipe.errors) == recipe.giveaway


def calibration(case: generator.Case, cleaner: HostilityFilter, rows: np.ndarray) -> np.ndarray:
    """Return each bin's rows, and by how many rows their probabilities overstate the errors."""
    rows = np.intersect1d(np.flatnonzero(rows), np.unique(case.originals, return_index=True)[1])
    probability = cleaner.error_probability_[rows]
    bins = np.minimum(probability * BINS, BINS - 1).astype(int)
    return np.array(
        [np.bincount(bins, each, BINS) for each in (None, probability - case.wrong[rows])]
    )


def unaided(draw) -> dict:
    case = draw()
    (cleaner, labels), rate, found = cleaned(case), case.wrong.mean(), {}
    if case.recipe.errors == "none":
        found[f"lost, {case.recipe.classes}"] = np.isnan(labels).mean()
    if follows_features(case):
        return found
    low, high = cleaner.noise_range_
    found["range holds"] = low <= rate <= high
    if rate >= 0.05:
        found["false all-clear"] = cleaner.can_tell_ and cleaner.noise_rate_ < rate / 2
    if cleaner.can_tell_:
        found["calibration"] = calibration(case, cleaner, np.ones(len(labels), bool))
    return found


def rare_things(draw) -> dict:
    recipe = draw().recipe
    case = draw(errors="none", rarity=str(recipe.generator("rare").choice(generator.RARITIES)))
    is_lost = cleaned(case)[1] != case.given
    if case.target_type == "tags":
        groups = list(case.marks(case.given).T)
    elif case.target_type == "continuous":
        groups = [case.given >= np.quantile(case.given, 0.99)]
    else:
        groups = [case.given == label for label in np.unique(case.given)]
    groups += [] if case.rare is None else [case.rare]
    return {"rare things lost": any(is_lost[e].sum() > max(e.sum() / 10, 1) for e in groups)}


def separated(draw) -> dict:
    """Draw the seed's table again, well separated: once clean, and once with random errors."""
    recipe = draw().recipe
    fixed = WELL_SEPARATED | {"n_rows": max(recipe.n_rows, 300)}
    clean = draw(**fixed, errors="none")
    if not yardsticks.is_well_separated(clean):
        return {}
    low, high = cleaned(clean)[0].noise_range_
    found = {"range narrow": high - low <= 0.06}
    noisy = draw(**fixed, errors="uniform", rate=min(recipe.rate, 0.3))
    if 0.02 <= noisy.wrong.mean() <= 0.3 and noisy.plainly_wrong.any():
        found["clear errors go"] = np.isnan(cleaned(noisy)[1])[noisy.plainly_wrong].mean() >= 0.8
    return found


def trained(draw) -> dict:
    """Every other table is clean. A booster learns from two thirds of it."""
    errors = ["none", "uniform"][draw().recipe.seed % 2]
    case = draw(errors=errors, n_rows=600, n_classes=3, dependence="none", giveaway="none")
    X, is_test = yardsticks.as_matrix(case.X), case.originals % 3 == 0
    train, test = np.flatnonzero(~is_test), np.flatnonzero(is_test)
    cleaner, auc = cleaned(case.take(train))[0], partial(yardsticks.booster_auc, case, X)
    before, group = auc(train, test), "clean" if errors == "none" else "noisy"
    return {
        f"AUC, filter, {group}": auc(train[cleaner.sample_indices_], test) - before,
        f"AUC, weights, {group}": auc(train, test, cleaner.sample_weight_) - before,
    }


def consensus(draw) -> dict:
    """Compare the items' labels with their commonest votes, and the intervals with the rates."""
    case = draw()
    if not case.about or follows_features(case):
        return {}
    scores, found = score(case), {}
    if scores.can_tell and case.recipe.errors != "none":
        rates, own = (
            pd.Series(case.wrong).groupby(case.about["annotators"]).mean(),
            scores.annotators,
        )
        found["annotator's interval holds"] = (
            rates[own.index].between(own["low"], own["high"]).mean()
        )
    if scores.items is not None:
        truth = pd.Series(case.truth).groupby(case.originals).first()[scores.items.index]
        votes = pd.crosstab(case.originals, case.given).loc[truth.index]
        leads = votes.eq(votes.max(axis=1), axis=0).to_numpy()
        is_true = votes.columns.to_numpy() == truth.to_numpy()[:, None]
        by_majority = ((leads & is_true).sum(axis=1) / leads.sum(axis=1)).mean()
        found["worse than the majority"] = (
            scores.items["label"] == truth
        ).mean() <= by_majority - 0.02
    return found


def reviewed(draw) -> dict:
    case = draw()
    verified = generator.review(case, score)
    if np.isnan(verified).all():
        return {}
    action = str(case.recipe.generator("action").choice(["remove", "relabel"]))
    labels = cleaned(case, verified, action=action)[1]
    # An answer settles the row's copies too, so they count as checked.
    others = ~np.isin(case.originals, case.originals[~np.isnan(verified)])
    done, without = (harm(case, each, others) for each in (labels, cleaned(case, action=action)[1]))
    return {"harm added": done - max(without, 0) >= 0.02}


def sampled(draw) -> dict:
    """Check the rows that are asked for. Only a careful reviewer can calibrate a probability."""
    case = draw(review="asked")
    verified = generator.review(case, score)
    cleaner = cleaned(case, verified)[0]
    if not cleaner.noise_interval_:
        return {}
    low, high = cleaner.noise_interval_
    found = {"interval holds": low <= case.wrong.mean() <= high}
    if cleaner.can_tell_ and not case.recipe.reviewer_error:
        others = ~np.isin(case.originals, case.originals[~np.isnan(verified)])
        found["calibration, checked"] = calibration(case, cleaner, others)
    return found


def with_options(draw) -> dict:
    """A low threshold asks for more rows, but never for half of a class that has no errors."""
    case = draw(errors="none")
    rng = case.recipe.generator("options")
    options = {
        "action": str(rng.choice(["remove", "reweight", "relabel"])),
        "threshold": rng.choice([0.2, 0.4, 0.8]),
        "judged": bool(rng.integers(2)) and case.target_type not in ("continuous", "tags"),
    }
    return {"class halved by options": largest_class_loss(case, cleaned(case, **options)[1]) >= 0.5}


def rearranged(draw) -> dict:
    """Compare what another order, names and units change with what another seed does."""
    case = draw()
    rng = case.recipe.generator("order")
    order = rng.permutation(len(case.given))
    moved = case.take(order)
    X = moved.X.iloc[:, rng.permutation(moved.X.shape[1])]
    X = X.assign(**{name: 1_000 * cells for name, cells in X.select_dtypes(float).items()})
    given = 1_000 * moved.given if case.target_type == "continuous" else 99 - moved.given
    if case.target_type == "tags":
        given = moved.as_target(moved.given)[:, ::-1]
    other = HostilityFilter(target_type=case.target_type, n_jobs=2)
    other.fit(X, given, groups=moved.groups, **moved.about)
    first, second = (np.isnan(cleaned(case, random_state=seed)[1]) for seed in (0, 1))
    by_order, by_seed = (first[order] != dropped_by(other)).mean(), (first != second).mean()
    return {"moved beyond a seed": by_order - by_seed}


def gated(draw) -> dict:
    """The reference is well separated in its recipe. A broken fifth has a far label, or tag."""
    recipe, fixed = draw().recipe, WELL_SEPARATED | {"errors": "none"}
    whole = draw(n_rows=recipe.n_rows + recipe.batch_rows, **fixed)
    is_known, rng = whole.originals < recipe.n_rows, recipe.generator("batch")
    known, batch = whole.take(np.flatnonzero(is_known)), whole.take(np.flatnonzero(~is_known))
    if whole.target_type == "tags":
        others = batch.truth ^ 2 ** rng.integers(whole.n_tags, size=len(batch.truth))
    elif whole.target_type == "auto":
        others = generator.other_class(batch.truth, whole.truth.max() + 1, rng)
    else:
        middle, (low, high) = (
            np.median(whole.truth),
            np.quantile(whole.truth, [0.1, 0.9], method="nearest"),
        )
        others = np.where(batch.truth > middle, low, high)
    is_broken = rng.permutation(len(others)) < len(others) / 5
    broken = replace(batch, given=np.where(is_broken, others, batch.truth))
    once = known.take(np.unique(known.originals, return_index=True)[1])
    reference = (once.X, once.as_target(once.given)) if once.X.shape[1] else None
    verdicts = {"broken table passes": score(broken).gate(LIMIT)}
    if reference:
        verdicts["broken batch passes"] = score(broken, reference=reference).gate(LIMIT)
    found = {name: each.passed for name, each in verdicts.items() if broken.wrong.mean() >= 0.2}
    if reference and yardsticks.is_well_separated(known):
        verdicts["honest"] = score(batch, reference=reference).gate(LIMIT)
        found["honest batch fails"] = not verdicts["honest"].passed
    lacking = [e for each in verdicts.values() for e in each.reasons if e.code == "cannot-tell"]
    if lacking:
        found["no way to settle it"] = not all(re.search(r"check [\w ]+ \d", e) for e in lacking)
    return found


class Promise(NamedTuple):
    check: object
    text: str
    low: float = -np.inf
    high: float = np.inf

    @property
    def bounds(self) -> str:
        if np.isinf(self.low):
            return f"at most {self.high:g}"
        return f"at least {self.low:g}" if np.isinf(self.high) else f"{self.low:g} to {self.high:g}"


PROMISES = {
    "lost, apart": Promise(unaided, "Rows lost from a clean table, classes apart", high=0.02),
    "lost, overlapping": Promise(unaided, "The same, classes overlapping", high=0.04),
    "range holds": Promise(unaided, "Ranges that hold the true rate", low=0.95),
    "false all-clear": Promise(unaided, "Dirty tables with a false all-clear", high=0.05),
    "calibration": Promise(unaided, "Gap between probability and share wrong", high=0.1),
    "rare things lost": Promise(rare_things, "Clean tables that lose something rare", high=0.02),
    "range narrow": Promise(separated, "Clean, separated tables with a narrow range", low=0.9),
    "clear errors go": Promise(separated, "Separated tables with 80% of errors flagged", low=0.95),
    **{
        f"AUC, {how}, {group}": Promise(
            trained, f"Change in AUC by the {how}, {group} tables", low=-0.002
        )
        for group in ("clean", "noisy")
        for how in ("filter", "weights")
    },
    "harm added": Promise(reviewed, "Reviews that harm 2% more of the rows", high=0.02),
    "interval holds": Promise(sampled, "90% intervals that hold the true rate", 0.87, 0.97),
    "calibration, checked": Promise(sampled, "Gap in probability, after a sample", high=0.1),
    "broken table passes": Promise(gated, "Broken tables that pass the gate", high=0),
    "broken batch passes": Promise(gated, "Broken batches that pass it", high=0),
    "honest batch fails": Promise(gated, "Honest batches that fail it", high=0.02),
    "no way to settle it": Promise(gated, "Failures for lack of evidence with no count", high=0),
    "moved beyond a seed": Promise(rearranged, "Rows moved by order, names and units", high=0.005),
    "class halved by options": Promise(
        with_options, "Clean tables where options halve a class", high=0
    ),
    "worse than the majority": Promise(
        consensus, "Tables with 2% more wrong items than by majority", high=0.02
    ),
    "annotator's interval holds": Promise(
        consensus, "Annotators' 90% intervals that hold their rate", 0.87, 0.97
    ),
}
CHECKS = tuple(dict.fromkeys(promise.check for promise in PROMISES.values()))
# These cost several fits each, so they take only one seed in so many.
RARELY = {trained: 5, rearranged: 7, with_options: 5, gated: 3, reviewed: 2}


def promises_of(kind: str) -> list[str]:
    """No output shows a probability for a row of tags."""
    names = [name for name, e in PROMISES.items() if e.check is not consensus or kind == "votes"]
    return [name for name in names if kind != "tags" or not name.startswith("calibration")]


def measured(check, kind: str, seed: int, **fixed) -> dict:
    """Return what one check finds in one table. `fixed` overrides parts of its recipe."""
    with warnings.catch_warnings(action="ignore"):
        try:
            return check(lambda **own: DRAWS[kind](seed, **fixed | own))
        except DataError as refusal:  # Such as a table of which one class is left.
            return {"refused": str(refusal)}


def one_table(seed: int, kind: str, checks=CHECKS) -> list[dict]:
    found = {"seed": seed, "kind": kind}
    for check in checks:
        if seed % RARELY.get(check, 1) == 0:
            found |= measured(check, kind, seed)
    return [found]


def figure(name: str, results: pd.DataFrame) -> tuple[float, int]:
    """Return a promise's figure, and the number of tables that it rests on."""
    values = results[name].dropna() if name in results else pd.Series(dtype=float)
    if name.startswith("calibration") and len(values):
        rows, excess = values.sum()
        return float((np.abs(excess) / rows.clip(1))[rows >= ENOUGH_IN_BIN].max()), len(values)
    return float(values.astype(float).mean()), len(values)


def is_kept(name: str, value: float) -> bool:
    """Without any table there is no figure, and nothing is kept."""
    return PROMISES[name].low <= value <= PROMISES[name].high


def summary(results: pd.DataFrame) -> pd.DataFrame:
    """A figure that breaks its promise is in bold, and its number of tables is in brackets."""
    lines = {e.text: {"promised": e.bounds} for e in PROMISES.values()}
    for kind, own in results.groupby("kind", sort=False):
        for name in promises_of(kind):
            value, count = figure(name, own)
            text = f"{value:.3f}" if is_kept(name, value) else f"**{value:.3f}**"
            lines[PROMISES[name].text][kind] = f"{text} ({count:,})"
    return pd.DataFrame(lines).T.rename_axis("promise")


def main(count: str = str(N_TABLES), *kinds: str) -> None:
    results = gather(one_table, range(FIRST_SEED, FIRST_SEED + int(count)), kinds or DRAWS)
    refused = results["refused"].count() if "refused" in results else 0
    show(f"{len(results):,} generated tables, {refused} refused", summary(results))
