"""A stream's rows, verdicts, events and position, within its retention limit."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import pyarrow as pa
import sqlalchemy as sa

from ..errors import NotFoundError
from ..streams.events import Event
from .log import standing
from .reviews import Record
from .schema import actions, answers, reviews, stream_chunks, stream_events, streams, writing

_chunks, _events = stream_chunks.c, stream_events.c
_EVENT = list(_events)[1:]
_EVENT_BYTES = 400
_PAGE = 4096
_PRUNINGS = 16
"""How often old rows are removed while the limit is written once."""


def _packed(table: pa.Table) -> bytes:
    sink, options = pa.BufferOutputStream(), pa.ipc.IpcWriteOptions(use_threads=False)
    with pa.ipc.new_stream(sink, table.schema, options=options) as writer:
        writer.write_table(table.combine_chunks())
    return sink.getvalue().to_pybytes()


def _unpacked(content: bytes) -> pa.Table:
    return pa.ipc.open_stream(content).read_all()


@dataclass(frozen=True)
class Chunk:
    first: int
    packed_verdicts: bytes
    packed_cells: bytes

    @cached_property
    def verdicts(self) -> pa.Table:
        return _unpacked(self.packed_verdicts)

    @cached_property
    def cells(self) -> pa.Table:
        return _unpacked(self.packed_cells)

    @property
    def rows(self) -> range:
        return range(self.first, self.first + len(self.verdicts))


class StreamStore:
    def __init__(self, engine: sa.Engine, review_id: str) -> None:
        self._engine, self._id = engine, review_id
        self._stream = streams.c.review_id == review_id
        self._chunks, self._events = _chunks.review_id == review_id, _events.review_id == review_id

    def create(self, record: Record) -> None:
        """Store the review's `record` and its stream, which is running."""
        with writing(self._engine) as connection:
            connection.execute(reviews.insert().values(vars(record)))
            connection.execute(streams.insert().values(review_id=self._id, running=True, state={}))

    def load(self) -> tuple[bool, dict[str, Any]]:
        """Whether the stream is meant to run, and the `state` of the last `append`."""
        query = sa.select(streams.c.running, streams.c.state).where(self._stream)
        if not (found := self._rows(query)):
            raise NotFoundError
        return found[0][0], found[0][1]

    def update(self, **values: Any) -> None:
        with writing(self._engine) as connection:
            connection.execute(streams.update().where(self._stream).values(values))

    def append(
        self,
        first: int,
        rows: tuple[pa.Table, pa.Table] | None,
        events: list[Event],
        state: dict[str, Any],
        *,
        limit: int,
        spared: int,
    ) -> None:
        """Store `rows` (cells and verdicts), `events` and `state`: all of them, or none.

        Past `limit` bytes, the oldest rows go, and their events, but never the `spared` latest.
        """
        with writing(self._engine) as connection:
            if rows:
                # The review's row comes first, as in a deletion, or the two could deadlock.
                shape = {"row_count": first + len(rows[0]), "column_count": rows[0].num_columns}
                connection.execute(reviews.update().where(reviews.c.id == self._id), shape)
            change = streams.update().where(self._stream)
            if not connection.execute(change, {"state": state}).rowcount:
                raise NotFoundError
            if rows is None:
                return
            newest = (
                sa.select(_chunks.written).where(self._chunks).order_by(_chunks.first_row.desc())
            )
            before = connection.scalar(newest.limit(1)) or 0
            cells, verdicts = map(_packed, rows)
            size = len(cells) + len(verdicts)
            # A database fills its pages only in part.
            written = before + size + min(size, _PAGE // 2) + _EVENT_BYTES * len(events)
            chunk = {"first_row": first, "written": written, "verdicts": verdicts, "cells": cells}
            connection.execute(stream_chunks.insert(), chunk | {"review_id": self._id})
            self._put_events(connection, events, first)
            step = limit // _PRUNINGS
            if written // step > before // step:
                self._prune(connection, written - limit + step, first + len(rows[0]) - spared)

    def _put_events(self, connection: sa.Connection, events: list[Event], first: int) -> None:
        if not events:
            return
        if events[0].first < first:
            continued = _events.first_row == events[0].first
            connection.execute(stream_events.delete().where(self._events, continued))
        names = [column.name for column in _events]
        values = [
            dict(zip(names, (self._id, *vars(each).values()), strict=True)) for each in events
        ]
        connection.execute(stream_events.insert(), values)

    def _prune(self, connection: sa.Connection, written: int, needed: int) -> None:
        """Remove the chunks that start before `written` bytes and end before the row `needed`."""
        oldest = sa.select(_chunks.first_row).where(self._chunks).order_by(_chunks.first_row)
        kept = connection.scalar(oldest.where(_chunks.written > written).limit(1))
        kept = min(needed if kept is None else kept, needed)
        kept = connection.scalar(self._start_of(kept)) or 0
        connection.execute(stream_chunks.delete().where(self._chunks, _chunks.first_row < kept))
        gone = (_events.first_row < kept) & (_events.peak_row < kept)
        connection.execute(stream_events.delete().where(self._events, gone))

    def _start_of(self, row: int) -> sa.Select[Any]:
        """The first row of the chunk that holds `row`."""
        before = _chunks.first_row <= row
        return sa.select(sa.func.max(_chunks.first_row)).where(self._chunks, before)

    def _rows(self, query: Any) -> list[Any]:
        with self._engine.connect() as connection:
            return list(connection.execute(query))

    def chunks(self, start: int, stop: int, *, cells: bool = True) -> Iterator[Chunk]:
        """The stored chunks that hold any of these rows, in order, a few in memory at a time."""
        content = _chunks.cells if cells else sa.null()
        query = sa.select(_chunks.first_row, _chunks.verdicts, content).order_by(_chunks.first_row)
        query = query.where(self._chunks, _chunks.first_row < stop).limit(32)
        since: Any = sa.func.coalesce(self._start_of(start).scalar_subquery(), 0)
        while found := [Chunk(*row) for row in self._rows(query.where(_chunks.first_row >= since))]:
            yield from (chunk for chunk in found if chunk.rows.stop > start)
            if (since := found[-1].rows.stop) >= stop:
                return

    def oldest_row(self) -> int:
        return self._rows(sa.select(sa.func.min(_chunks.first_row)).where(self._chunks))[0][0] or 0

    def answered_cells(self, rows: list[int]) -> dict[int, dict[str, str]]:
        """The label log's copies of these rows, which no retention limit removes."""
        query = self._answered().add_columns(answers.c.cells).where(answers.c.row_id.in_(rows))
        return dict(self._rows(query))

    def _answered(self) -> sa.Select[Any]:
        return sa.select(answers.c.row_id).join(actions).where(actions.c.review_id == self._id)

    def _open(self) -> sa.ColumnElement[bool]:
        answered = self._answered().where(standing)
        return _events.first_row.not_in(answered) & _events.peak_row.not_in(answered)

    def _find(self, order: Any, count: int | None, *conditions: Any) -> list[Event]:
        query = sa.select(*_EVENT).where(self._events, *conditions).order_by(order).limit(count)
        return [Event(*row) for row in self._rows(query)]

    def oddest_open(self, count: int) -> list[Event]:
        """Events without an answer."""
        return self._find(_events.level.desc(), count, self._open())

    def answered_events(self) -> list[Event]:
        return self._find(_events.first_row, None, ~self._open())

    def count_open(self) -> int:
        return self._rows(sa.select(sa.func.count()).where(self._events, self._open()))[0][0]

    def newest(self, count: int, before: int | None = None) -> list[Event]:
        """The last events that began before that row, the newest first."""
        conditions = () if before is None else (_events.first_row < before,)
        return self._find(_events.first_row.desc(), count, *conditions)

    def since(self, row: int, count: int | None = None) -> list[Event]:
        """The first events that began in that row or later."""
        return self._find(_events.first_row, count, _events.first_row >= row)

    def event_at(self, row: int) -> Event | None:
        return next((event for event in self.newest(1, row + 1) if event.last >= row), None)
