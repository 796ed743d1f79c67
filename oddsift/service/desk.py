"""The worker's open reviews."""

import inspect
import io
import tempfile
import threading
import time
from collections import OrderedDict
from collections.abc import Callable
from dataclasses import asdict
from functools import cache
from pathlib import Path
from typing import Any

from ..errors import InputError, NotFoundError
from ..store.cache import Cache
from ..store.home import Home, new_id
from ..store.owners import Owners
from ..store.reviews import Record, Reviews
from ..streams.examples import EXAMPLES
from .analysis import rehearse
from .jobs import Job
from .offers import OFFERS
from .session import Session, Stores
from .settings import Settings

OPEN_CELLS = 100_000_000
OPEN_REVIEWS = 32
"""Past either bound, the least recently used idle reviews are closed. They reopen on demand."""


@cache
def _takes_author(offer: Callable[..., Any]) -> bool:
    return "author" in inspect.signature(offer).parameters


def _signed(offer: Callable[..., Any], arguments: dict[str, Any], author: str) -> dict[str, Any]:
    return arguments | {"author": author} if _takes_author(offer) else arguments


class Desk:
    def __init__(self, home: Home) -> None:
        engine = home.engine
        self._stores = Stores(home, engine, Reviews(engine), Cache(home.folder("cache")))
        self._sessions: OrderedDict[str, Session] = OrderedDict()
        self._lock = threading.Lock()
        home.sweep({summary.record.id for summary in self._stores.reviews.summaries()})

    def dispatch(self, method: str, arguments: dict[str, Any]) -> Any:
        offered: Any = (self.ask, self.start_import, self.start_example, self.abandon, self.delete)
        offered += (self.download,)
        return {each.__name__: each for each in offered}[method](**arguments)

    def warm_up(self) -> None:
        """Load the compiled kernels while the analyst is still choosing a file."""
        Job("Warming up", rehearse).start()

    def ask(self, review_id: str, method: str, arguments: dict[str, Any], author: str) -> Any:
        if method not in OFFERS:
            raise InputError(f"A review cannot {method!r}.")
        with self._lock:
            if review_id not in self._sessions:
                self._add(Session(self._stores, self._stores.reviews.get(review_id)))
            self._sessions.move_to_end(review_id)
            session = self._sessions[review_id]
        return OFFERS[method](session, **_signed(OFFERS[method], arguments, author))

    def download(self, review_id: str, method: str, arguments: dict[str, Any], author: str) -> str:
        """Attach to the review the file that an offer writes to `path`, and return its id."""
        home = self._stores.home
        with tempfile.TemporaryDirectory(prefix=review_id, dir=home.folder("downloads")) as folder:
            path = Path(folder, "file")
            self.ask(review_id, method, arguments | {"path": str(path)}, author)
            home.keep(path, review_id, file_id := new_id())
        return file_id

    def start_import(self, review_id: str, file_name: str, reading: dict[str, Any]) -> None:
        settings = asdict(Settings().changed({"reading": reading}))
        if not self._stores.home.file_of(review_id).exists():
            raise NotFoundError("The upload did not arrive. Drop the file again.")
        with self._lock:
            if review_id not in self._sessions and review_id not in self._stores.reviews:
                record = Record(review_id, file_name, file_name, 0, 0, settings, time.time())
                self._add(Session(self._stores, record, stored=False))

    def start_example(self, review_id: str, name: str) -> None:
        if name not in EXAMPLES:
            raise InputError(f"There is no example {name!r}.")
        example = EXAMPLES[name]
        self._stores.home.receive(io.BytesIO(example.csv()), review_id)
        self.start_import(review_id, example.file_name, {})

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
        Owners(self._stores.engine).forget(review_id)

    def _add(self, new: Session) -> None:
        for session in list(self._sessions.values()):
            cells = sum(each.cells for each in self._sessions.values())
            if session.idle and (cells > OPEN_CELLS or len(self._sessions) >= OPEN_REVIEWS):
                self._sessions.pop(session.id).close()
        self._sessions[new.id] = new
