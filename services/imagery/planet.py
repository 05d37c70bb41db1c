"""Planet's Data API for searches, and its Orders API for clipped scenes."""

import json
import re
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

import shapely
from shapely.geometry import mapping, shape

from services import http
from services.errors import InputError, SourceUnavailable
from services.imagery.manifest import MANIFEST, MAX_JSON_BYTES, last_part, read_manifest
from services.imagery.offers import (
    MAX_PAGES,
    DamagedDelivery,
    Declined,
    Offer,
    listed,
    may_follow,
    parse_time,
    read_offers,
)

ORDERS = "/compute/ops/orders/v2"
# Four bands are all that detection reads, and every instrument has them.
BUNDLE, ASSETS = "analytic_sr_udm2", ["ortho_analytic_4b_sr", "ortho_udm2"]
RATE_LIMIT_TRIES = 3
MAX_WAIT_SECONDS = 10.0
MAX_ORDER_FILES = 50
_FILE_NAME = re.compile(r"\w[\w.-]{0,200}", re.ASCII)

T = TypeVar("T")


class QuotaSpent(SourceUnavailable):
    """The account's own quota is used up, so asking again soon will not help."""


@dataclass(frozen=True)
class RemoteOrder:
    id: str
    state: str
    message: str
    links: dict[str, str]  # by file name; each is a secret, and expires


class Planet:
    def __init__(self, url: str, key: str, requests_per_second: float) -> None:
        self._url, self._key = url.rstrip("/"), key
        self._gap_seconds, self._free_at = 1 / requests_per_second, 0.0

    def ping(self) -> None:
        """Raises unless Planet answers and accepts the key. Costs no quota."""
        listed(self._json(self._url + ORDERS), "orders", "Planet")

    def search(
        self, area: shapely.Geometry, start: datetime, end: datetime, max_cloud_percent: float
    ) -> list[Offer]:
        """Scenes fit for change detection that the account may download."""
        taken = {"gte": start.isoformat(), "lte": end.isoformat()}
        filters = [
            {"type": kind, "field_name": field, "config": config}
            for kind, field, config in [
                ("GeometryFilter", "geometry", mapping(area)),
                ("DateRangeFilter", "acquired", taken),
                ("RangeFilter", "cloud_cover", {"lte": max_cloud_percent / 100}),
                ("StringInFilter", "quality_category", ["standard"]),
            ]
        ]
        filters += [{"type": "AssetFilter", "config": [asset]} for asset in ASSETS]
        first = self._json(
            f"{self._url}/data/v1/quick-search",
            method="POST",
            params={"_sort": "acquired desc"},
            json={"item_types": ["PSScene"], "filter": {"type": "AndFilter", "config": filters}},
        )
        return read_offers(self._paged(first, "features", "_next"), _offer, "Planet")

    def place_once(self, name: str, item: str, clip: shapely.Geometry) -> str:
        """The id of the order called `name`, which is placed only if there is none yet.

        Planet has no idempotency key, and a reply can be lost after the order was taken.
        """
        first = self._json(self._url + ORDERS, params={"name": name})
        for order in self._paged(first, "orders", "next"):
            if isinstance(order, dict) and order.get("name") == name:
                return self._order(order).id
        body = {
            "name": name,
            "order_type": "full",
            "products": [{"item_ids": [item], "item_type": "PSScene", "product_bundle": BUNDLE}],
            "tools": [{"clip": {"aoi": mapping(clip)}}],
        }
        try:
            return self._order(self._json(self._url + ORDERS, method="POST", json=body)).id
        except http.HttpError as error:
            if error.status in (400, 403):
                raise Declined(f"Planet declined it: {self._reason(error)}") from None
            raise

    def order(self, order_id: str) -> RemoteOrder:
        return self._order(self._json(f"{self._url}{ORDERS}/{order_id}"))

    def download(self, order: RemoteOrder, folder: Path) -> list[Path]:
        """Every file in the order's manifest, verified. Those already in `folder` are kept."""
        try:
            self._save(order, MANIFEST, folder, max_bytes=MAX_JSON_BYTES)
            promises = read_manifest(folder / MANIFEST)
            if not 0 < len(promises) <= MAX_ORDER_FILES:
                raise InputError(f"the manifest of one scene lists {len(promises)} files")
            for promise in promises:
                if not (promise.digests and _FILE_NAME.fullmatch(promise.name)):
                    raise InputError("the manifest has an unusable file name, or lacks a checksum")
                if not (folder / promise.name).exists():
                    self._save(order, promise.name, folder, verify=promise.check)
        except InputError as error:
            raise DamagedDelivery(str(error)) from None
        return [folder / promise.name for promise in promises]

    def _save(self, order: RemoteOrder, name: str, folder: Path, **options: Any) -> None:
        link = order.links.get(name, "")
        if not may_follow(link, self._url):
            raise DamagedDelivery(f"the order has no usable link to {name}")
        headers = self._authorization if http.same_origin(link, self._url) else {}
        self._politely(partial(http.download, link, folder / name, headers=headers, **options))

    @property
    def _authorization(self) -> dict[str, str]:
        return {"Authorization": f"api-key {self._key}"}

    def _json(self, url: str, **options: Any) -> Any:
        return self._politely(
            partial(http.fetch, url, headers=self._authorization, **options)
        ).json()

    def _paged(self, page: Any, key: str, next_key: str) -> Iterator[Any]:
        """A short page is not the last; an empty one is, as is one with no new link."""
        visited: set[str] = set()
        while entries := listed(page, key, "Planet"):
            yield from entries
            links = page.get("_links")
            link = links.get(next_key) if isinstance(links, dict) else None
            if not isinstance(link, str) or link in visited:
                return
            if not http.same_origin(link, self._url):
                raise SourceUnavailable("Planet's link to its next page leads to another host")
            if len(visited) == MAX_PAGES:
                raise SourceUnavailable(f"Planet listed more than the limit of {MAX_PAGES} pages")
            visited.add(link)
            page = self._json(link)

    def _politely(self, request: Callable[[], T], tries: int = RATE_LIMIT_TRIES) -> T:
        time.sleep(max(0.0, self._free_at - time.monotonic()))
        self._free_at = time.monotonic() + self._gap_seconds
        try:
            return request()
        except http.HttpError as error:
            if error.status == 401:
                raise SourceUnavailable("Planet refused the API key") from None
            if "quota" in self._reason(error).lower():
                raise QuotaSpent(f"Planet's quota is used up: {self._reason(error)}") from None
            asked = error.headers.get("Retry-After", "")
            wait_seconds = float(asked) if asked.isdecimal() else 1.0
            if error.status != 429 or tries == 1 or wait_seconds > MAX_WAIT_SECONDS:
                raise
        self._free_at = max(self._free_at, time.monotonic() + wait_seconds)
        return self._politely(request, tries - 1)

    def _order(self, document: Any) -> RemoteOrder:
        try:
            results = (document.get("_links") or {}).get("results") or []
            links = {last_part(result["name"]): str(result.get("location")) for result in results}
            if re.fullmatch(r"[\w-]+", document["id"], re.ASCII):
                message = self._quotable(str(document.get("last_message", "")))
                return RemoteOrder(document["id"], str(document["state"]), message, links)
        except (LookupError, TypeError, AttributeError):
            pass
        raise SourceUnavailable("Planet sent a reply that is not an order")

    def _reason(self, error: http.HttpError) -> str:
        try:
            body = json.loads(error.body)
            groups = [body.get("general") or [], *(body.get("field") or {}).values()]
            reason = "; ".join(entry["message"] for group in groups for entry in group)
        except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
            reason = ""
        return self._quotable(reason or f"HTTP {error.status}")

    def _quotable(self, text: str) -> str:
        """Planet's own words, fit for a log: on one line, with neither key nor links."""
        return " ".join(re.sub(r"https?://\S+", "…", text.replace(self._key, "…")).split())[:300]


def _offer(feature: Any) -> Offer | None:
    properties = feature["properties"]
    clear_percent = properties.get("clear_percent")
    offer = Offer(
        feature["id"],
        parse_time(properties["acquired"]),
        shape(feature["geometry"]),
        1 - properties["cloud_cover"] if clear_percent is None else clear_percent / 100,
    )
    is_permitted = all(f"assets.{asset}:download" in feature["_permissions"] for asset in ASSETS)
    is_sound = properties["quality_category"] == "standard" and properties.get("ground_control")
    return offer if is_permitted and is_sound else None
