"""Unpacking a zipped delivery, within limits and into one folder."""

import shutil
import zipfile
import zlib
from pathlib import Path

from services.errors import InputError
from services.files.atomic import replacing
from services.imagery.manifest import Incomplete, last_part

MAX_MEMBERS = 5000  # an order holds at most 500 scenes, of four files each
MAX_UNPACKED_BYTES = 64 * 2**30
# Imagery shrinks a few times over. A clear mask shrinks far more, but is small beside its image.
MAX_RATIO, ANY_RATIO_BYTES = 100, 2**30
WANTED_SUFFIXES = (".tif", ".tiff", ".json", ".xml")


def unpack(archive: Path, folder: Path) -> list[Path]:
    """The files of a delivery. The names in the archive choose no folder, only a file name."""
    try:
        with zipfile.ZipFile(archive) as zipped:
            members = _members(zipped, archive.stat().st_size)
            folders: dict[str, int] = {}
            paths = []
            for member in members:
                name = last_part(member.filename)
                number = folders.setdefault(member.filename.removesuffix(name), len(folders))
                paths.append(folder / str(number) / name)
                with replacing(paths[-1]) as partial, partial.open("wb") as target:
                    shutil.copyfileobj(zipped.open(member), target, 2**20)
            return paths
    except (zipfile.BadZipFile, zlib.error, EOFError, UnicodeError):
        raise Incomplete(f"{archive.name} is cut off, damaged or not a zip archive") from None
    except (NotImplementedError, RuntimeError):
        raise InputError(
            f"{archive.name} needs a password or an unusual compression: unzip it yourself"
        ) from None


def _members(zipped: zipfile.ZipFile, packed_bytes: int) -> list[zipfile.ZipInfo]:
    if len(zipped.infolist()) > MAX_MEMBERS:
        raise InputError(f"the archive holds more than the limit of {MAX_MEMBERS:,} files")
    members = [
        member
        for member in zipped.infolist()
        if (name := last_part(member.filename)).lower().endswith(WANTED_SUFFIXES)
        and not (member.is_dir() or name.startswith(".") or len(name.encode()) > 200)
    ]
    # Other methods are not read piece by piece, so a small archive could fill the memory.
    if any(
        each.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) for each in members
    ):
        raise NotImplementedError
    # zipfile never yields more than a member declares.
    unpacked_bytes = sum(member.file_size for member in members)
    limit = min(MAX_UNPACKED_BYTES, max(ANY_RATIO_BYTES, MAX_RATIO * packed_bytes))
    if unpacked_bytes > limit:
        raise InputError(
            f"the archive unpacks to {unpacked_bytes:,} bytes, over the limit of {limit:,}"
        )
    return members
