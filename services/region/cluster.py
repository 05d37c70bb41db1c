"""Tiles on a Dask cluster, which may be lost or hang at any moment without holding up a warning."""

import logging
import queue
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from typing import Any

log = logging.getLogger(__name__)

REST_SECONDS = 300  # after a failure, so that only one job in a row waits for a lost cluster
MAX_TILES_IN_FLIGHT = 64


class Cluster:
    def __init__(self, scheduler: str, patience_s: float) -> None:
        self.scheduler, self.patience_s = scheduler, patience_s
        self._client: Any = None
        self._connecting = threading.Lock()
        self._resting_until = 0.0

    def results(self, function: Callable[[Any], Any], tiles: Sequence[Any]) -> Iterator[Any]:
        """The results in order, ending early if the cluster fails or is silent for too long."""
        if not tiles or time.monotonic() < self._resting_until:
            return
        # Several of Dask's calls can block for ever, so a thread that we can abandon makes them.
        arrived: queue.SimpleQueue[Any] = queue.SimpleQueue()
        wanted: queue.SimpleQueue[bool] = queue.SimpleQueue()
        job = (function, tiles, arrived, wanted)
        threading.Thread(target=self._collect, args=job, name="cluster", daemon=True).start()
        try:
            for _ in tiles:
                wanted.put(True)
                result, error = arrived.get(timeout=self.patience_s)
                if error:
                    self._give_up(f"failed ({type(error).__name__}: {error})")
                    return
                yield result
        except queue.Empty:
            self._give_up(f"was silent for {self.patience_s:g} s")
        finally:
            wanted.put(False)

    def disconnect(self) -> None:
        client, self._client = self._client, None
        if client:
            threading.Thread(target=_close, args=(client,), daemon=True).start()

    def _collect(
        self,
        function: Callable[[Any], Any],
        tiles: Sequence[Any],
        arrived: "queue.SimpleQueue[Any]",
        wanted: "queue.SimpleQueue[bool]",
    ) -> None:
        try:
            client = self._connected()
            threads = sum(client.nthreads().values())
            if not threads:
                raise ConnectionError("it has no workers")
            # Sent once, and as a task: scattered data would be lost with the worker that holds it.
            shared = client.submit(_Parcel(function), pure=False)
            waiting, running = deque(tiles), deque[Any]()
            while wanted.get():
                while waiting and len(running) < min(3 * threads, MAX_TILES_IN_FLIGHT):
                    tile = _Parcel(waiting.popleft())
                    running.append(client.submit(_run_tile, shared, tile, pure=False))
                arrived.put((running.popleft().result(), None))
        except Exception as error:  # the local run repeats any error that is the function's own
            arrived.put((None, error))

    def _connected(self) -> Any:
        from distributed import Client

        with self._connecting:
            if self._client is None or self._client.status != "running":
                self._client = Client(self.scheduler, timeout=self.patience_s, set_as_default=False)
            return self._client

    def _give_up(self, cause: str) -> None:
        log.warning("The cluster %s; computing on this machine.", cause)
        self._resting_until = time.monotonic() + REST_SECONDS
        self.disconnect()


class _Parcel:
    """Keeps Dask from reading tuples and dataclasses as parts of its graph."""

    def __init__(self, content: Any) -> None:
        self.content = content

    def __call__(self) -> Any:
        return self.content


def _run_tile(function: Callable[[Any], Any], tile: _Parcel) -> Any:
    return function(tile.content)


def _close(client: Any) -> None:
    with suppress(Exception):
        client.close(timeout=2)
