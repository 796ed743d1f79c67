from pathlib import Path
from types import SimpleNamespace

import diskcache
import pytest
import sqlalchemy as sa
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

from benchmarks.cluster import until
from oddsift import InputError
from oddsift.service.desk import Desk
from oddsift.service.workspace import Workspace
from oddsift.store import schema
from oddsift.store.backup import restore
from oddsift.store.cache import Cache

MIGRATIONS = Path(schema.__file__).with_name("migrations") / "versions"


def test_the_migrations_build_the_schema_that_the_code_uses(empty_home):
    with schema.writing(empty_home.engine) as connection:
        schema.metadata.drop_all(connection)
        schema.versions.drop(connection)
        schema.migrate(connection)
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


@pytest.mark.parametrize("version", sorted(path.name[:4] for path in MIGRATIONS.glob("*.py")))
def test_work_stored_in_each_version_still_opens(empty_home, version):
    # Restoring builds that version's schema, fills it, and migrates it.
    assert restore(empty_home, Path(__file__).with_name("versions") / f"{version}.zip") == 1
    desk = Desk(empty_home)
    worker = SimpleNamespace(call=lambda method, /, **arguments: desk.dispatch(method, arguments))
    space = Workspace(empty_home, worker).acting_for(lambda: "second")
    (summary,) = space.summaries()
    assert (summary.labels, summary.anomalies, summary.mine) == (3, 1, False)
    assert until(lambda: space.ask(summary.record.id, "status", wait=True)["ready"])
    assert space.settings(summary.record.id).budget == 0.05
    card = space.ask(summary.record.id, "card", row=40)
    assert (card["opinions"], card["fields"][0]) == ([("first", "anomaly")], ("size", "99"))
