"""Disk space set aside, so that small files can still be written when something fills the disk."""

import os
import shutil
from pathlib import Path

from services.files.atomic import KEEP_FREE_BYTES

RESERVE_BYTES = KEEP_FREE_BYTES  # so that what is released is never taken by a map


def is_nearly_full(state_dir: Path) -> bool:
    return shutil.disk_usage(state_dir).free < 2 * KEEP_FREE_BYTES


def keep_reserve(state_dir: Path) -> None:
    """Set the reserve aside when there is room, and release it when not."""
    reserve, free = state_dir / "reserve", shutil.disk_usage(state_dir).free
    if free < KEEP_FREE_BYTES / 4:
        reserve.unlink(missing_ok=True)
    elif free > 3 * RESERVE_BYTES and not reserve.exists():
        with reserve.open("wb") as file:
            file.write(os.urandom(RESERVE_BYTES))  # zeros would be compressed away
