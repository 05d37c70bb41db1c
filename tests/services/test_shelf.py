import json
import os

import numpy as np
import pytest

from services.errors import InputError
from services.shelf import ModelShelf


@pytest.fixture
def shelf(tmp_path):
    shelf = ModelShelf(tmp_path / "models")
    for number in (1, 2):
        shelf.save("coseismic", {"n": np.array([number])}, {"summary": "é"}, {"map.tif": b"map"})
    return shelf


def test_a_new_model_replaces_the_old_which_can_be_restored(shelf):
    running = ModelShelf(shelf.folder)
    assert running.current("coseismic").arrays["n"] == 2
    shelf.restore("coseismic-1")
    assert running.current("coseismic").arrays["n"] == 1
    assert running.current("coseismic").card == {"summary": "é"}
    assert running.current("detector") is None


def test_a_model_that_is_not_used_is_still_kept(shelf):
    shelf.save("coseismic", {}, {}, use=False)
    assert shelf.current_id("coseismic") == "coseismic-2"
    assert len(shelf.models("coseismic")) == 3


@pytest.mark.parametrize("name", ["arrays.npz", "card.json", "checksums.json", "map.tif"])
@pytest.mark.parametrize("damage", [None, b"", b"[1]", b"\xff" * 400])
def test_a_damaged_model_is_named_and_cannot_be_restored(shelf, name, damage):
    path = shelf.folder / "coseismic-1" / name
    path.unlink() if damage is None else path.write_bytes(damage)
    with pytest.raises(InputError, match="coseismic-1 is damaged"):
        shelf.restore("coseismic-1")
    assert shelf.current_id("coseismic") == "coseismic-2"


def test_damage_after_a_first_reading_is_noticed(shelf):
    shelf.current("coseismic").file("map.tif").write_bytes(b"other")
    with pytest.raises(InputError, match="damaged"):
        shelf.current("coseismic").file("map.tif")


def test_a_later_format_is_refused_by_name(shelf):
    path = shelf.folder / "coseismic-1" / "checksums.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | {"format": 99}))
    with pytest.raises(InputError, match="newer Slopewatch"):
        shelf.restore("coseismic-1")


@pytest.mark.parametrize("name", ["../models/coseismic-1", "coseismic-9", ""])
def test_only_a_models_id_can_be_restored(shelf, name):
    with pytest.raises(InputError, match="there is no model"):
        shelf.restore(name)


def test_what_a_killed_run_left_is_cleared_but_a_live_runs_work_is_not(shelf):
    (abandoned := shelf.folder / ".partial-killed" / "model").mkdir(parents=True)
    os.utime(abandoned.parent, (0, 0))
    with shelf.workspace() as live:
        shelf.save("coseismic", {}, {})
        assert list(shelf.folder.glob(".partial-*")) == [live]


def test_a_save_that_fails_leaves_nothing(shelf, tmp_path):
    before = sorted(shelf.folder.iterdir())
    with pytest.raises(OSError):
        shelf.save("coseismic", {}, {}, {"map.tif": tmp_path / "absent"})
    assert sorted(shelf.folder.iterdir()) == before
    assert shelf.current_id("coseismic") == "coseismic-2"
