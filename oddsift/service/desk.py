"""The worker's open reviews."""

import inspect
import io
import logging
import shutil
import sys
import tempfile
import threading
import time
from collections.abc import Callable
from dataclasses import asdict
from functools import cache
from pathlib import Path
from typing import Any

from ..errors import InputError, UnavailableError
from ..store.cache import Cache
from ..store.home import ABANDONED_AFTER, Home, new_id
from ..store.owners import Owners
from ..store.reviews import Record, Reviews
from ..streams.examples import EXAMPLES
from . import memory
from .analysis import rehearse
from .crew import Crew
from .jobs import Job
from .live.creating import create_stream
from .live.offers import STREAM_OFFERS
from .live.session import StreamSession
from .offers import OFFERS
from .session import Session
from .settings import Settings
from .stores import Stores

IN_USE = 10
"""Seconds after its last request for which a review is never closed, whatever the memory."""
UNUSED = 12 * 3600
"""Seconds after which an idle review is closed even if memory is plentiful."""
_TIDY_EVERY = 2
_SWEEP_EVERY = 60
_log = logging.getLogger(__name__)


@cache
def _takes_author(offer: Callable[..., Any]) -> bool:
    return "author" in inspect.signature(offer).parameters


def _signed(offer: Callable[..., Any], arguments: dict[str, Any], author: str) -> dict[str, Any]:
    return arguments | {"author": author} if _takes_author(offer) else arguments


class Custody:
    """Which reviews a desk may open. The only worker may open them all."""

    crew: Crew | None = None

    def holds(self, review_id: str) -> bool:
        return True

    def release(self, review_id: str) -> None:
        pass


class Desk:
    def __init__(self, home: Home, custody: Custody | None = None) -> None:
        engine = home.engine
        self._custody = custody = custody or Custody()
        cache = Cache(home.folder("cache"))
        self._stores = Stores(home, engine, Reviews(engine), cache, custody.crew)
        self._memory_limit = memory.memory_limit()
        self._sessions: dict[str, Session] = {}
        self._used: dict[str, float] = {}
        self._lock = threading.Lock()

    def dispatch(self, method: str, arguments: dict[str, Any]) -> Any:
        offered: Any = (self.ask, self.start_import, self.start_example, self.abandon, self.delete)
        offered += (self.download, self.ping, self.start_stream)
        return {each.__name__: each for each in offered}[method](**arguments)

    def start(self) -> None:
        # A key press must not wait 5 ms at every turn behind a replay or a job.
        sys.setswitchinterval(0.0005)
        # Load the compiled kernels while the analyst is still choosing a file.
        Job("Warming up", rehearse).start()
        threading.Thread(target=self._keep_tidy, daemon=True).start()

    def ping(self) -> None:
        pass

    def ask(self, review_id: str, method: str, arguments: dict[str, Any], author: str) -> Any:
        with self._lock:
            if review_id not in self._sessions:
                self._check_custody(review_id)
                record = self._stores.reviews.get(review_id)
                kind = StreamSession if record.is_stream else Session
                self._add(kind(self._stores, record))
            self._used[review_id] = time.monotonic()
            session = self._sessions[review_id]
        live = isinstance(session, StreamSession)
        if not (offer := (STREAM_OFFERS if live else OFFERS).get(method)):
            raise InputError(f"A {'stream' if live else 'review'} cannot {method!r}.")
        return offer(session, **_signed(offer, arguments, author))

    def download(self, review_id: str, method: str, arguments: dict[str, Any], author: str) -> str:
        """Attach to the review the file that an offer writes to `path`, and return its id."""
        home, opening = self._stores.home, True
        while opening:  # As after a restart, when the page looks as ready as before.
            status = self.ask(review_id, "status", {"wait": True}, author)
            opening = not status["ready"] and status["job"]["state"] == "running"
        with tempfile.TemporaryDirectory(prefix=review_id, dir=home.folder("downloads")) as folder:
            path = Path(folder, "file")
            self.ask(review_id, method, arguments | {"path": str(path)}, author)
            home.keep(path, review_id, file_id := new_id())
        return file_id

    def start_import(self, review_id: str, file_name: str, reading: dict[str, Any]) -> None:
        settings = asdict(Settings().changed({"reading": reading}))
        self._stores.home.upload(review_id, ())
        with self._lock:
            if review_id not in self._sessions and review_id not in self._stores.reviews:
                self._check_custody(review_id)
                record = Record(review_id, file_name, file_name, 0, 0, settings, time.time())
                self._add(Session(self._stores, record, stored=False))

    def start_example(self, review_id: str, name: str) -> None:
        if name not in EXAMPLES:
            raise InputError(f"There is no example {name!r}.")
        example = EXAMPLES[name]
        self._stores.home.receive(io.BytesIO(example.csv()), review_id)
        self.start_import(review_id, example.file_name, {})

    def start_stream(self, review_id: str, name: str, changes: dict[str, Any]) -> None:
        create_stream(self._stores, review_id, name, changes)
        self.ask(review_id, "wake", {}, "")

    def abandon(self, review_id: str) -> None:
        """Drop an upload, unless it has become a review."""
        if session := self._sessions.get(review_id):
            session.cancel()
        if review_id not in self._stores.reviews:
            self.delete(review_id)

    def delete(self, review_id: str) -> None:
        with self._lock:
            self._close(review_id)
            self._stores.reviews.delete(review_id)
            self._custody.release(review_id)
        self._stores.home.remove_files(review_id)
        self._stores.cache.forget(review_id)
        Owners(self._stores.engine).forget(review_id)

    def close_all(self) -> None:
        with self._lock:
            for review_id in list(self._sessions):
                self._close(review_id)

    def _check_custody(self, review_id: str) -> None:
        if not self._custody.holds(review_id):
            raise UnavailableError("The review has just moved to another worker.")

    def _add(self, new: Session) -> None:
        self._sessions[new.id], self._used[new.id] = new, time.monotonic()
        _log.info("Review %s is open.", new.id)

    def _close(self, review_id: str) -> None:
        if session := self._sessions.pop(review_id, None):
            del self._used[review_id]
            session.close()
            _log.info("Review %s is closed.", review_id)

    def evict(self) -> None:
        """Close idle reviews, the least recently used first. They reopen on demand."""
        while True:
            unused = IN_USE if memory.memory_used() > self._memory_limit else UNUSED
            with self._lock:
                idle = [key for key, session in self._sessions.items() if session.idle]
                oldest = min(idle, key=self._used.__getitem__, default=None)
                if oldest is None or time.monotonic() - self._used[oldest] < unused:
                    return
                self._close(oldest)
                self._custody.release(oldest)
            memory.give_back()

    def sweep(self) -> None:
        """Remove abandoned uploads, and what a deletion left here or was cut short of removing."""
        stores = self._stores
        cached, drafts = stores.cache.reviews(), list(stores.home.folder("downloads").iterdir())
        keep = set(self._sessions) | stores.reviews.ids()
        stores.home.sweep(keep)
        Owners(stores.engine).sweep(time.time() - 2 * ABANDONED_AFTER)
        for folder in drafts:
            if folder.name[:16] not in keep:
                shutil.rmtree(folder, ignore_errors=True)
        for review_id in cached - keep:
            stores.cache.forget(review_id)

    def _keep_tidy(self) -> None:
        swept = -float("inf")
        while True:
            try:
                self.evict()
                if time.monotonic() - swept > _SWEEP_EVERY:
                    swept = time.monotonic()
                    self.sweep()
            except (UnavailableError, OSError) as error:
                _log.warning("Tidying up must wait: %s", error)
            time.sleep(_TIDY_EVERY)
