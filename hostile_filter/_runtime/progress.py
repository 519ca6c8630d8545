"""Tell a listener, such as the terminal, how far the work has come."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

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
