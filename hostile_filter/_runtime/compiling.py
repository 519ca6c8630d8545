"""Compile loops with numba, which is imported only when one of them first runs."""

import threading
from collections.abc import Callable
from contextlib import suppress
from functools import cache, update_wrapper
from typing import Any

from hostile_filter._runtime.progress import COMPILING, report

_lock = threading.Lock()


def kernel(function: Callable[..., Any]) -> Callable[..., Any]:
    """Compile a serial function that releases the GIL, and keep the result on disk.

    Threads come from `run_all`, because numba's own do not survive a fork.
    """
    return _Kernel(function, {})


def vector_kernel(function: Callable[..., Any]) -> Callable[..., Any]:
    """Like `kernel`, but sums may be reordered, which lets them use vector instructions."""
    return _Kernel(function, {"fastmath": {"reassoc", "contract"}})


def inlined(function: Callable[..., Any]) -> Callable[..., Any]:
    """Compile a helper into the kernels that call it, which must be in the same file."""
    return _Kernel(function, {"inline": "always"})


class _Kernel:
    def __init__(self, function: Callable[..., Any], options: dict[str, Any]) -> None:
        self._function, self._options = function, options
        self._compiled: Callable[..., Any] | None = None
        update_wrapper(self, function)

    def __call__(self, *arguments: Any) -> Any:
        if self._compiled is None:
            with _lock:
                _hand_to_numba(self._function.__globals__)
        assert self._compiled is not None
        return self._compiled(*arguments)


def _hand_to_numba(module: dict[str, Any]) -> None:
    """Replace a module's kernels by numba's own objects, so that they can call each other."""
    own = {
        name: each
        for name, each in module.items()
        if isinstance(each, _Kernel) and each._function.__globals__ is module
    }
    for name, each in own.items():
        options = each._options | {"nogil": True, "error_model": "numpy"}
        try:
            module[name] = _njit()(cache="inline" not in options, **options)(each._function)
            _forgive_cache(module[name])
        except RuntimeError:  # Neither the install nor the user's cache folder is writable.
            module[name] = _njit()(**options)(each._function)
    for name, each in own.items():
        each._compiled = module[name]


def _forgive_cache(dispatcher: Any) -> None:
    """A cache that is cut off, unreadable or on a full disk must only cost the time to compile."""
    if not (store := getattr(dispatcher, "_cache", None)):
        return
    load, save = store.load_overload, store.save_overload

    def load_or_forget(*arguments: Any) -> Any:
        try:
            return load(*arguments)
        except Exception:  # A damaged pickle can raise anything.
            with suppress(OSError):
                store.flush()
            return None

    def save_if_possible(*arguments: Any) -> None:
        with suppress(Exception):
            save(*arguments)

    store.load_overload, store.save_overload = load_or_forget, save_if_possible


@cache
def _njit() -> Any:
    from numba import njit
    from numba.core import event

    class Announcer(event.Listener):
        """numba raises this event only when nothing is in its cache."""

        def on_start(self, _: event.Event) -> None:
            report(COMPILING)

        def on_end(self, _: event.Event) -> None:
            pass

    event.register("numba:compile", Announcer())
    return njit
