"""Who and what is on the ground that may have slid."""

from dataclasses import dataclass

import numpy as np

from models.grid import Cells
from warning.assessment import Finding, Listing
from warning.config.earthquakes import EarthquakesConfig
from warning.triggers.earthquake.estimate import Estimate
from warning.triggers.earthquake.ground import Ground
from warning.triggers.earthquake.wording import (
    coordinates,
    known_places,
    percent,
    rounded,
    whereabouts,
)

ROWS = 12  # of places and of rivers; the GeoJSON of zones names every place


@dataclass(frozen=True)
class ExposedPlace:
    name: str
    zone: str
    share: float
    population: float | None


def exposed_places(ground: Ground, window_share: Cells, min_share: float) -> list[ExposedPlace]:
    """Places in a zone whose own 4 km² are at `min_share` or more, worst first."""
    places = [place for place in known_places(ground.region) if place.zone >= 0]
    rows, cols = ground.grid.cell_of([place.x for place in places], [place.y for place in places])
    shares = window_share[rows, cols]
    names = ground.region.zone_names
    return [
        ExposedPlace(places[i].name, names[places[i].zone], float(shares[i]), places[i].population)
        for i in np.argsort(-shares, kind="stable")
        if shares[i] >= min_share
    ]


def listings(
    settings: EarthquakesConfig,
    estimate: Estimate,
    findings: list[Finding],
    places: list[ExposedPlace],
) -> list[Listing]:
    warned = [found for found in findings if found.level]
    place_rows = [
        [place.name, place.zone, str(settings.level(place.share)), percent(place.share)]
        for place in places[:ROWS]
    ]
    more = f" ({ROWS} of {len(places)})" if len(places) > ROWS else ""
    tables = [
        Listing(
            title=f"Places among unstable slopes{more}",
            columns=["Place", "Zone", "Level", "Ground sliding"],
            rows=place_rows,
        ),
        _totals(warned),
        _rivers(estimate),
    ]
    return [table for table in tables if table.rows]


def _totals(warned: list[Finding]) -> Listing:
    columns = {"people": "People", "road_km": "Roads, km", "river_km": "Rivers, km"}
    columns = {name: text for name, text in columns.items() if warned and name in warned[0].figures}
    rows = [
        [found.zone, *(_amount(name, found.figures.get(name)) for name in columns)]
        for found in warned
        if any(found.figures.get(name) for name in columns)
    ]
    return Listing(
        title="Exposed, on ground at yellow or worse",
        columns=["Zone", *columns.values()],
        rows=rows,
    )


def _amount(name: str, value: float | None) -> str:
    if value is None:
        return "not known"
    return f"{value:.0f}" if name == "people" and value < 10 else rounded(value)


def _rivers(estimate: Estimate) -> Listing:
    grid, region, rows = estimate.ground.grid, estimate.ground.region, []
    x, y = grid.centres()
    for zone, reach in sorted(estimate.rivers.items(), key=lambda item: -item[1].share)[:ROWS]:
        point = grid.to_lonlat(x[reach.col], y[reach.row])
        where = ", ".join(
            filter(None, [whereabouts(known_places(region), *point), coordinates(*point)])
        )
        rows.append([region.zone_names[zone], where, rounded(reach.drainage_km2)])
    return Listing(
        title="River reaches that may be blocked",
        columns=["Zone", "Most likely at", "Catchment, km²"],
        rows=rows,
    )
