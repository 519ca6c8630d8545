"""Dask beside memory, up to a Parquet folder that is larger than all the workers together."""

import tempfile
from pathlib import Path

import dask
import dask.dataframe as dd
import numpy as np
import pandas as pd
from dask.distributed import Client, LocalCluster
from sklearn.metrics import average_precision_score

from benchmarks.printing import show
from benchmarks.speed import ours, table, timed
from hostile_filter import distributed
from hostile_filter._runtime.arrays import slices

ROWS, WORKER_BYTES, ROWS_PER_FILE = 14_000_000, 2**30, 200_000


def on_dask(X: np.ndarray, y: np.ndarray, n_workers: int) -> tuple[float, np.ndarray]:
    with tempfile.TemporaryDirectory() as folder:
        for rows in slices(len(y), ROWS_PER_FILE):
            part = pd.DataFrame(X[rows]).add_prefix("x").assign(y=y[rows])
            part.to_parquet(Path(folder, f"{rows.start:09}.parquet"))
        cluster = LocalCluster(
            n_workers=n_workers,
            threads_per_worker=1,
            memory_limit=WORKER_BYTES,
            host="127.0.0.1",
            dashboard_address=None,
        )

        def score() -> np.ndarray:
            scores = distributed.score(dd.read_parquet(folder), "y")
            # Part by part: `compute` on the frame would first join them all on one worker.
            return np.concatenate(dask.compute(*scores["error_probability"].to_delayed()))

        with cluster, Client(cluster):
            return timed(score)


def main() -> None:
    X, y, wrong = table(ROWS)
    assert X.nbytes > 2 * WORKER_BYTES
    some = slice(ROWS // 4)
    runs = {
        f"{some.stop:,} rows in memory, two threads": timed(ours, X[some], y[some]),
        f"{some.stop:,} rows, one worker": on_dask(X[some], y[some], 1),
        f"{some.stop:,} rows, two workers": on_dask(X[some], y[some], 2),
        f"{ROWS:,} rows ({X.nbytes / 2**30:.1f} GiB), two workers": on_dask(X, y, 2),
    }
    results = {
        name: {
            "seconds": f"{seconds:.0f}",
            "AP": average_precision_score(wrong[: len(found)], found),
        }
        for name, (seconds, found) in runs.items()
    }
    show("Each worker has one thread and 1 GiB", pd.DataFrame(results).T)
