"""Keeping the story straight: which thread an earthquake joins, and which revisions are news."""

from datetime import timedelta
from typing import Any, NamedTuple

from models.quake.geodesy import gap_km
from models.quake.shaking import Earthquake
from services.quakes.report import Quake
from services.store.quakes import quakes_since
from warning.assessment import Assessment, latest_assessment
from warning.config.earthquakes import EarthquakesConfig
from warning.context import Context
from warning.levels import Trigger

NEAR_KM = 50.0  # beyond the length of the rupture
NEW_MAIN_SHOCK = 0.5  # an earthquake this much larger than its sequence starts a thread of its own

MAGNITUDE_CHANGE = 0.3
MOVE_KM = 20.0
DEPTH_CHANGE_KM = 30.0
AREA_FACTOR = 2.0
MIN_AREA_KM2 = 0.1


class Standing(NamedTuple):
    thread: str
    main_shock: Quake | None  # the largest other earthquake of the thread
    minor: bool  # too small for a notice of its own
    can_wait: bool


def standing(
    context: Context, settings: EarthquakesConfig, quake: Quake, previous: Assessment | None
) -> Standing:
    """Only an earthquake that people were warned of can have others grouped under it."""
    told = previous.thread if previous and previous.level else None
    window, time = timedelta(days=settings.aftershock_days), quake.origin.time
    with context.store.read() as db:
        others = sorted(quakes_since(db, time - window), key=lambda other: -other.magnitude)
        for other in others:
            if other.key == quake.key or other.origin.time > time + window:
                continue
            if quake.magnitude > other.magnitude + NEW_MAIN_SHOCK:
                break
            if other.retracted or other.merged_into or not _are_neighbours(quake, other):
                continue
            warned = latest_assessment(db, Trigger.EARTHQUAKE, other.key)
            if warned and warned.level and told in (None, warned.thread):
                minor = quake.magnitude < settings.major_magnitude
                can_wait = minor and quake.magnitude <= other.magnitude and told != quake.key
                return Standing(warned.thread, other, minor, can_wait)
    return Standing(told or quake.key, None, minor=False, can_wait=False)


def revised(
    previous: Assessment | None, now: dict[str, Any], levels: dict[str, int], label: str
) -> tuple[str, dict[str, Any], list[str]]:
    """The revision, the figures that it stands for, and what changed.

    Figures are compared with those last told, so that small steps add up.
    """
    told = previous.inputs.get("told") if previous and previous.level else None
    if previous is None or not isinstance(told, dict):
        return label, now, []
    changes = _changes(told, now)
    same_levels = levels == {found.zone: found.level for found in previous.findings if found.level}
    if same_levels and not changes and previous.stage != "notice":
        return previous.revision, told, []
    return label, now, changes


def _are_neighbours(one: Quake, other: Quake) -> bool:
    length_km = Earthquake(0, 0, max(one.magnitude, other.magnitude), 0).length_km
    circle = one.origin.longitude, one.origin.latitude, length_km + NEAR_KM
    return gap_km(circle, other.origin.longitude, other.origin.latitude) == 0


def _changes(told: dict[str, Any], now: dict[str, Any]) -> list[str]:
    changes = []
    if round(abs(now["magnitude"] - told["magnitude"]), 6) >= MAGNITUDE_CHANGE:
        changes.append(f"the magnitude was {told['magnitude']:.1f}")
    moved_km = gap_km((told["longitude"], told["latitude"], 0), now["longitude"], now["latitude"])
    if moved_km >= MOVE_KM:
        changes.append(f"the epicentre has moved {moved_km:.0f} km")
    if abs(now["depth_km"] - told["depth_km"]) >= DEPTH_CHANGE_KM:
        changes.append(f"the depth was {told['depth_km']:.0f} km")
    if now["shakemap"] and not told["shakemap"]:
        changes.append("a ShakeMap has arrived")
    if now["rupture"] and not told["rupture"]:
        changes.append("the rupture has been mapped")
    if (now["usgs_alert"] or "green") != (told["usgs_alert"] or "green") and now["usgs_alert"]:
        changes.append(f"USGS's landslide alert is now {now['usgs_alert']}")
    if None not in (areas := (told["area_km2"], now["area_km2"])):
        smaller, larger = sorted(max(area, MIN_AREA_KM2) for area in areas)
        if larger >= AREA_FACTOR * smaller:
            changes.append(f"the expected area was {told['area_km2']:.2g} km²")
    return changes
