"""Polling a folder of NetCDF grids."""

from dataclasses import fields
from datetime import datetime, timedelta

from services.files import inbox
from services.rain.grids import Bounds, GridOptions, read_grid
from services.rain.station_files import StationFile
from warning.config.rainfall import GridSource
from warning.context import Context
from warning.pollers.rain.folders import poll_folder


def poll(settings: GridSource, context: Context) -> datetime | None:
    bounds = context.region.grid.lonlat_bounds
    return poll_folder(
        context,
        f"rain-grid-{settings.name}",
        settings.folder,
        f"{context.config.hash} {bounds}",
        lambda file: _read(settings, context, file, bounds),
    )


def check(settings: GridSource, context: Context) -> str:
    files = inbox.scan(settings.folder).settled
    if not files:
        return "no files yet"
    found = _read(settings, context, files[-1], context.region.grid.lonlat_bounds)
    return f"{len(files)} files; {len(found.reports)} points in the newest"


def _read(
    settings: GridSource, context: Context, file: inbox.InboxFile, bounds: Bounds
) -> StationFile:
    options = GridOptions(**settings.model_dump(include={f.name for f in fields(GridOptions)}))
    written = context.now() - timedelta(seconds=max(file.age_seconds, 0))
    return StationFile(read_grid(file.path, bounds, options, written), [])
