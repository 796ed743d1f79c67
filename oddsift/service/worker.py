"""The worker process: one thread per connection, all served by one desk."""

import json
import logging
import os
import signal
import sys
import threading
from contextlib import suppress
from multiprocessing import AuthenticationError
from multiprocessing.connection import Connection, Listener
from typing import TYPE_CHECKING

from ..store.home import Home
from . import wire

if TYPE_CHECKING:
    from .desk import Desk


def _serve(connection: Connection, desk: "Desk") -> None:
    with connection, suppress(EOFError, OSError):
        while True:
            connection.send_bytes(wire.reply(connection.recv_bytes(), desk.dispatch))


def _end_with_parent(listener: Listener) -> None:
    # Not sys.stdin: a read in progress there would block the interpreter's own shutdown.
    os.read(0, 1)
    listener.close()
    os._exit(0)


def main() -> None:
    logging.basicConfig(format="oddsift worker: %(message)s")
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C reaches the server, which ends us.
    key = bytes.fromhex(sys.stdin.readline())
    listener = Listener(authkey=key, backlog=64)
    print(json.dumps(listener.address), flush=True)
    os.dup2(2, 1)
    threading.Thread(target=_end_with_parent, args=(listener,), daemon=True).start()
    # A key press must not wait 5 ms at every turn behind a replay or a job.
    sys.setswitchinterval(0.0005)

    from .desk import Desk  # Slow, so it comes after the parent has its answer.

    desk = Desk(Home.from_environment())
    desk.warm_up()
    while True:
        with suppress(AuthenticationError, EOFError, OSError):
            threading.Thread(target=_serve, args=(listener.accept(), desk), daemon=True).start()
