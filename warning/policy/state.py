"""What the policy remembers between decisions. It is stored whole, so a restart changes nothing."""

from pydantic import AwareDatetime, BaseModel, ConfigDict

from warning.levels import DataState, Level, Trigger
from warning.policy.decision import Override


class Memory(BaseModel):
    model_config = ConfigDict(defer_build=True)


class Event(Memory):
    """An earthquake, or a set of candidates from imagery."""

    trigger: Trigger
    thread: str
    assessment: str
    is_notice: bool
    revision: str
    assessed: dict[str, tuple[Level, str]]  # by zone: the level before any fall, and why
    falls_at: AwareDatetime
    steps_fallen: int = 0
    title: str = ""
    observed_at: AwareDatetime | None = None

    def levels(self) -> dict[str, Level]:
        return {
            zone: Level(level - self.steps_fallen)
            for zone, (level, _) in self.assessed.items()
            if level > self.steps_fallen
        }


class RainZone(Memory):
    level: Level
    assessed: Level = Level.GREEN  # by the latest rain alone, before the hold
    quiet_since: tuple[AwareDatetime | None, ...]
    why: str
    data: DataState
    stale_at: AwareDatetime | None


class Rain(Memory):
    zones: dict[str, RainZone] = {}
    assessment: str = ""
    revision: str = ""
    storm: str = ""  # the thread of the present or last storm

    def levels(self) -> dict[str, Level]:
        return {name: zone.level for name, zone in self.zones.items() if zone.level}


class Thread(Memory):
    """What people were last told of one storm, earthquake sequence or set of scenes."""

    trigger: Trigger
    told: dict[str, Level] = {}
    told_at: AwareDatetime | None = None
    peak: Level = Level.GREEN
    lead: str = ""  # the assessment that stands for the thread when nothing newer does
    waiting: list[str] = []  # assessments kept for the next summary


class PolicyState(Memory):
    events: dict[str, Event] = {}
    rain: Rain = Rain()
    threads: dict[str, Thread] = {}
    overrides: dict[str, Override] = {}
