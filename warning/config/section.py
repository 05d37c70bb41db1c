"""What all sections of the config share."""

from pathlib import Path
from typing import Annotated

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, ValidationInfo


class Section(BaseModel):
    model_config = ConfigDict(
        extra="forbid", frozen=True, validate_default=True, allow_inf_nan=False, defer_build=True
    )


def _from_config_folder(path: Path, info: ValidationInfo) -> Path:
    if "\\" in str(path) or any(character < " " for character in str(path)):
        raise ValueError("has a backslash: separate folders with /")
    folder: Path = info.context["folder"] if info.context else Path.cwd()
    return folder / path.expanduser()


ConfigPath = Annotated[Path, AfterValidator(_from_config_folder)]
BaseUrl = Annotated[
    str, Field(pattern=r"^https?://[^\s@?#]+$"), AfterValidator(lambda url: url.rstrip("/"))
]
