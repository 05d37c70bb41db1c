"""Searching a STAC catalogue, such as Earth Search, for Sentinel-2 surface reflectance."""

from collections.abc import Iterator
from datetime import datetime
from functools import partial
from typing import Any

import shapely
from shapely.geometry import mapping, shape

from services import http
from services.errors import SourceUnavailable
from services.imagery.offers import MAX_PAGES, Offer, listed, may_follow, parse_time, read_offers

COLOURS = ("blue", "green", "red", "nir")
PAGE_SIZE = 100
_SERVICE = "The STAC catalogue"


class Stac:
    def __init__(self, url: str, collection: str) -> None:
        self._url, self._collection = url.rstrip("/"), collection

    def ping(self) -> None:
        body = {"collections": [self._collection], "limit": 1}
        page = http.fetch(f"{self._url}/search", method="POST", json=body).json()
        if not listed(page, "features", _SERVICE):
            raise SourceUnavailable(f"{_SERVICE} lists no scene at all in {self._collection}")

    def search(
        self, area: shapely.Geometry, start: datetime, end: datetime, max_cloud_percent: float
    ) -> list[Offer]:
        body = {
            "collections": [self._collection],
            "intersects": mapping(area),
            "datetime": f"{start.isoformat()}/{end.isoformat()}",
            "query": {"eo:cloud_cover": {"lte": max_cloud_percent}},
            "limit": PAGE_SIZE,
        }
        read = partial(self._offer, max_cloud_percent)
        return read_offers(self._paged(body), read, _SERVICE)

    def _paged(self, body: dict[str, Any]) -> Iterator[Any]:
        """Even the last page has a link to the next, so only an empty page ends the list."""
        request: dict[str, Any] = {"url": f"{self._url}/search", "method": "POST", "json": body}
        for _ in range(MAX_PAGES):
            page = http.fetch(**request).json()
            features = listed(page, "features", _SERVICE)
            yield from features
            following = _next_request(page, body)
            if not features or following is None or following == request:
                return
            if not http.same_origin(following["url"], self._url):
                raise SourceUnavailable(f"{_SERVICE}'s link to its next page leads to another host")
            request = following
        raise SourceUnavailable(f"{_SERVICE} listed more than the limit of {MAX_PAGES} pages")

    def _offer(self, max_cloud_percent: float, feature: Any) -> Offer | None:
        # A catalogue may ignore a filter without saying so.
        properties = feature["properties"]
        if feature["collection"] != self._collection:
            return None
        if properties["eo:cloud_cover"] > max_cloud_percent:
            return None
        assets = feature["assets"]
        links = {name: assets[name]["href"] for name in (*COLOURS, "scl")}
        if not all(may_follow(link, self._url) for link in links.values()):
            raise ValueError("an asset is not a web address")
        # The older collection advertises an offset that its pixels have had removed already.
        is_corrected = properties.get("earthsearch:boa_offset_applied") is True
        stated = {name: assets[name]["raster:bands"][0] for name in COLOURS}
        scaling = {
            name: [float(band["scale"]), 0.0 if is_corrected else float(band.get("offset", 0))]
            for name, band in stated.items()
        }
        return Offer(
            feature["id"],
            parse_time(properties["datetime"]),
            shape(feature["geometry"]),
            1 - properties["eo:cloud_cover"] / 100,
            {"links": links, "scaling": scaling},
        )


def _next_request(page: dict[str, Any], first_body: dict[str, Any]) -> dict[str, Any] | None:
    for link in listed(page, "links", _SERVICE) if "links" in page else []:
        if isinstance(link, dict) and link.get("rel") == "next":
            url, body = str(link.get("href")), link.get("body")
            if link.get("method") != "POST" or not isinstance(body, dict):
                return {"url": url}
            return {
                "url": url,
                "method": "POST",
                "json": first_body | body if link.get("merge") else body,
            }
    return None
