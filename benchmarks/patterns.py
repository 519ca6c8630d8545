"""Is a systematic mistake named by the right rule, and is scattered noise left without one?"""

import warnings
from dataclasses import replace

import numpy as np

from benchmarks import generator, promises
from benchmarks.printing import gather, show

N_TABLES, PLANTED = 40, 0.02
PLAIN = generator.WELL_SEPARATED | {"n_rows": 1_000, "errors": "uniform", "rate": 0.05}


def planted(case: generator.Case, described_by: str) -> tuple[generator.Case, np.ndarray]:
    """Give a wrong label to all the rows of one site, or of one stretch of a column."""
    rng = case.recipe.generator("planted")
    places = rng.random(case.originals.max() + 1)[case.originals]
    is_inside = np.abs(places - 0.3) < PLANTED / 2
    sites = np.array(list("ABCD"))[(4 * places).astype(int)]
    cells = np.where(is_inside, "Z", sites) if described_by == "a category" else 100 * places
    count = case.truth.max() + 1
    wrong = {
        "continuous": lambda: 100 * case.truth,
        "tags": lambda: case.truth ^ 1,
        "ordered": lambda: (case.truth + count // 2) % count,
        "auto": lambda: (case.truth + 1) % count,
    }[case.target_type]()
    given = np.where(is_inside, wrong, case.given)
    return replace(case, X=case.X.assign(site=cells), given=given), is_inside


def one_table(seed: int, kind: str) -> list[dict]:
    warnings.simplefilter("ignore")
    draw, found = promises.DRAWS[kind], {"kind": kind}
    for described_by in ("a category", "a range"):
        case, is_inside = planted(draw(seed, **PLAIN), described_by)
        patterns = promises.score(case).patterns
        size = len(np.unique(case.originals[is_inside]))
        is_right = patterns["rule"].str.contains("site") & patterns["rows"].between(
            size / 2, 2 * size
        )
        found[f"named, by {described_by}"] = is_right.any()
    scattered = draw(seed, errors="uniform", rarity="none", repeated=False, giveaway="none")
    return [found | {"pattern in scattered noise": not promises.score(scattered).patterns.empty}]


def main(count: str = str(N_TABLES), first: str = str(promises.FIRST_SEED)) -> None:
    results = gather(one_table, range(int(first), int(first) + int(count)), promises.DRAWS)
    show("Shares of the tables", results.groupby("kind", sort=False).mean())
