"""Threads, progress reports, and the arithmetic that several layers share."""

import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar, copy_context
from functools import cache
from typing import Any, TypeVar

import numpy as np
from threadpoolctl import ThreadpoolController

Item = TypeVar("Item")
Result = TypeVar("Result")
Listener = Callable[[str, int, int], None]

COMPILING = "Compiling fast loops (each is compiled once per install)"

_listener: ContextVar[Listener | None] = ContextVar("listener", default=None)


@contextmanager
def reporting_to(listener: Listener | None) -> Iterator[None]:
    """Send `(stage, steps done, steps in all)` to `listener` while the block runs."""
    token = _listener.set(listener)
    try:
        yield
    finally:
        _listener.reset(token)


def report(stage: str, done: int = 0, total: int = 1) -> None:
    if stage and (listener := _listener.get()):
        listener(stage, done, total)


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


def generator(random_state: Any) -> np.random.Generator:
    """As in scikit-learn, None draws on NumPy's global state."""
    if random_state is None or isinstance(random_state, np.random.RandomState):
        random_state = (random_state or np.random).randint(2**31 - 1)
    return np.random.default_rng(random_state)


def slices(total: int, size: int) -> list[slice]:
    size = max(size, 1)
    return [slice(start, min(start + size, total)) for start in range(0, total, size)]


def softmax(logits: np.ndarray) -> np.ndarray:
    """Normalise along the first axis."""
    weights = np.ascontiguousarray(logits)
    weights = np.exp(np.maximum(weights - weights.max(axis=0), -60))
    return weights / weights.sum(axis=0)
