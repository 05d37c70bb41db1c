"""Secrets come from systemd credentials or the environment, never from the config file."""

import os
from pathlib import Path


def read_secret(name: str) -> str | None:
    """The credential `name`, else the variable SLOPEWATCH_<NAME>, else None."""
    folder = os.environ.get("CREDENTIALS_DIRECTORY")
    # systemd prefixes the files of a folder that is loaded whole, as the shipped unit does.
    for file in (Path(folder, name), Path(folder, f"slopewatch_{name}")) if folder else ():
        if file.is_file():
            return file.read_text(encoding="utf-8").strip() or None
    return os.environ.get(f"SLOPEWATCH_{name.upper()}", "").strip() or None
