"""How much memory a worker may use before it closes idle reviews."""

import ctypes
import gc
import os
import sys
from contextlib import suppress
from pathlib import Path

import psutil
import pyarrow as pa

from ..errors import InputError


def memory_limit() -> int:
    """In bytes: ODDSIFT_MEMORY_MB, or half of what the machine or container has."""
    if given := os.environ.get("ODDSIFT_MEMORY_MB"):
        if not given.isdecimal():
            raise InputError("ODDSIFT_MEMORY_MB must be a whole number of megabytes.")
        return int(given) << 20
    total = psutil.virtual_memory().total
    with suppress(OSError, ValueError):
        total = min(total, int(Path("/sys/fs/cgroup/memory.max").read_text()))
    return total // 2


def memory_used() -> int:
    return psutil.Process().memory_info().rss


def give_back() -> None:
    """Return freed memory to the system, or `memory_used` would not show that it is free."""
    gc.collect()
    pa.default_memory_pool().release_unused()
    if sys.platform == "linux" and (trim := getattr(ctypes.CDLL(None), "malloc_trim", None)):
        trim(0)
