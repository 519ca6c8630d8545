"""Tables with real label errors: with nothing checked, and with some rows checked against gold."""

import warnings

import numpy as np
from sklearn.metrics import average_precision_score, f1_score

from benchmarks import peers, tables
from benchmarks.cleaning import detection, dropped_by, with_best_ranking
from benchmarks.printing import gather, show
from hostile_filter import HostilityFilter, score_labels

SEEDS = range(5)
CHECKED = (50, 100, 200)
RIVALS = ("cleanlab, forest", "cleanlab, logistic", "Data-OOB", "area under the margin")
Z_90 = 1.645


def gold_answers(truth: np.ndarray, rows: np.ndarray) -> np.ndarray:
    verified = np.full(len(truth), np.nan)
    verified[rows] = truth[rows]
    return verified


def unchecked_case(table: str) -> list[dict]:
    warnings.simplefilter("ignore")
    X, given, truth = tables.natural(table)
    found = {name: peers.on_raw_table(name, X, given) for name in RIVALS}
    rates = {name: dropped.mean() for name, (_, dropped) in found.items()}
    for name, judged in (("hostile-filter", False), ("hostile-filter, judged", True)):
        cleaner = HostilityFilter(judged=judged).fit(X, given)
        found[name] = {"default": cleaner.error_probability_}, dropped_by(cleaner)
        rates[name] = cleaner.noise_rate_
    wrong = given != truth
    return [
        {"table": table, "contender": name, "rate error": abs(rates[name] - wrong.mean())}
        | detection(wrong, *each)
        for name, each in found.items()
    ]


def unchecked() -> None:
    results = with_best_ranking(gather(unchecked_case, tables.NATURAL), ["contender"])
    means = results.groupby("contender", sort=False)[["AP", "F1", "rate error"]].mean()
    show("Nothing checked", means)
    show("Average precision by table", results.pivot_table("AP", "table", "contender", sort=False))


def wilson_width(share: float, count: int, n_rows: int) -> float:
    """The width of the 90% interval from counting a random sample, drawn without replacement."""
    count = count * (n_rows - 1) / (n_rows - count)
    spread = np.sqrt(share * (1 - share) / count + Z_90**2 / (4 * count**2))
    return 2 * Z_90 * spread / (1 + Z_90**2 / count)


def checked_case(table: str, seed: int) -> list[dict]:
    warnings.simplefilter("ignore")
    X, given, truth = tables.natural(table)
    wrong, before, records = given != truth, score_labels(X, given, random_state=seed), []
    for count in CHECKED:
        asked = before.to_check(count)
        after = score_labels(X, given, verified=gold_answers(truth, asked), random_state=seed)
        others = np.delete(np.arange(len(X)), asked)
        error, unaided = (
            each.rows["error_probability"].to_numpy()[others] for each in (after, before)
        )
        low, high = after.noise_interval or (np.nan, np.nan)
        counted = wrong[np.random.default_rng(seed).permutation(len(X))[:count]].mean()
        records.append(
            {
                "checked": count,
                "AP": average_precision_score(wrong[others], error),
                "AP, unaided": average_precision_score(wrong[others], unaided),
                "F1": f1_score(wrong[others], after.flagged[others]),
                "rate error": abs(after.noise_rate - wrong.mean()),
                "rate error, counting": abs(counted - wrong.mean()),
                "interval holds": float(low <= wrong.mean() <= high),
                "width": high - low,
                "width, counting": wilson_width(counted, count, len(X)),
            }
        )
    return records


def checked() -> None:
    results = gather(checked_case, tables.NATURAL, SEEDS)
    show("Rows checked; scores are of the other rows", results.groupby("checked").mean())


def relabelling_case(table: str, seed: int) -> list[dict]:
    warnings.simplefilter("ignore")
    X, given, truth = tables.natural(table)
    asked = score_labels(X, given, random_state=seed).to_check(60)
    cleaner, labels = HostilityFilter(action="relabel", random_state=seed), given.copy()
    new = cleaner.fit_resample(X, given, verified=gold_answers(truth, asked))[1]
    labels[cleaner.sample_indices_] = new
    labels, given, truth, dropped = (
        np.delete(each, asked) for each in (labels, given, truth, dropped_by(cleaner))
    )
    wrong = given != truth
    mended, broken = (wrong & (labels == truth)).sum(), (~wrong & (labels != truth)).sum()
    return [
        {
            "mended": mended,
            "broken": broken,
            "runs with net harm above 0.5%": (broken - mended) / len(X) > 0.005,
            "net share of errors mended": (mended - broken) / wrong.sum(),
            "wrong rows dropped": (dropped & wrong).sum(),
            "right rows dropped": (dropped & ~wrong).sum(),
        }
    ]


def relabelling() -> None:
    means = gather(relabelling_case, tables.NATURAL, SEEDS).mean()
    means["mended for each one broken"] = means["mended"] / means["broken"]
    show("Relabelling the other rows, after 60 are checked", means.to_frame("mean"))


def harm_case(table: str, setting: str) -> list[dict]:
    warnings.simplefilter("ignore")
    X, given, truth, *_ = tables.noisy_case(table, setting, 0)
    before = score_labels(X, given)
    asked = before.to_check(50)
    after = score_labels(X, given, verified=gold_answers(truth, asked))
    others, record = np.delete(np.arange(len(X)), asked), {"noise": setting}
    for name, scores in (("unaided", before), ("50 checked", after)):
        flagged = scores.flagged[others]
        record[f"flagged, {name}"] = flagged.mean()
        if setting != "clean":
            record[f"F1, {name}"] = f1_score((given != truth)[others], flagged)
    return [record]


def harm() -> None:
    results = gather(harm_case, tables.NOISE, ("clean", "uniform", "pair", "weak model"))
    show("Checking rows of the KEEL tables", results.groupby("noise", sort=False).mean())


def main(*parts: str) -> None:
    for part in (unchecked, checked, relabelling, harm):
        if not parts or part.__name__ in parts:
            part()
