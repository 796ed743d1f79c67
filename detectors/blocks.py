"""Spreads work over threads, block by block, with progress and a way to stop."""

import os
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from queue import SimpleQueue

from numba import config

from .progress import report_progress

Work = Callable[[int, int], object]

_outer_share: ContextVar[float | None] = ContextVar("outer_share", default=None)


class _Job:
    """Blocks that any thread may claim. Its owner never waits for a block that has not begun."""

    def __init__(self, work: Work, n: int, block: int) -> None:
        self.work: Work | None = work
        self.n = n
        self.block = block
        self.claimed = 0
        self.running = 0
        self.error: BaseException | None = None
        self.changed = threading.Condition(threading.Lock())

    def run_block(self) -> bool:
        """Run the next block, or return False if there is none."""
        with self.changed:
            work, start = self.work, self.claimed
            if work is None or start == self.n:
                return False
            self.claimed = stop = min(start + self.block, self.n)
            self.running += 1
        try:
            work(start, stop)
        except BaseException as error:
            self.work = None
            self.error = self.error or error
        finally:
            with self.changed:
                self.running -= 1
                self.changed.notify()
        return True

    def close(self) -> None:
        """Drop the blocks not begun, and wait for the rest: they write to the owner's arrays."""
        with self.changed:
            self.work = None
            self.changed.wait_for(lambda: not self.running)


class _Pool:
    """Threads that lend a hand. Unlike an executor's, they serve after the main thread ends."""

    def __init__(self) -> None:
        self.reset()

    def reset(self) -> None:
        self.jobs: SimpleQueue[_Job] = SimpleQueue()
        self.size = 0
        self.lock = threading.Lock()

    def offer(self, job: _Job, hands: int) -> None:
        with self.lock:
            while self.size < hands:
                threading.Thread(target=self._serve, name="oddsift-blocks", daemon=True).start()
                self.size += 1
        for _ in range(hands):
            self.jobs.put(job)

    def _serve(self) -> None:
        while True:
            job = self.jobs.get()
            # One block a turn, so that jobs share the threads.
            if job.run_block():
                self.jobs.put(job)


_pool = _Pool()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_pool.reset)


@contextmanager
def progress_at(share: float) -> Iterator[None]:
    """Report `share`, and have jobs inside repeat it in place of counting from 0 again."""
    outer = _outer_share.get()
    share = share if outer is None else outer
    report_progress(share)
    token = _outer_share.set(share)
    try:
        yield
    finally:
        _outer_share.reset(token)


def in_blocks(work: Work, n: int, block: int = 4096) -> None:
    """Call `work(start, stop)` for each block of `range(n)`, on up to NUMBA_NUM_THREADS threads.

    The calling thread works too, and reports progress between its blocks; a single block runs
    inline. If `work` or the watcher raises, no further block begins and the error is raised here.
    Blocks do not depend on the thread count. Choose `block` to take between 0.1 and 100 ms.
    """
    if n <= block:
        if n > 0:
            work(0, n)
        return
    job = _Job(work, n, block)
    # A nested job repeats its parent's share: it can be stopped, and the bar never runs backwards.
    outer = _outer_share.get()
    token = _outer_share.set(outer or 0.0)
    try:
        _pool.offer(job, min(config.NUMBA_NUM_THREADS - 1, (n - 1) // block))
        while job.run_block():
            share = job.claimed / n if outer is None else outer
            _outer_share.set(share)
            report_progress(share)
    finally:
        _outer_share.reset(token)
        job.close()
    if job.error:
        raise job.error
