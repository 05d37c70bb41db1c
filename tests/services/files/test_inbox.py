import os
import time

from services.files import inbox


def names(files):
    return [file.path.name for file in files]


def test_settled_files_come_oldest_first_without_temporary_ones(tmp_path):
    (tmp_path / "deep").mkdir()
    for age, name in enumerate(["a", "deep/b", ".c", "d.part", "~$e.xlsx", "a.rejected.txt"], 5):
        (tmp_path / name).write_text("x")
        os.utime(tmp_path / name, (time.time() - age,) * 2)
    assert names(inbox.scan(tmp_path).settled) == ["b", "a"]


def test_a_file_that_grows_or_is_held_open_is_still_arriving(tmp_path, monkeypatch):
    monkeypatch.setattr(inbox, "QUIET_SECONDS", 60)
    for name in ("whole", "growing"):
        (tmp_path / name).write_text("x")
    monkeypatch.setattr(time, "sleep", lambda _: (tmp_path / "growing").write_text("xx"))
    with (tmp_path / "stalled").open("w"):
        listing = inbox.scan(tmp_path)
    assert names(listing.settled) == ["whole"]
    assert sorted(names(listing.arriving)) == ["growing", "stalled"]
