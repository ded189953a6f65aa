"""What the report and the dashboard read from the published copy."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from guestcast.warehouse.database import Database, frame, records

if TYPE_CHECKING:
    import pandas as pd

# The edition that changes are measured from: the bridge's, or without a whole year in common the one before.
COMPARED = """
    WITH candidates AS (
        SELECT earlier.source, earlier.run_id, earlier.as_of, earlier.official,
            (earlier.source, earlier.run_id) IN (SELECT (source, previous_run_id) FROM bridge) AS bridged
        FROM editions AS earlier
        JOIN sources USING (source)
        WHERE earlier.kind = 'published' AND earlier.run_id < sources.run_id
    )
    SELECT source, run_id AS previous_run_id, as_of AS previous_as_of, official AS previous_official
    FROM candidates
    QUALIFY row_number() OVER (PARTITION BY source ORDER BY bridged DESC, run_id DESC) = 1
"""
FILES = """
    SELECT
        source, run_id, file, status, loaded_at, accepted_rows, rejected_rows, message,
        coalesce(checks, 0) AS checks,
        coalesce(failed_checks, 0) AS failed_checks,
        load_id
    FROM loads
    SEMI JOIN sources USING (source)
    LEFT JOIN (
        SELECT load_id, count(*) AS checks, count(*) FILTER (NOT passed) AS failed_checks
        FROM checks
        GROUP BY load_id
    ) USING (load_id)
"""
TRACK_RECORD = """
    WITH banded AS (
        SELECT
            *,
            list_max(list_filter([1, 2, 4, 7, 13], lambda edge: edge <= months_ahead)) AS from_months_ahead,
            -- Both errors over the same months. Where seasonal naive was exact there is no ratio.
            if(seasonal_naive_mae = 0, mae, relative_mae * seasonal_naive_mae) AS comparable_mae
        FROM accuracy
        SEMI JOIN series USING (source, series, measure)
    )
    SELECT
        source, series, measure, kind, from_months_ahead,
        max(months_ahead) AS to_months_ahead,
        sum(months_scored)::BIGINT AS months_scored,
        weighted_avg(mae, months_scored) AS mae,
        weighted_avg(mape, months_scored) AS mape,
        weighted_avg(coverage_80, months_scored) AS coverage_80,
        (sum(months_scored) FILTER (seasonal_naive_mae IS NOT NULL))::DOUBLE AS months_compared,
        weighted_avg(comparable_mae, months_scored) AS comparable_mae,
        weighted_avg(seasonal_naive_mae, months_scored) AS seasonal_naive_mae
    FROM banded
    GROUP BY ALL
    ORDER BY source, kind, measure, series, from_months_ahead
"""
QUERIES = {
    "sources": f"""
        SELECT sources.*, as_of, notes, previous_run_id, previous_as_of, previous_official
        FROM sources
        LEFT JOIN editions USING (source, run_id)
        LEFT JOIN ({COMPARED}) USING (source)
        ORDER BY sources.kind, source
    """,
    "series": "FROM series",
    "actuals": "SELECT source, series, measure, month, value FROM actuals WHERE value IS NOT NULL",
    "forecasts": """
        SELECT source, series, measure, month, forecast, p10, p90, lower_95, upper_95, model_forecast
        FROM forecasts
        ORDER BY source, series, measure, month
    """,
    "periods": "FROM periods ORDER BY source, series, measure, period_kind DESC, first_month",
    "bridge": "FROM bridge ORDER BY source, series, measure, first_month",
    "revisions": f"""
        SELECT source, series, measure, month, old_value, new_value, known_at
        FROM revisions
        JOIN ({COMPARED}) USING (source)
        WHERE run_id > previous_run_id
        ORDER BY source, series, measure, month, known_at
    """,
    "overrides": "FROM overrides ORDER BY source, line, series, measure, month",
    "override_accuracy": "FROM override_accuracy SEMI JOIN sources USING (source) ORDER BY ALL",
    "scenarios": "FROM scenarios WHERE difference <> 0 ORDER BY source, scenario, series, measure, month",
    "alerts": "FROM alerts WHERE kind = 'published' AND status IN ('open', 'acknowledged') ORDER BY rank",
    "track_record": TRACK_RECORD,
    "pace": "FROM pace ORDER BY source, series, measure, month",
    "daily_outlook": "FROM daily_outlook ORDER BY source, property, night",
    "files": f"""
        FROM ({FILES})
        WHERE status <> 'replaced'
        QUALIFY run_id = max(run_id) OVER (PARTITION BY source)
        ORDER BY source, load_id
    """,
}


def latest_edition(db: Database) -> dict[str, Any] | None:
    """The newest current edition, with when it was made or, if later, when any was last released."""
    query = """
        SELECT run_id, as_of, greatest(created_at, (SELECT max(released_at) FROM editions)) AS changed_at
        FROM editions
        WHERE is_current
        ORDER BY run_id DESC, created_at DESC
        LIMIT 1
    """
    return next(iter(records(db, query)), None)


def read_frames(db: Database) -> dict[str, pd.DataFrame]:
    return {name: read_frame(db, name) for name in QUERIES}


def read_frame(db: Database, name: str) -> pd.DataFrame:
    return frame(db, QUERIES[name])


def checks_of_run(db: Database, run_id: str) -> list[dict[str, Any]]:
    return records(db, "FROM checks WHERE run_id = ? ORDER BY passed, load_id", [run_id])


def alerts_of_run(db: Database, run_id: str) -> list[dict[str, Any]]:
    """Those that this run opened, brought up to date or resolved."""
    return records(db, "FROM alerts WHERE kind = 'published' AND run_id = ? ORDER BY rank", [run_id])
