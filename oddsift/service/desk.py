"""The worker's open reviews."""

import io
import threading
import time
from collections import OrderedDict
from dataclasses import asdict
from typing import Any

from ..errors import InputError, NotFoundError
from ..store.cache import Cache
from ..store.home import Home
from ..store.reviews import Record, Reviews
from ..store.schema import open_database
from ..streams.examples import EXAMPLES
from .analysis import rehearse
from .jobs import Job
from .offers import OFFERS
from .session import Session, Stores
from .settings import Settings

OPEN_CELLS = 100_000_000
OPEN_REVIEWS = 32
"""Past either bound, the least recently used idle reviews are closed. They reopen on demand."""


class Desk:
    def __init__(self, home: Home) -> None:
        engine = open_database(home.database)
        self._stores = Stores(home, engine, Reviews(engine), Cache(home.folder("cache")))
        self._sessions: OrderedDict[str, Session] = OrderedDict()
        self._lock = threading.Lock()
        home.sweep({summary.record.id for summary in self._stores.reviews.summaries()})

    def dispatch(self, method: str, arguments: dict[str, Any]) -> Any:
        offered: Any = (self.ask, self.start_import, self.start_example, self.abandon, self.delete)
        return {each.__name__: each for each in offered}[method](**arguments)

    def warm_up(self) -> None:
        """Load the compiled kernels while the analyst is still choosing a file."""
        Job("Warming up", rehearse).start()

    def ask(self, review_id: str, method: str, arguments: dict[str, Any]) -> Any:
        if method not in OFFERS:
            raise InputError(f"A review cannot {method!r}.")
        with self._lock:
            if review_id not in self._sessions:
                self._add(Session(self._stores, self._stores.reviews.get(review_id)))
            self._sessions.move_to_end(review_id)
            session = self._sessions[review_id]
        return OFFERS[method](session, **arguments)

    def start_import(self, review_id: str, file_name: str, reading: dict[str, Any]) -> None:
        settings = asdict(Settings().changed({"reading": reading}))
        if not self._stores.home.file_of(review_id).exists():
            raise NotFoundError("The upload did not arrive. Drop the file again.")
        with self._lock:
            if review_id not in self._sessions and review_id not in self._stores.reviews:
                record = Record(review_id, file_name, file_name, 0, 0, settings, time.time())
                self._add(Session(self._stores, record, stored=False))

    def start_example(self, name: str) -> str:
        if name not in EXAMPLES:
            raise InputError(f"There is no example {name!r}.")
        example = EXAMPLES[name]
        review_id = self._stores.home.receive(io.BytesIO(example.csv()))
        self.start_import(review_id, example.file_name, {})
        return review_id

    def abandon(self, review_id: str) -> None:
        """Drop an upload, unless it has become a review."""
        if session := self._sessions.get(review_id):
            session.cancel()
        if review_id not in self._stores.reviews:
            self.delete(review_id)

    def delete(self, review_id: str) -> None:
        with self._lock:
            if session := self._sessions.pop(review_id, None):
                session.close()
            self._stores.reviews.delete(review_id)
        self._stores.home.remove_files(review_id)
        self._stores.cache.forget(review_id)

    def _add(self, new: Session) -> None:
        for session in list(self._sessions.values()):
            cells = sum(each.cells for each in self._sessions.values())
            if session.idle and (cells > OPEN_CELLS or len(self._sessions) >= OPEN_REVIEWS):
                self._sessions.pop(session.id).close()
        self._sessions[new.id] = new
