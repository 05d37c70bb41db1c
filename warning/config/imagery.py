"""[imagery]: where scenes come from."""

from warning.config.section import ConfigPath, Section


class ImageryConfig(Section):
    inbox: ConfigPath | None = None
