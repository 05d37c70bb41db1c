"""[rainfall.hazard]: the levels that rain sets."""

from warning.config.section import Section


class RainHazardConfig(Section):
    pass
