"""What every rain source does with the readings that it has fetched."""

import hashlib
from datetime import timedelta

from sqlalchemy import Connection

from services.rain.ingest import Receipt
from services.store.sources import tell_operator
from warning.config.rainfall import RainfallConfig
from warning.context import Context

NOTES_SHOWN = 20


def rain_settings(context: Context) -> RainfallConfig:
    return context.config.rainfall or RainfallConfig()


def receipt_for(context: Context, origin: str, age_seconds: float = 0) -> Receipt:
    age = timedelta(seconds=max(age_seconds, 0))
    extreme_mm = rain_settings(context).extreme_mm
    return Receipt(origin, context.now(), context.config.timezone, age, extreme_mm)


def tell_notes(db: Connection, context: Context, origin: str, notes: list[str]) -> None:
    """One note for the operator. A file that is sent again with the same faults adds none."""
    if notes:
        more = [f"and {len(notes) - NOTES_SHOWN} more"] if len(notes) > NOTES_SHOWN else []
        text = "\n".join(notes[:NOTES_SHOWN] + more)
        key = "rain-notes:" + hashlib.sha256(text.encode()).hexdigest()
        tell_operator(db, key, context.now(), f"Rain readings to check: {origin}", text)
