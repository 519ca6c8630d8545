"""Memory on awkward shapes, and what each command pays for ten times as much of something."""

import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from click.testing import CliRunner
from scipy import sparse

from benchmarks.printing import show
from benchmarks.speed import command, python, saved, table, tagged, timed, voted
from hostile_filter._cli.main import main as cli

COMMANDS = ("clean", "score", "explain", "rank", "measure", "evaluate", "report")
FIT = (
    "import sys, numpy as np, hostile_filter as hf; from scipy.sparse import load_npz; "
    "load = load_npz if sys.argv[1].endswith('z') else np.load; "
    "hf.{}.fit(load(sys.argv[1]), np.load(sys.argv[2]))"
)


def arguments(name: str, path: str) -> list[str]:
    folder = Path(path).parent
    own = {
        "clean": ("-o", f"{folder}/out.csv"),
        "report": ("-o", f"{folder}/out.html"),
        "review": ("-o", f"{folder}/review.html"),
        "explain": ("--row", "1"),
    }
    return [name, path, "-t", "y", *own.get(name, ())]


def run(name: str, path: str, *options: str) -> tuple[float, float]:
    """Return the seconds, and the peak GiB."""
    return timed(command, *arguments(name, path), *options)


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


def of_each_kind(n_rows: int) -> dict[str, tuple[np.ndarray, np.ndarray, dict, list[str]]]:
    """Return the arguments of `saved` for each kind of target, and the command's options."""
    X, y, _ = table(n_rows)
    amounts = np.exp(X[:, :5].sum(axis=1) / 8 + np.random.default_rng(0).normal(0, 0.1, n_rows))
    grades = pd.qcut(amounts, 5, labels=False)
    tag_rows, has_tag, _ = tagged(n_rows, 20)
    tags = ["#".join(f"t{tag}" for tag in np.flatnonzero(row)) or "none" for row in has_tag]
    vote_rows, votes, about = voted(n_rows, 3, 50)
    notes = [" ".join(f"w{word}" for word in row) for row in words(y, 20, 20_000)]
    return {
        "classes": (X, y, {}, []),
        "100 classes": (*table(n_rows, 20, 100)[:2], {}, ["--target-type", "classes"]),
        "classes, from text": (X[:, :0], y, {"note": notes}, []),
        "grades": (X, grades, {}, ["--order", "0,1,2,3,4"]),
        "numbers": (X, amounts, {}, ["--target-type", "continuous"]),
        "20 tags": (tag_rows, tags, {}, ["--tag-separator", "#"]),
        "votes": (vote_rows, votes, about, ["--item", "items", "--annotator", "annotators"]),
    }


def kinds() -> None:
    """Time the commands within this process, since starting up would hide their own costs."""
    rows, names = {}, ("clean", "score", "explain", "review", "rank", "evaluate", "report")
    with tempfile.TemporaryDirectory() as folder:
        # The smallest tables only load and compile what the others need.
        for n_rows in (600, 3000, 100_000):
            for kind, (X, y, more, options) in of_each_kind(n_rows).items():
                path = saved(folder, "in", X, y, **more)
                rows[f"{kind}, {n_rows:,} rows"] = {
                    name: _seconds_within(name, path, options) for name in names
                }
    results = pd.DataFrame(rows).T
    show("Seconds, without starting up", results[~results.index.str.contains(" 600 ")], 1)


def _seconds_within(name: str, path: str, options: list[str]) -> float:
    seconds, result = timed(CliRunner().invoke, cli, [*arguments(name, path), *options])
    if result.exit_code:
        raise SystemExit(f"{name} {' '.join(options)} failed: {result.output}")
    return seconds


def main(*parts: str) -> None:
    for part in (kinds, memory, tenfold):
        if not parts or part.__name__ in parts:
            part()
