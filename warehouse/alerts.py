"""Alerts, and what users have said of them."""

from guestcast.warehouse.database import Database, scalar


def pinned_model_id(db: Database, source: str) -> str | None:
    return scalar(db, "SELECT model_id FROM pins WHERE source = ?", [source])
