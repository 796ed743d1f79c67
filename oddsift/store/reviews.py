"""The list of reviews."""

from contextlib import closing
from dataclasses import dataclass
from typing import Any

import sqlalchemy as sa

from ..errors import NotFoundError
from ..labels import Label
from .log import standing
from .schema import actions, answers, reviews, streams, writing


@dataclass(frozen=True)
class Record:
    id: str
    name: str
    file_name: str
    row_count: int
    column_count: int
    settings: dict[str, Any]
    created: float

    @property
    def is_stream(self) -> bool:
        return bool(self.settings.get("stream"))


@dataclass(frozen=True)
class Summary:
    record: Record
    labels: int
    anomalies: int
    touched: float
    mine: bool = True


class Reviews:
    def __init__(self, engine: sa.Engine) -> None:
        self._engine = engine

    def __contains__(self, review_id: object) -> bool:
        with self._engine.connect() as connection:
            return bool(connection.scalar(sa.select(sa.exists().where(reviews.c.id == review_id))))

    def ids(self) -> set[str]:
        with self._engine.connect() as connection:
            return set(connection.scalars(sa.select(reviews.c.id)))

    def running_streams(self) -> set[str]:
        with self._engine.connect() as connection:
            return set(connection.scalars(sa.select(streams.c.review_id).where(streams.c.running)))

    def add(self, record: Record) -> None:
        with writing(self._engine) as connection:
            connection.execute(reviews.insert().values(vars(record)))

    def get(self, review_id: str) -> Record:
        with self._engine.connect() as connection:
            found = connection.execute(reviews.select().where(reviews.c.id == review_id)).first()
        if found is None:
            raise NotFoundError
        return Record(*found)

    def update(self, review_id: str, **values: Any) -> None:
        with writing(self._engine) as connection:
            change = reviews.update().where(reviews.c.id == review_id).values(values)
            if not connection.execute(change).rowcount:
                raise NotFoundError

    def delete(self, review_id: str) -> None:
        with writing(self._engine) as connection:
            connection.execute(reviews.delete().where(reviews.c.id == review_id))
        if self._engine.name == "sqlite":
            # The write-ahead log still holds the pages as they were.
            with closing(self._engine.raw_connection()) as raw:
                raw.cursor().execute("PRAGMA wal_checkpoint(TRUNCATE)")

    def summaries(self) -> list[Summary]:
        """Every review, the most recently worked on first."""
        newest_first = sa.func.row_number().over(
            partition_by=(actions.c.review_id, answers.c.row_id), order_by=actions.c.seq.desc()
        )
        given = (
            sa.select(actions.c.review_id, actions.c.at, answers.c.label, newest_first.label("age"))
            .join(answers)
            .where(standing)
            .subquery()
        )
        touched = sa.func.coalesce(sa.func.max(given.c.at), reviews.c.created)
        query = (
            sa.select(
                reviews,
                sa.func.count(given.c.label),
                sa.func.count(sa.case((given.c.label == Label.ANOMALY.value, 1))),
                touched,
            )
            .outerjoin(given, (given.c.review_id == reviews.c.id) & (given.c.age == 1))
            .group_by(reviews.c.id)
            .order_by(touched.desc())
        )
        with self._engine.connect() as connection:
            return [Summary(Record(*row[:-3]), *row[-3:]) for row in connection.execute(query)]
