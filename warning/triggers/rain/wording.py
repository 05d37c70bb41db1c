"""A zone's rain in words and figures. Every amount says what kind of figure it is."""

from models.rain.handover import Kind
from models.rain.hazard import DECAY
from warning.levels import Level
from warning.triggers.rain.basis import UNTRAINED
from warning.triggers.rain.situation import Situation

LABELS = {
    Kind.MISSING: "missing",
    Kind.FORECAST: "forecast",
    Kind.PARTIAL: "partial",
    Kind.OBSERVED: "observed",
    Kind.MODELLED: "modelled",
    Kind.SHARED: "observed over several days",
    Kind.SHARED_UNREAD: "observed over several days",
}
_AMOUNTS = {
    Kind.FORECAST: "{mm} mm forecast for {date} at {source}",
    Kind.PARTIAL: "At least {mm} mm on {date} at {source} (partial day)",
    Kind.OBSERVED: "{mm} mm observed on {date} at {source}",
    Kind.MODELLED: "{mm} mm modelled, not observed, for {date} at {source}",
    Kind.SHARED: "{mm} mm a day observed over several days to {date} at {source}",
    Kind.SHARED_UNREAD: "{mm} mm a day observed over several days with {date} at {source}",
    Kind.MISSING: "No figure for {date}",
}


def why(situation: Situation, zone: int, day: int | None) -> str:
    if day is None:
        return "No recent rain figure reaches this zone."
    piece, rain = situation.zones.lead[zone, day], situation.hazard.rain
    level = Level(situation.levels[zone, day])
    amount = _AMOUNTS[rain.kind[piece, day]].format(
        mm=f"{rain.mm[piece, day]:.0f}",
        date=situation.date_text(day),
        source=situation.basis.stations[rain.source[piece, day]].name,
    )
    text = f"{amount}; effective rainfall {effective_text(situation, piece, day)}"
    if level and situation.basis.model_id == UNTRAINED:
        text += f", against {situation.minimums_mm(piece, day)[level - 1]:.0f} mm for {level}"
    elif level:
        text += f"; with the past weeks' rain, the trained model gives {level}"
    if (factor := situation.factor[zone, day]) < 1:
        shaken = situation.shaken.get(situation.basis.zone_names[zone])
        cause = shaken.cause if shaken else "an earthquake"
        text += f" (thresholds lowered to {factor * 100:.0f} % after {cause})"
    return text + "."


def effective_text(situation: Situation, piece: int, day: int) -> str:
    kinds = situation.hazard.rain.kind[piece, day + 1 - len(DECAY) : day + 1].tolist()
    amount = f"{situation.hazard.effective_mm[piece, day]:.0f} mm"
    if Kind.FORECAST in kinds:
        return f"{amount} with the forecast"
    return f"at least {amount}" if Kind.MISSING in kinds or Kind.PARTIAL in kinds else amount


def figures_of(situation: Situation, zone: int, day: int) -> dict[str, float]:
    piece = situation.zones.lead[zone, day]
    figures = {"effective_rain_mm": float(situation.hazard.effective_mm[piece, day])}
    if situation.hazard.rain.kind[piece, day]:
        figures["day_rain_mm"] = float(situation.hazard.rain.mm[piece, day])
    for level, mm in enumerate(situation.minimums_mm(piece, day).tolist(), start=1):
        figures[f"{Level(level)}_minimum_mm"] = mm
    if situation.factor[zone, day] < 1:
        figures["threshold_factor"] = float(situation.factor[zone, day])
    return {name: round(value, 2) for name, value in figures.items()}
