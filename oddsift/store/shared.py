"""A team's home: everything lasting is in PostgreSQL, and the folder holds only copies."""

import secrets
import tempfile
import time
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO

import sqlalchemy as sa
from sqlalchemy.dialects.postgresql import insert

from ..errors import InputError, NotFoundError
from . import schema
from .home import ABANDONED_AFTER, Home, file_name, new_id
from .schema import chunks, writing

CHUNK = 1 << 20


def read_chunks(connection: sa.Connection, name: str) -> Iterator[bytes]:
    """A stored file, piece by piece. A short piece ends it, so a missing one is an error."""
    place, content = 0, None
    while content is None or len(content) == CHUNK:
        query = sa.select(chunks.c.content).where(chunks.c.file == name, chunks.c.place == place)
        if (content := connection.scalar(query)) is None:
            raise NotFoundError("The stored file is gone; it may have been deleted.")
        yield content
        place += 1


def write_chunks(connection: sa.Connection, name: str, stream: IO[bytes]) -> None:
    connection.execute(chunks.delete().where(chunks.c.file == name))
    place, content = 0, None
    while content is None or len(content) == CHUNK:
        content = stream.read(CHUNK)
        values = {"file": name, "place": place, "content": content, "at": time.time()}
        connection.execute(chunks.insert(), values)
        place += 1


def _state(path: Path) -> tuple[int, int] | None:
    try:
        stat = path.stat()
    except FileNotFoundError:
        return None
    return stat.st_size, stat.st_mtime_ns


@dataclass(frozen=True)
class SharedHome(Home):
    shared = True
    database_url: str = field(repr=False)
    redis_url: str = field(repr=False)
    _fetched: dict[str, object] = field(default_factory=dict, repr=False, compare=False)
    """A copy is trusted only while it is as this process wrote it."""

    @property
    def database(self) -> sa.URL:
        # Hosting platforms write postgres:// or postgresql://, and name no driver.
        if not self.database_url.startswith("postgres") or "://" not in self.database_url:
            raise InputError("DATABASE_URL must start with postgresql://.")
        return sa.make_url(self.database_url).set(drivername="postgresql+psycopg")

    def file_of(self, *ids: str) -> Path:
        name = file_name(*ids)
        path = self.folder("copies") / name
        if name not in self._fetched or self._fetched[name] != _state(path):
            draft = path.with_name(f"{name}.{new_id()}")
            try:
                with draft.open("xb") as out, self.engine.connect() as connection:
                    out.writelines(read_chunks(connection, name))
                self._fetched[name] = _state(draft)
                draft.replace(path)
            except NotFoundError:
                path.unlink(missing_ok=True)
            finally:
                draft.unlink(missing_ok=True)
        return path

    def open(self, *ids: str) -> IO[bytes]:
        # Nameless, so that a web process is left with no copy to delete.
        out = tempfile.TemporaryFile(dir=self.folder("downloads"))  # noqa: SIM115
        with self.engine.connect() as connection:
            out.writelines(read_chunks(connection, file_name(*ids)))
        out.seek(0)
        return out

    def keep(self, path: Path, *ids: str) -> None:
        with path.open("rb") as stream, writing(self.engine) as connection:
            write_chunks(connection, file_name(*ids), stream)
        path.unlink()

    def attach(self, upload_id: str, review_id: str) -> None:
        moved = chunks.update().where(chunks.c.file == upload_id)
        with writing(self.engine) as connection:
            connection.execute(moved.values(file=file_name(review_id, upload_id)))
        self.remove_files(upload_id)

    def receive(self, stream: IO[bytes], review_id: str | None = None) -> str:
        review_id = review_id or new_id()
        # A slow sender must not hold a transaction open.
        with tempfile.TemporaryFile(dir=self.folder("downloads")) as spool:
            spool.writelines(iter(lambda: stream.read(CHUNK), b""))
            spool.seek(0)
            with writing(self.engine) as connection:
                write_chunks(connection, file_name(review_id), spool)
        return review_id

    def remove_files(self, *ids: str) -> None:
        with writing(self.engine) as connection:
            connection.execute(chunks.delete().where(chunks.c.file.startswith(file_name(*ids))))
        for path in self.folder("copies").glob(f"{file_name(*ids)}*"):
            path.unlink(missing_ok=True)

    def sweep(self, keep: set[str]) -> None:
        """Also remove this machine's copies of what was deleted through another."""
        unused = sa.func.left(chunks.c.file, 16).not_in(sa.select(schema.reviews.c.id))
        copies = list(self.folder("copies").iterdir())
        with writing(self.engine) as connection:
            old = chunks.c.at < time.time() - ABANDONED_AFTER
            files = sa.select(chunks.c.file).where(chunks.c.place == 0)
            connection.execute(chunks.delete().where(chunks.c.file.in_(files.where(unused, old))))
            stored = set(connection.scalars(files))
        for path in copies:
            if path.stem not in stored:
                path.unlink(missing_ok=True)

    def secret(self, name: str) -> str:
        table = schema.secrets
        with writing(self.engine) as connection:
            draft = insert(table).values(name=name, value=secrets.token_urlsafe(24))
            connection.execute(draft.on_conflict_do_nothing())
            return connection.scalar(sa.select(table.c.value).where(table.c.name == name))
