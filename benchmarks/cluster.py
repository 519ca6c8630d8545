"""Score a Parquet folder that is larger than the memory of all the workers together."""

import tempfile
import time
from pathlib import Path

import dask
import dask.dataframe as dd
import numpy as np
import pandas as pd
from dask.distributed import Client, LocalCluster
from sklearn.metrics import average_precision_score

from benchmarks.printing import show
from benchmarks.speed import table
from hostile_filter import distributed

ROWS, WORKERS, WORKER_BYTES, ROWS_PER_FILE = 14_000_000, 2, 2**30, 200_000


def main() -> None:
    X, y, wrong = table(ROWS)
    assert X.nbytes > WORKERS * WORKER_BYTES
    with tempfile.TemporaryDirectory() as folder:
        for start in range(0, ROWS, ROWS_PER_FILE):
            rows = slice(start, start + ROWS_PER_FILE)
            part = pd.DataFrame(X[rows]).add_prefix("x").assign(y=y[rows])
            part.to_parquet(Path(folder, f"{start:09}.parquet"))
        cluster = LocalCluster(
            n_workers=WORKERS,
            threads_per_worker=1,
            memory_limit=WORKER_BYTES,
            host="127.0.0.1",
            dashboard_address=None,
        )
        with cluster, Client(cluster):
            started = time.perf_counter()
            scores = distributed.score(dd.read_parquet(folder), "y")
            # Part by part: `compute` on the frame would first join them all on one worker.
            on_cluster = np.concatenate(dask.compute(*scores["error_probability"].to_delayed()))
            seconds = time.perf_counter() - started
    result = {"seconds": seconds, "AP": average_precision_score(wrong, on_cluster)}
    name = f"{WORKERS} workers of {WORKER_BYTES / 2**30:g} GiB"
    show(f"{ROWS:,} × 20, {X.nbytes / 2**30:.2f} GiB", pd.DataFrame({name: result}).T)
