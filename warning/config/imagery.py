"""[imagery]: where scenes come from. Each outside source is off unless its section is present."""

from typing import Literal, Self

from pydantic import Field, PositiveFloat, model_validator

from warning.config.section import BaseUrl, ConfigPath, Section


class PlanetConfig(Section):
    url: BaseUrl = "https://api.planet.com"
    poll_seconds: PositiveFloat = 600
    requests_per_second: PositiveFloat = 3  # the Orders API's limit, the strictest that applies
    budget_km2: float = Field(2000, ge=0)  # in any 31 days
    minimum_charge_km2: float = Field(100, ge=0)  # what most plans bill for a smaller clip


class Sentinel2Config(Section):
    url: BaseUrl = "https://earth-search.aws.element84.com/v1"
    collection: Literal["sentinel-2-c1-l2a", "sentinel-2-l2a"] = "sentinel-2-c1-l2a"
    poll_seconds: PositiveFloat = 1800


class WatchArea(Section):
    """Ground that is imaged whatever its level: some zones, or a box."""

    name: str
    zones: list[str] = []
    bbox: tuple[float, float, float, float] | None = None  # west, south, east, north
    every_days: float = Field(14, ge=1)

    @model_validator(mode="after")
    def _has_one_outline(self) -> Self:
        if bool(self.zones) == bool(self.bbox):
            raise ValueError("give either zones or bbox")
        if self.bbox:
            west, south, east, north = self.bbox
            if not (-90 <= south < north <= 90 and max(abs(west), abs(east)) <= 180):
                raise ValueError("bbox is west, south, east, north, in degrees")
        return self


class ImageryConfig(Section):
    inbox: ConfigPath | None = None
    poll_seconds: PositiveFloat = 60  # of the inbox
    search_days: PositiveFloat = 14  # after a zone has fallen below orange: cloud lifts late
    lookback_days: PositiveFloat = 90  # how long before an event its "before" scene may be
    max_cloud_percent: float = Field(60, ge=0, le=100)  # of a whole scene, to be worth fetching
    planet: PlanetConfig | None = None
    sentinel2: Sentinel2Config | None = None
    watch: list[WatchArea] = []

    @model_validator(mode="after")
    def _watch_has_a_source(self) -> Self:
        if self.watch and not (self.planet or self.sentinel2):
            raise ValueError("watch areas need [imagery.planet] or [imagery.sentinel2]")
        return self
