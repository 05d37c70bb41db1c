"""Room inside SQLite's own files, where whatever fills the disk cannot take it."""

from pathlib import Path

from services.store.database import Store

ROOM_BYTES = 16 * 2**20  # hundreds of warnings as text


def set_room_aside(store: Store) -> None:
    """Write and drop a large row: neither the database nor its log shrinks, and both are reused."""
    if store.is_sqlite and _room_bytes(store) < ROOM_BYTES / 2:
        with store.write() as db:
            db.exec_driver_sql("DROP TABLE IF EXISTS room")  # left by a crash
            db.exec_driver_sql(f"CREATE TABLE room AS SELECT zeroblob({ROOM_BYTES})")
        with store.write() as db:
            db.exec_driver_sql("DROP TABLE IF EXISTS room")


def reuse_log(store: Store) -> None:
    """SQLite does this only after a commit, and a log that cannot grow lets none through."""
    if store.is_sqlite:
        with store.read() as db:
            db.exec_driver_sql("PRAGMA wal_checkpoint(PASSIVE)").all()


def _room_bytes(store: Store) -> int:
    with store.read() as db:
        free_bytes: int = db.exec_driver_sql(
            "SELECT freelist_count * page_size FROM pragma_freelist_count, pragma_page_size"
        ).scalar_one()
    return min(free_bytes, Path(f"{store.engine.url.database}-wal").stat().st_size)
