"""Background work whose partial results a page follows."""

import threading
from collections.abc import Callable, Iterator
from typing import Any, Generic, TypeVar

from .jobs import Job
from .session import PATIENCE

T = TypeVar("T")


class Lane(Generic[T]):
    """Runs through `steps(first)` on a job, and holds the `latest` result. `key` names the work."""

    def __init__(self, title: str, key: str, first: T, steps: Callable[[T], Iterator[T]]) -> None:
        self.key, self.latest, self._steps = key, first, steps
        self._count = 0
        self._changed = threading.Condition()
        self.job = Job(title, self._work)
        self.job.start()

    def _work(self) -> None:
        for result in self._steps(self.latest):
            with self._changed:
                if not self.job.running:
                    return
                self.latest = result
                self._count += 1
                self._changed.notify_all()

    def cancel(self) -> None:
        with self._changed:
            self.job.cancel()
            self._changed.notify_all()

    def describe(self, seen: str | None = None) -> tuple[dict[str, Any], T]:
        """The job with a `version`, and the latest result, after a short wait for a new one."""
        with self._changed:
            self._changed.wait_for(lambda: self._version != seen or not self.job.running, PATIENCE)
            return self.job.describe() | {"version": self._version}, self.latest

    @property
    def _version(self) -> str:
        return f"{self.job.id}/{self._count}"
