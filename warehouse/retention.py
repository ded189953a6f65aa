"""Pruning what only grows. Forecast history, observations and pinned or official models are never touched."""

from guestcast.settings.workspace import Retention
from guestcast.warehouse.database import Database
from guestcast.warehouse.nights import prune_nights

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
# Counted from the earliest of the last runs, so that one run under a wrong clock deletes nothing.
OLD_LOADS = """
SELECT load_id FROM loads
WHERE loaded_at + to_months($months) < (SELECT min(started_at) FROM (FROM runs ORDER BY run_id DESC LIMIT 2))
"""
LOAD_LOGS = ("checks", "rejected_rows")

# Large tables that are published for the current edition alone. They are kept for as long as a bridge may
# start from them: for each source's newest editions, and its official one.
EDITION_DETAILS = (
    "bridge_components",
    "budgets",
    "components",
    "daily_outlook_by_segment",
    "driver_effects",
    "flagged_nights",
    "nightly_actuals",
    "outliers",
    "segment_channels",
    "series_dimensions",
    "shocks",
)
DETAILED_EDITIONS = """
SELECT (source, run_id) FROM editions WHERE kind = 'published'
QUALIFY row_number() OVER (PARTITION BY source ORDER BY run_id DESC) <= 3
    OR (official AND released_at = max(released_at) OVER (PARTITION BY source))
"""


def prune(db: Database, keep: Retention) -> None:
    """Delete old weights, the logs of old loads, and the details of old editions."""
    db.execute(OLD_WEIGHTS, {"models": keep.models})
    for table in LOAD_LOGS:
        db.execute(f"DELETE FROM {table} WHERE load_id IN ({OLD_LOADS})", {"months": keep.months})
    for table in EDITION_DETAILS:
        db.execute(f"DELETE FROM {table} WHERE (source, run_id) NOT IN ({DETAILED_EDITIONS})")
    prune_nights(db)
