"""[policy], [store] and [http]: how the daemon holds levels, keeps state and is watched."""

from urllib.parse import parse_qs, urlsplit

from pydantic import Field, PositiveFloat, PositiveInt, field_validator

from warning.config.section import Section


class PolicyConfig(Section):
    rain_hold_hours: PositiveFloat = 24
    earthquake_hold_hours: PositiveFloat = 72
    earthquake_step_hours: PositiveFloat = 24
    imagery_hold_hours: PositiveFloat = 72
    summary_hours: PositiveFloat = 3  # the least time between a thread's mails that can wait


class StoreConfig(Section):
    url: str | None = None  # absent: SQLite in the state folder
    keep_days: PositiveInt = 90  # of maps, scenes and other bulky files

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
    listen: str = Field("127.0.0.1:9464", pattern=r"^.+:\d{1,5}$")
    public_url: str | None = Field(None, pattern=r"^https?://\S+$")  # for links in mail

    @field_validator("listen")
    @classmethod
    def _real_port(cls, listen: str) -> str:
        if int(listen.rpartition(":")[2]) > 65535:
            raise ValueError("its port must be 65535 at most")
        return listen
