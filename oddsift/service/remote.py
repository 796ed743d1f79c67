"""Calls to a team's Celery workers, each of which has a queue of its own.

A request waits in Redis under a ticket, and the Celery message carries only the ticket. A worker
takes the request out as it starts, so a message that is delivered twice, or after its sender gave
up, does nothing. Redis holds nothing that matters: whatever it loses is asked again by the page.
"""

import secrets
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import redis
from celery import Celery
from kombu.exceptions import KombuError
from redis.backoff import NoBackoff
from redis.retry import Retry

from ..errors import InputError, UnavailableError
from ..store.placements import Placements
from ..store.shared import SharedHome
from . import wire

TASK = "oddsift.serve"
KEPT = 60
"""Seconds that Redis keeps a request or reply that nobody takes."""
_TAKEN_WITHIN = 15
_LOOK_EVERY = 0.5


def queue_of(worker: int) -> str:
    return f"oddsift.worker.{worker}"


def request_key(ticket: str) -> str:
    return f"oddsift.request.{ticket}"


def reply_key(ticket: str) -> str:
    return f"oddsift.reply.{ticket}"


def celery_app(url: str) -> Celery:
    app = Celery("oddsift", set_as_current=False, fixups=[])
    app.conf.update(
        broker_url=url,
        accept_content=["json"],
        task_serializer="json",
        task_ignore_result=True,
        task_publish_retry_policy={"max_retries": 1, "interval_start": 0},
        broker_pool_limit=32,
        broker_connection_max_retries=None,
        broker_connection_retry_on_startup=True,
        broker_channel_error_retry=True,
        broker_transport_options={"max_retries": 0, "socket_keepalive": True},
        # Nobody else reads a worker's queue, so holding messages back would only delay them.
        worker_prefetch_multiplier=0,
        worker_enable_remote_control=False,
        worker_cancel_long_running_tasks_on_connection_loss=False,
    )
    return app


@contextmanager
def _reaching_redis() -> Iterator[None]:
    try:
        yield
    except (redis.RedisError, KombuError, OSError) as error:
        raise UnavailableError("Redis cannot be reached just now.") from error


class RemoteWorkers:
    def __init__(self, home: SharedHome) -> None:
        self.placements = Placements(home.engine)
        self.celery = celery_app(home.redis_url)
        try:
            self.redis: Any = redis.Redis.from_url(home.redis_url, retry=Retry(NoBackoff(), 0))
        except ValueError as error:
            raise InputError(f"REDIS_URL cannot be used: {error}") from error

    def start(self) -> None:
        """The workers are started by whatever started this process."""

    def count(self) -> int:
        with _reaching_redis():
            self.redis.ping()
        return len(self.placements.workers())

    def call(self, method: str, /, **arguments: Any) -> Any:
        worker = self.placements.holder(arguments["review_id"])
        return wire.result(self.exchange(worker, wire.request(method, arguments)))

    def exchange(self, worker: int, message: bytes) -> bytes:
        ticket, began = secrets.token_hex(12), time.monotonic()
        # One connection throughout: if Redis restarts and forgets the request, it breaks.
        with _reaching_redis(), self.redis.client() as line:
            line.set(request_key(ticket), message, ex=KEPT)
            self.celery.send_task(TASK, (ticket,), queue=queue_of(worker), ignore_result=True)
            while not (reply := line.blpop([reply_key(ticket)], _LOOK_EVERY)):
                if worker not in self.placements.workers():
                    line.delete(request_key(ticket), queue_of(worker))
                    raise UnavailableError("The worker stopped, and another is taking over.")
                if time.monotonic() - began > _TAKEN_WITHIN and line.delete(request_key(ticket)):
                    raise UnavailableError("The worker is not answering just now.")
        return reply[1]

    def close(self) -> None:
        self.celery.close()
        self.redis.close()
