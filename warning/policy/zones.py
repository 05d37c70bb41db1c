"""Each zone's level and data state, read from the policy's state."""

from collections import defaultdict
from dataclasses import dataclass
from datetime import datetime, timedelta

from warning.config.daemon import PolicyConfig
from warning.levels import DataState, Level, Trigger
from warning.policy.decision import Reason, ZoneStatus
from warning.policy.state import PolicyState


@dataclass(frozen=True)
class Watch:
    """The zones, and how well each trigger that is switched on can see, over the whole region."""

    zones: list[str]
    sight: dict[Trigger, DataState]
    now: datetime
    settings: PolicyConfig


def zone_statuses(state: PolicyState, watch: Watch) -> list[ZoneStatus]:
    """A zone takes the highest level of its triggers, and keeps every reason."""
    reasons = _reasons(state, watch.settings)
    statuses = []
    # A zone that a new `prepare` has dropped stays listed while it is under a warning.
    for name in dict.fromkeys([*watch.zones, *reasons]):
        ranked = sorted(reasons.get(name, []), key=lambda reason: -reason.level)
        level = ranked[0].level if ranked else Level.GREEN
        if override := state.overrides.get(name):
            level = (min if override.action == "lower" else max)(level, override.level)
        data = _data_state(state, name, watch)
        statuses.append(
            ZoneStatus(name=name, level=level, data=data, reasons=ranked, override=override)
        )
    return statuses


def _reasons(state: PolicyState, settings: PolicyConfig) -> dict[str, list[Reason]]:
    reasons = defaultdict(list)
    for name, event in state.events.items():
        until = event.falls_at + event.steps_fallen * timedelta(
            hours=settings.earthquake_step_hours
        )
        for zone, level in event.levels().items():
            reasons[zone].append(
                Reason(
                    trigger=event.trigger,
                    event=name,
                    assessment=event.assessment,
                    level=level,
                    why=event.assessed[zone][1],
                    until=until,
                )
            )
    for zone, level in state.rain.levels().items():
        held = state.rain.zones[zone]
        quiet_since = held.quiet_since[level - 1]
        reasons[zone].append(
            Reason(
                trigger=Trigger.RAIN,
                event=state.rain.storm,
                assessment=state.rain.assessment,
                level=level,
                why=held.why,
                until=quiet_since and quiet_since + timedelta(hours=settings.rain_hold_hours),
            )
        )
    return reasons


def _data_state(state: PolicyState, zone: str, watch: Watch) -> DataState:
    """The worst of its triggers: a live earthquake feed says nothing of the rain."""
    sight = dict(watch.sight)
    if Trigger.RAIN in sight:
        rain = state.rain.zones.get(zone)
        if rain is None or (rain.stale_at and watch.now > rain.stale_at):
            return DataState.NONE
        sight[Trigger.RAIN] = max(sight[Trigger.RAIN], rain.data)
    return max(sight.values(), default=DataState.NONE)
