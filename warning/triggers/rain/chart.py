"""One zone's rain against its thresholds, sized for a phone."""

import numpy as np
from matplotlib.figure import Figure

from models.rain.handover import Kind
from models.rain.hazard import DECAY
from warning.bulletins.wording import COLOURS
from warning.levels import Level
from warning.reports.charts import chart, png
from warning.triggers.rain.basis import UNTRAINED
from warning.triggers.rain.situation import Situation

PAST_DAYS = 10
_BARS = {
    "observed": ((Kind.OBSERVED, Kind.SHARED, Kind.SHARED_UNREAD), "#5b9bd5", ""),
    "partial": ((Kind.PARTIAL,), "#a9cbea", "..."),
    "modelled": ((Kind.MODELLED,), "#b9c2cb", ""),
    "forecast": ((Kind.FORECAST,), "#ffffff", "////"),
}


def rain_chart(situation: Situation, zone: int, deciding_day: int) -> tuple[bytes, str]:
    """A PNG and its caption."""
    piece, rain = situation.zones.lead[zone, deciding_day], situation.hazard.rain
    last = max(situation.today, int(np.flatnonzero(rain.kind[piece]).max(initial=0)))
    days = np.arange(min(situation.today - PAST_DAYS, deciding_day), last + 1)
    figure = _bars(situation, piece, days)
    (axes,) = figure.axes
    known = rain.kind[piece, days] != Kind.MISSING
    effective = np.where(known, situation.hazard.effective_mm[piece, days], np.nan)
    axes.plot(days, effective, "o-", color="#16202a", markersize=4, label="effective")

    trained = situation.basis.model_id != UNTRAINED
    thresholds = _thresholds_mm(situation, zone, piece, days) if trained else None
    minimums = situation.minimums_mm(piece, deciding_day)
    for level in (Level.YELLOW, Level.ORANGE, Level.RED):
        line = np.full(len(days), minimums[level - 1])
        line = line if thresholds is None else thresholds[level - 1]
        axes.stairs(line, np.r_[days, last + 1] - 0.5, baseline=None, color=COLOURS[level][0], lw=2)
        axes.annotate(f" {level}", (last + 0.5, line[-1]), va="center", annotation_clip=False)
    top = max(np.nanmax(rain.mm[piece, days], initial=0), effective[known].max(initial=0))
    axes.set(xlim=(days[0] - 0.5, last + 0.5), ylim=(0, max(top * 1.1, axes.get_ylim()[1])))
    figure.legend(loc="upper center", ncols=3, frameon=False, columnspacing=1.2)

    name = situation.basis.zone_names[zone]
    lines = "the effective rainfall that each level needs"
    lines += " after the rain before" if trained else " at least"
    return png(figure), f"Daily rain in {name}. The coloured lines are {lines}."


def _bars(situation: Situation, piece: int, days: np.ndarray) -> Figure:
    figure, axes = chart(y_label="mm", size=(4.8, 3.2))
    # Fixed margins: a layout engine would draw everything twice.
    figure.set_layout_engine(None)
    figure.subplots_adjust(left=0.13, right=0.87, bottom=0.1, top=0.84)
    mm, kind = situation.hazard.rain.mm[piece, days], situation.hazard.rain.kind[piece, days]
    for label, (kinds, colour, hatch) in _BARS.items():
        if (chosen := np.isin(kind, kinds)).any():
            style = {"color": colour, "hatch": hatch, "edgecolor": "#3d78b0", "linewidth": 0.6}
            axes.bar(days[chosen], mm[chosen], label=label, **style)  # type: ignore[arg-type]
    if len(missing := days[kind == Kind.MISSING]):
        axes.plot(missing, 0 * missing, "x", color="#5f6b77", label="no figure", clip_on=False)
    ticks = days[(days - situation.today) % 3 == 0]
    axes.set_xticks(
        ticks, ["today" if d == situation.today else situation.date_text(d) for d in ticks]
    )
    axes.grid(visible=False, axis="x")
    return figure


def _thresholds_mm(situation: Situation, zone: int, piece: int, days: np.ndarray) -> np.ndarray:
    """[level, day]: the effective rainfall at which a trained model gives each level."""
    basis, rain, climate = situation.basis, situation.hazard.rain, situation.climate
    model, trial_mm = basis.rule.model, np.r_[0, np.geomspace(1, 2000, 120)]
    dry = model.intercept + model.lsi_weight * np.nan_to_num(basis.ground.zone_lsi[zone])
    known_mm = np.r_[np.zeros(model.memory_days), np.nan_to_num(rain.mm[piece])]
    needed = np.empty((len(basis.rule.thresholds), len(days)))
    for column, day in enumerate(days):
        window = known_mm[day + 1 : day + 1 + model.memory_days][::-1]
        windows = np.tile(window, (len(trial_mm), 1))
        windows[:, 0] = trial_mm
        scale = climate.scale_mm[rain.source[piece, day], climate.period[day]]
        index = dry + model.window_term(windows / (scale * situation.factor[zone, day]))
        reached = np.interp(basis.rule.thresholds, index, windows[:, : len(DECAY)] @ DECAY)
        needed[:, column] = np.maximum(reached, situation.minimums_mm(piece, day))
    return needed
