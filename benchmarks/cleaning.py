"""Finding wrong labels that were put into KEEL tables."""

import warnings

import numpy as np
import pandas as pd
from sklearn.metrics import average_precision_score, f1_score

from benchmarks import peers, tables
from benchmarks.printing import gather, show
from hostile_filter import HostilityFilter

OURS, JUDGED, RIVAL = "hostile-filter", "hostile-filter, judged", "cleanlab, forest"
OPTIONS = {"paper": {"method": "paper"}, JUDGED: {"judged": True}}
CONTENDERS = ("no cleaning", "paper", "ENN", "IHT", *peers.CLEANLAB_MODELS, OURS, JUDGED)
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


def one_case(table: str, setting: str, seed: int, contenders=CONTENDERS):
    warnings.simplefilter("ignore")
    X, given, truth, *_ = tables.noisy_case(table, setting, seed)
    ours, wrong, records = HostilityFilter().fit(X, given), given != truth, []
    for name in contenders:
        rankings, dropped = run(name, X, given, ours)
        record = {"table": table, "setting": setting, "contender": name}
        records.append(record | detection(wrong, rankings, dropped))
    if setting in ("uniform", "pair"):
        first, second = dropped_by(ours), dropped_by(HostilityFilter(random_state=1).fit(X, given))
        either = (first | second).sum()
        records[contenders.index(OURS)] |= {
            "calibration error": calibration_error(ours.error_probability_, wrong),
            "noise rate error": abs(ours.noise_rate_ - wrong.mean()),
            "seed overlap": (first & second).sum() / either if either else 1.0,
        }
    return records


def compare(names, seeds, **options) -> pd.DataFrame:
    results = gather(one_case, names, SETTINGS, seeds, **options)
    return with_best_ranking(results, ["setting", "contender"])


def means(results: pd.DataFrame, by: str, columns: list[tuple[str, str]]) -> pd.DataFrame:
    groups = {setting: part.groupby(by, sort=False) for setting, part in results.groupby("setting")}
    return pd.DataFrame({f"{metric}, {s}": groups[s][metric].mean() for metric, s in columns})


FINDING = [("AP", "uniform"), ("AP", "pair"), ("AP", "junk")]
FINDING += [("F1", "uniform"), ("F1", "pair"), ("dropped", "clean")]


def tuned() -> None:
    results = compare(tables.NOISE, tables.SEEDS[:1])
    show("Finding wrong labels", means(results, "contender", FINDING))
    own = ["calibration error", "noise rate error", "seed overlap"]
    noisy = results[(results["contender"] == OURS) & results["setting"].isin(["uniform", "pair"])]
    show("Probabilities and seeds", noisy.groupby("setting", sort=False)[own].mean().T)


def held_out() -> None:
    contenders = RIVAL, OURS, JUDGED
    results = compare(tables.HELD_OUT, tables.SEEDS[:1], contenders=contenders)
    show("Tables that no constant was tuned on", means(results, "contender", FINDING))


def main(*parts: str) -> None:
    for part in (tuned, held_out):
        if not parts or part.__name__ in parts:
            part()
