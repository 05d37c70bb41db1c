"""Secrets come from systemd credentials or the environment, never from the config file."""

import os
from pathlib import Path


def read_secret(name: str) -> str | None:
    """The credential `name`, else the variable SLOPEWATCH_<NAME>, else None."""
    folder = os.environ.get("CREDENTIALS_DIRECTORY")
    if folder and (file := Path(folder) / name).is_file():
        return file.read_text(encoding="utf-8").strip() or None
    return os.environ.get(f"SLOPEWATCH_{name.upper()}", "").strip() or None
