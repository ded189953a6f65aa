"""Pruning what only grows. Forecast history, observations and pinned or official models are never touched."""

from guestcast.settings.workspace import Retention
from guestcast.warehouse.database import Database, now

OLD_WEIGHTS = """
UPDATE models SET weights = NULL
WHERE model_id IN (
    SELECT model_id FROM models
    WHERE weights IS NOT NULL
    QUALIFY row_number() OVER (PARTITION BY source, kind ORDER BY run_id DESC) > $models
    EXCEPT SELECT model_id FROM pins
    EXCEPT SELECT model_id FROM editions WHERE official
    EXCEPT SELECT model_id FROM editions JOIN sources USING (source) WHERE run_id = current_run_id
)
"""
OLD_LOADS = "SELECT load_id FROM loads WHERE loaded_at < $now - to_months($months)"
LOAD_LOGS = ("checks", "rejected_rows")


def prune(db: Database, keep: Retention) -> None:
    db.execute(OLD_WEIGHTS, {"models": keep.models})
    for table in LOAD_LOGS:
        db.execute(
            f"DELETE FROM {table} WHERE load_id IN ({OLD_LOADS})", {"now": now(), "months": keep.months}
        )
