"""How long work says how far it is, and how it is stopped."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

Watcher = Callable[[float, str | None], None]

_watcher: ContextVar[Watcher | None] = ContextVar("watcher", default=None)


@contextmanager
def watch_progress(watcher: Watcher) -> Iterator[None]:
    """Pass this thread's reports to `watcher`, which may raise to stop the work."""
    token = _watcher.set(watcher)
    try:
        yield
    finally:
        _watcher.reset(token)


def report_progress(share: float, stage: str | None = None) -> None:
    """Say that `share` of the current stage is done, or name a new stage."""
    if watcher := _watcher.get():
        watcher(share, stage)
