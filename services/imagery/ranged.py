"""Reading parts of a remote GeoTIFF. GDAL's own client would escape our limits on time and size."""

import io
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import rasterio
from rasterio.errors import RasterioError

from services import http
from services.errors import SourceUnavailable
from services.imagery.offers import DamagedDelivery

MIN_REQUEST_BYTES = 2**17
MAX_REQUEST_BYTES = 2**21
MAX_TOTAL_BYTES = 2**30  # a whole 10 m band of Sentinel-2 is a quarter of this
_NAME = "remote.tif"


@contextmanager
def open_remote(url: str) -> Iterator[Any]:
    remote = _Remote(url)

    def opener(path: str, mode: str = "rb") -> Any:
        if path != _NAME:  # GDAL looks for side files
            raise FileNotFoundError(path)
        return io.BufferedReader(_Cursor(remote), MIN_REQUEST_BYTES)

    try:
        with rasterio.open(_NAME, driver="GTiff", opener=opener) as dataset:
            yield dataset
    except RasterioError:
        raise remote.failure or DamagedDelivery("a band is not a readable GeoTIFF") from None
    if remote.failure:
        raise remote.failure


class _Remote:
    """An error cannot pass through GDAL, so it is kept, and the file seems to end."""

    def __init__(self, url: str) -> None:
        self.url, self.size, self.received = url, 0, 0
        self.failure: SourceUnavailable | None = None
        self.head = self._request(0, MIN_REQUEST_BYTES)

    def read(self, start: int, length: int) -> bytes:
        if start < len(self.head):
            return self.head[start : start + length]
        if self.failure or start >= self.size:
            return b""
        try:
            return self._request(start, min(length, MAX_REQUEST_BYTES))
        except SourceUnavailable as error:
            self.failure = error
            return b""

    def _request(self, start: int, length: int) -> bytes:
        if self.received > MAX_TOTAL_BYTES:
            raise DamagedDelivery(f"a band is over the limit of {MAX_TOTAL_BYTES:,} bytes")
        wanted = {"Range": f"bytes={start}-{start + length - 1}", "Accept-Encoding": "identity"}
        reply = http.fetch(self.url, headers=wanted, max_bytes=length)
        span, _, size = reply.headers.get("Content-Range", "").partition("/")
        if span != f"bytes {start}-{start + len(reply.body) - 1}" or not size.isdecimal():
            raise SourceUnavailable(f"{reply.host} did not send the part of the band asked for")
        self.size, self.received = int(size), self.received + len(reply.body)
        return reply.body


class _Cursor(io.RawIOBase):
    def __init__(self, remote: _Remote) -> None:
        self._remote, self._position = remote, 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        self._position = offset + (0, self._position, self._remote.size)[whence]
        return self._position

    def readinto(self, buffer: Any) -> int:
        content = self._remote.read(self._position, len(buffer))
        buffer[: len(content)] = content
        self._position += len(content)
        return len(content)
