"""Writing a file so that a crash or a full disk leaves nothing that looks whole."""

import errno
import os
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

# The last of the disk is for the database and for small files, such as a warning's text.
KEEP_FREE_BYTES = 32 * 2**20
SMALL_FILE_BYTES = 2**16


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a hidden path to write to; it becomes `path` only if the block succeeds."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".partial-{uuid.uuid4().hex[:8]}-{path.name}")
    try:
        yield partial
        with partial.open("rb") as written:
            os.fsync(written.fileno())
        is_large = partial.stat().st_size > SMALL_FILE_BYTES
        if is_large and shutil.disk_usage(path.parent).free < KEEP_FREE_BYTES:
            raise OSError(errno.ENOSPC, "The disk is nearly full", path.name)
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def write_whole(path: Path, content: bytes | str) -> None:
    with replacing(path) as partial:
        partial.write_bytes(content.encode() if isinstance(content, str) else content)
