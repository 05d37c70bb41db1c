"""What the untrained rule and the trained detectors have in common."""

from typing import Protocol

from models.imagery.background import Background
from models.imagery.outlines import Marks
from models.imagery.pixels import Pair


class Detector(Protocol):
    @property
    def name(self) -> str:
        """As it reads in a sentence: "found by ..."."""

    @property
    def halo(self) -> int:
        """How many pixels it looks around. That many on each side of its marks mean nothing."""

    def mark(self, pair: Pair, background: Background) -> Marks:
        """STABLE, LIKELY, SURE or UNASSESSED for each pixel."""
