"""[policy], [store] and [http]: how the daemon holds levels, keeps state and is watched."""

from typing import Annotated
from urllib.parse import parse_qs, urlsplit

from pydantic import Field, field_validator

from warning.config.section import Section

Hours = Annotated[float, Field(ge=1e-6, le=24 * 366)]


class PolicyConfig(Section):
    rain_hold_hours: Hours = 24
    earthquake_hold_hours: Hours = 72
    earthquake_step_hours: Hours = 24
    imagery_hold_hours: Hours = 72
    summary_hours: Hours = 3  # the least time between a thread's mails that can wait


class StoreConfig(Section):
    url: str | None = None  # absent: SQLite in the state folder
    keep_days: int = Field(90, ge=1, le=100_000)  # of maps, scenes and other bulky files

    @field_validator("url")
    @classmethod
    def _postgres_without_password(cls, url: str | None) -> str | None:
        if url is None:
            return None
        parts = urlsplit(url)
        if not parts.scheme.startswith("postgres"):
            raise ValueError("must start with postgresql://; leave it out to use SQLite")
        if parts.password or "password" in parse_qs(parts.query):
            raise ValueError("holds a password; give it as the secret database_password instead")
        return f"postgresql+psycopg://{url.partition('://')[2]}"


class HttpConfig(Section):
    listen: str = "127.0.0.1:9464"
    public_url: str | None = Field(None, pattern=r"^https?://\S+$")  # for links in mail

    @field_validator("listen")
    @classmethod
    def _host_and_port(cls, listen: str) -> str:
        host, _, port = listen.rpartition(":")
        if not (host and "/" not in host and port.isdecimal() and int(port) <= 65535):
            raise ValueError('must be a host and a port, such as "127.0.0.1:9464"')
        return listen
