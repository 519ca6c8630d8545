"""Finding wrong labels, and what removing them does to the models trained afterwards."""

import warnings

import numpy as np
import pandas as pd
from sklearn.metrics import average_precision_score, f1_score

from benchmarks import peers, tables
from benchmarks.printing import gather, show
from hostile_filter import HostilityFilter

OURS, JUDGED, RIVAL = "hostile-filter", "hostile-filter, judged", "cleanlab, forest"
OPTIONS = {"paper": {"method": "paper"}, JUDGED: {"judged": True}}
CONTENDERS = ("no cleaning", "paper", "ENN", "IHT", *peers.CLEANLAB_MODELS, OURS)
SETTINGS = ("clean", "uniform", "pair", "junk")


def dropped_by(cleaner: HostilityFilter) -> np.ndarray:
    return ~np.isin(np.arange(len(cleaner.hostility_)), cleaner.sample_indices_)


def run(name: str, X: np.ndarray, y: np.ndarray, ours: HostilityFilter):
    """Return each row's suspicion under each ranking, and whether it is dropped."""
    if name == "no cleaning":
        return {"none": np.zeros(len(y))}, np.zeros(len(y), bool)
    if name == OURS or name in OPTIONS:
        cleaner = ours if name == OURS else HostilityFilter(**OPTIONS[name]).fit(X, y)
        return {"default": cleaner.error_probability_}, dropped_by(cleaner)
    return peers.clean(name, X, y)


def detection(wrong: np.ndarray, rankings: dict, dropped: np.ndarray) -> dict[str, float]:
    if not wrong.any():
        return {"dropped": dropped.mean()}
    precisions = {f"AP by {by}": average_precision_score(wrong, s) for by, s in rankings.items()}
    return precisions | {"F1": f1_score(wrong, dropped)}


def with_best_ranking(results: pd.DataFrame, by: list[str]) -> pd.DataFrame:
    """Add the column AP: in each group, that of the ranking that does best there on average."""
    results = results.assign(AP=np.nan)
    for _, group in results.filter(like="AP by").groupby([results[key] for key in by]):
        if group.notna().any(axis=None):
            results.loc[group.index, "AP"] = group[group.mean().idxmax()]
    return results


def calibration_error(probability: np.ndarray, wrong: np.ndarray) -> float:
    bins = np.minimum((probability * 10).astype(int), 9)
    return np.abs(np.bincount(bins, probability - wrong)).sum() / len(wrong)


def one_case(table: str, setting: str, seed: int, contenders=CONTENDERS, judged=True):
    warnings.simplefilter("ignore")
    X, given, truth, *test = tables.noisy_case(table, setting, seed)
    ours, wrong, records = HostilityFilter().fit(X, given), given != truth, []
    for name in contenders:
        rankings, dropped = run(name, X, given, ours)
        record = {"table": table, "setting": setting, "contender": name}
        record |= detection(wrong, rankings, dropped)
        if judged and setting != "junk":
            train = (X[~dropped], given[~dropped])
            each = {judge: peers.accuracy(judge, train, tuple(test)) for judge in peers.JUDGES}
            record |= each | {"accuracy": np.mean(list(each.values()))}
        records.append(record)
    if judged and setting in ("uniform", "pair"):
        first, second = dropped_by(ours), dropped_by(HostilityFilter(random_state=1).fit(X, given))
        either = (first | second).sum()
        records[-1] |= {
            "calibration error": calibration_error(ours.error_probability_, wrong),
            "noise rate error": abs(ours.noise_rate_ - wrong.mean()),
            "seed overlap": (first & second).sum() / either if either else 1.0,
        }
        for judge in ("forest", "logistic"):
            weighted = peers.accuracy(judge, (X, given), tuple(test), ours.sample_weight_)
            records[-1][f"{judge}, weighted"] = weighted
    return records


def compare(names, seeds, **options) -> pd.DataFrame:
    results = gather(one_case, names, SETTINGS, seeds, **options)
    return with_best_ranking(results, ["setting", "contender"])


def means(results: pd.DataFrame, by: str, columns: list[tuple[str, str]]) -> pd.DataFrame:
    groups = {setting: part.groupby(by, sort=False) for setting, part in results.groupby("setting")}
    return pd.DataFrame({f"{metric}, {s}": groups[s][metric].mean() for metric, s in columns})


FINDING = [("AP", "uniform"), ("AP", "pair"), ("AP", "junk")]
FINDING += [("F1", "uniform"), ("F1", "pair"), ("dropped", "clean")]
TRAINING = [("accuracy", setting) for setting in SETTINGS[:3]]


def tuned() -> None:
    results = compare(tables.NOISE, tables.SEEDS)
    show("Finding wrong labels", means(results, "contender", FINDING))
    show("Balanced accuracy afterwards", means(results, "contender", TRAINING))
    ours, rival = (results[results["contender"] == name] for name in (OURS, RIVAL))
    columns = FINDING + TRAINING
    lead = means(ours, "table", columns) - means(rival, "table", columns)
    show(f"By table: {OURS} minus {RIVAL}", lead)
    own = ["calibration error", "noise rate error", "seed overlap"]
    own += ["forest", "forest, weighted", "logistic", "logistic, weighted"]
    noisy = ours[ours["setting"].isin(["uniform", "pair"])]
    show("Probabilities, seeds and weights", noisy.groupby("setting", sort=False)[own].mean().T)


def held_out() -> None:
    contenders = RIVAL, OURS, JUDGED
    results = compare(tables.HELD_OUT, tables.SEEDS[:1], contenders=contenders, judged=False)
    show("Tables that no constant was tuned on", means(results, "contender", FINDING))


def main(*parts: str) -> None:
    for part in (tuned, held_out):
        if not parts or part.__name__ in parts:
            part()
