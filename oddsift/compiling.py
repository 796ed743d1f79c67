"""Knowing when numba compiles, which it does once on each machine."""

from collections.abc import Callable
from typing import Any

from numba.core import event

NOTICE = "Compiling for this machine. That takes a few seconds, and only the first time."


class _Watch(event.Listener):
    depth = 0
    announce: Callable[[str], None] | None = None

    def on_start(self, _: Any) -> None:
        self.depth += 1
        if announce := self.announce:
            self.announce = None
            announce(NOTICE)

    def on_end(self, _: Any) -> None:
        self.depth -= 1


_watch = _Watch()
event.register("numba:compile", _watch)


def is_compiling() -> bool:
    """On any thread."""
    return _watch.depth > 0


def announce_compiling(announce: Callable[[str], None]) -> None:
    """Call `announce` once, if and when compiling starts."""
    _watch.announce = announce
