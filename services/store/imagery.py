"""Scenes, the orders that brought them, and the episodes that they were wanted for.

Outlines are WKB in longitude and latitude, so that they outlive a change of the region's grid.
"""

from dataclasses import asdict, dataclass
from datetime import datetime, timedelta
from typing import Any, Literal

from sqlalchemy import (
    JSON,
    Boolean,
    Column,
    Connection,
    Float,
    Integer,
    LargeBinary,
    Table,
    Text,
    select,
)

from services.store.schema import UtcTime, insert_into, metadata, upsert

BUDGET_PERIOD = timedelta(days=31)  # so that no calendar month holds more than one budget

scenes = Table(
    "scenes",
    metadata,
    Column("key", Text, primary_key=True),
    Column("name", Text, nullable=False),
    Column("product", Text, nullable=False),
    Column("path", Text, nullable=False),
    Column("acquired_at", UtcTime, nullable=False, index=True),
    Column("received_at", UtcTime, nullable=False),
    Column("clear", LargeBinary, nullable=False),
    Column("has_mask", Boolean, nullable=False),
    Column("is_baseline", Boolean, nullable=False),
    Column("is_paired", Boolean, nullable=False, index=True),
)

scene_orders = Table(
    "scene_orders",
    metadata,
    Column("name", Text, primary_key=True),
    Column("source", Text, nullable=False),
    Column("item", Text, nullable=False),
    Column("details", JSON, nullable=False),
    Column("acquired_at", UtcTime, nullable=False),
    Column("clip", LargeBinary, nullable=False),
    Column("cost_km2", Float, nullable=False),
    Column("is_baseline", Boolean, nullable=False),
    Column("planned_at", UtcTime, nullable=False, index=True),
    Column("try_at", UtcTime, nullable=False),
    Column("state", Text, nullable=False),
    Column("remote_id", Text),
    Column("failures", Integer, nullable=False),
    Column("error", Text),
)

episodes = Table(
    "imagery_episodes",
    metadata,
    Column("cause", Text, primary_key=True),
    Column("zone", Text, primary_key=True),
    Column("kind", Text, nullable=False),
    Column("event", Text, nullable=False),
    Column("began_at", UtcTime, nullable=False),
    Column("renewed_at", UtcTime, nullable=False),
    Column("peak_level", Integer, nullable=False),
    Column("severity", Float, nullable=False),
    Column("warned_at", UtcTime, nullable=False, index=True),
)

inbox_entries = Table(
    "scene_inbox",
    metadata,
    Column("path", Text, primary_key=True),
    Column("signature", Text, nullable=False),
    Column("manifest_signature", Text, nullable=False),
    Column("read_at", UtcTime, nullable=False),
    Column("fault", Text),
    Column("is_told", Boolean, nullable=False),
)


@dataclass(frozen=True)
class HeldScene:
    key: str  # from its name and its image's bytes
    name: str
    product: str  # only scenes of one product are compared
    path: str
    acquired_at: datetime
    received_at: datetime
    clear: bytes  # the ground that it shows
    has_mask: bool
    is_baseline: bool  # fetched only to be compared with later scenes
    is_paired: bool = False


@dataclass(frozen=True)
class SceneOrder:
    """One scene, clipped. It is stored before the source hears of it."""

    name: str
    source: str
    item: str
    details: dict[str, Any]  # what the source needs to fetch it
    acquired_at: datetime
    clip: bytes
    cost_km2: float
    is_baseline: bool
    planned_at: datetime
    try_at: datetime
    state: Literal["open", "delivered", "failed"] = "open"
    remote_id: str | None = None
    failures: int = 0  # deliveries that came damaged or incomplete
    error: str | None = None


@dataclass(frozen=True)
class Episode:
    """One earthquake, storm or ruling over one zone."""

    cause: str
    zone: str
    kind: str  # earthquake, rain or override
    event: str
    began_at: datetime
    renewed_at: datetime  # when its latest shock of orange or red struck, if not when it began
    peak_level: int
    severity: float  # ranks zones of one level
    warned_at: datetime  # when last seen at orange or red; until then, when it began


@dataclass(frozen=True)
class InboxEntry:
    """How the last reading of a delivery went. It is read again only if its files change."""

    path: str
    signature: str
    manifest_signature: str
    read_at: datetime
    fault: str | None
    is_told: bool = False


def held_scenes(db: Connection, **equal: object) -> list[HeldScene]:
    """The oldest first."""
    query = select(scenes).filter_by(**equal).order_by("acquired_at", "key")
    return [HeldScene(*row) for row in db.execute(query)]


def newest_scene_time(db: Connection, product: str | None = None) -> datetime | None:
    query = select(scenes.c.acquired_at).order_by(scenes.c.acquired_at.desc()).limit(1)
    newest: datetime | None = db.scalar(query.filter_by(product=product) if product else query)
    return newest


def scene_names(db: Connection) -> set[str]:
    return set(db.scalars(select(scenes.c.name)))


def save_scene(db: Connection, scene: HeldScene) -> None:
    """Later scenes are paired again: this may be the "before", or the mask, that they lacked."""
    upsert(db, scenes, **asdict(scene))
    later = scenes.update().where(scenes.c.acquired_at > scene.acquired_at)
    db.execute(later.values(is_paired=False))


def mark_paired(db: Connection, key: str) -> None:
    db.execute(scenes.update().where(scenes.c.key == key).values(is_paired=True))


def remove_scene(db: Connection, key: str) -> None:
    db.execute(scenes.delete().where(scenes.c.key == key))


def orders_since(db: Connection, since: datetime, source: str | None = None) -> list[SceneOrder]:
    """Orders planned since then, and any older ones that are still open."""
    columns = scene_orders.c
    query = select(scene_orders).where((columns.planned_at >= since) | (columns.state == "open"))
    if source:
        query = query.where(columns.source == source)
    return [SceneOrder(*row) for row in db.execute(query.order_by(columns.planned_at, "name"))]


def open_orders(db: Connection, source: str) -> list[SceneOrder]:
    query = select(scene_orders).filter_by(source=source, state="open")
    return [SceneOrder(*row) for row in db.execute(query.order_by("planned_at", "name"))]


def add_order(db: Connection, order: SceneOrder) -> None:
    db.execute(insert_into(db, scene_orders).values(asdict(order)).on_conflict_do_nothing())


def update_order(db: Connection, name: str, **values: Any) -> None:
    db.execute(scene_orders.update().where(scene_orders.c.name == name).values(values))


def episodes_since(db: Connection, warned_since: datetime) -> list[Episode]:
    query = select(episodes).where(episodes.c.warned_at >= warned_since)
    return [Episode(*row) for row in db.execute(query.order_by("began_at", "cause", "zone"))]


def episodes_of(db: Connection, cause: str) -> list[Episode]:
    query = select(episodes).where(episodes.c.cause == cause)
    return [Episode(*row) for row in db.execute(query.order_by("began_at", "zone"))]


def save_episode(db: Connection, episode: Episode) -> None:
    upsert(db, episodes, **asdict(episode))


def read_inbox_entries(db: Connection) -> dict[str, InboxEntry]:
    return {row.path: InboxEntry(*row) for row in db.execute(select(inbox_entries))}


def save_inbox_entry(db: Connection, entry: InboxEntry) -> None:
    upsert(db, inbox_entries, **asdict(entry))


def forget_inbox_entry(db: Connection, path: str) -> None:
    db.execute(inbox_entries.delete().where(inbox_entries.c.path == path))
