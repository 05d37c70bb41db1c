"""[earthquakes]: the feeds, and the levels that shaking sets."""

from typing import Self

from pydantic import Field, PositiveFloat, model_validator

from warning.config.section import BaseUrl, Section
from warning.levels import Level

USGS_URL = "https://earthquake.usgs.gov"


class AgencyConfig(Section):
    """An FDSN event service that is watched beside USGS."""

    name: str = Field(pattern=r"^[A-Za-z0-9][\w-]{0,30}$")
    url: BaseUrl
    poll_seconds: PositiveFloat = 60


class EarthquakesConfig(Section):
    url: BaseUrl = USGS_URL
    poll_seconds: PositiveFloat = 60
    fdsn: list[AgencyConfig] = []
    stale_minutes: PositiveFloat = 10
    late_minutes: PositiveFloat = 30  # an earthquake first seen later than this is marked late

    # The share of a zone's worst 4 km² that is expected to slide.
    yellow_percent: PositiveFloat = 0.5
    orange_percent: PositiveFloat = 2
    red_percent: float = Field(6, le=100)

    shakemap_trusted_hours: float = Field(24, ge=0)  # an earlier one can only raise the estimate
    aftershock_days: PositiveFloat = 7
    major_magnitude: float = 6  # an aftershock of this size never waits for a summary

    rain_factor: float = Field(0.7, gt=0, le=1)  # on rain thresholds, after the hardest shaking
    rain_recovery_years: PositiveFloat = 5

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if not self.yellow_percent < self.orange_percent < self.red_percent:
            raise ValueError("yellow_percent, orange_percent and red_percent must rise")
        names = [agency.name.lower() for agency in self.fdsn]
        if len(set(names)) < len(names) or any(name.startswith("usgs") for name in names):
            raise ValueError("each fdsn agency needs a name of its own, not starting with usgs")
        return self

    @property
    def thresholds(self) -> tuple[float, float, float]:
        """As shares, from yellow to red."""
        return self.yellow_percent / 100, self.orange_percent / 100, self.red_percent / 100

    def level(self, share: float) -> Level:
        return Level(sum(bool(share >= threshold) for threshold in self.thresholds))
