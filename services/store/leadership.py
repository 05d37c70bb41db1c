"""Only one daemon may act on a store. Both locks here are released by a crash."""

import fcntl
from pathlib import Path

from sqlalchemy import Connection
from sqlalchemy.exc import DBAPIError

from services.store.database import WRITE_LOCK, Store

LEADER_LOCK = WRITE_LOCK + 1
# The server gives up on a leader whose machine has vanished after 10 + 3 x 5 seconds.
_KEEPALIVE = "SET tcp_keepalives_idle=10; SET tcp_keepalives_interval=5; SET tcp_keepalives_count=3"


class Leadership:
    """A lock on the state folder and, with PostgreSQL, one in the database."""

    def __init__(self, store: Store, state_dir: Path) -> None:
        self._store = store
        self._file = (state_dir / "daemon.lock").open("a")
        self._session: Connection | None = None

    def try_to_lead(self) -> bool:
        try:
            fcntl.flock(self._file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            return False
        if self._store.is_sqlite or self._lock_database():
            return True
        fcntl.flock(self._file, fcntl.LOCK_UN)
        return False

    def still_leads(self) -> bool:
        """False once the database session is lost, since a standby may then have taken over."""
        try:
            return self._session is None or bool(self._session.exec_driver_sql("SELECT 1").scalar())
        except DBAPIError:
            return False

    def close(self) -> None:
        if self._session is not None:
            self._session.invalidate()  # a session that went back to the pool would keep its lock
        self._file.close()

    def _lock_database(self) -> bool:
        try:
            session = self._store.engine.connect().execution_options(isolation_level="AUTOCOMMIT")
            if not session.exec_driver_sql(f"SELECT pg_try_advisory_lock({LEADER_LOCK})").scalar():
                session.close()
                return False
            session.exec_driver_sql(_KEEPALIVE)
        except DBAPIError:
            return False
        self._session = session
        return True
