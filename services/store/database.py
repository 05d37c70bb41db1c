"""Opening the database, and its transactions."""

import importlib
import pkgutil
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from sqlalchemy import Connection, create_engine, event

import services.store
from services.store.schema import metadata

BUSY_TIMEOUT_SECONDS = 30
WRITE_LOCK = 0x510BE01


class Store:
    """Hands out connections; the queries live beside their tables."""

    def __init__(self, url: str) -> None:
        self.engine = create_engine(url, pool_pre_ping=True)
        self.is_sqlite = self.engine.dialect.name == "sqlite"
        if self.is_sqlite:
            event.listen(self.engine, "connect", _configure_sqlite)
        for module in pkgutil.iter_modules(services.store.__path__):
            importlib.import_module(f"services.store.{module.name}")
        with self.write() as db:
            metadata.create_all(db)

    @contextmanager
    def read(self) -> Iterator[Connection]:
        with self.engine.connect() as db:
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
