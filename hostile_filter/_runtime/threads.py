"""Share work among threads, and keep the libraries' own threads out of the way."""

import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, nullcontext
from contextvars import copy_context
from functools import cache
from typing import Any, TypeVar

from threadpoolctl import ThreadpoolController

from hostile_filter._runtime.progress import report

Item = TypeVar("Item")
Result = TypeVar("Result")

# On a smaller table each job is so short that threads mostly wait for Python's lock.
MIN_CELLS_FOR_THREADS = 10_000


@cache
def _blas_libraries() -> list[Any]:
    import scipy.linalg  # noqa: F401  The controller sees only libraries that are loaded.

    return list(ThreadpoolController().select(user_api="blas").lib_controllers)


def _set_threads(counts: dict[Any, int]) -> None:
    for library, count in counts.items():
        library.set_num_threads(count)
        # From version 3.8, threadpoolctl would ignore the other thread that lifts this limit.
        getattr(library, "clear_controlling_thread", lambda: None)()


class _SharedLimit:
    """Some builds of BLAS have one limit for the process: the first fit sets it, the last lifts it.

    Others have a limit for each thread. That shows when one fit's limit does not reach the next.
    """

    def __init__(self) -> None:
        self._lock, self.holders = threading.Lock(), 0
        self._by_thread: set[Any] = set()
        self._owed: dict[Any, int] = {}

    def hold(self) -> dict[Any, int]:
        """Return the libraries that were changed, with their counts before."""
        with self._lock:
            usual = {each: count for each in _blas_libraries() if (count := each.num_threads) != 1}
            self._by_thread = self._by_thread | set(usual) if self.holders else set()
            _set_threads(dict.fromkeys(usual, 1))
            self.holders += 1
            return usual

    def release(self, usual: dict[Any, int]) -> None:
        with self._lock:
            self.holders -= 1
            _set_threads({each: usual.pop(each) for each in self._by_thread & set(usual)})
            self._owed |= usual
            if not self.holders:
                _set_threads(self._owed)
                self._owed = {}


_shared_limit = _SharedLimit()


@contextmanager
def serial_blas() -> Iterator[None]:
    """Keep BLAS on one thread: its sums then round alike on any number of cores."""
    usual = _shared_limit.hold()
    try:
        yield
    finally:
        _shared_limit.release(usual)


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
    context, is_serial = copy_context(), threads > 1 and _shared_limit.holders > 0

    def in_context(item: Item) -> Result:
        with serial_blas() if is_serial else nullcontext():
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
