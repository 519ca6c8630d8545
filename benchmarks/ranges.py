"""Does the range hold the true share of wrong labels, on tables with real errors?"""

import re
import warnings

import pandas as pd

from benchmarks import tables
from benchmarks.printing import gather, show
from benchmarks.real_errors import gold_answers
from hostile_filter import score_labels

FOLDERS = ("natural-noise", "held-out")
LIMIT = 0.05


def one_table(path) -> list[dict]:
    warnings.simplefilter("ignore")
    X, given, truth = tables.natural(path.stem, path.parent.name)
    scores, rate = score_labels(X, given), (given != truth).mean()
    low, high = scores.noise_range
    found = {"folder": path.parent.name, "table": path.stem, "true rate": rate}
    found |= {"low": low, "high": high, "holds": low <= rate <= high}
    found["high is over half"] = high > rate / 2
    if rate >= 0.05:
        found["false all-clear"] = scores.can_tell and scores.noise_rate < rate / 2
    if rate >= 0.1:
        found["passes with 10% wrong"] = scores.gate(LIMIT).passed
    return [found]


def real(*folders: str) -> None:
    paths = [
        e for name in folders or FOLDERS for e in sorted((tables.PUBLIC_DATA / name).glob("*.csv"))
    ]
    results = gather(one_table, paths)
    counts = {
        folder: {name: f"{own[name].sum():.0f} of {own[name].count()}" for name in own.iloc[:, 5:]}
        for folder, own in results.groupby("folder", sort=False)
    }
    show("Tables with real errors", pd.DataFrame(counts).T.rename_axis("tables"))
    show("By table", results.set_index("table")[["folder", "true rate", "low", "high"]])


def one_clean_table(name: str, seed: int) -> list[dict]:
    """Check as many rows as the gate asks for, and find them all right."""
    warnings.simplefilter("ignore")
    X, labels, *_ = tables.noisy_case(name, "clean", seed)
    scores = score_labels(X, labels, random_state=seed)
    verdict = scores.gate(LIMIT)
    if verdict.reason_codes != ["cannot-tell"]:
        return [{"passes unchecked": verdict.passed}]
    count = int(re.search(r"a sample of (\d+)", verdict.reasons[0])[1])
    verified = gold_answers(labels, scores.to_check(count))
    verdict = score_labels(X, labels, verified=verified, random_state=seed).gate(LIMIT)
    return [{"passes unchecked": False, "checks asked": count, "passes then": verdict.passed}]


def settling() -> None:
    results = gather(one_clean_table, tables.NOISE, tables.SEEDS)
    show("Clean tables at the gate", results.astype(float).mean().to_frame("mean"))


def main(*parts: str) -> None:
    for part in (real, settling):
        if not parts or part.__name__ in parts:
            part()
