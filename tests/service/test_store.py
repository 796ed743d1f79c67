import diskcache
import pytest
import sqlalchemy as sa
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

from oddsift import InputError
from oddsift.store import schema
from oddsift.store.cache import Cache


def test_the_migrations_build_the_schema_that_the_code_uses(empty_home):
    with empty_home.engine.connect() as connection:
        context = MigrationContext.configure(connection)
        assert context.get_current_revision() == schema.VERSION
        assert compare_metadata(context, schema.metadata) == []


def test_a_database_from_a_later_release_is_refused(tmp_path):
    with schema.writing(schema.open_database(tmp_path / "db")) as connection:
        connection.execute(sa.text("UPDATE alembic_version SET version_num = '9999'"))
    with pytest.raises(InputError, match="newer oddsift"):
        schema.open_database(tmp_path / "db")


class _Touch:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return self.path.touch, ()


def test_the_cache_never_unpickles(tmp_path):
    with diskcache.Cache(tmp_path / "cache") as plain:
        plain["key"] = _Touch(tmp_path / "ran")
    assert Cache(tmp_path / "cache").get("key") is None
    assert not (tmp_path / "ran").exists()


def test_a_damaged_value_is_a_miss(tmp_path):
    cache = Cache(tmp_path)
    cache.set("review", "key", bytes(100_000))
    assert cache.get("key") == bytes(100_000)
    (stored,) = tmp_path.rglob("*.val")
    stored.write_bytes(b"x" + stored.read_bytes()[1:])
    assert cache.get("key") is None
