"""Memory on awkward shapes, and what each command pays for ten times as much of something."""

import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import sparse

from benchmarks.printing import show
from benchmarks.speed import command, python, saved, table, timed

COMMANDS = ("clean", "score", "explain", "rank", "measure", "evaluate", "report")
FIT = (
    "import sys, numpy as np, hostile_filter as hf; from scipy.sparse import load_npz; "
    "load = load_npz if sys.argv[1].endswith('z') else np.load; "
    "hf.{}.fit(load(sys.argv[1]), np.load(sys.argv[2]))"
)


def run(name: str, path: str, *options: str) -> tuple[float, float]:
    """Return the seconds, and the peak GiB."""
    folder = Path(path).parent
    own = {
        "clean": ("-o", f"{folder}/out.csv"),
        "report": ("-o", f"{folder}/out.html"),
        "explain": ("--row", "1"),
    }
    return timed(command, name, path, "-t", "y", *own.get(name, ()), *options)


def many_classes(n_rows: int, n_classes: int) -> tuple[np.ndarray, np.ndarray]:
    rng = np.random.default_rng(0)
    y = rng.integers(n_classes, size=n_rows)
    return rng.normal(size=(n_rows, 20)) + 2 * rng.normal(size=(n_classes, 20))[y], y


def levels(y: np.ndarray, count: int, seed: int = 0) -> np.ndarray:
    codes = (np.random.default_rng(seed).integers(count // 2, size=len(y)) + y * count // 5) % count
    return np.char.add("level ", codes.astype(str))


def words(y: np.ndarray, per_row: int, vocabulary: int) -> np.ndarray:
    """Draw words by Zipf's law; a tenth of them depend on the class."""
    rng = np.random.default_rng(0)
    drawn = (vocabulary ** rng.random((len(y), per_row))).astype(int)
    return (drawn + (rng.random(drawn.shape) < 0.1) * 97 * y[:, None]) % vocabulary


def memory() -> None:
    rows = {}
    with tempfile.TemporaryDirectory() as folder:

        def fit(estimator: str, name: str) -> tuple[float, float]:
            return timed(python, FIT.format(estimator), f"{folder}/{name}", f"{folder}/y.npy")

        for count in (500, 1000):
            path = saved(folder, "in", *many_classes(200_000, count))
            rows[f"rank, 200,000 × 20, {count:,} classes"] = run("rank", path)
        path = saved(folder, "in", *many_classes(10_000, 500))
        rows["report, 10,000 × 20, 500 classes"] = run("report", path)
        y = table(100_000)[1]
        columns = {f"c{at}": levels(y, 5000, at) for at in range(30)}
        path = saved(folder, "in", np.empty((len(y), 0)), y, **columns)
        rows["clean, 100,000 rows, 30 columns of 5,000 levels"] = run("clean", path)

        X, y, _ = table(5000, 20_000)
        np.save(f"{folder}/X.npy", X.astype(np.float32)), np.save(f"{folder}/y.npy", y)
        rows["filter, 5,000 × 20,000 in float32"] = fit("HostilityFilter(n_jobs=-1)", "X.npy")
        y = table(50_000)[1]
        drawn = words(y, 100, 100_000)
        cells = (
            np.random.default_rng(0).random(drawn.size),
            (np.repeat(range(len(y)), 100), drawn.ravel()),
        )
        sparse.save_npz(f"{folder}/X.npz", sparse.csr_array(cells, (len(y), 100_000)))
        np.save(f"{folder}/y.npy", y)
        rows["filter, sparse 50,000 × 100,000"] = fit("HostilityFilter(n_jobs=-1)", "X.npz")
        rows["top 100 features of that"] = fit("F5Selector(100, n_jobs=-1)", "X.npz")
    show("Whole processes", pd.DataFrame(rows, ["seconds", "peak GiB"]).T, 2)


def tenfold() -> None:
    X, y, _ = table(5000)

    def text(length: int) -> list[str]:
        return [" ".join(f"w{word}" for word in row) for row in words(y, length, 20_000)]

    # For each change: the tables before and after it, as arguments of `saved`.
    changes = {
        "5,000 → 50,000 rows": [(X, y, {}), (*table(50_000)[:2], {})],
        "20 → 200 columns": [(X, y, {}), (*table(5000, 200)[:2], {})],
        "3 → 30 classes": [(X, y, {}), (*table(5000, 20, 30)[:2], {})],
        "50 → 500 levels": [(X, y, {"kind": levels(y, count)}) for count in (50, 500)],
        "100 → 1,000 groups": [(X, y, {"unit": np.arange(5000) % n}) for n in (100, 1000)],
        "20 → 200 words a row": [(X, y, {"note": text(length)}) for length in (20, 200)],
    }
    seconds, peaks = {}, {}
    with tempfile.TemporaryDirectory() as folder:

        def costs(X: np.ndarray, y: np.ndarray, more: dict) -> pd.DataFrame:
            path, options = (
                saved(folder, "in", X, y, **more),
                ["--group", "unit"] * ("unit" in more),
            )
            return pd.DataFrame({name: run(name, path, *options) for name in COMMANDS})

        # Every kind of column once, untimed, so that no timed run includes compiling.
        costs(X, y, {})
        costs(X, y, {"kind": levels(y, 50), "unit": np.arange(5000) % 100, "note": text(20)})
        plain = costs(X, y, {})
        seconds["seconds on 5,000 × 20"], peaks["GiB on 5,000 × 20"] = plain.loc[0], plain.loc[1]
        for name, (before, after) in changes.items():
            ratios = costs(*after) / (costs(*before) if before[2] else plain)
            seconds[name], peaks[name] = (ratios.loc[at].map("{:.1f}×".format) for at in (0, 1))
    show("Time", pd.DataFrame(seconds).T, 1)
    show("Peak memory", pd.DataFrame(peaks).T, 2)


def main(*parts: str) -> None:
    for part in (memory, tenfold):
        if not parts or part.__name__ in parts:
            part()
