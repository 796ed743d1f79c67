"""The tables, and opening a database at their current version."""

from pathlib import Path
from typing import Any

import sqlalchemy as sa

from ..errors import InputError, UnavailableError

VERSION = "0001"
"""The newest migration. Knowing it saves importing Alembic, unless there is an upgrade to do."""

LOCKS = 0x0DD5
"""The first key of our advisory locks in PostgreSQL. The second is a worker's number, or 0."""

metadata = sa.MetaData()

# Alembic's own table.
versions = sa.Table(
    "alembic_version", sa.MetaData(), sa.Column("version_num", sa.String(32), primary_key=True)
)

reviews = sa.Table(
    "reviews",
    metadata,
    sa.Column("id", sa.String(32), primary_key=True),
    sa.Column("name", sa.Text, nullable=False),
    sa.Column("file_name", sa.Text, nullable=False),
    sa.Column("row_count", sa.BigInteger, nullable=False),
    sa.Column("column_count", sa.Integer, nullable=False),
    sa.Column("settings", sa.JSON, nullable=False),
    sa.Column("created", sa.Double, nullable=False),
)

# An upload is claimed before it is a review, so there is no foreign key.
owners = sa.Table(
    "owners",
    metadata,
    sa.Column("id", sa.String(32), primary_key=True),
    sa.Column("name", sa.Text, nullable=False),
    sa.Column("since", sa.Double, nullable=False),
)

shares = sa.Table(
    "shares",
    metadata,
    sa.Column("review_id", sa.ForeignKey("reviews.id", ondelete="CASCADE"), primary_key=True),
    sa.Column("name", sa.Text, primary_key=True),
)

accounts = sa.Table(
    "accounts",
    metadata,
    sa.Column("name", sa.Text, primary_key=True),
    sa.Column("password_hash", sa.Text),  # None for someone whom a sign-in proxy vouches for.
    sa.Column("stamp", sa.String(32), nullable=False),
)

failed_logins = sa.Table(
    "failed_logins",
    metadata,
    sa.Column("name", sa.Text, nullable=False),
    sa.Column("address", sa.Text, nullable=False),
    sa.Column("at", sa.Double, nullable=False),
)

# A team keeps in these three what one machine keeps in its folder and its one worker.
chunks = sa.Table(
    "chunks",
    metadata,
    sa.Column("file", sa.Text, primary_key=True),
    sa.Column("place", sa.Integer, primary_key=True),
    sa.Column("content", sa.LargeBinary, nullable=False),
    sa.Column("at", sa.Double, nullable=False),
)

secrets = sa.Table(
    "secrets",
    metadata,
    sa.Column("name", sa.Text, primary_key=True),
    sa.Column("value", sa.Text, nullable=False),
)

placements = sa.Table(
    "placements",
    metadata,
    sa.Column("review_id", sa.String(32), primary_key=True),
    sa.Column("worker", sa.Integer, nullable=False),
)

# The log is append-only: an action gives answers, or undoes an earlier action.
actions = sa.Table(
    "actions",
    metadata,
    sa.Column("seq", sa.Integer, primary_key=True),
    sa.Column("review_id", sa.ForeignKey("reviews.id", ondelete="CASCADE"), nullable=False),
    sa.Column("uid", sa.String(64), nullable=False),
    sa.Column("author", sa.Text, nullable=False),
    sa.Column("at", sa.Double, nullable=False),
    sa.Column("undoes", sa.Integer, index=True),
    sa.UniqueConstraint("review_id", "uid", name="uq_actions_uid"),
    sa.Index("ix_actions_review", "review_id", "seq"),
    sqlite_autoincrement=True,
)

answers = sa.Table(
    "answers",
    metadata,
    sa.Column("action_seq", sa.ForeignKey("actions.seq", ondelete="CASCADE"), primary_key=True),
    sa.Column("place", sa.Integer, primary_key=True),
    sa.Column("row_id", sa.BigInteger, nullable=False),
    sa.Column("label", sa.String(16), nullable=False),
    sa.Column("cells", sa.JSON, nullable=False),
)

remarks = sa.Table(
    "remarks",
    metadata,
    sa.Column("review_id", sa.ForeignKey("reviews.id", ondelete="CASCADE"), primary_key=True),
    sa.Column("row_id", sa.BigInteger, primary_key=True),
    sa.Column("kind", sa.Text, nullable=False),
    sa.Column("note", sa.Text, nullable=False),
    sa.Column("author", sa.Text, nullable=False),
    sa.Column("at", sa.Double, nullable=False),
)

streams = sa.Table(
    "streams",
    metadata,
    sa.Column("review_id", sa.ForeignKey("reviews.id", ondelete="CASCADE"), primary_key=True),
    sa.Column("running", sa.Boolean, nullable=False),
    sa.Column("state", sa.JSON, nullable=False),
)

# Consecutive rows of a stream, as Arrow. `written` counts the stream's bytes up to their end.
stream_chunks = sa.Table(
    "stream_chunks",
    metadata,
    sa.Column("review_id", sa.ForeignKey("reviews.id", ondelete="CASCADE"), primary_key=True),
    sa.Column("first_row", sa.BigInteger, primary_key=True),
    sa.Column("written", sa.BigInteger, nullable=False),
    sa.Column("verdicts", sa.LargeBinary, nullable=False),
    sa.Column("cells", sa.LargeBinary, nullable=False),
)

stream_events = sa.Table(
    "stream_events",
    metadata,
    sa.Column("review_id", sa.ForeignKey("reviews.id", ondelete="CASCADE"), primary_key=True),
    sa.Column("first_row", sa.BigInteger, primary_key=True),
    sa.Column("last_row", sa.BigInteger, nullable=False),
    sa.Column("peak_row", sa.BigInteger, nullable=False),
    sa.Column("level", sa.Double, nullable=False),
    sa.Column("at", sa.Double, nullable=False),
    sa.Column("reason", sa.Text, nullable=False),
    sa.Column("alerts", sa.BigInteger, nullable=False),
    sa.Column("examples", sa.JSON, nullable=False),
    sa.Index("ix_stream_events_level", "review_id", "level"),
)


def migrate(connection: sa.Connection, version: str = "head") -> None:
    from alembic import command
    from alembic.config import Config
    from alembic.util import CommandError

    config = Config(attributes={"connection": connection})
    folder = str(Path(__file__).with_name("migrations"))
    config.set_main_option("script_location", folder.replace("%", "%%"))
    try:
        command.upgrade(config, version)
    except CommandError as error:
        raise InputError(
            f"The database was written by a newer oddsift ({error}). Upgrade oddsift to open it."
        ) from error


def _sqlite(path: Path) -> sa.Engine:
    engine = sa.create_engine(
        sa.URL.create("sqlite", database=str(path)),
        connect_args={"timeout": 30, "isolation_level": None},
        max_overflow=-1,
        hide_parameters=True,
    )

    @sa.event.listens_for(engine, "connect")
    def make_durable(connection: Any, _: Any) -> None:
        for pragma in (
            "journal_mode=WAL",
            "synchronous=FULL",
            "foreign_keys=ON",
            "secure_delete=1",
        ):
            connection.execute(f"PRAGMA {pragma}")

    @sa.event.listens_for(engine, "begin")
    def begin(connection: sa.Connection) -> None:
        # A writer locks at once, or what it reads first could be stale by the time it writes.
        writes = connection.get_execution_options().get("writes")
        connection.exec_driver_sql("BEGIN IMMEDIATE" if writes else "BEGIN")

    return engine


def _postgresql(url: sa.URL) -> sa.Engine:
    patience = {"connect_timeout": 5, "tcp_user_timeout": 15_000}
    return sa.create_engine(
        url, connect_args=patience, pool_size=8, max_overflow=8, hide_parameters=True
    )


def _explain(context: sa.engine.ExceptionContext) -> None:
    """A full disk or a lost connection is no fault of the request."""
    error = context.sqlalchemy_exception
    if isinstance(error, sa.exc.OperationalError | sa.exc.InternalError) or context.is_disconnect:
        cause = str(context.original_exception).partition("\n")[0]
        raise UnavailableError(f"The database cannot be used just now: {cause}.")


def open_database(where: Path | sa.URL) -> sa.Engine:
    """Connect, and bring the schema up to date. Write through `writing(engine)`."""
    engine = _sqlite(where) if isinstance(where, Path) else _postgresql(where)
    sa.event.listen(engine, "handle_error", _explain)
    with writing(engine) as connection:
        if not isinstance(where, Path):
            connection.execute(sa.select(sa.func.pg_advisory_xact_lock(LOCKS, 0)))
        if not sa.inspect(connection).has_table(versions.name):
            metadata.create_all(connection)
            versions.create(connection)
            connection.execute(versions.insert().values(version_num=VERSION))
        elif connection.scalar(versions.select()) != VERSION:
            migrate(connection)
    return engine


def writing(engine: sa.Engine) -> Any:
    """A transaction that writes, as a context manager."""
    return engine.execution_options(writes=True).begin()
