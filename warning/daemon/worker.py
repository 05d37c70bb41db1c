"""The process that polls and assesses imagery, so that slow work never delays an earthquake."""

import logging
import multiprocessing
import os
import signal
import threading
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from functools import partial

from services.errors import SourceUnavailable
from warning import steps
from warning.config import Config
from warning.context import Context
from warning.levels import Trigger
from warning.logs import start_logging
from warning.status import assessment_step

NICENESS = 15

_context: Context  # the worker's own


class ImageryWorker:
    def __init__(self, context: Context) -> None:
        self._context = context
        self._process: ProcessPoolExecutor | None = None
        self._busy = threading.Lock()

    def poll(self, source_name: str) -> None:
        self._run(partial(_poll, source_name))

    def assess(self) -> None:
        self._run(_assess)

    def _run(self, work: Callable[[], None]) -> None:
        """A worker that dies is replaced."""
        with self._busy:
            if self._process is None:
                spawning = multiprocessing.get_context("spawn")  # a fork would inherit the locks
                self._process = ProcessPoolExecutor(1, spawning, _start, (self._context.config,))
            try:
                self._process.submit(work).result()
            except BrokenProcessPool:
                self._process = None
                steps.attempt(self._context, assessment_step(Trigger.IMAGERY), _report_death)


def _report_death() -> None:
    raise SourceUnavailable("the imagery worker died, perhaps for lack of memory")


def _start(config: Config) -> None:
    global _context
    _context = Context(config)
    start_logging(logging.INFO)
    os.nice(NICENESS)
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the daemon's to handle
    threading.Thread(target=_die_with_parent, daemon=True).start()


def _die_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(0)


def _poll(source_name: str) -> None:
    for source in steps.sources_of(_context.config):
        if source.name == source_name:
            steps.poll(_context, source)


def _assess() -> None:
    steps.assess(_context, Trigger.IMAGERY, publish=lambda: None)  # the daemon publishes
