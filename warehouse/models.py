"""Trained models, with their weights and their lineage."""

import hashlib
from dataclasses import dataclass
from datetime import date

from guestcast.contracts import Model
from guestcast.warehouse.database import Database, insert, now, records


@dataclass(frozen=True, kw_only=True)
class StoredModel:
    """A model with the record of when, why and from what it was trained."""

    model: Model
    model_id: str
    source: str
    run_id: str
    kind: str
    action: str
    reason: str
    parent_id: str | None
    origin: date  # of the data that it saw
    retrained_origin: date  # of the full training that began its line
    data_digest: str
    settings: str


def save_model(db: Database, stored: StoredModel) -> None:
    """Store a model, with a checksum of its weights."""
    model = stored.model
    insert(
        db,
        "models",
        vars(stored)
        | {
            "model": model.name,
            "seed": model.seed,
            "training_loss": model.training_loss,
            "validation_loss": model.validation_loss,
            "version": model.version,
            "weights": model.weights,
            "weights_sha256": hashlib.sha256(model.weights).hexdigest(),
            "trained_at": now(),
        },
    )


def read_model(db: Database, model_id: str) -> StoredModel | None:
    """Return the stored model, or None where there is none or its weights are pruned or damaged."""
    rows = records(
        db,
        "SELECT * EXCLUDE (trained_at, weights_sha256) FROM models "
        "WHERE model_id = ? AND sha256(weights) = weights_sha256",
        [model_id],
    )
    if not rows:
        return None
    row = rows[0]
    model = Model(*map(row.pop, ("model", "weights", "seed", "training_loss", "validation_loss", "version")))
    return StoredModel(model=model, **row)
