"""Announcing new events to another program."""

import json
import threading
from collections import deque
from http.client import HTTPConnection, HTTPException, HTTPSConnection
from typing import Any

from .access import webhook_parts

MOST_WAITING = 1000
_MOST_AT_ONCE = 100
_TIMEOUT = 10
_PAUSE, _LONGEST_PAUSE = 1.0, 60.0


class Webhook:
    """POSTs `about` with a list of `events`, at most once a second, from a thread of its own.

    A failed call is repeated. The stream never waits for it: past `MOST_WAITING`, the oldest events
    are dropped and counted. Redirects are not followed, as they could lead to any host.
    """

    def __init__(self, url: str, about: dict[str, Any]) -> None:
        self._parts, self._host, self._port = webhook_parts(url)
        self._about = about
        self.trouble, self.dropped = "", 0
        self.announced: dict[str, Any] | None = None
        """The last event that the receiver took."""
        self._waiting: deque[dict[str, Any]] = deque(maxlen=MOST_WAITING)
        self._sending: list[dict[str, Any]] = []
        self._changed = threading.Condition()
        self._closed = self._hurried = False
        threading.Thread(target=self._run, daemon=True).start()

    def announce(self, events: list[dict[str, Any]]) -> None:
        with self._changed:
            self.dropped += max(len(self._waiting) + len(events) - MOST_WAITING, 0)
            self._waiting += events
            self._changed.notify_all()

    def close(self, patience: float = 0) -> int:
        """Stop, after up to `patience` seconds of sending. Returns how many events went unsent."""
        with self._changed:
            self._hurried = True
            self._changed.notify_all()
            self._changed.wait_for(lambda: not (self._waiting or self._sending), patience)
            self._closed = True
            self._changed.notify_all()
            return len(self._waiting) + len(self._sending) + self.dropped

    def _run(self) -> None:
        pause = 0.0
        while True:
            with self._changed:
                self._changed.wait_for(
                    lambda: self._closed or (self._hurried and not self.trouble), pause
                )
                self._changed.wait_for(lambda: self._closed or self._waiting or self._sending)
                if self._closed:
                    return
                while self._waiting and len(self._sending) < _MOST_AT_ONCE:
                    self._sending.append(self._waiting.popleft())
            fault = self._post(self._sending)
            with self._changed:
                self.trouble = fault and f"The webhook {fault}; trying again."
                pause = min(max(2 * pause, _PAUSE), _LONGEST_PAUSE) if fault else _PAUSE
                if not fault:
                    self.announced, self._sending = self._sending[-1], []
                self._changed.notify_all()

    def _post(self, events: list[dict[str, Any]]) -> str:
        kind = HTTPSConnection if self._parts.scheme == "https" else HTTPConnection
        connection = kind(self._host, self._port, timeout=_TIMEOUT)
        target = (self._parts.path or "/") + (self._parts.query and f"?{self._parts.query}")
        body = json.dumps(self._about | {"events": events})
        try:
            connection.request("POST", target, body, {"Content-Type": "application/json"})
            status = connection.getresponse().status
            return "" if 200 <= status < 300 else f"answered {status}"
        except (OSError, HTTPException, UnicodeError) as error:
            return f"cannot be reached ({getattr(error, 'strerror', None) or error})"
        finally:
            connection.close()
