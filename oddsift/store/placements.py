"""Which of a team's workers are alive, and which one holds each review.

A worker is alive for as long as it holds a PostgreSQL advisory lock on its number. The server
drops the lock at once when the process dies, and after `SILENCE` seconds when it hangs or is cut
off. No clocks are compared, and Redis may lose everything without confusing who holds what.
"""

import secrets
from typing import Any

import sqlalchemy as sa
from sqlalchemy.dialects.postgresql import insert

from ..errors import UnavailableError
from .schema import LOCKS, placements, writing

SILENCE = 20

_ALIVE = (
    sa.text(
        "SELECT objid::int AS worker FROM pg_locks WHERE locktype = 'advisory' AND granted "
        f"AND classid = {LOCKS} AND objid > 0 AND objsubid = 2 "
        "AND database = (SELECT oid FROM pg_database WHERE datname = current_database())"
    )
    .columns(worker=sa.Integer)
    .subquery("alive")
)
_WORKERS = sa.select(_ALIVE.c.worker)
_HOLDER = sa.select(placements.c.worker).where(
    placements.c.review_id == sa.bindparam("id"), placements.c.worker.in_(_WORKERS)
)
_LEAST_BUSY = (
    _WORKERS.outerjoin(placements, placements.c.worker == _ALIVE.c.worker)
    .group_by(_ALIVE.c.worker)
    .order_by(sa.func.count(placements.c.review_id), _ALIVE.c.worker)
    .limit(1)
)


class Placements:
    def __init__(self, engine: sa.Engine) -> None:
        self._engine = engine

    def workers(self) -> list[int]:
        with self._engine.connect() as connection:
            return list(connection.scalars(_WORKERS))

    def holder(self, review_id: str) -> int:
        """The review's worker. A review whose worker has died goes to the least busy one."""
        with self._engine.connect() as connection:
            if worker := connection.scalar(_HOLDER, {"id": review_id}):
                return worker
        with writing(self._engine) as connection:
            # One at a time: a review gets one holder, and a dead worker's are spread evenly.
            connection.execute(sa.select(sa.func.pg_advisory_xact_lock(LOCKS, 0)))
            if worker := connection.scalar(_HOLDER, {"id": review_id}):
                return worker
            if not (worker := connection.scalar(_LEAST_BUSY)):
                raise UnavailableError("No worker is running just now.")
            placing = insert(placements).values(review_id=review_id, worker=worker)
            connection.execute(
                placing.on_conflict_do_update(index_elements=["review_id"], set_={"worker": worker})
            )
            return worker

    def release(self, review_id: str, worker: int) -> None:
        ours = (placements.c.review_id == review_id) & (placements.c.worker == worker)
        with writing(self._engine) as connection:
            connection.execute(placements.delete().where(ours))

    def sweep(self) -> None:
        with writing(self._engine) as connection:
            connection.execute(placements.delete().where(placements.c.worker.not_in(_WORKERS)))


class Membership:
    """One worker's lock. While it is not held, the worker's engine refuses to write."""

    def __init__(self, engine: sa.Engine) -> None:
        self.number = secrets.randbelow(2**31 - 1) + 1
        self._engine = engine
        self._connection: sa.Connection | None = None

    @property
    def joined(self) -> bool:
        return self._connection is not None

    def join(self) -> None:
        connection = self._engine.connect().execution_options(isolation_level="AUTOCOMMIT")
        try:
            connection.exec_driver_sql(f"SET idle_session_timeout = '{SILENCE}s'")
            connection.execute(sa.select(sa.func.pg_advisory_lock(LOCKS, self.number)))
        except BaseException:
            connection.invalidate()
            connection.close()
            raise
        self._connection = connection
        if not sa.event.contains(self._engine, "begin", self._fence):
            sa.event.listen(self._engine, "begin", self._fence)

    def renew(self) -> None:
        """Raises UnavailableError if the lock has been lost."""
        assert self._connection
        self._connection.exec_driver_sql("SELECT 1")

    def leave(self) -> None:
        if connection := self._connection:
            self._connection = None
            connection.invalidate()  # Back in the pool, it would keep the lock.
            connection.close()

    def _fence(self, connection: sa.Connection) -> None:
        """A worker that was taken for dead must not write over its successor when it wakes."""
        if connection.get_execution_options().get("writes"):
            limit: Any = sa.func.set_config(
                "idle_in_transaction_session_timeout", f"{SILENCE}s", True
            )
            if not connection.scalar(sa.select(limit).where(_ALIVE.c.worker == self.number)):
                raise UnavailableError("The worker has lost its connection to the database.")
