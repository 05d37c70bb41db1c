"""[region] and [cluster]: the ground that is watched, and the machines that compute over it."""

import re
from typing import Any, Literal, Self
from zoneinfo import ZoneInfo

from pydantic import Field, PositiveFloat, PositiveInt, field_validator, model_validator

from warning.config.section import BaseUrl, ConfigPath, Section

Kind = Literal["terrain", "hydrology", "geology", "cover", "climate", "human", "other"]


class LayerConfig(Section):
    file: ConfigPath
    band: PositiveInt | None = None
    layer: str | None = None  # of a GeoPackage that has several
    field: str | None = None
    nodata: float | None = None
    categorical: bool | None = None
    kind: Kind | None = None
    # For lithology and landcover: each class's GLiM or GlobCover code, or the legend in use.
    terms: dict[str, str | int] | Literal["glim", "globcover", "worldcover"] | None = None
    range: tuple[float, float] | None = None  # for lsi: the values that stand for 0 and 1

    @model_validator(mode="before")
    @classmethod
    def _plain_path(cls, given: Any) -> Any:
        return given if isinstance(given, dict | cls) else {"file": given}


class OpenDataConfig(Section):
    dem_url: BaseUrl = "https://copernicus-dem-30m.s3.amazonaws.com"
    coarse_dem_url: BaseUrl = "https://copernicus-dem-90m.s3.amazonaws.com"
    landcover_url: BaseUrl = "https://esa-worldcover.s3.eu-central-1.amazonaws.com"
    places_url: BaseUrl = "https://download.geonames.org"
    population_url: BaseUrl = "https://data.worldpop.org"


class RegionConfig(Section):
    name: str = Field(min_length=1)
    timezone: str = "UTC"
    dem: ConfigPath | None = None
    dem_band: PositiveInt | None = None
    dem_unit: Literal["m", "ft"] | None = None
    dem_nodata: float | None = None
    bbox: tuple[float, float, float, float] | None = None  # fetch open data for W, S, E, N
    boundary: ConfigPath | None = None  # blocks are cut to it
    cell_m: PositiveFloat | None = None  # absent: the DEM's own
    zones: ConfigPath | None = None
    zones_layer: str | None = None
    zone_name_field: str = "name"
    block_km: PositiveFloat | None = None
    places: ConfigPath | None = None
    river_area_km2: PositiveFloat = 1  # the catchment at which a stream counts as a river
    credits: list[str] = []
    layers: dict[str, LayerConfig] = {}
    open_data: OpenDataConfig = OpenDataConfig()

    @field_validator("timezone")
    @classmethod
    def _known_timezone(cls, name: str) -> str:
        try:
            ZoneInfo(name)
        except (KeyError, ValueError, OSError):
            raise ValueError("is not a time zone name, such as Asia/Karachi") from None
        return name

    @field_validator("bbox")
    @classmethod
    def _box_on_earth(cls, box: tuple[float, ...] | None) -> tuple[float, ...] | None:
        if box is None:
            return None
        west, south, east, north = box
        if max(abs(south), abs(north)) > 90 or max(abs(west), abs(east)) > 180:
            raise ValueError("must be west, south, east, north in degrees: are they swapped?")
        if south >= north:
            raise ValueError("its south must be less than its north")
        if not 0 < (east - west) % 360 <= 60 or north - south > 40:
            raise ValueError(
                "must span at most 60 by 40 degrees; west exceeds east only across the date line"
            )
        return box

    @field_validator("layers")
    @classmethod
    def _plain_names(cls, layers: dict[str, LayerConfig]) -> dict[str, LayerConfig]:
        named = {re.sub(r"[ -]", "_", name.lower()): layer for name, layer in layers.items()}
        for name in named:
            if not re.fullmatch(r"\w{1,40}", name):
                raise ValueError(f"the name {name!r} must be up to 40 letters, digits or _")
        if len(named) < len(layers):
            raise ValueError("two layers have the same name")
        return named

    @model_validator(mode="after")
    def _has_terrain(self) -> Self:
        if self.dem is None and self.bbox is None:
            raise ValueError("needs dem, or bbox to fetch one")
        return self


class ClusterConfig(Section):
    scheduler: str = Field(pattern=r"^((tcp|tls)://)?[^\s/]+:\d+$")
    patience_seconds: PositiveFloat = 15  # of silence, before the work is done on this machine
