"""The model afterwards. It learns from 65% of a table, and is tested on true labels."""

import warnings
from collections.abc import Iterator
from contextlib import nullcontext
from functools import partial
from unittest.mock import patch

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier
from sklearn.linear_model import LogisticRegressionCV
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import train_test_split
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

from benchmarks import peers, tables
from benchmarks.printing import gather, show
from benchmarks.real_errors import gold_answers
from hostile_filter import HostilityFilter, HostilityWeightedClassifier, score_labels
from hostile_filter import _tuning as tuning

BOOSTER = "booster"
MODELS = {
    BOOSTER: HistGradientBoostingClassifier(
        max_iter=500,
        max_leaf_nodes=15,
        max_bins=63,
        early_stopping=True,
        validation_fraction=0.15,
        random_state=0,
    ),
    "logistic": LogisticRegressionCV(Cs=5, cv=3, scoring="neg_log_loss", max_iter=200),
    "forest": RandomForestClassifier(100, min_samples_leaf=3, random_state=0),
}
METRICS = ("accuracy", "AUC", "Brier")
NONE, SOFT, N_CHECKED = "no cleaning", "soft labels", 100
REAL = {"real errors, held out": "held-out", "real errors, in view": "natural-noise"}
FOLDERS = REAL | {"true outcomes": "outcomes"}
LARGE = ("adult", "magic", "products")
# A booster grows a tree for each class, so the table of 26 letters would take most of the time.
KEEL = [name for name in tables.HELD_OUT if name != "letter"]


def names_of(group: str) -> list[str]:
    if group in FOLDERS:
        return [path.stem for path in sorted((tables.PUBLIC_DATA / FOLDERS[group]).glob("*.csv"))]
    return list(LARGE if group.startswith("large") else KEEL)


def loaded(group: str, name: str, seed: int) -> tuple[pd.DataFrame, np.ndarray, np.ndarray]:
    """Return a raw table, its given labels and its true ones."""
    if group in FOLDERS:
        return tables.natural(name, FOLDERS[group])
    if name == "products":
        X, truth = tables.products(30_000, 100 + seed)
    elif name == "adult":
        X = pd.read_csv(tables.PUBLIC_DATA / "tables/adult-test.csv", header=None)
        truth = pd.factorize(X.pop(X.columns[-1]))[0]
    else:
        X, truth = tables.load(name, 20_000 if group.startswith("large") else tables.MAX_ROWS)
    spoil = {"uniform": tables.flip_uniformly, "pair": tables.flip_in_pairs}.get(group.split()[-1])
    given = spoil(truth, np.random.default_rng(seed)) if spoil else truth
    return pd.DataFrame(X).rename(columns=str), given, truth


def measured(proba: np.ndarray, truth: np.ndarray) -> dict[str, float]:
    return {
        "accuracy": np.mean(proba.argmax(axis=1) == truth),
        "AUC": np.mean([roc_auc_score(truth == c, proba[:, c]) for c in np.unique(truth)]),
        "Brier": ((proba - np.eye(proba.shape[1])[truth]) ** 2).sum(axis=1).mean(),
    }


class Split:
    """One table's training rows. hostile-filter gets them raw, and the others as numbers."""

    def __init__(self, group: str, name: str, seed: int, model: str) -> None:
        X, given, truth = loaded(group, name, seed)
        train, test = train_test_split(np.arange(len(X)), test_size=0.35, random_state=seed)
        # The models split their rows by class, which takes a few rows of each.
        train = train[np.bincount(given[train])[given[train]] >= 5]
        self.numbers, self.n_classes = peers.encoded(X), max(given.max(), truth.max()) + 1
        self.X, self.given, self.truth = X.iloc[train], given[train], truth[train]
        self.test = X.iloc[test], truth[test]
        encoder = FunctionTransformer(lambda rows: self.numbers[rows.index])
        self.model = make_pipeline(encoder, clone(MODELS[model]))

    def tested(self, fitted) -> dict[str, float]:
        proba = np.zeros((len(self.test[1]), self.n_classes))
        proba[:, fitted.classes_] = fitted.predict_proba(self.test[0])
        return measured(proba, self.test[1])

    def plain(self, labels: np.ndarray, kept=True, weights=None) -> dict[str, float]:
        kept = np.ones(len(labels), bool) & kept
        kept &= np.bincount(labels[kept], None, self.n_classes)[labels] >= 3
        options = {} if weights is None else {"sample_weight": weights[kept]}
        model = clone(self.model)
        if kept.sum() < 10 * len(np.unique(labels[kept])):  # Too few to set any aside.
            model[-1].set_params(early_stopping=False)
        model[-1].fit(self.numbers[self.X.index[kept]], labels[kept], **options)
        return self.tested(model)

    def filtered(self, verified=None, **options) -> dict[str, float]:
        cleaner, labels = HostilityFilter(**options), self.given.copy()
        new = cleaner.fit_resample(self.X, self.given, verified=verified)[1]
        labels[cleaner.sample_indices_] = new
        return self.plain(labels, np.isin(np.arange(len(labels)), cleaner.sample_indices_))

    def softened(self, verified=None) -> dict[str, float]:
        wrapper = HostilityWeightedClassifier(self.model)
        return self.tested(wrapper.fit(self.X, self.given, verified=verified))

    def kept_by_cleanlab(self, labels: np.ndarray) -> np.ndarray:
        codes = np.unique(labels, return_inverse=True)[1]
        return ~peers.clean("cleanlab, forest", self.numbers[self.X.index], codes)[1]

    def unchecked(self, with_ideals: bool) -> Iterator[tuple[str, dict]]:
        yield NONE, self.plain(self.given)
        yield "cleanlab", self.plain(self.given, self.kept_by_cleanlab(self.given))
        yield "the filter", self.filtered()
        yield SOFT, self.softened()
        if with_ideals and (self.given != self.truth).any():
            yield "every error removed", self.plain(self.given, self.given == self.truth)
            yield "all labels true", self.plain(self.truth)

    def checked(self) -> Iterator[tuple[str, dict]]:
        """Every contender gets the true labels of the same rows."""
        asked = score_labels(self.X, self.given).to_check(N_CHECKED)
        asked = asked[np.isin(self.truth[asked], self.given)]
        is_asked = np.isin(np.arange(len(self.X)), asked)
        corrected = np.where(is_asked, self.truth, self.given)
        yield "checked: corrected", self.plain(corrected)
        yield "checked: corrected, weight 5", self.plain(corrected, weights=1 + 4.0 * is_asked)
        yield "checked: those rows alone", self.plain(corrected, is_asked)
        kept = self.kept_by_cleanlab(corrected) | is_asked
        yield "checked: corrected, cleanlab", self.plain(corrected, kept)
        yield "checked: weight 5, cleanlab", self.plain(corrected, kept, 1 + 4.0 * is_asked)
        verified = gold_answers(self.truth, asked)
        yield "checked: the filter relabels", self.filtered(verified, action="relabel")
        yield f"checked: {SOFT}", self.softened(verified)


def one_case(case: tuple[str, str], seed: int, model: str) -> list[dict]:
    warnings.simplefilter("ignore")
    split = Split(*case, seed, model)
    found = list(split.unchecked(with_ideals=model == BOOSTER))
    found += split.checked() if model == BOOSTER and case[0] == next(iter(REAL)) else []
    return [{"group": case[0], "table": case[1], "contender": name} | each for name, each in found]


def gains(results: pd.DataFrame) -> pd.DataFrame:
    """Return each mean gain over no cleaning, its standard error, and the worst table."""
    by_table = results.groupby(["contender", "table"], sort=False)[list(METRICS)].mean()
    lines = {NONE: by_table.loc[NONE].mean().map("{:.3f}".format).to_dict()}
    for name in by_table.index.unique("contender").drop(NONE):
        own = by_table.loc[name] - by_table.loc[NONE]
        lines[name] = {m: f"{own[m].mean():+.3f} ± {own[m].sem():.3f}" for m in METRICS}
        lines[name]["worst AUC"] = f"{own['AUC'].min():+.3f} ({own['AUC'].idxmin()})"
    return pd.DataFrame(lines).T.rename_axis("contender")


GROUPS = (*FOLDERS, "KEEL, clean", "KEEL, uniform", "KEEL, pair", "large, clean", "large, uniform")


def compare(model: str, groups, seeds) -> None:
    for group in groups:
        cases = [(group, name) for name in names_of(group)]
        results = gather(partial(one_case, model=model), cases, seeds)
        show(f"{model}: {group}", gains(results))


def booster() -> None:
    compare(BOOSTER, GROUPS, tables.SEEDS)


def other_models() -> None:
    for model in ("logistic", "forest"):
        compare(model, (GROUPS[0], "KEEL, clean", "KEEL, uniform"), tables.SEEDS[:1])


ABLATIONS = {
    "no share for the features": {"SOFTENING": 0},
    "the same share at any size": {"SOFTENING_ROWS": np.inf},
    "no boosted trees": {"BOOSTING_ROWS": np.inf},
}


def one_ablation(case: tuple[str, str]) -> list[dict]:
    warnings.simplefilter("ignore")
    split, records = Split(*case, 0, BOOSTER), []
    for name, values in ({"as shipped": {}} | ABLATIONS).items():
        with patch.multiple(tuning, **values) if values else nullcontext():
            records.append({"group": case[0], "setting": name, "AUC": split.softened()["AUC"]})
    return records


def ablation() -> None:
    groups = "real errors, in view", "large, clean", "large, uniform"
    results = gather(one_ablation, [(group, name) for group in groups for name in names_of(group)])
    show("AUC with soft labels", results.pivot_table("AUC", "setting", "group", sort=False))


def main(*parts: str) -> None:
    for part in (booster, other_models, ablation):
        if not parts or part.__name__ in parts:
            part()
