"""[rainfall.hazard]: the levels that rain sets. A list of three is for yellow, orange and red."""

from typing import Annotated

from pydantic import AfterValidator, Field, NonNegativeFloat, NonNegativeInt, PositiveFloat

from warning.config.section import Section

PerLevel = tuple[float, float, float]


def _rising(values: PerLevel) -> PerLevel:
    if not 0 < values[0] <= values[1] <= values[2]:
        raise ValueError("must be above 0 and rise from yellow to red")
    return values


def _below(limit: float) -> AfterValidator:
    def check(values: PerLevel) -> PerLevel:
        if max(values) >= limit:
            raise ValueError(f"must be below {limit:g}")
        return values

    return AfterValidator(check)


Rising = Annotated[PerLevel, AfterValidator(_rising)]


class RainHazardConfig(Section):
    # Each level's minimum effective rainfall, from a gauge's own record or for want of one.
    percentiles: Annotated[Rising, _below(100)] = (95.5, 99.2, 99.8)
    floor_mm: Rising = (15, 30, 50)
    fallback_mm: Rising = (25, 60, 110)
    record_years: PositiveFloat = 5
    scale_per_red_minimum: PositiveFloat = 4
    hazard_index: Annotated[Rising, _below(1)] = (0.5, 0.9, 0.99)
    # A trained model brings its own thresholds. These only keep a dry day green.
    trained_minimum_mm: Rising = (5, 15, 30)
    exit_share: float = Field(0.8, gt=0, le=1)

    min_area_km2: PositiveFloat = 1
    min_area_share: float = Field(0.05, gt=0, le=1)
    min_slope_deg: float = Field(5, ge=0, lt=90)

    reach_km: PositiveFloat = 40  # of a gauge, and so of a hand-over
    farthest_km: PositiveFloat = 100  # of the last resort for ground with nothing in reach
    silent_hold_days: int = Field(5, ge=0, le=30)
    retire_days: int = Field(30, ge=6, le=365)

    stale_hours: float = Field(36, ge=25, le=240)  # after the end of a gauge's newest figure
    forecast_stale_hours: PositiveFloat = 12
    warn_ahead_hours: NonNegativeFloat = 24
    outlook_days: Annotated[NonNegativeInt, Field(le=16)] = 3
    last_reading_days: int = Field(7, ge=0, le=30)  # for which a zone's newest day can raise it
    late_hours: float = Field(72, ge=24, le=720)
