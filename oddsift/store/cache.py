"""Recomputable results on disk. A missing or damaged one is only a slower start."""

import io
import json
import logging
import shutil
import sqlite3
import zlib
from contextlib import suppress
from functools import cache
from hashlib import blake2b
from pathlib import Path
from typing import Any

import diskcache
import numpy as np
from diskcache.core import MODE_PICKLE

import oddsift.detectors

from ..memo import Memo

SIZE_LIMIT = 4 << 30

_FAULTS = (OSError, sqlite3.Error, ValueError, diskcache.Timeout)
_log = logging.getLogger(__name__)


class _BytesOnly(diskcache.Disk):
    """diskcache unpickles whatever its folder tells it to (CVE-2025-69872); this never does."""

    def get(self, key: Any, raw: bool) -> Any:
        if not raw:
            raise ValueError("The cache holds a pickled key.")
        return super().get(key, raw)

    def fetch(self, mode: int, filename: str, value: Any, read: bool) -> Any:
        if mode == MODE_PICKLE:
            raise ValueError("The cache holds a pickled value.")
        return super().fetch(mode, filename, value, read)


class Cache:
    def __init__(self, folder: Path) -> None:
        try:
            self._disk = self._open(folder)
        except _FAULTS:
            _log.warning("The cache is damaged; starting a new one.")
            shutil.rmtree(folder)
            folder.mkdir(0o700)
            self._disk = self._open(folder)

    @staticmethod
    def _open(folder: Path) -> diskcache.Cache:
        return diskcache.Cache(
            str(folder),
            timeout=1,
            disk=_BytesOnly,
            size_limit=SIZE_LIMIT,
            tag_index=True,
            sqlite_secure_delete=1,
        )

    def get(self, key: str) -> bytes | None:
        with suppress(*_FAULTS):
            stored = self._disk.get(key)
            if isinstance(stored, bytes) and stored[-4:] == _checksum(memoryview(stored)[:-4]):
                return stored[:-4]
        return None

    def set(self, review_id: str, key: str, value: bytes) -> None:
        with suppress(*_FAULTS):
            self._disk.set(key, value + _checksum(value), tag=review_id)

    def reviews(self) -> frozenset[str]:
        """The reviews that have something here, if their keys start as `DiskMemo`'s do."""
        with suppress(*_FAULTS):
            return frozenset(str(key).partition("/")[0] for key in self._disk)
        return frozenset()

    def forget(self, review_id: str) -> None:
        with suppress(*_FAULTS):
            self._disk.evict(review_id, retry=True)


def _checksum(value: bytes | memoryview) -> bytes:
    return zlib.crc32(value).to_bytes(4)


@cache
def _code_stamp() -> list[tuple[int, int]]:
    folders = (Path(__file__).parents[1], Path(oddsift.detectors.__file__).parent)
    files = sorted(path for folder in folders for path in folder.rglob("*.py"))
    return [(stat.st_size, stat.st_mtime_ns) for stat in map(Path.stat, files)]


def cache_scope(depends_on: object) -> str:
    """A name for results that hold as long as `depends_on` and our own code stay the same."""
    text = json.dumps([depends_on, _code_stamp()], sort_keys=True)
    return blake2b(text.encode(), digest_size=12).hexdigest()


class DiskMemo(Memo[np.ndarray]):
    """One review's arrays, under a `scope` that names everything they depend on."""

    def __init__(self, cache: Cache, review_id: str, scope: str) -> None:
        self._cache, self._review_id, self._prefix = cache, review_id, f"{review_id}/{scope}/"

    def get(self, key: str) -> np.ndarray | None:
        stored = self._cache.get(self._prefix + key)
        return None if stored is None else np.load(io.BytesIO(stored), allow_pickle=False)

    def set(self, key: str, value: np.ndarray) -> None:
        buffer = io.BytesIO()
        np.save(buffer, value, allow_pickle=False)
        self._cache.set(self._review_id, self._prefix + key, buffer.getvalue())
