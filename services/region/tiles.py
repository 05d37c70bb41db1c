"""The one way to run a function over the region: on this machine's threads, or on a cluster."""

import os
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

from services.region.cluster import Cluster

Item = TypeVar("Item")
Result = TypeVar("Result")

# Each thread holds a few tiles of every layer, so this also caps memory.
THREADS = min(8, len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else 4)

_cluster: Cluster | None = None


def use_cluster(scheduler: str | None, patience_seconds: float = 15) -> None:
    """Where this process runs its tiles from now on. It connects when it first has any."""
    global _cluster
    if _cluster and (_cluster.scheduler, _cluster.patience_s) == (scheduler, patience_seconds):
        return
    if _cluster:
        _cluster.disconnect()
    _cluster = Cluster(scheduler, patience_seconds) if scheduler else None


def map_tiles(function: Callable[[Item], Result], tiles: Iterable[Item]) -> Iterator[Result]:
    """`function(tile)` for each tile, in order, with only a few results in memory at a time.

    The function may run in another process, and more than once: it must return what it finds
    and change nothing. Whatever a cluster fails to deliver is computed here.
    """
    waiting = deque(tiles)
    if _cluster:
        for result in _cluster.results(function, list(waiting)):
            waiting.popleft()
            yield result
    yield from map_locally(function, waiting)


def map_locally(
    function: Callable[[Item], Result], items: Iterable[Item]
) -> Generator[Result, None, None]:
    """The same on threads alone, for work that cannot leave this process."""
    running: deque[Future[Result]] = deque()
    with ThreadPoolExecutor(THREADS, "tile") as threads:
        for item in items:
            running.append(threads.submit(function, item))
            if len(running) > 2 * THREADS:
                yield running.popleft().result()
        while running:
            yield running.popleft().result()
