"""What a catalogue of scenes offers, and how fetching one can fail."""

import logging
import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any

import shapely
from shapely.errors import ShapelyError

from services.errors import SourceUnavailable

log = logging.getLogger(__name__)

MAX_PAGES = 40


class SceneRefused(Exception):
    """This scene will never come, or is unfit for use. Another one must do."""


class Declined(SceneRefused):
    """The source did not take the order, so it costs nothing."""


class DamagedDelivery(SourceUnavailable):
    """A delivery is incomplete or fails its checksums. It may come whole another time."""


@dataclass(frozen=True)
class Offer:
    item: str
    acquired_at: datetime
    footprint: shapely.Geometry  # in longitude and latitude
    clear_fraction: float  # of the whole scene, not of the ground that is wanted
    details: dict[str, Any] = field(default_factory=dict)

    def __post_init__(self) -> None:
        # The item names files, so it must not be able to name a path.
        if not re.fullmatch(r"[A-Za-z0-9][\w-]{0,99}", self.item, re.ASCII):
            raise ValueError("not an item id")
        if not (self.footprint.area > 0 and 0 <= self.clear_fraction <= 1):
            raise ValueError("no footprint, or an impossible cloud cover")


def parse_time(text: str) -> datetime:
    time = datetime.fromisoformat(text)
    return time if time.tzinfo else time.replace(tzinfo=UTC)


def may_follow(link: str, base_url: str) -> bool:
    """Whether a link to a file is a web address, and as well protected as the service itself."""
    return link.startswith(("https://", base_url.partition("://")[0] + "://"))


def listed(page: Any, key: str, service: str) -> list[Any]:
    """The list that a reply must hold. A reply without it is a fault, not an empty result."""
    if not isinstance(page, dict) or not isinstance(page.get(key), list):
        raise SourceUnavailable(f"{service} sent a reply with no list of {key}")
    return list(page[key])


def read_offers(
    features: Iterable[Any], read: Callable[[Any], Offer | None], service: str
) -> list[Offer]:
    """The usable ones among `features`. A malformed one is skipped, unless all are."""
    offers, malformed = [], 0
    for feature in features:
        try:
            offers.append(read(feature))
        except (LookupError, TypeError, ValueError, AttributeError, ShapelyError):
            malformed += 1
    if malformed and not offers:
        raise SourceUnavailable(f"none of the {malformed} scenes that {service} listed is readable")
    if malformed:
        log.warning("%s listed %d malformed scenes; they are skipped", service, malformed)
    return list({offer.item: offer for offer in offers if offer}.values())
