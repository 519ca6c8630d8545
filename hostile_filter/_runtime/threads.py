"""Share work among threads, and keep the libraries' own threads out of the way."""

import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import copy_context
from functools import cache
from typing import TypeVar

from threadpoolctl import ThreadpoolController

from hostile_filter._runtime.progress import report

Item = TypeVar("Item")
Result = TypeVar("Result")

# On a smaller table each job is so short that threads mostly wait for Python's lock.
MIN_CELLS_FOR_THREADS = 10_000


@cache
def _thread_pools() -> ThreadpoolController:
    import scipy.linalg  # noqa: F401  The controller sees only libraries that are loaded.

    return ThreadpoolController()


class _SharedLimit:
    """BLAS has one limit for the whole process. So the first fit sets it, and the last lifts it."""

    def __init__(self) -> None:
        self._lock, self._holders = threading.Lock(), 0

    def __enter__(self) -> None:
        with self._lock:
            if not self._holders:
                self._limit = _thread_pools().select(user_api="blas").limit(limits=1)
            self._holders += 1

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._holders -= 1
            if not self._holders:
                self._limit.restore_original_limits()


_blas_limit = _SharedLimit()


def serial_blas() -> _SharedLimit:
    """Keep BLAS on one thread: its sums then round alike on any number of cores."""
    return _blas_limit


@contextmanager
def serial() -> Iterator[None]:
    """Keep scikit-learn's compiled loops on the calling thread too. That limit is its own."""
    import sklearn  # noqa: F401  It brings the OpenMP library.

    with serial_blas(), ThreadpoolController().select(user_api="openmp").limit(limits=1):
        yield


def thread_count(n_jobs: int | None) -> int:
    """Count as joblib does, but spare its import where the answer is plain."""
    if n_jobs is not None and n_jobs > 0:
        return n_jobs
    if "joblib" not in sys.modules and n_jobs is None:
        return 1
    from joblib import effective_n_jobs

    return int(effective_n_jobs(n_jobs))


def threads_for(n_cells: int, n_jobs: int | None) -> int | None:
    return n_jobs if n_cells >= MIN_CELLS_FOR_THREADS else 1


def run_all(
    work: Callable[[Item], Result], items: Sequence[Item], n_jobs: int | None, stage: str = ""
) -> list[Result]:
    """Map `work` over `items` on threads, in order. Progress is reported if `stage` is named."""
    # joblib's own pool polls every 10 ms, which is longer than many of these jobs take.
    threads = min(thread_count(n_jobs), len(items))
    pool = ThreadPoolExecutor(max(threads, 1))
    results: list[Result] = []
    context = copy_context()

    def in_context(item: Item) -> Result:
        return context.copy().run(work, item)

    report(stage, 0, len(items))
    try:
        for result in (pool.map if threads > 1 else map)(in_context, items):
            results.append(result)
            report(stage, len(results), len(items))
    finally:
        # After Ctrl-C, nobody wants to wait for the jobs that have begun.
        pool.shutdown(wait=False, cancel_futures=True)
    return results
