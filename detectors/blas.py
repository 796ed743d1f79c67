"""Keeps NumPy's linear algebra on one thread.

On small matrices its threads gain nothing, wait tens of milliseconds for each other on a busy
machine, and can change the last bits of a result.
"""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

from threadpoolctl import ThreadpoolController

_lock = threading.Lock()
_users: list[Any] = []
"""The one limit in force, once for each block that needs it: the setting is process-wide."""


@cache
def _libraries() -> Any:
    return ThreadpoolController().select(user_api="blas")


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """Also a decorator. The setting is restored when the last of any overlapping blocks ends."""
    with _lock:
        _users.append(_users[0] if _users else _libraries().limit(limits=1))
    try:
        yield
    finally:
        with _lock:
            limit = _users.pop()
            if not _users:
                limit.restore_original_limits()
