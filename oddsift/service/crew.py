"""Spreading units of work over a team's workers."""

import threading
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ..errors import UnavailableError
from ..store.home import Home
from . import wire

if TYPE_CHECKING:
    from .remote import RemoteWorkers

_PAUSES = (0.5, 2, 8)
"""Seconds before each further attempt at a unit whose worker, or Redis, was lost."""


class Crew:
    def __init__(self, workers: "RemoteWorkers") -> None:
        self._workers = workers
        self._busy: Counter[int] = Counter()
        self._lock = threading.Lock()

    @property
    def size(self) -> int:
        return len(self._workers.placements.workers())

    @contextmanager
    def threads(self) -> Iterator[ThreadPoolExecutor]:
        """As many as keep every worker busy. Units that have not begun end with the block."""
        pool = ThreadPoolExecutor(max(self.size, 1))
        try:
            yield pool
        finally:
            pool.shutdown(wait=False, cancel_futures=True)

    def perform(self, unit: str, files: dict[str, list[str]], **arguments: Any) -> Any:
        """Call a function of `units` on a free worker. `files` become paths, from their ids."""
        message = wire.request("perform", {"unit": unit, "files": files, "arguments": arguments})
        for pause in _PAUSES:
            try:
                return self._attempt(message)
            except UnavailableError:
                time.sleep(pause)
        return self._attempt(message)

    def _attempt(self, message: bytes) -> Any:
        if not (alive := self._workers.placements.workers()):
            raise UnavailableError("No worker is running just now.")
        with self._lock:
            self._busy[worker := min(alive, key=self._busy.__getitem__)] += 1
        try:
            return wire.result(self._workers.exchange(worker, message))
        finally:
            with self._lock:
                self._busy[worker] -= 1

    def grid(self, home: Home, jobs: Sequence[dict[str, Any]]) -> Iterator[dict[str, Any]]:
        """Each job's result as it ends, for `run_grid`. The workers have the files meanwhile."""
        ids = {}
        try:
            for file in {job["file"] for job in jobs}:
                with Path(file).open("rb") as stream:
                    ids[file] = home.receive(stream)
            with self.threads() as pool:
                tasks = [
                    pool.submit(self.perform, "grid_job", {"table": [ids[job["file"]]]}, job=job)
                    for job in jobs
                ]
                yield from (task.result() for task in as_completed(tasks))
        finally:
            for file_id in ids.values():
                home.remove_files(file_id)
