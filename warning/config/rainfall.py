"""[rainfall]: where rain comes from."""

from typing import Annotated, Literal, Self

from pydantic import Field, PositiveFloat, model_validator

from warning.config.rain_hazard import RainHazardConfig
from warning.config.section import BaseUrl, ConfigPath, Section

SourceName = Annotated[str, Field(pattern=r"^[\w-]{1,40}$")]


class TableSettings(Section):
    """What a station table does not say itself. The options of `rain import` are the same."""

    station: str | None = None
    latitude: float | None = Field(None, ge=-90, le=90)
    longitude: float | None = Field(None, ge=-180, le=180)
    unit: Literal["mm", "in", "tenth-mm"] | None = None
    column: str | None = None
    date_column: str | None = None
    station_column: str | None = None
    date_format: str | None = None
    missing: list[str | float] = []
    day_ends: str | None = Field(None, pattern=r"^\d\d?:[0-5]\d(\+1)?$")
    timezone: str | None = None


class InboxFormat(TableSettings):
    match: str = "*"  # of the path within the inbox


class TableSource(TableSettings):
    name: SourceName
    url: str = Field(pattern=r"^https?://\S+$")  # may hold {start}, {end} and {key}
    past_days: int = Field(35, ge=1)
    poll_seconds: PositiveFloat = 900


class GhcnConfig(Section):
    stations: list[Annotated[str, Field(pattern=r"^[A-Z]{2}[\w-]{9}$")]] = Field(min_length=1)
    url: BaseUrl = "https://www.ncei.noaa.gov/pub/data/ghcn/daily"
    poll_seconds: PositiveFloat = 86400


class Point(Section):
    latitude: float = Field(ge=-90, le=90)
    longitude: float = Field(ge=-180, le=180)


class OpenMeteoConfig(Section):
    points: list[Point] = Field(min_length=1, max_length=400)
    url: BaseUrl = "https://api.open-meteo.com"
    archive_url: BaseUrl = "https://archive-api.open-meteo.com"
    history_years: int = Field(10, ge=0, le=80)
    poll_seconds: PositiveFloat = 3600


class GridSource(Section):
    name: SourceName
    folder: ConfigPath
    variable: str | None = None
    # Whether a time in the file opens or closes its interval, where the file has no bounds.
    time_marks: Literal["start", "end"] | None = None
    # Whether values add up: from 00:00 UTC as in ERA5-Land, or from the start of a forecast run.
    accumulated: Literal["no", "daily", "run"] | None = None
    max_points: int = Field(100, ge=1, le=2000)  # finer grids are averaged down to this many
    poll_seconds: PositiveFloat = 600


class RainfallConfig(Section):
    inbox: ConfigPath | None = None
    poll_seconds: PositiveFloat = 60  # of the inbox
    stations: ConfigPath | None = None  # station, latitude, longitude, day_ends, timezone
    extreme_mm: PositiveFloat = 500
    formats: list[InboxFormat] = []
    tables: list[TableSource] = []
    ghcn: GhcnConfig | None = None
    open_meteo: OpenMeteoConfig | None = None
    grids: list[GridSource] = []
    hazard: RainHazardConfig = RainHazardConfig()

    @model_validator(mode="after")
    def _names_differ(self) -> Self:
        for sources in (self.tables, self.grids):
            names = [source.name for source in sources]
            if len(set(names)) < len(names):
                raise ValueError("two rain sources have the same name")
        return self
