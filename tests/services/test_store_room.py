from services.store.database import Store
from services.store.room import ROOM_BYTES, set_room_aside
from services.store.sources import save_cursor


def test_writes_within_the_room_grow_neither_file_and_it_is_then_made_good(tmp_path):
    store = Store(f"sqlite:///{tmp_path / 'a.db'}")

    def allocated_bytes():
        return [(tmp_path / name).stat().st_blocks * 512 for name in ("a.db", "a.db-wal")]

    set_room_aside(store)
    at_first = allocated_bytes()
    assert min(at_first) >= ROOM_BYTES
    for number in range(12):
        with store.write() as db:
            save_cursor(db, str(number), "x" * 2**20)
    assert allocated_bytes() == at_first
    set_room_aside(store)
    assert allocated_bytes()[0] >= ROOM_BYTES + 12 * 2**20
