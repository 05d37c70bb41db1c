"""On SQLite and on PostgreSQL."""

from concurrent.futures import ThreadPoolExecutor
from datetime import datetime, timedelta, timezone

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from alembic.script import ScriptDirectory
from sqlalchemy.exc import StatementError

from services.errors import InputError
from services.store.database import Store
from services.store.schema import metadata
from services.store.sources import operator_notes, read_cursor, save_cursor, tell_operator
from services.store.upgrade import HEAD, MIGRATIONS, load_tables
from warning.config.daemon import StoreConfig


@pytest.fixture(params=["sqlite", "postgres"])
def url(request, tmp_path):
    if request.param == "sqlite":
        return f"sqlite:///{tmp_path}/store.db"
    return StoreConfig(url=request.getfixturevalue("postgres_url")).url


def test_the_migrations_build_exactly_the_tables(url):
    load_tables()
    with Store(url).read() as db:
        assert compare_metadata(MigrationContext.configure(db), metadata) == []
    assert ScriptDirectory(str(MIGRATIONS)).get_current_head() == HEAD


def test_a_database_from_a_newer_release_is_refused(url):
    with Store(url).write() as db:
        db.exec_driver_sql("UPDATE alembic_version SET version_num = '9999'")
    with pytest.raises(InputError, match="newer Slopewatch"):
        Store(url)


def test_a_failed_transaction_leaves_nothing(url):
    store = Store(url)
    with pytest.raises(KeyError), store.write() as db:
        save_cursor(db, "feed", 1)
        raise KeyError
    with store.read() as db:
        assert read_cursor(db, "feed") is None


def test_writers_take_turns_and_a_snapshot_does_not_move(url):
    store = Store(url)

    def add_one(_):
        with store.write() as db:
            save_cursor(db, "count", (read_cursor(db, "count") or 0) + 1)

    add_one(None)
    with store.snapshot() as before, ThreadPoolExecutor(4) as threads:
        assert read_cursor(before, "count") == 1
        list(threads.map(add_one, range(40)))
        assert read_cursor(before, "count") == 1
    with store.read() as db:
        assert read_cursor(db, "count") == 41


def test_a_time_keeps_its_instant_and_one_without_a_zone_is_refused(url):
    nepal = datetime(2015, 4, 25, 11, 56, 25, tzinfo=timezone(timedelta(hours=5, minutes=45)))
    with Store(url).write() as db:
        for text in ("first", "second"):
            tell_operator(db, "key", nepal, "subject", text)
        (note,) = db.execute(operator_notes.select())
        assert (note.at, note.text) == (nepal, "first")
        with pytest.raises(StatementError, match="no time zone"):
            tell_operator(db, "other", nepal.replace(tzinfo=None), "subject", "text")
