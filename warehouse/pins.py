"""Pinned models, and those that a user can go back to."""

from typing import Any

from guestcast.warehouse.database import Database, insert, records, scalar


def pinned_model_id(db: Database, source: str) -> str | None:
    """Return the id of the source's pinned model, if it has one."""
    return scalar(db, "SELECT model_id FROM pins WHERE source = ?", [source])


def set_pin(db: Database, source: str, model_id: str | None) -> None:
    """Pin a model for the source, or with None remove its pin."""
    db.execute("DELETE FROM pins WHERE source = ?", [source])
    if model_id:
        insert(db, "pins", {"source": source, "model_id": model_id})


def model_before(db: Database, model_id: str) -> str | None:
    """Return the id of the model that was in use before this one, if its weights are still kept."""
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
    """Return the published copy's models that still have weights, of one source or of all."""
    query = """
        SELECT *, model_id IN (SELECT model_id FROM editions WHERE is_current) AS in_use
        FROM models
        WHERE source = coalesce(?, source) AND kind = 'published' AND has_weights
        ORDER BY source, run_id
    """
    return records(published, query, [source])
