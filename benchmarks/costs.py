"""The time and peak memory of a call, or of a process."""

import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import NamedTuple

import psutil


class Cost(NamedTuple):
    seconds: float
    gigabytes: float


def cost_of(work: Callable[[], object], pid: int | None = None) -> Cost:
    """Memory is sampled: the system's own peak cannot be reset, and a child inherits it."""
    process, done, sizes = psutil.Process(pid), threading.Event(), [0]

    def sample() -> None:
        with suppress(psutil.NoSuchProcess):
            sizes.append(process.memory_info().rss)

    def watch() -> None:
        while not done.wait(0.01):
            sample()

    threading.Thread(target=watch).start()
    try:
        start = time.perf_counter()
        work()
        seconds = time.perf_counter() - start
    finally:
        done.set()
    sample()
    return Cost(seconds, max(sizes) / 2**30)


def run_python(*arguments: object, environment: Mapping[str, str] | None = None) -> Cost:
    """A new process, whose output goes to a temporary file."""
    command = [sys.executable, *map(str, arguments)]
    with tempfile.TemporaryFile() as out, tempfile.TemporaryFile() as notes:
        child = subprocess.Popen(command, stdout=out, stderr=notes, env=environment)
        cost = cost_of(child.wait, child.pid)
        if child.returncode:
            notes.seek(0)
            raise RuntimeError(f"{command} failed: {notes.read()[-2000:].decode(errors='replace')}")
    return cost
