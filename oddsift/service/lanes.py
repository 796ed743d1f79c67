"""Background work whose partial results a page follows."""

import threading
from collections.abc import Callable, Iterator
from contextvars import copy_context
from typing import Any, Generic, TypeVar

from oddsift.detectors import report_progress, watch_progress

from .jobs import Job
from .session import PATIENCE, Facet

T = TypeVar("T")


class Lane(Generic[T]):
    """Runs through `steps(first)` on a job, and holds the `latest` result. `key` names the work.

    Whenever the work reports progress, it waits for whoever holds `priority`: answers come first.
    """

    def __init__(
        self,
        title: str,
        key: str,
        first: T,
        steps: Callable[[T], Iterator[T]],
        priority: threading.Condition,
    ) -> None:
        self.key, self.latest, self._steps, self._priority = key, first, steps, priority
        self._count = 0
        self._changed = threading.Condition()
        self.job = Job(title, self._work)
        self.job.start()

    def _work(self) -> None:
        watched = copy_context()

        def give_way(share: float, stage: str | None) -> None:
            with self._priority:
                pass
            watched.run(report_progress, share, stage)

        with watch_progress(give_way):
            self._follow()

    def _follow(self) -> None:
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


class LaneFacet(Facet, Generic[T]):
    """A session's one lane of some kind."""

    lane: Lane[T] | None = None

    @property
    def idle(self) -> bool:  # type: ignore[override]
        return not (self.lane and self.lane.job.running)

    def close(self) -> None:
        if self.lane:
            self.lane.cancel()

    def run(self, lane: Lane[T]) -> None:
        before, self.lane = self.lane, lane
        if before:
            before.cancel()
