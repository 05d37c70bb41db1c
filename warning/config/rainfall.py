"""[rainfall]: where rain comes from."""

from warning.config.rain_hazard import RainHazardConfig
from warning.config.section import ConfigPath, Section


class RainfallConfig(Section):
    inbox: ConfigPath | None = None
    hazard: RainHazardConfig = RainHazardConfig()
