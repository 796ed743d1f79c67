"""The worker process: one thread per connection, all served by one desk."""

import json
import os
import signal
import sys
import threading
from contextlib import suppress
from multiprocessing import AuthenticationError
from multiprocessing.connection import Connection, Listener
from typing import TYPE_CHECKING

from ..collector import collect_rarely
from ..store.home import Home
from . import wire
from .logs import start_logging

if TYPE_CHECKING:
    from .desk import Desk
    from .units import Runner


def _serve(connection: Connection, desk: "Desk | Runner") -> None:
    with connection, suppress(EOFError, OSError):
        while True:
            connection.send_bytes(wire.reply(connection.recv_bytes(), desk.dispatch))


def _end_with_parent(listener: Listener) -> None:
    # Not sys.stdin: a read in progress there would block the interpreter's own shutdown.
    os.read(0, 1)
    listener.close()
    os._exit(0)


def _server_for(role: str) -> "Desk | Runner":
    # Not `lean.import_sklearn`: scikit-learn fails on one thread while another imports pandas.
    if role == "runner":
        from .units import Runner

        return Runner()
    from .desk import Desk

    return Desk(Home.from_environment())


def main(role: str) -> None:
    start_logging("worker", "warning")
    collect_rarely()
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C reaches the server, which ends us.
    key = bytes.fromhex(sys.stdin.readline())
    listener = Listener(authkey=key, backlog=64)
    print(json.dumps(listener.address), flush=True)
    os.dup2(2, 1)
    threading.Thread(target=_end_with_parent, args=(listener,), daemon=True).start()

    desk = _server_for(role)  # Slow, so it comes after the parent has its answer.
    desk.start()
    while True:
        with suppress(AuthenticationError, EOFError, OSError):
            threading.Thread(target=_serve, args=(listener.accept(), desk), daemon=True).start()
