import zipfile

import pytest

from services.errors import InputError
from services.imagery import archives


def zipped(path, files, method=zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile(path, "w", method, compresslevel=1) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return path


def test_files_of_one_name_in_two_folders_are_kept_apart(tmp_path):
    archive = zipped(tmp_path / "a.zip", {"a/udm2.tif": b"1", "b\\udm2.tif": b"2"})
    paths = archives.unpack(archive, tmp_path / "out")
    assert [(path.name, path.read_bytes()) for path in paths] == [
        ("udm2.tif", b"1"),
        ("udm2.tif", b"2"),
    ]


def test_too_many_files_are_refused(tmp_path):
    files = {f"{number}.tif": b"" for number in range(archives.MAX_MEMBERS + 1)}
    with pytest.raises(InputError, match="limit of 5,000 files"):
        archives.unpack(zipped(tmp_path / "a.zip", files), tmp_path / "out")
    assert not (tmp_path / "out").exists()


def test_an_archive_that_swells_is_refused_before_anything_is_written(tmp_path, monkeypatch):
    monkeypatch.setattr(archives, "ANY_RATIO_BYTES", 2**20)
    with pytest.raises(InputError, match="unpacks to 8,388,608 bytes"):
        archives.unpack(zipped(tmp_path / "a.zip", {"a.tif": bytes(2**23)}), tmp_path / "out")
    assert not (tmp_path / "out").exists()


def test_a_member_that_understates_its_size_leaves_no_file(tmp_path):
    with zipfile.ZipFile(tmp_path / "a.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("a.tif", bytes(2**22))
        archive.infolist()[0].file_size = 100
    with pytest.raises(InputError, match="damaged"):
        archives.unpack(tmp_path / "a.zip", tmp_path / "out")
    assert not list((tmp_path / "out").rglob("*.tif"))


def test_an_unusual_compression_is_named(tmp_path):
    archive = zipped(tmp_path / "a.zip", {"a.tif": b"1"}, zipfile.ZIP_BZIP2)
    with pytest.raises(InputError, match="unzip it yourself"):
        archives.unpack(archive, tmp_path / "out")
