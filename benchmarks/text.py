"""Tables of text alone, with their real errors and with injected ones; and given probabilities."""

import warnings

import numpy as np
import pandas as pd
from sklearn.metrics import average_precision_score

from benchmarks import peers, tables
from benchmarks.cleaning import detection, dropped_by, with_best_ranking
from benchmarks.printing import gather, show
from benchmarks.speed import timed
from hostile_filter import HostilityFilter

MODEL = "sentence-transformers/all-MiniLM-L6-v2"


def cases():
    for table in tables.TEXT:
        X, given, truth = tables.natural(table)
        yield "real", X, given, truth
        yield "injected", X, tables.flip_uniformly(truth, np.random.default_rng(0)), truth


def ours(X, y, judged: bool):
    cleaner = HostilityFilter(judged=judged, n_jobs=-1).fit(X, y)
    return {"default": cleaner.error_probability_}, dropped_by(cleaner)


def compare(title: str, features, theirs) -> None:
    records = []
    for errors, X, given, truth in cases():
        inputs = features(X)
        runs = {
            "cleanlab, logistic": timed(theirs, inputs, given),
            "hostile-filter": timed(ours, inputs, given, False),
            "hostile-filter, judged": timed(ours, inputs, given, True),
        }
        records += [
            {"errors": errors, "contender": name, "seconds": seconds}
            | detection(given != truth, *found)
            for name, (seconds, found) in runs.items()
        ]
    results = with_best_ranking(pd.DataFrame(records), ["errors", "contender"])
    means = results.groupby([results["errors"] + " errors: " + results["contender"]], sort=False)
    show(title, means[["AP", "F1", "seconds"]].mean())


def raw() -> None:
    X, given, _ = tables.natural(tables.TEXT[-1])
    ours(X, given, True)
    compare(
        "Raw text", lambda X: X, lambda X, y: peers.cleanlab_findings(y, peers.linear_proba(X, y))
    )


@peers.cached
def embedded(texts: list[str]) -> np.ndarray:
    from sentence_transformers import SentenceTransformer

    return SentenceTransformer(MODEL).encode(texts)


def embeddings() -> None:
    def theirs(X, y):
        proba = peers.cross_validated("cleanlab, logistic", np.stack(X["vector"]), y)
        return peers.cleanlab_findings(y, proba)

    compare(
        MODEL,
        lambda X: pd.DataFrame({"vector": list(embedded(X["text"].fillna("").tolist()))}),
        theirs,
    )


def supplied_case(table: str) -> list[dict]:
    """The strong model is a forest that has the true labels of other rows."""
    warnings.simplefilter("ignore")
    X, given, truth, *_ = tables.noisy_case(table, "uniform", 0)
    strong = peers.cached(peers.cross_validated)("cleanlab, forest", X, truth)
    random = np.random.default_rng(0).dirichlet(np.ones(strong.shape[1]), len(X))
    scores = {"the strong model alone": 1 - strong[np.arange(len(X)), given]}
    for name, proba in {"none": None, "a strong model's": strong, "random": random}.items():
        scores[name] = HostilityFilter().fit(X, given, pred_proba=proba).error_probability_
    return [{name: average_precision_score(given != truth, each) for name, each in scores.items()}]


def supplied() -> None:
    show("Given probabilities", gather(supplied_case, tables.NOISE).mean().to_frame("AP"))


def main(*parts: str) -> None:
    for part in (raw, supplied, embeddings):
        if part.__name__ in (parts or ("raw", "supplied")):
            part()
