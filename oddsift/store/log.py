"""The append-only log of one review's answers."""

import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import sqlalchemy as sa

from ..errors import NotFoundError
from ..labels import Label
from .schema import actions, answers, reviews, writing

_undos = actions.alias("undos")
standing = ~sa.exists().where(_undos.c.undoes == actions.c.seq)
"""True of an action that has not been undone."""

# Every key press runs these, and building a query takes longer than running it.
_OURS = actions.c.review_id == sa.bindparam("review_id")
_LOCK = (
    sa.select(reviews.c.id)
    .where(reviews.c.id == sa.bindparam("review_id"))
    .with_for_update(key_share=True)
)
_KNOWN = sa.select(actions.c.seq).where(_OURS, actions.c.uid == sa.bindparam("uid"))
_ACT = actions.insert().returning(actions.c.seq)
_AFTER = (
    sa.select(actions.c.seq, actions.c.undoes, actions.c.author, answers.c.row_id, answers.c.label)
    .add_columns(sa.case((answers.c.row_id < 0, answers.c.cells)))
    .outerjoin(answers)
    .where(_OURS, actions.c.seq > sa.bindparam("seq"))
    .order_by(actions.c.seq, answers.c.place)
)


@dataclass(frozen=True)
class Event:
    """Something an analyst did. Sent twice under one `uid`, it is stored once."""

    uid: str
    answers: Mapping[int, Label]
    """Empty for an undo."""
    cells: Sequence[Mapping[str, Any]] = ()
    """The values of each answered row."""


@dataclass(frozen=True)
class Action:
    """A stored event."""

    seq: int
    undoes: int | None
    author: str
    answers: dict[int, Label] = field(default_factory=dict)
    made_up: dict[int, dict[str, str]] = field(default_factory=dict)
    """The cells of answered rows that are in no table. Their ids are negative."""


class Log:
    def __init__(self, engine: sa.Engine, review_id: str) -> None:
        self._engine, self._id = engine, {"review_id": review_id}

    def append(self, events: Sequence[Event], author: str) -> None:
        """Store the events in order. Once this returns, they are on disk."""
        with writing(self._engine) as connection:
            # The lock makes one review's actions commit in the order of their numbers.
            if not connection.scalar(_LOCK, self._id):
                raise NotFoundError
            for event in events:
                if connection.scalar(_KNOWN, self._id | {"uid": event.uid}) is None:
                    self._insert(connection, event, author)

    def _insert(self, connection: sa.Connection, event: Event, author: str) -> None:
        undoes = None
        if not event.answers:
            gave_answers = sa.exists().where(answers.c.action_seq == actions.c.seq)
            undoes = connection.scalar(
                sa.select(actions.c.seq)
                .where(_OURS, actions.c.author == author, gave_answers, standing)
                .order_by(actions.c.seq.desc())
                .limit(1),
                self._id,
            )
        action = {"uid": event.uid, "author": author, "at": time.time(), "undoes": undoes}
        seq = connection.scalar(_ACT, self._id | action)
        given = enumerate(zip(event.answers.items(), event.cells, strict=True))
        rows = [
            {"action_seq": seq, "place": place, "row_id": row, "label": label.value, "cells": cells}
            for place, ((row, label), cells) in given
        ]
        if rows:
            connection.execute(answers.insert(), rows)

    def after(self, seq: int) -> list[Action]:
        """The actions stored after `seq`, in order."""
        found: list[Action] = []
        with self._engine.connect() as connection:
            for action_seq, undoes, author, row, label, cells in connection.execute(
                _AFTER, self._id | {"seq": seq}
            ):
                if not found or found[-1].seq != action_seq:
                    found.append(Action(action_seq, undoes, author))
                if row is not None:
                    found[-1].answers[row] = Label(label)
                if cells:
                    found[-1].made_up[row] = cells
        return found
