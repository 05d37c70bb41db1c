"""[email], [[recipients]] and [bulletins]: who is told, how, and in what words."""

import hashlib
import re
from datetime import time
from email.utils import parseaddr
from typing import Annotated, Literal, Self
from urllib.parse import urlsplit

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from warning.config.daemon import Hours
from warning.config.section import ConfigPath, Section
from warning.levels import Level, Trigger

_ADDRESS = re.compile(r"[\w.!#$%&'*+/=?^`{|}~-]+@[A-Za-z0-9-]+(\.[A-Za-z0-9-]+)*", re.ASCII)


def _one_address(text: str) -> str:
    if not (text.strip().isprintable() and text.count("@") == 1):
        raise ValueError("must be one e-mail address; give each recipient an entry of its own")
    if not _ADDRESS.fullmatch(parseaddr(text)[1]):
        raise ValueError("is not an e-mail address in ASCII, such as duty@example.org")
    return text.strip()


def _any_case(value: object) -> object:
    return value.strip().lower() if isinstance(value, str) else value


def _local_time(at: time) -> time:
    if at.tzinfo:  # a bare number, too, which is read as seconds after midnight UTC
        raise ValueError('must be a time of day in the region, such as "08:00"')
    return at


Address = Annotated[str, AfterValidator(_one_address)]
AnyCase = BeforeValidator(_any_case)


class EmailConfig(Section):
    host: str = "127.0.0.1"
    port: int | None = Field(None, ge=1, le=65535)  # absent: 465 with tls, else 25
    security: Annotated[Literal["starttls", "tls", "none"], AnyCase] = "starttls"
    sender: Address
    username: str | None = None  # its password is the secret smtp_password
    ca_file: ConfigPath | None = None  # for a server whose certificate is the survey's own

    @model_validator(mode="after")
    def _no_password_in_the_clear(self) -> Self:
        if self.username and self.security == "none":
            raise ValueError("a username needs security = starttls or tls, to protect its password")
        return self


class Recipient(Section):
    email: Address | None = None
    webhook: str | None = Field(None, pattern=r"^https?://[\w\[]\S*$")
    webhook_secret: str | None = Field(None, pattern=r"^[a-z0-9_]+$")  # a secret holds the URL
    name: str = ""
    min_level: Level = Level.YELLOW
    zones: list[str] | None = Field(None, min_length=1)  # absent: all of them
    triggers: list[Annotated[Trigger, AnyCase]] = Field(list(Trigger), min_length=1)
    templates: ConfigPath | None = None
    deputy: bool = False  # told only of warnings that nobody acknowledges
    drill: bool = False  # told only of exercises
    operator: bool | None = None  # told of the system's health; absent: see is_operator

    @model_validator(mode="after")
    def _one_channel(self) -> Self:
        if sum(map(bool, (self.email, self.webhook, self.webhook_secret))) != 1:
            raise ValueError("needs exactly one of email, webhook and webhook_secret")
        urlsplit(self.webhook or "")  # raises if it is no URL
        return self

    @property
    def key(self) -> str:
        """Names it in the outbox and the record. Never a URL, which can hold a token."""
        if self.webhook:
            digest = hashlib.sha256(self.webhook.encode()).hexdigest()[:6]
            return f"webhook:{urlsplit(self.webhook).hostname}-{digest}"
        if self.email:
            local, _, domain = parseaddr(self.email)[1].partition("@")
            return f"{local}@{domain.lower()}"
        return f"webhook:{self.webhook_secret}"

    @property
    def is_operator(self) -> bool:
        # A heartbeat should not set off a pager, or disturb a deputy.
        return bool(self.email and not self.deputy) if self.operator is None else self.operator


class BulletinsConfig(Section):
    authority: str = ""  # who issues them; absent: Slopewatch, and the region's name
    contact: str = ""  # "Duty phone: 0992 000 000"
    # Each of these replaces the built-in words of the levels that it names.
    level_names: dict[Level, str] = {}
    actions: dict[Level, str] = {}
    impacts: dict[Trigger, dict[Level, str]] = {}
    caution: str = "Isolated landslides can occur without a warning."
    templates: ConfigPath | None = None
    language: str = Field("en", pattern=r"^[A-Za-z]{2,3}(-[A-Za-z0-9]{1,8})*$")
    escalate_minutes: float = Field(15, gt=0, le=24 * 60)
    link_hours: Hours = 24
    heartbeat_at: Annotated[time, AfterValidator(_local_time)] = time(8)
    cap_scope: Literal["Restricted", "Public"] = "Restricted"  # public release needs a sign-off
