"""The source that other programs send rows to, as the bodies of HTTP requests."""

import codecs
import json
import threading
from collections import deque
from concurrent.futures import Future
from functools import partial
from hashlib import blake2b

from ..errors import InputError, UnavailableError
from ..tables import TextOptions
from .lines import Lines
from .records import read_messages
from .source import WAIT, Delivery, Source

MOST_WAITING_ROWS = 100_000
MOST_WAITING_SENDERS = 8
"""Each holds one of the web server's threads, and the page needs some too."""
MOST_KEYS = 1000
_STOPPED = "The stream stopped before these rows were stored. Send them again."


def _parsed(body: bytes) -> Delivery:
    delivery, body = Delivery(), body.removeprefix(codecs.BOM_UTF8)
    try:
        json.loads(body)
    except (ValueError, RecursionError):
        if body.lstrip().startswith((b"{", b"[")):
            read_messages(filter(bytes.strip, body.splitlines()), delivery)
        else:
            Lines(TextOptions(header=True)).feed(body, delivery, last=True)
    else:
        read_messages([body], delivery)
    if not delivery.rows and not delivery.malformed:
        delivery.reject(body, "holds no rows: send JSON records, or CSV with a header")
    return delivery


class Posted(Source):
    """A sender waits until its rows are stored, and is turned away if too many are waiting.

    The `position` holds fingerprints of the last requests that had a key. It is stored with their
    rows, so a request that is sent again counts once, even across a restart.
    """

    def __init__(self, position: list[str] | None = None) -> None:
        self._changed = threading.Condition()
        self._known = deque(position or (), maxlen=MOST_KEYS)
        self._waiting: list[tuple[Delivery, str, Future[None]]] = []
        self._unanswered: set[Future[None]] = set()
        self._closed = False

    def post(self, body: bytes, key: str = "") -> Delivery:
        """Hand over JSON, JSON Lines or CSV with a header. Returns once the rows are safe."""
        sent, stored = _parsed(body), Future[None]()
        # With the body in it, a key that is reused by mistake loses no rows.
        mark = key and blake2b(repr(key).encode() + body, digest_size=8).hexdigest()
        if sent.rows > MOST_WAITING_ROWS:
            raise InputError(f"Send at most {MOST_WAITING_ROWS:,} rows at once.")
        with self._changed:
            if self._closed:
                raise UnavailableError(_STOPPED)
            crowded = len(self._unanswered) >= MOST_WAITING_SENDERS
            if crowded or self.backlog + sent.rows > MOST_WAITING_ROWS:
                raise UnavailableError("The stream is behind. Send these rows again in a moment.")
            self._waiting.append((sent, mark, stored))
            self._unanswered.add(stored)
            self.backlog += sent.rows
            self._changed.notify()
        stored.result()
        return sent

    def read(self) -> Delivery | None:
        with self._changed:
            if not self._changed.wait_for(lambda: self._waiting, WAIT):
                return None
            taken, self._waiting, self.backlog = self._waiting, [], 0
        delivery = Delivery()
        for sent, mark, stored in taken:
            delivery.receipts.append(partial(self._answer, stored))
            if mark in self._known:
                continue
            if mark:
                self._known.append(mark)
                delivery.position = list(self._known)
            delivery.parts += sent.parts
            delivery.absent |= sent.absent
            delivery.malformed += sent.malformed
            delivery.examples += sent.examples
        return delivery

    def _answer(self, stored: Future[None]) -> None:
        with self._changed:
            self._unanswered.discard(stored)
        stored.set_result(None)

    def close(self) -> None:
        with self._changed:
            self._closed = True
            while self._unanswered:
                self._unanswered.pop().set_exception(UnavailableError(_STOPPED))
