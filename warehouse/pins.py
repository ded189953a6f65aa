"""Pinned models, and those that a user can go back to."""

from typing import Any

from guestcast.warehouse.database import Database, insert, records, scalar


def pinned_model_id(db: Database, source: str) -> str | None:
    return scalar(db, "SELECT model_id FROM pins WHERE source = ?", [source])


def set_pin(db: Database, source: str, model_id: str | None) -> None:
    db.execute("DELETE FROM pins WHERE source = ?", [source])
    if model_id:
        insert(db, "pins", {"source": source, "model_id": model_id})


def model_before(db: Database, model_id: str) -> str | None:
    """The model that made the edition before this one's first, if its weights are still kept."""
    query = """
        SELECT editions.model_id
        FROM models AS later
        JOIN editions ON editions.source = later.source AND editions.run_id < later.run_id
        JOIN models AS earlier ON earlier.model_id = editions.model_id
        WHERE later.model_id = ? AND editions.kind = 'published' AND earlier.weights IS NOT NULL
        ORDER BY editions.run_id DESC
    """
    return scalar(db, query, [model_id])


def listed_models(published: Database, source: str | None) -> list[dict[str, Any]]:
    query = """
        SELECT *, model_id IN (SELECT model_id FROM editions WHERE is_current) AS in_use
        FROM models
        WHERE source = coalesce(?, source) AND kind = 'published' AND has_weights
        ORDER BY source, run_id
    """
    return records(published, query, [source])
