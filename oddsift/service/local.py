"""The worker as a child process, started on first use and again whenever it has died."""

import json
import os
import secrets
import subprocess
import sys
import threading
from multiprocessing import AuthenticationError
from multiprocessing.connection import Client, Connection
from pathlib import Path
from queue import Empty, SimpleQueue
from typing import Any

from ..errors import UnavailableError
from ..store.home import Home
from . import wire


class _Process:
    """One run of the worker, and the idle connections to it."""

    def __init__(self, home: Home, role: str) -> None:
        self._key = secrets.token_bytes(32)
        self._idle: SimpleQueue[Connection] = SimpleQueue()
        # The path finds this very copy of oddsift, installed or not; -P keeps the working
        # folder's files from shadowing modules.
        start = f"import sys; sys.path.append({str(Path(__file__).parents[2])!r}); "
        start += f"from oddsift.service.worker import main; main({role!r})"
        self.child = subprocess.Popen(
            [sys.executable, "-P", "-c", start],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=os.environ | {"ODDSIFT_HOME": str(home.root), "DATABASE_URL": "", "REDIS_URL": ""},
        )
        assert self.child.stdin
        assert self.child.stdout
        # Standard input then stays open: the worker ends when it closes, so it is never orphaned.
        self.child.stdin.write(self._key.hex().encode() + b"\n")
        self.child.stdin.flush()
        with self.child.stdout:
            self._address = json.loads(self.child.stdout.readline() or "null")

    def exchange(self, message: bytes) -> bytes:
        if self._address is None:
            raise EOFError
        try:
            connection = self._idle.get_nowait()
        except Empty:
            connection = Client(self._address, authkey=self._key)
        connection.send_bytes(message)
        reply = connection.recv_bytes()
        self._idle.put(connection)
        return reply

    def stop(self) -> None:
        assert self.child.stdin
        self.child.stdin.close()
        self.child.wait()


class LocalWorker:
    """Its `role` is to be a `desk`, or a `runner` of units of work."""

    def __init__(self, home: Home, role: str = "desk") -> None:
        self._home, self._role = home, role
        self._lock = threading.Lock()
        self._process: _Process | None = None

    def start(self) -> _Process:
        with self._lock:
            if self._process is None or self._process.child.poll() is not None:
                self._process = _Process(self._home, self._role)
            return self._process

    def call(self, method: str, /, **arguments: Any) -> Any:
        try:
            reply = self.start().exchange(wire.request(method, arguments))
        except (EOFError, OSError, AuthenticationError) as error:
            raise UnavailableError("The worker stopped and is starting again.") from error
        return wire.result(reply)

    def count(self) -> int:
        self.call("ping")
        return 1

    def close(self) -> None:
        with self._lock:
            if self._process:
                self._process.stop()
