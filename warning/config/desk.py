"""[email], [[recipients]] and [bulletins]: who is told, how, and in what words."""

from typing import Literal

from warning.config.section import Section
from warning.levels import Level


class EmailConfig(Section):
    host: str = "127.0.0.1"
    port: int = 25
    security: Literal["starttls", "tls", "none"] = "starttls"
    sender: str


class Recipient(Section):
    email: str
    min_level: Level = Level.YELLOW


class BulletinsConfig(Section):
    pass
