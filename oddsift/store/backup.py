"""One ZIP file that holds every review, label, account and stored file.

It has the same form for SQLite and PostgreSQL, so it also moves one person's work to a team.
"""

import json
import re
import shutil
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import IO, Any

import sqlalchemy as sa

from ..errors import InputError
from . import schema
from .home import Home
from .shared import SharedHome, read_chunks, write_chunks

_LEFT_OUT = {"alembic_version", "chunks", "failed_logins", "placements", "secrets"}
"""Files are stored as files, and the rest belongs to the installation."""
_FILE = re.compile(r"files/([0-9a-f]{16}(-[0-9a-f]{16})*)")
_BATCH = 500


def _tables(metadata: sa.MetaData) -> list[sa.Table]:
    return [table for table in metadata.sorted_tables if table.name not in _LEFT_OUT]


def _is_binary(column: sa.Column[Any]) -> bool:
    return isinstance(column.type, sa.LargeBinary)


def _files(home: Home, connection: sa.Connection) -> Iterator[tuple[str, Iterator[bytes]]]:
    reviews = set(connection.scalars(sa.select(schema.reviews.c.id)))
    if isinstance(home, SharedHome):
        for name in connection.scalars(sa.select(schema.chunks.c.file).distinct()).all():
            if name[:16] in reviews:
                yield name, read_chunks(connection, name)
        return
    for path in sorted(home.folder("files").iterdir()):
        if path.name[:16] in reviews and _FILE.fullmatch(f"files/{path.name}"):
            with path.open("rb") as stream:
                yield path.name, iter(lambda: stream.read(1 << 20), b"")


def back_up(home: Home, out: IO[bytes]) -> int:
    """Write one consistent moment, while oddsift may be running. Returns the number of reviews."""
    with (
        zipfile.ZipFile(out, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive,
        home.engine.connect() as connection,
    ):
        if isinstance(home, SharedHome):
            connection.execution_options(isolation_level="REPEATABLE READ")
        archive.writestr("oddsift.json", json.dumps({"version": schema.VERSION}))
        for table in _tables(schema.metadata):
            rows = table.select().order_by(*table.primary_key).execution_options(yield_per=50)
            with archive.open(f"tables/{table.name}.jsonl", "w", force_zip64=True) as entry:
                for row in connection.execute(rows).mappings():
                    entry.write(json.dumps(dict(row), default=bytes.hex).encode() + b"\n")
        for name, pieces in _files(home, connection):
            with archive.open(f"files/{name}", "w", force_zip64=True) as entry:
                entry.writelines(pieces)
        return _count(connection, schema.reviews)


def _count(connection: sa.Connection, table: sa.Table) -> int:
    return connection.execute(sa.select(sa.func.count()).select_from(table)).scalar_one()


@contextmanager
def _opened(path: Path) -> Iterator[zipfile.ZipFile]:
    try:
        with zipfile.ZipFile(path) as archive:
            yield archive
    except (zipfile.BadZipFile, zlib.error, EOFError, KeyError, json.JSONDecodeError) as error:
        raise InputError(f"{path.name} is damaged, or not an oddsift backup ({error}).") from error


def _load(connection: sa.Connection, table: sa.Table, lines: IO[bytes]) -> None:
    binary = [column.name for column in table.columns if _is_binary(column)]
    while rows := [json.loads(line) for line in islice(lines, _BATCH)]:
        for row in rows:
            row.update({name: bytes.fromhex(row[name]) for name in binary if row[name] is not None})
        connection.execute(table.insert(), rows)
    counter = table.autoincrement_column
    if counter is not None and connection.dialect.name == "postgresql":
        sequence = sa.func.pg_get_serial_sequence(table.name, counter.name)
        connection.execute(sa.select(sa.func.setval(sequence, sa.func.max(counter))))


def restore(home: Home, path: Path) -> int:
    """Fill an empty installation, wholly or not at all. Returns the number of reviews.

    The rows go into the schema that they were written from, which is then migrated.
    """
    with _opened(path) as archive, schema.writing(home.engine) as connection:
        if any(_count(connection, table) for table in (schema.reviews, schema.accounts)):
            raise InputError(
                "There already are reviews or accounts here. Restore into an empty ODDSIFT_HOME "
                "or database."
            )
        version = json.loads(archive.read("oddsift.json"))["version"]
        kept = connection.execute(schema.secrets.select()).mappings().all()
        schema.metadata.drop_all(connection)
        schema.versions.drop(connection)
        schema.migrate(connection, version)
        (then := sa.MetaData()).reflect(connection)
        for table in _tables(then):
            if (name := f"tables/{table.name}.jsonl") in archive.namelist():
                with archive.open(name) as lines:
                    _load(connection, table, lines)
        schema.migrate(connection)
        for secret in kept:
            connection.execute(schema.secrets.insert(), dict(secret))
        for found in filter(None, map(_FILE.fullmatch, archive.namelist())):
            with archive.open(found[0]) as stream:
                if isinstance(home, SharedHome):
                    write_chunks(connection, found[1], stream)
                else:
                    with (home.folder("files") / found[1]).open("wb") as out:
                        shutil.copyfileobj(stream, out)
        return _count(connection, schema.reviews)
