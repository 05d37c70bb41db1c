"""Opening the database, and its transactions."""

import weakref
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from sqlalchemy import Connection, create_engine, event
from sqlalchemy.exc import DBAPIError

from services.errors import SourceUnavailable
from services.secrets import read_secret
from services.store.upgrade import HEAD, revision, upgrade

BUSY_TIMEOUT_SECONDS = 30
WRITE_LOCK = 0x510BE01


class Store:
    """Hands out connections; the queries live beside their tables."""

    def __init__(self, url: str) -> None:
        self.is_sqlite = url.startswith("sqlite")
        if self.is_sqlite:
            self.engine = create_engine(url, hide_parameters=True)
            event.listen(self.engine, "connect", _configure_sqlite)
        else:
            self.engine = create_engine(
                url, hide_parameters=True, pool_pre_ping=True, connect_args=_postgres_options()
            )
        weakref.finalize(self, self.engine.dispose)  # at exit too, which folds SQLite's log in
        try:
            with self.read() as db:
                is_up_to_date = revision(db) == HEAD
            if not is_up_to_date:
                with self.write() as db:
                    upgrade(db)
        except DBAPIError as error:
            raise SourceUnavailable(f"cannot open the database: {error.orig}") from None

    @contextmanager
    def read(self) -> Iterator[Connection]:
        with self.engine.connect() as db:
            yield db

    @contextmanager
    def snapshot(self) -> Iterator[Connection]:
        """Every query sees the database as the first one did."""
        with self.engine.connect() as db:
            repeatable = "SET TRANSACTION ISOLATION LEVEL REPEATABLE READ"
            db.exec_driver_sql("BEGIN" if self.is_sqlite else repeatable)
            yield db

    @contextmanager
    def write(self) -> Iterator[Connection]:
        """One transaction. Keep it short: other writers wait for it."""
        with self.engine.begin() as db:
            if self.is_sqlite:
                # A lock taken only at the first write fails at once if another writer came between.
                db.exec_driver_sql("BEGIN IMMEDIATE")
            else:
                # One writer at a time here too, so that ids are committed in order.
                db.exec_driver_sql(f"SELECT pg_advisory_xact_lock({WRITE_LOCK})")
            yield db

    def close(self) -> None:
        self.engine.dispose()


def _configure_sqlite(connection: Any, _record: Any) -> None:
    connection.isolation_level = None
    connection.execute(f"PRAGMA busy_timeout = {BUSY_TIMEOUT_SECONDS * 1000}")
    connection.execute("PRAGMA journal_mode = WAL")
    connection.execute("PRAGMA synchronous = FULL")  # earthquakes cut the power
    connection.execute("PRAGMA foreign_keys = ON")


def _postgres_options() -> dict[str, Any]:
    """A server that has vanished, or a lock that is never released, must not hang a step."""
    return {
        "password": read_secret("database_password"),
        "connect_timeout": 10,
        "tcp_user_timeout": 15_000,
        "keepalives_idle": 10,
        "options": f"-c lock_timeout={BUSY_TIMEOUT_SECONDS}s",
    }
