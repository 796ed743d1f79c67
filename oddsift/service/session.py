"""One open review in the worker."""

import threading
from dataclasses import asdict, dataclass
from typing import Any

import sqlalchemy as sa

from oddsift.detectors import report_progress

from .. import catalog
from ..errors import InputError, UnavailableError
from ..review.results import Results
from ..store.cache import Cache, DiskMemo
from ..store.home import Home
from ..store.log import Log
from ..store.reviews import Record, Reviews
from ..tables import Table, read_table
from . import cards, frames
from .analysis import Analysis, analyse, cache_scope
from .jobs import Job
from .ledger import Ledger, checked_rows
from .replay import Replay
from .settings import Settings

PATIENCE = 0.25
"""Seconds that a request waits for a change before it reports that there is none yet."""
MAX_PAGE = 500


@dataclass(frozen=True)
class Stores:
    home: Home
    engine: sa.Engine
    reviews: Reviews
    cache: Cache


class Session:
    """Holds nothing that the file, the settings and the log cannot rebuild.

    Without a `record` the file is a new upload, which becomes a review once it has been ranked.
    A job builds its models without the lock, so the old ones take answers until it is done.
    """

    OFFERED = frozenset(
        {"status", "configure", "cancel", "answer", "card", "ranked", "frame", "replay", "export"}
    )

    def __init__(
        self, stores: Stores, review_id: str, file_name: str, record: Record | None = None
    ) -> None:
        self.id, self._stores, self._file_name = review_id, stores, file_name
        self._stored = record is not None
        self._settings = self._wanted = Settings(**record.settings) if record else Settings()
        self._changed = threading.Condition()
        self._ledger = Ledger(Log(stores.engine, review_id))
        self._table: Table | None = None
        self._whole: Analysis | None = None
        self._replay: Replay | None = None
        self._start(f"Opening {file_name}", self._build)

    @property
    def cells(self) -> int:
        return len(self._table) * len(self._table.names) if self._table else 0

    @property
    def idle(self) -> bool:
        return not self._job.running and not (self._replay and self._replay.playing)

    def close(self) -> None:
        with self._changed:
            self._job.cancel()
            self._stop_replay()

    def status(self, wait: bool = False) -> dict[str, Any]:
        if wait:
            self._job.wait(PATIENCE)
        with self._changed:
            whole, table = self._whole, self._table
            return {
                "job": self._job.describe(),
                "ready": whole is not None,
                "version": whole and whole.id,
                "settings": asdict(self._wanted if self._job.running else self._settings),
                "columns": table.names[: cards.MAX_FIELDS] if table else [],
                "notes": whole.review.notes if whole else [],
                "replay": self._replay and self._replay.describe(),
            }

    def configure(self, changes: dict[str, Any]) -> dict[str, Any]:
        """Change settings. Those that need a new model apply, and are stored, once it is ready."""
        with self._changed:
            self._wanted = (self._wanted if self._job.running else self._settings).changed(changes)
            if self._whole and self._wanted.model == self._settings.model:
                self._job.cancel()
                self._commit(self._wanted)
            elif not self._job.running or self._wanted.model != self._building.model:
                self._job.cancel()
                title = catalog.entry("detector", self._wanted.detector).title
                self._start(f"Ranking with {title}", self._build)
        return self.status(wait=True)

    def cancel(self) -> dict[str, Any]:
        with self._changed:
            self._job.cancel()
        return self.status()

    def answer(self, events: list[Any], showing: int | None, author: str) -> dict[str, Any]:
        """Store `events`, then say what comes next, given that row `showing` is on screen."""
        with self._changed:
            self._changed.wait_for(lambda: self._whole or (events and self._table), PATIENCE)
            if events:
                if self._table is None:
                    raise UnavailableError(self._job.error or "The table is still loading.")
                self._ledger.record(events, self._table, author)
            undone = self._ledger.catch_up()
            if self._whole is None:
                return {"labels": len(self._ledger.history.labels)}
            whole, view = self._current()
            if events and events[-1].get("undo") and undone:
                showing = undone[0]
            elif showing is not None:
                checked_rows([showing], whole.review.held.table)
            return cards.progress(whole.review) | cards.upcoming(whole, view, showing)

    def card(self, row: int) -> dict[str, Any]:
        with self._changed:
            whole, view = self._current()
            checked_rows([row], whole.review.held.table)
            return cards.cards([row], whole, view)[0]

    def ranked(self, start: int, stop: int) -> dict[str, Any]:
        with self._changed:
            review = self._current()[0].review
            start = max(start, 0)
            rows = cards.ranked_rows(review, start, min(max(stop, start), start + MAX_PAGE))
            return {"rowData": rows, "rowCount": len(review.rows)}

    def frame(self, version: int) -> bytes:
        """The map. While a replay plays, this waits for a newer one than `version`."""
        with self._changed:
            self._changed.wait_for(
                lambda: (
                    not (self._replay and self._replay.playing)
                    or self._replay.analysis.version != version
                ),
                PATIENCE,
            )
            whole, view = self._current()
            asker = self._settings.model, self._settings.strategy, self._replay and view.id
            extra = {
                # The card on screen is swapped when this changes, so a mere restart must keep it.
                "view": str(asker),
                "replay": self._replay and self._replay.describe(),
                "total": len(whole.review.rows),
            }
            return frames.frame(view, version, extra)

    def replay(self, action: str) -> dict[str, Any]:
        """`play`, `pause`, `step`, or `stop` to return to the whole table."""
        if action not in ("play", "pause", "step", "stop"):
            raise InputError(f"A replay cannot {action!r}.")
        with self._changed:
            self._current()
            replay = self._replay
            if action == "stop":
                self._stop_replay()
            elif replay and (action == "pause" or not replay.ended):
                getattr(replay, action)()
            elif action != "pause" and not self._job.running:
                self._wanted = self._settings
                self._start("Starting the replay", lambda: self._begin_replay(action == "play"))
        return self.status(wait=True)

    def export(self, path: str) -> None:
        with self._changed:
            results = Results(self._current()[0].review, labels=True)
        results.save(path)

    def _current(self) -> tuple[Analysis, Analysis]:
        """The whole table and what is on screen, both taught every stored answer."""
        if self._whole is None or self._table is None:
            raise UnavailableError(self._job.error or "The review is still being prepared.")
        view = self._replay.analysis if self._replay else self._whole
        self._ledger.catch_up()
        for analysis in (self._whole, view):
            analysis.review.adopt(self._ledger.history, self._table)
        return self._whole, view

    def _start(self, title: str, work: Any) -> None:
        self._building = self._wanted
        self._job = Job(title, work)
        self._job.start()

    def _build(self) -> None:
        with self._changed:
            settings = self._building
        report_progress(0, "Reading the file")
        path = self._stores.home.file_of(self.id)
        table = self._table or read_table(path, name=self._file_name)
        with self._changed:
            self._table = table
            self._ledger.catch_up()
            history = self._ledger.history
            self._changed.notify_all()
        memo = DiskMemo(self._stores.cache, self.id, cache_scope(settings.model))
        whole = analyse(table, settings, history, memo=memo)
        with self._changed:
            report_progress(1)  # A job that was cancelled meanwhile ends here.
            if not self._stored:
                shape = len(table), len(table.names)
                self._stores.reviews.add(self.id, self._file_name, shape, asdict(settings))
                self._stored = True
            self._stop_replay()
            self._whole = whole
            self._commit(self._wanted)

    def _begin_replay(self, play: bool) -> None:
        table, settings = self._table, self._settings
        assert table
        # A table that fits in the window would leave nothing to play.
        window = settings.window if settings.window < len(table) else max(2, len(table) // 2)
        analysis = analyse(table, settings, self._ledger.history, window=window)
        with self._changed:
            report_progress(1)
            self._stop_replay()
            self._replay = Replay(analysis, table, self._changed)
            self._commit(self._settings)
            if play:
                self._replay.play()

    def _stop_replay(self) -> None:
        if self._replay:
            self._replay.pause()
        self._replay = None

    def _commit(self, settings: Settings) -> None:
        old = self._settings
        if settings != old:
            self._stores.reviews.update(self.id, settings=asdict(settings))
        if (settings.window, settings.recheck_every) != (old.window, old.recheck_every):
            self._stop_replay()
        self._settings = settings
        for analysis in self._current():
            analysis.review.budget = settings.budget
            analysis.review.strategy = settings.build("strategy")
        if self._replay:
            self._replay.speed = settings.speed
        self._changed.notify_all()
