"""[earthquakes]: the feeds, and the levels that shaking sets."""

from pydantic import PositiveFloat

from warning.config.section import Section


class EarthquakesConfig(Section):
    url: str = "https://earthquake.usgs.gov"
    poll_seconds: PositiveFloat = 60
