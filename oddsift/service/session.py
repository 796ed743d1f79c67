"""One open review in the worker: its table, its settings, and the models built from them."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import asdict, replace
from typing import Any, TypeVar

from oddsift.detectors import report_progress

from .. import catalog
from ..errors import InputError, UnavailableError
from ..store.cache import DiskMemo, cache_scope
from ..store.log import Log
from ..store.owners import Owners
from ..store.remarks import Remarks
from ..store.reviews import Record
from ..tables import Table
from . import memory
from .analysis import Analysis, Scene, analyse
from .jobs import Job
from .ledger import Ledger
from .origin import Origin, attached_basis, changes_for
from .replay import Replay
from .settings import Settings
from .stores import Stores

PATIENCE = 0.25
"""Seconds that a request waits for a change before it reports that there is none yet."""


class Facet:
    """Further state that lives and ends with a session; see `Session.facet`."""

    idle = True

    def __init__(self, session: "Session") -> None:
        self.session = session

    def close(self) -> None:
        pass


F = TypeVar("F", bound=Facet)


class Session:
    """Holds nothing that the file, the settings and the log cannot rebuild.

    A new upload, which is not `stored` yet, becomes a review once it has been ranked. A job builds
    its models without the lock `changed`, so the old ones take answers until it is done.
    """

    def __init__(self, stores: Stores, record: Record, *, stored: bool = True) -> None:
        self.id, self.stores, self.record, self._stored = record.id, stores, record, stored
        self.settings = self._wanted = Settings(**record.settings)
        self.changed = threading.Condition()
        self.ledger = Ledger(Log(stores.engine, record.id), self.take)
        self.remarks = Remarks(stores.engine, record.id)
        self.table: Table | None = None
        """With the roles that the analyst chose."""
        self.player: Replay | None = None
        rows = record.row_count if stored and not record.is_stream else None
        self.origin = Origin(lambda: stores.home.file_of(record.id), record.file_name, rows)
        self._whole: Analysis | None = None
        self._facets: dict[type, Any] = {}
        self._rebuild(f"Opening {record.file_name}")

    @property
    def ready(self) -> bool:
        return self._whole is not None

    @property
    def warm_up(self) -> Job | None:
        """The job that must end before any answer can be learnt, while it runs."""
        job = self._whole.warm_up if self._whole else None
        return job if job and job.running else None

    @property
    def idle(self) -> bool:
        busy = self.job.running or (self.player and self.player.playing)
        return not busy and all(facet.idle for facet in self._facets.values())

    def take(self, rows: list[int]) -> Table:
        """The rows with these ids."""
        if self.table is None:
            raise UnavailableError(self.job.error or "The table is still loading.")
        for row in rows:
            if not 0 <= row < len(self.table):
                raise InputError(
                    f"There is no row {row} in this table of {len(self.table):,} rows."
                )
        return self.table.take(rows)

    def facet(self, kind: type[F]) -> F:
        """This session's one `kind`, made on first use."""
        with self.changed:
            if kind not in self._facets:
                self._facets[kind] = kind(self)
            return self._facets[kind]

    def close(self) -> None:
        with self.changed:
            self.job.cancel()
            self._stop_work()
            for facet in self._facets.values():
                facet.close()

    @contextmanager
    def current(self) -> Iterator[Scene]:
        """The models, taught every stored answer. Nothing changes them inside the block."""
        with self.changed:
            if self._whole is None:
                raise UnavailableError(self.job.error or "The review is still being prepared.")
            view = self.player.analysis if self.player else self._whole
            scene = Scene(self._whole, view, self.ledger.take)
            self.ledger.catch_up()
            for analysis in (scene.whole, scene.view):
                self.ledger.teach(analysis.review)
            yield scene

    def snapshot(self) -> Analysis:
        """The whole table's analysis as it stands, for slow work that answers must not wait for."""
        with self.current() as scene:
            return replace(scene.whole, review=scene.whole.review.snapshot())

    def status(self, wait: bool = False) -> dict[str, Any]:
        if wait:
            self.job.wait(PATIENCE)
        with self.changed:
            whole, fields = self._whole, self.table.schema.fields if self.table else ()
            return {
                "job": self.job.describe(),
                "ready": whole is not None,
                "version": whole and whole.id,
                "settings": asdict(self._wanted if self.job.running else self.settings),
                "columns": [{"name": field.name, "role": field.role} for field in fields],
                "doubts": sum(bool(field.doubt) for field in fields),
                "replay": self.player and self.player.describe(),
            }

    def configure(self, changes: dict[str, Any]) -> dict[str, Any]:
        """Change settings. Those that need a new model apply, and are stored, once it is ready."""
        with self.changed:
            building = self._building if self.job.running else None
            self._wanted = (self._wanted if building else self.settings).changed(changes)
            if self._has_models and self._wanted.model == self.settings.model:
                if building:
                    self.job.cancel()
                self._commit(self._wanted)
            elif not building or self._wanted.model != building.model:
                self.job.cancel()
                title = catalog.entry("detector", self._wanted.detector).title
                self._rebuild(f"Ranking with {title}")
        return self.status(wait=True)

    def cancel(self) -> dict[str, Any]:
        with self.changed:
            self.job.cancel()
        return self.status()

    def replay(self, action: str) -> dict[str, Any]:
        """`play`, `pause`, `step`, or `stop` to return to the whole table."""
        if action not in ("play", "pause", "step", "stop"):
            raise InputError(f"A replay cannot {action!r}.")
        with self.current() as scene:
            if action == "stop":
                self._stop_replay()
            elif self.player and (action == "pause" or not self.player.ended):
                getattr(self.player, action)()
            elif action != "pause" and self.job.running and self._building:
                raise InputError("The rows are being ranked again. Wait for that, or cancel it.")
            elif action != "pause" and not self.job.running:
                self._wanted, play = self.settings, action == "play"
                self._start("Starting the replay", lambda: self._begin_replay(scene.table, play))
        return self.status(wait=True)

    @property
    def _has_models(self) -> bool:
        return self.ready

    def _start(self, title: str, work: Callable[[], None], goal: Settings | None = None) -> None:
        self._building = goal
        self.job = Job(title, work)
        self.job.start()

    def _rebuild(self, title: str) -> None:
        settings = self._wanted
        self._start(title, lambda: self._build(settings), settings)

    def _build(self, settings: Settings) -> None:
        report_progress(0, "Reading the file")
        table, saved = self.origin.table(settings), self.origin.saved
        with self.changed:
            self.table = self.table or table
            self.ledger.catch_up()
            self.changed.notify_all()
        basis = saved.basis if saved else None
        if saved and not self._stored:
            settings = self._wanted = settings.changed(changes_for(saved))
        if settings.clean:
            basis = attached_basis(self.stores.home, self.id, settings.clean, table)
        memo = DiskMemo(self.stores.cache, self.id, cache_scope(settings.model))
        whole = analyse(table, settings, self.ledger.teach, memo=memo, basis=basis)
        with self.changed:
            report_progress(1)  # A job that was cancelled meanwhile ends here.
            if not self._stored:
                self.record = replace(
                    self.record,
                    row_count=len(table),
                    column_count=len(table.names),
                    settings=asdict(settings),
                )
                self.stores.reviews.add(self.record)
                self._stored = True
            if saved and self.ledger.is_new:
                owner = Owners(self.stores.engine).of(self.id).owner
                self.remarks.write(dict(saved.remarks), owner)
                self.ledger.record_history(saved.history, saved.made_up, owner)
            self._stop_work()
            replaced, self.table, self._whole = self.ready, table, whole
            self._commit(self._wanted)
        if replaced:
            memory.give_back()

    def _begin_replay(self, table: Table, play: bool) -> None:
        settings = self.settings
        # A table that fits in the window would leave nothing to play.
        window = settings.window if settings.window < len(table) else max(2, len(table) // 2)
        analysis = analyse(table, settings, self.ledger.teach, window=window)
        with self.changed:
            report_progress(1)
            self._stop_replay()
            self.player = Replay(analysis, table, self.changed)
            self._commit(self.settings)
            if play:
                self.player.play()

    def _stop_work(self) -> None:
        for job in filter(None, (self._whole.warm_up, self._whole.refit) if self._whole else ()):
            job.cancel()
        self._stop_replay()

    def _stop_replay(self) -> None:
        if self.player:
            self.player.pause()
        self.player = None

    def _save(self, settings: Settings) -> None:
        if settings != self.settings:
            self.stores.reviews.update(self.id, settings=asdict(settings))
        self.settings = settings

    def _commit(self, settings: Settings) -> None:
        old = self.settings
        self._save(settings)
        if (settings.window, settings.recheck_every) != (old.window, old.recheck_every):
            self._stop_replay()
        with self.current() as scene:
            for analysis in (scene.whole, scene.view):
                analysis.review.budget = settings.budget
                analysis.review.strategy = settings.build("strategy")
        if self.player:
            self.player.speed = settings.speed
        self.changed.notify_all()
