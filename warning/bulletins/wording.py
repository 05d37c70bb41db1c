"""The built-in words of a bulletin, and how the config replaces them."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta

from services.text import one_line
from warning.config import Config
from warning.levels import DataState, Level, Trigger
from warning.policy.decision import Reason, ZoneStatus

ACTIONS = {
    Level.GREEN: "Return to normal duty. Inspect damaged slopes before roads reopen.",
    Level.YELLOW: "Be aware: tell local wardens, and watch steep slopes, road cuts and streams.",
    Level.ORANGE: "Act now: alert wardens, check exposed roads and homes, and prepare to evacuate.",
    Level.RED: "Act at once: move people away from steep slopes and gullies, and close exposed "
    "roads.",
}
IMPACTS = {
    Trigger.RAIN: {
        Level.GREEN: "Widespread landslides are no longer expected.",
        Level.YELLOW: "Some landslides are possible on steep slopes and road cuts.",
        Level.ORANGE: "Many landslides are expected on steep slopes and road cuts.",
        Level.RED: "Widespread landslides and debris flows are expected, with danger to life.",
    },
    Trigger.EARTHQUAKE: {
        Level.GREEN: "Few landslides or none are expected from this earthquake.",
        Level.YELLOW: "Some landslides and rockfalls may have occurred on steep slopes.",
        Level.ORANGE: "Many landslides may have occurred, cutting roads and blocking rivers.",
        Level.RED: "Widespread landslides may have occurred, burying homes, cutting roads and "
        "blocking rivers.",
    },
    Trigger.IMAGERY: {
        Level.GREEN: "The watch over these possible landslides has ended.",
        Level.YELLOW: "Satellite scenes show possible new landslides, which need inspection.",
    },
}
DATA_STATES = {
    DataState.CURRENT: "data current",
    DataState.DEGRADED: "data degraded",
    DataState.NONE: "NO DATA",
}
CAUSES = {Trigger.EARTHQUAKE: "earthquake", Trigger.RAIN: "rain", Trigger.IMAGERY: "satellite"}

# Ground and text. Lightness falls from yellow to red, so that the order survives a grey print.
COLOURS = {
    Level.GREEN: ("#1e7a46", "#ffffff"),
    Level.YELLOW: ("#ffd92e", "#1a1a1a"),
    Level.ORANGE: ("#f58220", "#1a1a1a"),
    Level.RED: ("#c4161c", "#ffffff"),
}
NO_DATA_COLOURS = ("#59626c", "#ffffff")


@dataclass(frozen=True)
class Wording:
    config: Config

    @property
    def authority(self) -> str:
        return self.config.bulletins.authority or f"Slopewatch, {self.config.region.name}"

    def name(self, level: Level) -> str:
        """The colour is always written out, since systems number their levels both ways."""
        own, colour = self.config.bulletins.level_names.get(level), str(level).upper()
        if not own:
            return colour
        return own if colour in own.upper() else f"{own} ({colour})"

    def action(self, level: Level) -> str:
        return self.config.bulletins.actions.get(level, ACTIONS[level])

    def impact(self, trigger: Trigger, level: Level) -> str:
        known = IMPACTS[trigger] | self.config.bulletins.impacts.get(trigger, {})
        return known.get(level) or IMPACTS[Trigger.RAIN][level]

    def cause(self, reason: Reason) -> str:
        """Such as "rain", or "M7.6 earthquake of 14 Jul 20:00 (UTC+8)"."""
        if reason.title and reason.observed_at:
            return f"{one_line(reason.title, 40)} of {self.time(reason.observed_at)}"
        return CAUSES[reason.trigger]

    def warning(self, reason: Reason) -> str:
        cause = self.cause(reason)
        return f"the warning for the {cause}" if reason.title else f"the {cause} warning"

    def time(self, at: datetime, year: bool = False) -> str:
        """Such as "14 Jul 20:00 (UTC+8)"."""
        local = at.astimezone(self.config.timezone)
        offset = f"{local:%z}"
        hours, minutes = int(offset[1:3]), offset[3:5]
        zone = f"{offset[0]}{hours}{'' if minutes == '00' else ':' + minutes}".removesuffix("+0")
        return f"{local.day} {local:%b}{f' {local.year}' if year else ''} {local:%H:%M} (UTC{zone})"


def duration(span: timedelta) -> str:
    minutes = round(abs(span.total_seconds()) / 60)
    if minutes < 90:
        return f"{minutes} min" if minutes else "under a minute"
    return f"{round(minutes / 60)} h" if minutes < 48 * 60 else f"{round(minutes / 1440)} days"


def some_of(names: Sequence[str], shown: int = 3) -> str:
    """Such as "Balakot, Kaghan, Naran and 4 more zones"."""
    first = [one_line(name, 60) for name in names[:shown]]
    if len(names) > shown:
        return f"{', '.join(first)} and {count(len(names) - shown, 'more zone')}"
    return " and ".join(filter(None, [", ".join(first[:-1]), *first[-1:]]))


def no_data_for(zones: Iterable[ZoneStatus], shown: int = 3) -> str:
    """Such as "NO DATA for Naran: rain data are missing." Empty if all have data."""
    blind = [zone for zone in zones if zone.data == DataState.NONE]
    if not blind:
        return ""
    causes = [CAUSES[each] for each in Trigger if any(each in zone.missing for zone in blind)]
    which = f": {' and '.join(causes)} data are missing" if causes else ""
    return f"NO DATA for {some_of([zone.name for zone in blind], shown)}{which}."


def count(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"


def sentence(text: str) -> str:
    text = text.strip()
    return text if not text or text[-1] in ".!?。…" else f"{text}."
