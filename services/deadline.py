"""A limit on a whole exchange. A socket's own timeout starts again with every byte that arrives."""

import socket
import threading
from contextlib import suppress
from typing import Self


class Deadline:
    """Cuts the watched socket when time is up, which wakes whoever is blocked on it."""

    def __init__(self, seconds: float) -> None:
        self.expired = False
        self._socket: socket.socket | None = None
        self._timer = threading.Timer(seconds, self._expire)
        self._timer.daemon = True

    def __enter__(self) -> Self:
        self._timer.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._timer.cancel()

    def watch(self, connected: socket.socket) -> None:
        self._socket = connected
        if self.expired:
            self._expire()

    def _expire(self) -> None:
        self.expired = True
        if self._socket is not None:
            with suppress(OSError):
                # The plain method, since a TLS socket's own would drop its state under the reader.
                socket.socket.shutdown(self._socket, socket.SHUT_RDWR)
