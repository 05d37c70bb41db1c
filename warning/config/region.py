"""[region]: the ground that is watched."""

from warning.config.section import ConfigPath, Section


class RegionConfig(Section):
    name: str
    timezone: str = "UTC"
    dem: ConfigPath
    zones: ConfigPath | None = None
    zone_name_field: str = "name"
    places: ConfigPath | None = None
    layers: dict[str, ConfigPath] = {}


class ClusterConfig(Section):
    scheduler: str
