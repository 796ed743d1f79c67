"""Counting the requests in progress, so that a shutdown can let them finish."""

import signal
import sys
import threading
import time
from collections.abc import Iterable
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

GRACE = 15
"""Seconds. Hosting platforms commonly kill a process 30 s after asking it to stop."""


class InFlight:
    def __init__(self) -> None:
        self._count = 0
        self._changed = threading.Condition()

    def __enter__(self) -> None:
        with self._changed:
            self._count += 1

    def __exit__(self, *_: object) -> None:
        with self._changed:
            self._count -= 1
            self._changed.notify_all()

    def wait(self) -> None:
        with self._changed:
            self._changed.wait_for(lambda: self._count == 0, GRACE)


class Draining:
    """A WSGI application that, told to stop, turns new requests away and finishes the others."""

    def __init__(self, application: WSGIApplication) -> None:
        self._application, self._in_flight, self._stopping = application, InFlight(), False

    def __call__(self, environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        with self._in_flight:
            if not self._stopping:
                return self._application(environ, start_response)
        start_response("503 Service Unavailable", [("Content-Type", "text/plain")])
        return [b"The server is restarting."]

    def stop(self, number: int, _: object) -> None:
        """A signal handler. The server's loop must run on meanwhile, to send the replies."""
        if self._stopping:
            sys.exit(0)
        self._stopping = True

        def signal_again() -> None:
            self._in_flight.wait()
            time.sleep(0.1)
            signal.raise_signal(number)

        threading.Thread(target=signal_again, daemon=True).start()
