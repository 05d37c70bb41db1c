"""Hearing SIGTERM and SIGINT, from the first moment of a start that takes seconds."""

import signal
import threading


def stop_signal() -> threading.Event:
    stopping = threading.Event()
    for number in (signal.SIGTERM, signal.SIGINT):
        # From a thread, since the handler may interrupt the main thread inside the event's lock.
        signal.signal(number, lambda *_: threading.Thread(target=stopping.set).start())
    return stopping
