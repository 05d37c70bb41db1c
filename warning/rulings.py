"""An officer's ruling to raise, hold or lower a zone."""

from collections.abc import Sequence
from datetime import datetime
from difflib import get_close_matches
from typing import Literal, Protocol, TypeVar
from unicodedata import normalize

from services.errors import InputError
from services.store.policy import add_override
from warning.bulletins.wording import some_of
from warning.context import Context
from warning.evaluation import evaluate
from warning.levels import Level
from warning.policy.decision import Override, ZoneStatus
from warning.status import current_zones


class Named(Protocol):
    @property
    def name(self) -> str: ...


AnyZone = TypeVar("AnyZone", bound=Named)


def rule(
    context: Context,
    zone_name: str,
    level: Level | None,
    name: str,
    reason: str,
    expires_at: datetime,
) -> ZoneStatus:
    """Record a ruling and apply it. With no level, the zone is held where it is."""
    if not (name.strip() and reason.strip()):
        raise InputError("a ruling needs the officer's name and a reason")
    zone = find_zone(evaluate(context).zones, zone_name)
    level = zone.level if level is None else level
    ruling = Override(
        zone=zone.name,
        action=_action(zone, level),
        level=level,
        name=name,
        reason=reason,
        made_at=context.now(),
        expires_at=expires_at,
    )
    with context.store.write() as db:
        add_override(db, ruling.made_at, ruling.model_dump_json())
    evaluate(context)
    return find_zone(current_zones(context), zone.name)


def _action(zone: ZoneStatus, level: Level) -> Literal["raise", "hold", "lower"]:
    """Against the triggers' own level, whatever an earlier ruling made of it."""
    assessed = zone.reasons[0].level if zone.reasons else Level.GREEN
    return "raise" if level > assessed else "lower" if level < assessed else "hold"


def find_zone(zones: Sequence[AnyZone], typed: str) -> AnyZone:
    def folded(text: str) -> str:
        return normalize("NFKC", text).casefold().strip()

    if same := [zone for zone in zones if folded(zone.name) == folded(typed)]:
        return next((zone for zone in same if zone.name == typed), same[0])
    names = [zone.name for zone in zones]
    near = get_close_matches(typed, names, 1)
    hint = f"did you mean {near[0]!r}?" if near else f"the zones are {some_of(names, 8)}"
    raise InputError(f"there is no zone {typed!r}; {hint}")
