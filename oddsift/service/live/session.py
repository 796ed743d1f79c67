"""A review whose rows keep coming."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from oddsift.detectors import report_progress

from ...errors import InputError, NotFoundError, UnavailableError
from ...review.projection import Projection
from ...store.reviews import Record
from ...store.streams import StreamStore
from ...streams.access import Allowed
from ...streams.choices import KINDS
from ...streams.files import GrowingFile
from ...streams.mqtt import Subscription
from ...streams.played import Played, playing
from ...streams.posted import Posted
from ...streams.source import Delivery, Source
from ...streams.webhook import MOST_WAITING, Webhook
from ...tables import Table, TextOptions
from ..analysis import Analysis, Scene
from ..session import Session
from ..settings import Settings
from ..stores import Stores
from .feed import Feed
from .plan import Plan
from .watch import Watch


class StreamSession(Session):
    """Runs whether or not a page is open: the map is worked out only when one asks for it.

    `_turn` is held for a whole delivery or rebuild, and is taken before `changed`.
    """

    def __init__(self, stores: Stores, record: Record) -> None:
        self.store = StreamStore(stores.engine, record.id)
        self.watch: Watch | None = None
        self.feed: Feed | None = None
        self.webhook: Webhook | None = None
        self.webhook_refusal = ""
        self.ended = False
        self._allowed = Allowed.from_environment()
        self._turn = threading.Lock()
        self._closed = False
        super().__init__(stores, record)

    @property
    def plan(self) -> Plan:
        return Plan(**self.settings.stream or {})

    @property
    def ready(self) -> bool:
        return bool(self.watch and self.watch.monitor.intake)

    @property
    def drawn(self) -> Analysis | None:
        """The map as it was last asked for."""
        return self._whole

    @property
    def running(self) -> bool:
        return bool(self.feed and self.feed.running)

    @property
    def idle(self) -> bool:
        return super().idle and not self.running

    def take(self, rows: list[int]) -> Table:
        with self.changed:
            return self.watching().take(rows)

    def watching(self) -> Watch:
        if self.watch is None:
            raise UnavailableError(self.job.error or "The stream is starting.")
        return self.watch

    def close(self) -> None:
        with self.changed:
            self._closed = True
            if self.feed:
                self.feed.stop()
            if self.webhook:
                self.webhook.close()
            super().close()

    @contextmanager
    def current(self) -> Iterator[Scene]:
        with self.changed:
            review = self.watching().review
            if not self.ready:
                raise UnavailableError("The stream is still warming up.")
            self.teach()
            if self._whole is None:
                seed, every = self.settings.seed, self.settings.recheck_every
                start, window = review.rows.start, self.settings.window
                projection = Projection(review.held.X, seed, every, first=start, window=window)
                self._whole = Analysis(review, projection)
            # In a fast stream, the map's clusters would otherwise be counted anew for each frame.
            rate = self.feed.pump.rate if self.feed and self.feed.pump else 0
            self._whole.projection.recount_every(max(self.settings.recheck_every, int(rate / 2)))
            self._whole.follow()
            yield Scene(self._whole, self._whole, self.ledger.take)

    def teach(self) -> None:
        """Have the rows that arrive from now on judged by every answer."""
        if self.ready:
            self.ledger.teach(self.watching().review)

    def status(self, wait: bool = False) -> dict[str, Any]:
        status = super().status(wait)
        return status | {"ready": self.watch is not None, "version": 0}

    def configure(self, changes: dict[str, Any]) -> dict[str, Any]:
        wanted = Plan(**self.settings.changed(changes).stream or {})
        if wanted.webhook and wanted.webhook != self.plan.webhook:
            self._allowed.webhook(wanted.webhook)
        return super().configure(changes)

    def replay(self, action: str) -> dict[str, Any]:
        """`play` or `pause` the stream. A paused one stays so when the server starts again."""
        if action not in ("play", "pause"):
            raise InputError(f"A stream cannot {action!r}.")
        self.store.update(running=action == "play")
        if action == "pause" and self.feed:
            self.feed.stop()
        with self.changed:
            if action == "play" and self.watch and not self.running:
                self._start_feed()
        return self.status()

    def post(self, body: bytes, key: str) -> Delivery:
        if self.plan.source != "http":
            raise InputError("This stream does not take its rows by HTTP POST.")
        self.job.wait(30)
        feed = self.feed
        if feed is None or not feed.running:
            raise UnavailableError(self.job.error or "The stream is paused.")
        if not (feed.connected.wait(1) and feed.pump and isinstance(feed.pump.source, Posted)):
            raise UnavailableError(feed.trouble or "The stream is starting.")
        return feed.pump.source.post(body, key)

    @property
    def _has_models(self) -> bool:
        return self.watch is not None

    def _build(self, settings: Settings) -> None:
        with self._turn:
            watch = Watch(self.store, settings, self.changed)
            watch.monitor.check_columns()
            with self.changed:
                report_progress(1)  # A job that was cancelled meanwhile ends here.
                first = self.watch is None
                self._adopt(watch)
                self._commit(self._wanted, first=first)
                if first and self.store.load()[0]:
                    self._start_feed()

    def _adopt(self, watch: Watch) -> None:
        self.ledger.catch_up()
        self.watch, self._whole = watch, None
        self.teach()

    def _recover(self) -> None:
        with self._turn:
            watch = Watch(self.store, self.settings, self.changed)
            with self.changed:
                self._adopt(watch)

    def _commit(self, settings: Settings, *, first: bool = False) -> None:
        old, watch = self.plan, self.watching()
        self._save(settings)
        watch.review.budget, watch.review.strategy = settings.budget, settings.build("strategy")
        if first or self.plan.webhook != old.webhook:
            self._start_webhook(catch_up=first)
        if self.feed and self.feed.pump and isinstance(self.feed.pump.source, Played):
            self.feed.pump.source.speed = settings.speed
        self.changed.notify_all()

    def _start_feed(self) -> None:
        if not self._closed:
            self.ended = False
            self.feed = Feed(self._connect, self._keep, self._recover, self._end, self.feed)

    def _connect(self) -> Source:
        plan, settings, position = self.plan, self.settings, self.watching().position
        if plan.source == "file":
            return GrowingFile(lambda: self._allowed.file(plan.path), TextOptions(), position)
        if plan.source == "mqtt":
            return Subscription(self._allowed.broker(plan.broker), plan.topic, f"oddsift{self.id}")
        if plan.source == "http":
            return Posted(position)
        return playing(
            self.origin.table(settings) if plan.source == "replay" else None,
            settings.speed,
            share=plan.share,
            kinds=KINDS if plan.kinds == "all" else [plan.kinds],
            drifts=plan.drift,
            seed=settings.seed,
            position=position,
        )

    def _keep(self, delivery: Delivery) -> None:
        with self._turn:
            if self._closed:
                raise NotFoundError
            watch, webhook = self.watching(), self.webhook
            if webhook and webhook.announced:
                watch.announced = max(watch.announced, webhook.announced["first"])
            elif not self.plan.webhook:
                watch.announced = watch.tally.rows + delivery.rows - 1
            outcome = watch.keep(delivery, self.plan.keep_mb << 20)
        if webhook:
            webhook.announce([event.announcement() for event in outcome.begun])
        with self.changed:
            self.changed.notify_all()
        # Locks are not fair: at full speed, this is when answers and frames get their turn.
        time.sleep(0.001)

    def _end(self) -> None:
        self.store.update(running=False)
        self.ended = True

    def _start_webhook(self, *, catch_up: bool) -> None:
        if self.webhook:
            self.webhook.close()
        self.webhook, self.webhook_refusal = None, ""
        if not self.plan.webhook or self._closed:
            return
        try:
            url = self._allowed.webhook(self.plan.webhook)
        except InputError as error:
            self.webhook_refusal = str(error)
            return
        self.webhook = Webhook(url, {"stream": self.record.name, "review": self.id})
        if catch_up:
            missed = self.store.since(self.watching().announced + 1, MOST_WAITING)
            self.webhook.announce([event.announcement() for event in missed])
