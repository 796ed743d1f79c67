"""What analysts wrote about rows: a named kind and a note. They teach the model nothing."""

import time
from collections.abc import Sequence

import sqlalchemy as sa

from ..errors import InputError
from ..labels import Remark
from .schema import remarks, writing

MAX_KIND, MAX_NOTE = 60, 2000


class Remarks:
    def __init__(self, engine: sa.Engine, review_id: str) -> None:
        self._engine, self._review_id = engine, review_id
        self._ours = remarks.c.review_id == review_id

    def of(self, rows: Sequence[int] | None = None) -> dict[int, Remark]:
        """The remarks on these rows, or on all."""
        query = sa.select(remarks.c.row_id, remarks.c.kind, remarks.c.note).where(self._ours)
        if rows is not None:
            query = query.where(remarks.c.row_id.in_(rows))
        with self._engine.connect() as connection:
            return {row: Remark(kind, note) for row, kind, note in connection.execute(query)}

    def kinds(self) -> list[str]:
        query = sa.select(remarks.c.kind).where(self._ours, remarks.c.kind != "").distinct()
        with self._engine.connect() as connection:
            return sorted(connection.scalars(query))

    def write(self, written: dict[int, Remark], author: str) -> None:
        """Replace the remarks on some rows; an empty one removes what was there."""
        for remark in written.values():
            if len(remark.kind) > MAX_KIND or len(remark.note) > MAX_NOTE or "\0" in str(remark):
                raise InputError(f"A kind holds {MAX_KIND} characters, and a note {MAX_NOTE:,}.")
        common = {"review_id": self._review_id, "author": author, "at": time.time()}
        new = [common | vars(each) | {"row_id": row} for row, each in written.items() if str(each)]
        with writing(self._engine) as connection:
            connection.execute(
                remarks.delete().where(self._ours, remarks.c.row_id.in_(list(written)))
            )
            if new:
                connection.execute(remarks.insert(), new)
