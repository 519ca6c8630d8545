"""What the product must never do, measured on generated tables. It uses the public names alone."""

import warnings
from functools import partial

import numpy as np
import pandas as pd

from benchmarks import generator, number_generator, tag_generator, vote_generator
from benchmarks.cleaning import dropped_by
from benchmarks.printing import gather, show
from hostile_filter import HostilityFilter, score_labels

# Tests and tuning use the seeds below this one.
FIRST_SEED, N_TABLES = 100_000, 2_000
BINS = 5
# The errors that follow the features, and so cannot be seen without checked rows.
UNSEEN = ("region",)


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


def unaided(case: generator.Case) -> dict:
    cleaner, labels = cleaned(case)
    rate, claims = case.plainly_wrong.mean(), cleaner.can_tell_
    if case.recipe.errors == "none":
        found = {f"lost, {case.recipe.classes}": np.isnan(labels).mean()}
        found["class halved"] = largest_class_loss(case, labels) >= 0.5
        if case.recipe.classes == "apart":
            found["needless doubt"] = not claims
    elif rate >= 0.05 and case.recipe.errors not in UNSEEN:
        found = {"false all-clear": claims and cleaner.noise_rate_ < rate / 2}
    else:
        found = {}
    if claims and case.recipe.errors not in UNSEEN:
        bins = np.minimum(cleaner.error_probability_ * BINS, BINS - 1).astype(int)
        found["rows"] = np.bincount(bins, minlength=BINS)
        found["excess"] = np.bincount(bins, cleaner.error_probability_ - case.wrong, BINS)
    return found


def consensus(case: generator.Case) -> dict:
    """Compare the items' labels with their commonest votes, and the intervals with the rates."""
    if not case.about or case.recipe.errors in UNSEEN:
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
        found["gain on the majority"] = (scores.items["label"] == truth).mean() - by_majority
        found["worse than the majority"] = found["gain on the majority"] <= -0.02
    return found


def reviewed(case: generator.Case) -> dict:
    verified = generator.review(case, score)
    if np.isnan(verified).all():
        return {}
    action = str(case.recipe.generator("action").choice(["remove", "relabel"]))
    cleaner, labels = cleaned(case, verified, action=action)
    # An answer settles the row's copies too, so they count as checked.
    others = ~np.isin(case.originals, case.originals[~np.isnan(verified)])
    done, without = (harm(case, each, others) for each in (labels, cleaned(case, action=action)[1]))
    found = {"harmful review": done >= 0.02, "harm added": done - max(without, 0) >= 0.02}
    return found | interval(case, cleaner)


def interval(case: generator.Case, cleaner: HostilityFilter) -> dict:
    if not cleaner.noise_interval_:
        return {}
    low, high = cleaner.noise_interval_
    return {"interval holds": low <= case.wrong.mean() <= high}


def with_options(case: generator.Case) -> dict:
    """A low threshold asks for more rows, but never for half of a class that has no errors."""
    if case.recipe.errors != "none":
        return {}
    rng = case.recipe.generator("options")
    options = {
        "action": str(rng.choice(["remove", "reweight", "relabel"])),
        "threshold": rng.choice([0.2, 0.4, 0.8]),
        "judged": bool(rng.integers(2)) and case.target_type not in ("continuous", "tags"),
    }
    return {"class halved by options": largest_class_loss(case, cleaned(case, **options)[1]) >= 0.5}


def rearranged(case: generator.Case) -> dict:
    """Compare what another order, names and units change with what another seed does."""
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


def gated(case: generator.Case) -> dict:
    """Batches of classes have a benchmark of their own."""
    if case.target_type == "auto":
        return {}
    is_broken = bool(case.recipe.generator("gate").integers(2))
    known, batch = BATCHES[case.target_type](case.recipe.seed, is_broken=is_broken)
    passed = score(batch, reference=(known.X, known.as_target(known.given))).gate(0.05).passed
    if is_broken:
        return {"broken batch passes": passed}
    return {"honest batch fails" if score(known).can_tell else "doubted batch fails": not passed}


# Each figure's promise, and the range that keeps it.
FIGURES = {
    "lost, apart": ("Rows lost from a clean table, classes apart", 0, 0.02),
    "lost, overlapping": ("Rows lost from a clean table, classes overlapping", 0, 0.04),
    "class halved": ("Clean tables in which a class loses half", 0, 0),
    "false all-clear": ("Dirty tables with a confident estimate under half the truth", 0, 0.05),
    "needless doubt": ('Clean tables, classes apart, that say "cannot tell"', 0, 0.1),
    "harmful review": ("Reviews after which 2% of the rows are harmed", 0, 0.02),
    "harm added": ("The same, beyond the harm without a review", 0, 0.02),
    "interval holds": ("90% intervals that hold the true rate", 0.87, 0.97),
    "miscalibration": ("Largest gap between probability and share wrong, of five bins", 0, 0.1),
    "moved beyond a seed": ("Rows that order, names and units move, beyond a seed's", -1, 0.005),
    "class halved by options": ("Clean tables in which options cost a class half", 0, 0),
    "worse than the majority": ("Tables with 2% more wrong items than by majority", 0, 0.02),
    "annotator's interval holds": ("Annotators' 90% intervals that hold their rate", 0.87, 0.97),
    "broken batch passes": ("Batches with a fifth of the labels wrong that pass", 0, 0),
    "honest batch fails": ("Honest batches that fail, where the reference can tell", 0, 0.02),
    "doubted batch fails": ("Honest batches that fail, where it cannot", 0, 0.02),
}
CHECKS = (unaided, reviewed, with_options, rearranged, consensus, gated)
KINDS = {"classes": generator.draw, "votes": vote_generator.draw, "tags": tag_generator.draw}
BATCHES = {"tags": tag_generator.batch}
for each in ("continuous", "ordered"):
    KINDS[each] = partial(number_generator.draw, kind=each)
    BATCHES[each] = partial(number_generator.batch, kind=each)


def one_table(seed: int, checks=CHECKS, kind: str = "classes") -> list[dict]:
    warnings.simplefilter("ignore")
    case, found = KINDS[kind](seed), {"seed": seed}
    for check in checks:
        # That one costs several fits, so it takes every fourth table.
        if check is not rearranged or seed % 4 == 0:
            try:
                found |= check(case)
            except ValueError as refusal:
                found["refused"] = str(refusal)
    return [found]


def figures(results: pd.DataFrame) -> pd.DataFrame:
    """Return each promise's figure, whether it is kept, and the seed of its worst table."""
    binned = results.dropna(subset="rows").set_index("seed")
    gaps = np.abs(binned["excess"].sum()) / binned["rows"].sum().clip(1)
    lines = {}
    for name, (promise, low, high) in FIGURES.items():
        if name == "miscalibration":
            values = binned["excess"].map(lambda excess: abs(excess[gaps.argmax()]))
        elif name in results:
            values = results.set_index("seed")[name].dropna().astype(float)
        else:
            continue
        figure = gaps.max() if name == "miscalibration" else values.mean()
        worst = values.idxmin() if low > 0 else values.idxmax()
        lines[promise] = {
            "tables": len(values),
            "figure": figure,
            "promised": f"{low:g} to {high:g}" if low > 0 else f"at most {high:g}",
            "kept": "yes" if low <= figure <= high else "no",
            "worst seed": str(worst) if values.nunique() > 1 else "",
        }
    return pd.DataFrame(lines).T.rename_axis("promise")


def main(count: str = str(N_TABLES), kind: str = "classes") -> None:
    results = gather(one_table, range(FIRST_SEED, FIRST_SEED + int(count)), kind=kind)
    refused = results["refused"].count() if "refused" in results else 0
    show(f"{len(results):,} generated tables, {refused} refused", figures(results))
