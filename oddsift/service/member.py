"""One of a team's workers: the same desk as the local worker's, served by Celery."""

import logging
import threading
import time
from contextlib import suppress
from typing import Any

import redis

from ..errors import UnavailableError
from ..store.placements import Membership
from ..store.shared import SharedHome
from . import remote, wire
from .crew import Crew
from .desk import Custody, Desk
from .inflight import InFlight
from .local import LocalWorker

THREADS = 128
"""Most requests only wait for a change, and a key press must never queue behind them."""
_RENEW_EVERY = 0.5
_RUNNER_KEPT = 120
_log = logging.getLogger(__name__)


class Member(Custody):
    def __init__(self, home: SharedHome) -> None:
        self._team = remote.RemoteWorkers(home)
        self._membership = Membership(home.engine)
        self.crew = Crew(self._team)
        self._home, self._desk = home, Desk(home, self)
        self._runner, self._one_unit = LocalWorker(home, "runner"), threading.Lock()
        self._last_unit = 0.0
        self._in_flight = InFlight()
        self.stopping = threading.Event()

    def holds(self, review_id: str) -> bool:
        joined, number = self._membership.joined, self._membership.number
        return joined and self._team.placements.holder(review_id) == number

    def release(self, review_id: str) -> None:
        self._team.placements.release(review_id, self._membership.number)

    def _serve(self, ticket: str) -> None:
        # If Redis has gone, the sender has lost its own connection and knows.
        with suppress(redis.RedisError), self._in_flight:
            if message := self._team.redis.getdel(remote.request_key(ticket)):
                reply, key = wire.reply(message, self._dispatch), remote.reply_key(ticket)
                self._team.redis.pipeline().rpush(key, reply).expire(key, remote.KEPT).execute()

    def _dispatch(self, method: str, arguments: dict[str, Any]) -> Any:
        if self.stopping.is_set():
            raise UnavailableError("The worker is stopping, and another is taking over.")
        if method == "perform":
            return self._perform(**arguments)
        return self._desk.dispatch(method, arguments)

    def _perform(self, unit: str, files: dict[str, list[str]], arguments: dict[str, Any]) -> Any:
        with self._one_unit:
            if self.stopping.is_set():
                raise UnavailableError("The worker is stopping.")
            try:
                paths = {name: str(self._home.file_of(*ids)) for name, ids in files.items()}
                result = self._runner.call(unit, **paths, **arguments)
                _log.info("Did a %s.", unit)
                return result
            finally:
                self._last_unit = time.monotonic()

    def _rest_runner(self) -> None:
        """End the runner once it is not needed, and so free the table that it holds."""
        if time.monotonic() - self._last_unit > _RUNNER_KEPT and self._one_unit.acquire(False):
            self._runner.close()
            self._one_unit.release()

    def _consume(self) -> threading.Thread:
        app = self._team.celery
        app.set_default()  # Where the pool's threads look tasks up.

        @app.task(name=remote.TASK, shared=False)
        def serve(ticket: str) -> None:
            self._serve(ticket)

        # Threads, where Celery would fork: the models live in this process.
        controller = app.WorkController(
            pool_cls="threads",
            concurrency=THREADS,
            queues=[remote.queue_of(self._membership.number)],
            without_gossip=True,
            without_mingle=True,
            without_heartbeat=True,
        )
        consumer = threading.Thread(target=controller.start, daemon=True)
        consumer.start()
        return consumer

    def _stay_joined(self) -> None:
        membership = self._membership
        try:
            if membership.joined:
                membership.renew()
            else:
                membership.join()
                self._team.placements.sweep()
                _log.info("Worker %s is ready.", membership.number)
        except UnavailableError as error:
            _log.warning("Worker %s gives up its reviews. %s", membership.number, error)
            membership.leave()
            self._desk.close_all()

    def run(self) -> None:
        """Serve until `stopping` is set. The requests in progress are finished first."""
        consumer = self._consume()
        self._stay_joined()
        self._desk.start()
        while not self.stopping.is_set():
            time.sleep(_RENEW_EVERY)
            if not consumer.is_alive():
                raise UnavailableError("Celery has stopped; the log above says why.")
            self._stay_joined()
            self._rest_runner()
        self._runner.close()  # Whoever sent its unit sends it to another worker.
        self._in_flight.wait()
        self._desk.close_all()
        self._membership.leave()
        _log.info("Worker %s has stopped.", self._membership.number)
