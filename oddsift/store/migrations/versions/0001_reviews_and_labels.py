"""Reviews and the label log."""

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None


def upgrade() -> None:
    op.create_table(
        "reviews",
        sa.Column("id", sa.String(32), primary_key=True),
        sa.Column("name", sa.Text, nullable=False),
        sa.Column("file_name", sa.Text, nullable=False),
        sa.Column("row_count", sa.BigInteger, nullable=False),
        sa.Column("column_count", sa.Integer, nullable=False),
        sa.Column("settings", sa.JSON, nullable=False),
        sa.Column("created", sa.Double, nullable=False),
    )
    op.create_table(
        "owners",
        sa.Column("id", sa.String(32), primary_key=True),
        sa.Column("name", sa.Text, nullable=False),
        sa.Column("since", sa.Double, nullable=False),
    )
    op.create_table(
        "shares",
        sa.Column(
            "review_id",
            sa.String(32),
            sa.ForeignKey("reviews.id", ondelete="CASCADE"),
            primary_key=True,
        ),
        sa.Column("name", sa.Text, primary_key=True),
    )
    op.create_table(
        "accounts",
        sa.Column("name", sa.Text, primary_key=True),
        sa.Column("password_hash", sa.Text),
        sa.Column("stamp", sa.String(32), nullable=False),
    )
    op.create_table(
        "failed_logins",
        sa.Column("name", sa.Text, nullable=False),
        sa.Column("address", sa.Text, nullable=False),
        sa.Column("at", sa.Double, nullable=False),
    )
    op.create_table(
        "chunks",
        sa.Column("file", sa.Text, primary_key=True),
        sa.Column("place", sa.Integer, primary_key=True),
        sa.Column("content", sa.LargeBinary, nullable=False),
        sa.Column("at", sa.Double, nullable=False),
    )
    op.create_table(
        "secrets",
        sa.Column("name", sa.Text, primary_key=True),
        sa.Column("value", sa.Text, nullable=False),
    )
    op.create_table(
        "placements",
        sa.Column("review_id", sa.String(32), primary_key=True),
        sa.Column("worker", sa.Integer, nullable=False),
    )
    op.create_table(
        "actions",
        sa.Column("seq", sa.Integer, primary_key=True),
        sa.Column(
            "review_id",
            sa.String(32),
            sa.ForeignKey("reviews.id", ondelete="CASCADE"),
            nullable=False,
        ),
        sa.Column("uid", sa.String(64), nullable=False),
        sa.Column("author", sa.Text, nullable=False),
        sa.Column("at", sa.Double, nullable=False),
        sa.Column("undoes", sa.Integer, index=True),
        sa.UniqueConstraint("review_id", "uid", name="uq_actions_uid"),
        sa.Index("ix_actions_review", "review_id", "seq"),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "answers",
        sa.Column(
            "action_seq",
            sa.Integer,
            sa.ForeignKey("actions.seq", ondelete="CASCADE"),
            primary_key=True,
        ),
        sa.Column("place", sa.Integer, primary_key=True),
        sa.Column("row_id", sa.BigInteger, nullable=False),
        sa.Column("label", sa.String(16), nullable=False),
        sa.Column("cells", sa.JSON, nullable=False),
    )
    op.create_table(
        "remarks",
        sa.Column(
            "review_id",
            sa.String(32),
            sa.ForeignKey("reviews.id", ondelete="CASCADE"),
            primary_key=True,
        ),
        sa.Column("row_id", sa.BigInteger, primary_key=True),
        sa.Column("kind", sa.Text, nullable=False),
        sa.Column("note", sa.Text, nullable=False),
        sa.Column("author", sa.Text, nullable=False),
        sa.Column("at", sa.Double, nullable=False),
    )
    _create_streams()


def _create_streams() -> None:
    def review() -> sa.Column[str]:
        owner = sa.ForeignKey("reviews.id", ondelete="CASCADE")
        return sa.Column("review_id", sa.String(32), owner, primary_key=True)

    op.create_table(
        "streams",
        review(),
        sa.Column("running", sa.Boolean, nullable=False),
        sa.Column("state", sa.JSON, nullable=False),
    )
    op.create_table(
        "stream_chunks",
        review(),
        sa.Column("first_row", sa.BigInteger, primary_key=True),
        sa.Column("written", sa.BigInteger, nullable=False),
        sa.Column("verdicts", sa.LargeBinary, nullable=False),
        sa.Column("cells", sa.LargeBinary, nullable=False),
    )
    op.create_table(
        "stream_events",
        review(),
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
