"""Time and memory, beside the peers. Nothing here is cached."""

import json
import multiprocessing
import os
import subprocess
import sys
import tempfile
import time
import warnings
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pandas as pd
from sklearn.datasets import make_classification
from sklearn.metrics import average_precision_score

from benchmarks.printing import show
from benchmarks.tables import flip_uniformly, natural
from hostile_filter import (
    F5Selector,
    HostilityFilter,
    HostilityWeightedClassifier,
    hostility,
    score_labels,
)
from hostile_filter._diagnostics import run as diagnostics


def table(n_rows: int, width: int = 20, n_classes: int = 3, informative: int = 10, rate=0.2):
    """Return rows, noisy labels, and which labels are wrong."""
    X, truth = make_classification(
        n_rows, width, n_informative=informative, n_classes=n_classes, flip_y=0, random_state=0
    )
    given = flip_uniformly(truth, np.random.default_rng(0), rate)
    return X, given, given != truth


def timed(work, *arguments, repeats: int = 1, **options):
    """Return the median seconds, and the last result."""
    seconds = []
    for _ in range(repeats):
        start = time.perf_counter()
        result = work(*arguments, **options)
        seconds.append(time.perf_counter() - start)
    return float(np.median(seconds)), result


def in_turns(*works, repeats: int = 21) -> np.ndarray:
    """Return each one's median seconds. A slow spell of the machine then falls on all alike."""
    return np.median([[timed(work)[0] for work in works] for _ in range(repeats)], axis=0)


def ours(X, y, n_jobs=-1):
    return HostilityFilter(n_jobs=n_jobs).fit(X, y).error_probability_


def command(*words: str, **environment: str) -> float:
    """Run the command as its own process. Return its peak memory in GiB."""
    return python("from hostile_filter._cli.main import run; run()", *words, **environment)


def python(code: str, *words: str, **environment: str) -> float:
    # The kernel's high-water mark for this process; `getrusage` would include the parent's.
    at_exit = "import atexit; atexit.register(lambda: print(open('/proc/self/status').read()))"
    call = [sys.executable, "-c", f"{at_exit}; {code}", *words]
    said = subprocess.run(call, check=True, capture_output=True, env=os.environ | environment)
    return int(said.stdout.split(b"VmHWM:")[1].split()[0]) / 2**20


def saved(folder: str, name: str, X: np.ndarray, y: np.ndarray, **more) -> str:
    path = str(Path(folder, f"{name}.csv"))
    pd.DataFrame(X).assign(y=y, **more).to_csv(path, index=False, float_format="%.6f")
    return path


def filtering() -> None:
    import cleanlab  # noqa: F401  Its import is no part of its time.

    from benchmarks import peers

    peers.SAMPLERS["ENN"].set_params(n_jobs=-1)
    peers.CLEANLAB_MODELS["cleanlab, forest"].set_params(n_jobs=-1)
    both, boosting = ("cleanlab, boosting", "ENN"), ("cleanlab, boosting",)
    shapes = {
        "10,000 × 20": ((10_000,), both),
        "100,000 × 20": ((100_000,), ("cleanlab, forest", *both)),
        "1,000,000 × 20": ((1_000_000,), boosting),
        "50,000 × 384": ((50_000, 384, 3, 40), boosting),
        "20,000 × 20, 100 classes": ((20_000, 20, 100), boosting),
    }
    rows = {}
    for name, (shape, others) in shapes.items():
        X, y, wrong = table(*shape)
        suspicion = ours(X, y)
        for peer in others:
            # Runs on either side of the rival's meet the machine in the state that it does.
            before = [timed(ours, X, y)[0] for _ in range(3)]
            theirs, (rankings, _) = timed(peers.clean, peer, X, y, cache=lambda work: work)
            own = np.median(before + [timed(ours, X, y)[0] for _ in range(3)])
            rows[f"{name}: {peer}"] = {
                "our seconds": own,
                "their seconds": theirs,
                "ratio": f"{theirs / own:.1f}×",
                "our AP": average_precision_score(wrong, suspicion),
                "their AP": max(average_precision_score(wrong, s) for s in rankings.values()),
            }
    show("The default filter", pd.DataFrame(rows).T)


def mixed(n_rows: int) -> tuple[pd.DataFrame, np.ndarray]:
    """Return 14 columns of numbers, one of them with gaps, and 6 of 2 to 30 categories."""
    X, y, _ = table(n_rows)
    frame = pd.DataFrame(X).add_prefix("x")
    for name, count in zip(frame.columns, (2, 3, 5, 8, 12, 30), strict=False):
        frame[name] = pd.qcut(frame[name], count, [f"level {at}" for at in range(count)])
    frame.loc[::17, "x7"] = np.nan
    return frame, y


def small() -> None:
    """Most fits sit inside a search, which gives each of them one thread."""
    from sklearn.ensemble import HistGradientBoostingClassifier
    from sklearn.linear_model import LogisticRegression
    from threadpoolctl import threadpool_limits

    from benchmarks import peers

    def linear(X: pd.DataFrame, y: np.ndarray) -> None:
        LogisticRegression().fit(peers.tf_idf(X["text"]), y)

    booster, sizes = HistGradientBoostingClassifier(random_state=0).fit, (300, 3000, 10_000, 30_000)
    news, topics, _ = natural("agnews")
    cases = {f"numbers, {n:,} rows": (booster, *table(n)[:2]) for n in sizes}
    cases |= {f"mixed, {n:,} rows": (booster, *mixed(n)) for n in sizes}
    cases |= {f"text, {n:,} rows": (linear, news[:n], topics[:n]) for n in sizes[:2]}
    with threadpool_limits(1):
        pairs = {
            name: in_turns(partial(ours, X, y, 1), partial(model, X, y), repeats=5)
            for name, (model, X, y) in cases.items()
        }
    results = pd.DataFrame(pairs, ["the filter's seconds", "the model's"]).T
    show("Small fits", results.assign(ratio=results.iloc[:, 0] / results.iloc[:, 1]))


def nested() -> None:
    def write(folder: str, n_rows: int) -> tuple[str, str]:
        X, y, _ = table(n_rows)
        tasks = [
            {
                "id": at,
                "data": {f"x{column}": cell for column, cell in enumerate(row)},
                "annotations": [{"by": at % 7, "result": [{"value": {"choices": [f"c{label}"]}}]}],
            }
            for at, (row, label) in enumerate(zip(X.round(6).tolist(), y, strict=True))
        ]
        (path := Path(folder, "tasks.json")).write_text(json.dumps(tasks))
        return str(path), saved(folder, "flat", X, y)

    rows, target = {}, "annotations.result.value.choices"
    relabel = partial(command, "clean", "--action", "relabel")
    for n_rows in (100_000, 1_000_000):
        with tempfile.TemporaryDirectory() as folder:
            tasks, flat = write(folder, n_rows)
            clean = partial(relabel, tasks, "-t", target, "-o", f"{folder}/o.json")
            peak = clean()
            own, parsing, plain = in_turns(
                clean,
                partial(json.loads, Path(tasks).read_bytes()),
                partial(relabel, flat, "-t", "y", "-o", f"{folder}/o.csv"),
                repeats=3 if n_rows < 1_000_000 else 1,
            )
        rows[f"{n_rows:,} records"] = {
            "seconds": own,
            "peak GiB": peak,
            "parsing the JSON": parsing,
            "cleaning the flat CSV": plain,
            "ratio to their sum": own / (parsing + plain),
        }
    show("Nested JSON", pd.DataFrame(rows).T, digits=2)


def checks() -> None:
    X, noisy, _ = table(100_000)
    clean, rng = table(100_000, rate=0)[1], np.random.default_rng(0)
    days = pd.Timestamp("2024") + pd.to_timedelta(rng.integers(300, size=len(X)), "D")
    mixed = pd.DataFrame(X).add_prefix("x").assign(day=days, shop=rng.choice(list("abcd"), len(X)))
    tables = {
        "20% noise": (X, noisy),
        "clean": (X, clean),
        "clean, with a date and a category": (mixed, clean),
    }
    rows, unchecked = {}, patch.object(diagnostics, "_leakage", lambda *_: [])(ours)
    for name, case in tables.items():
        seconds, without = in_turns(partial(ours, *case), partial(unchecked, *case))
        rows[name] = {"seconds": seconds, "without the tests": without, "ratio": seconds / without}
    show("What the tests for leakage cost, on 100,000 rows", pd.DataFrame(rows).T, 2)


def wrapper() -> None:
    from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier
    from sklearn.linear_model import LogisticRegression

    cases = {
        "booster, 100,000 rows": (HistGradientBoostingClassifier(random_state=0), 100_000),
        "booster, 10,000 rows": (HistGradientBoostingClassifier(random_state=0), 10_000),
        "forest, 10,000 rows": (RandomForestClassifier(n_jobs=-1, random_state=0), 10_000),
        "logistic, 100,000 rows": (LogisticRegression(), 100_000),
    }
    rows = {}
    for name, (model, n_rows) in cases.items():
        X, y, _ = table(n_rows)
        wrapped = HostilityWeightedClassifier(model, n_jobs=-1)
        seconds, plain, weighted, filtering = in_turns(
            partial(wrapped.fit, X, y),
            partial(model.fit, X, y),
            partial(model.fit, X, y, sample_weight=np.ones(n_rows)),
            partial(ours, X, y),
            repeats=3,
        )
        rows[name] = {
            "seconds": seconds,
            "one plain fit": plain,
            "one fit with weights": weighted,
            "the filter": filtering,
            "plain fits, beyond the filter": (seconds - filtering) / plain,
        }
    show("Training on soft labels", pd.DataFrame(rows).T, 2)


def gate() -> None:
    X, y, _ = table(101_000, rate=0)
    reference, batch = (X[1_000:], y[1_000:]), (X[:1_000], y[:1_000])

    def gated():
        return score_labels(*batch, reference=reference, n_jobs=-1).gate(0.05)

    seconds, alone = in_turns(gated, partial(score_labels, *reference, n_jobs=-1))
    row = {"seconds": seconds, "the reference alone": alone, "ratio": seconds / alone}
    show("The gate", pd.DataFrame({"1,000 rows against 100,000 × 20": row}).T, 2)


def _alone(folder: str, n_jobs: int) -> tuple[float, float]:
    warnings.simplefilter("ignore")
    ours(*table(30_000)[:2])
    X, y = (np.load(Path(folder, name)) for name in ("X.npy", "y.npy"))
    seconds = timed(ours, X, y, n_jobs, repeats=3 if len(y) <= 10**6 else 1)[0]
    # The kernel's high-water mark for this process; `getrusage` would include the parent's.
    peak = Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0]
    return seconds, int(peak) / 2**20


def voted(
    n_votes: int, each: int, n_annotators: int = 5_000
) -> tuple[np.ndarray, np.ndarray, dict]:
    """Return a row for each vote in 10 classes, with `each` votes an item."""
    rng, items = np.random.default_rng(0), np.arange(n_votes) // each
    X, truth, _ = table(items[-1] + 1, n_classes=10, rate=0)
    annotators = rng.integers(n_annotators, size=n_votes)
    given = flip_uniformly(truth[items], rng, rng.uniform(0, 0.4, n_annotators)[annotators])
    return X[items], given, {"annotators": annotators} | ({"items": items} if each > 1 else {})


def _weigh_votes(each: int, is_known: bool) -> tuple[float, float]:
    warnings.simplefilter("ignore")
    for n_votes in (20_000, 1_000_000):  # The first run loads the compiled code.
        X, y, about = voted(n_votes, each)
        seconds = timed(score_labels, X, y, n_jobs=-1, **(about if is_known else {}))[0]
    return seconds, int(Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0]) / 2**20


def votes() -> None:
    cases = {"plain rows": (1, False)} | {f"votes, {n} an item": (n, True) for n in (1, 3, 10)}
    lines = {}
    for name, case in cases.items():
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as fresh:
            lines[name] = fresh.submit(_weigh_votes, *case).result()
    found = pd.DataFrame(lines, ["seconds", "peak GiB"]).T
    found.insert(1, "times plain rows", found["seconds"] / found["seconds"].iloc[0])
    show("A million labels in 10 classes, by 5,000 annotators", found, 2)


def numeric() -> None:
    from sklearn.datasets import make_regression
    from sklearn.model_selection import cross_val_predict

    from benchmarks.numeric import BOOSTING, spoil

    X, y = make_regression(100_000, 20, n_informative=10, noise=30, random_state=0)
    given = spoil(y, "another row's", np.random.default_rng(0))[0]
    own, classes = in_turns(partial(ours, X, given), partial(ours, *table(100_000)[:2]), repeats=9)
    peer, predicted = timed(cross_val_predict, BOOSTING, X, given, cv=5)
    suspicions = ours(X, given), np.abs(given - predicted)
    found = [average_precision_score(given != y, each) for each in suspicions]
    lines = {
        "hostile-filter, three classes": (classes, np.nan),
        "hostile-filter, numbers": (own, found[0]),
        "five-fold boosting": (peer, found[1]),
    }
    show("100,000 × 20", pd.DataFrame(lines, ["seconds", "AP"]).T)


def tagged(n_rows: int = 100_000, n_tags: int = 50) -> tuple[np.ndarray, ...]:
    """Return rows, their given tags and the true ones. Each tag has a direction of its own."""
    rng = np.random.default_rng(0)
    X, directions = rng.normal(size=(n_rows, 20)), rng.normal(size=(20, n_tags))
    truth = X @ (directions / np.linalg.norm(directions, axis=0)) > np.linspace(0.5, 2.3, n_tags)
    return X, truth ^ (rng.random(truth.shape) < np.where(truth, 0.1, 0.002)), truth


def tags() -> None:
    X, given, truth = tagged()
    two = partial(ours, *table(100_000, n_classes=2)[:2])
    seconds = in_turns(partial(ours, X, given), two, repeats=7)
    errors = score_labels(X, given, n_jobs=-1).tags.to_numpy()[:20_000].ravel()
    found = average_precision_score((given != truth)[:20_000].ravel(), errors)
    peak = python("from benchmarks.speed import ours, tagged; ours(*tagged()[:2])")
    lines = {"50 tags": (seconds[0], peak, found), "two classes": (seconds[1], np.nan, np.nan)}
    show("100,000 × 20", pd.DataFrame(lines, ["seconds", "peak GiB", "AP over cells"]).T)


def growth() -> None:
    rows = {}
    for n_rows in (10**4, 10**5, 10**6, 10**7):
        with tempfile.TemporaryDirectory() as folder:
            for name, array in zip("Xy", table(n_rows), strict=False):
                np.save(Path(folder, name), array)
            runs = []
            for n_jobs in (2, 1) if n_rows < 10**7 else (2,):
                with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
                    runs.append(pool.submit(_alone, folder, n_jobs).result())
        rows[f"{n_rows:,}"] = {"seconds": runs[0][0], "peak GiB": runs[0][1]}
        if len(runs) > 1:
            rows[f"{n_rows:,}"]["gain from a second thread"] = runs[1][0] / runs[0][0]
    results = pd.DataFrame(rows).T.rename_axis("rows × 20")
    results["growth"] = results["seconds"] / results["seconds"].shift()
    show("Growth on two threads; memory is the whole process, input included", results, 2)


def others() -> None:
    from sklearn.cluster import KMeans
    from sklearn.feature_selection import mutual_info_classif

    small, tall, wide = table(10_000)[:2], table(100_000)[:2], table(200, 20_000)[:2]
    kmeans = KMeans(2000, n_init=1, random_state=0)
    information = timed(mutual_info_classif, *tall, n_jobs=-1)[0]
    pairs = {
        "paper's hostility, 10,000 × 20: KMeans(2000)": (
            timed(hostility, *small, repeats=3)[0],
            timed(kmeans.fit, small[0], repeats=3)[0],
        ),
        "ranking 100,000 × 20: mutual_info_classif": (
            timed(F5Selector(n_jobs=-1).fit, *tall, repeats=5)[0],
            information,
        ),
        "the same with refine=False": (
            timed(F5Selector(refine=False).fit, *tall, repeats=5)[0],
            information,
        ),
        "50 of 200 × 20,000: mutual_info_classif": (
            timed(F5Selector(50, n_jobs=-1).fit, *wide, repeats=3)[0],
            timed(mutual_info_classif, *wide, n_jobs=-1)[0],
        ),
    }
    results = pd.DataFrame(pairs, ["our seconds", "their seconds"]).T
    show("The measures", results.assign(ratio=results.iloc[:, 1] / results.iloc[:, 0]), 2)


def classics() -> None:
    import problexity

    from hostile_filter.measures._classics import Classics
    from hostile_filter.measures._space import Space

    def every_measure(X, y) -> None:
        shared = Classics(Space.of(X, y))
        [compute() for compute, _ in shared.by_table().values()], shared.by_row()

    X, y, _ = table(5_000, n_classes=2)
    seconds = {
        "hostile-filter: 24 for the table and 18 by row": timed(every_measure, X, y, repeats=3)[0],
        "problexity: 22 for the table": timed(problexity.ComplexityCalculator().fit, X, y)[0],
    }
    show("All the classic measures, 5,000 × 20", pd.Series(seconds, name="seconds").to_frame(), 1)


def shell() -> None:
    X, y, _ = table(100_000)
    with tempfile.TemporaryDirectory() as folder:
        sizes = 200, 1500, 5000, 50_000, 10**5
        paths = {n: saved(folder, str(n), X[:n], y[:n]) for n in sizes}

        def run(name: str, n_rows: int) -> partial:
            output = {"clean": "out.csv", "report": "out.html"}.get(name)
            words = name, paths[n_rows], "-t", "y", *["-o", f"{folder}/{output}"] * bool(output)
            return partial(command, *words, NUMBA_CACHE_DIR=folder)

        first = timed(run("clean", 200))[0]
        works = {
            "clean, 200 rows: import pandas": (run("clean", 200), partial(python, "import pandas")),
            "report, 1,500 rows: clean": (run("report", 1500), run("clean", 1500)),
            "report, 100,000 rows: clean": (run("report", 10**5), run("clean", 10**5)),
            "measure, 50,000 rows: 5,000 rows": (run("measure", 50_000), run("measure", 5000)),
        }
        pairs = {name: in_turns(*pair, repeats=3) for name, pair in works.items()}
    results = pd.DataFrame(pairs, ["seconds", "the yardstick's"]).T
    results["ratio"] = results.iloc[:, 0] / results.iloc[:, 1]
    show(f"The command; its first run, which compiles, took {first:.0f} seconds", results, 2)


def reading() -> None:
    from pyarrow import csv

    X, y, _ = table(1_000_000)
    with tempfile.TemporaryDirectory() as folder:
        few, all_rows = saved(folder, "few", X[:200], y[:200]), saved(folder, "all", X, y)
        clean = partial(command, "clean", "-t", "y", "-o", f"{folder}/out.csv")
        whole, start_up, fit, arrow = in_turns(
            partial(clean, all_rows),
            partial(clean, few),
            partial(ours, X, y),
            partial(csv.read_csv, all_rows),
            repeats=5,
        )
    row = {"seconds": whole, "start-up": start_up, "the filter": fit, "pyarrow's read": arrow}
    row["the rest, over pyarrow's read"] = (whole - start_up - fit) / arrow
    show("Reading and writing", pd.DataFrame({"clean, 1,000,000 rows": row}).T, 2)


def review() -> None:
    lines = {
        "100,000 rows, 3 classes": _key_seconds(*table(100_000)[:2]),
        "10,000 rows, 500 classes": _key_seconds(*table(10_000, 20, 500, 15)[:2]),
    }
    show("Seconds from a key to the next row", pd.DataFrame(lines).T)


def _key_seconds(X: np.ndarray, y: np.ndarray) -> dict[str, float]:
    """Press keys in a pseudo-terminal, and time each until the next row is on the screen."""
    import pexpect

    with tempfile.TemporaryDirectory() as folder:
        pd.DataFrame(X).assign(y=y).to_csv(Path(folder, "in.csv"), index=False)
        call = ["-m", "hostile_filter", "review", "in.csv", "-t", "y", "-o", "review.csv"]
        child = pexpect.spawn(sys.executable, call, cwd=folder, timeout=120)
        child.delaybeforesend = None

        def press() -> None:
            child.send("k")
            child.expect("q  quit")

        child.expect("q  quit")
        seconds = []
        for _ in range(100):
            child.waitnoecho()  # A key that is typed before the command listens is dropped.
            seconds.append(timed(press)[0])
        child.close(force=True)
    return {"median": np.median(seconds), "slowest": max(seconds)}


def main(*parts: str) -> None:
    X, y, _ = table(1_000)
    ours(X, y), F5Selector().fit(X, y), hostility(X, y)
    fits = small, filtering, wrapper, checks, gate, votes, numeric, tags, growth
    for part in (*fits, others, classics, shell, reading, nested, review):
        if not parts or part.__name__ in parts:
            part()
