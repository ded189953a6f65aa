"""What the report and the dashboard read from the published copy."""

from __future__ import annotations

from collections.abc import Collection
from typing import TYPE_CHECKING, Any

from guestcast.warehouse.catalogue import read_marts
from guestcast.warehouse.database import Database, frame, records, registered

if TYPE_CHECKING:
    import pandas as pd

# Each published edition with its place among those of its day, which is 0 where the day has no other.
NUMBERED_EDITIONS = """
    SELECT
        *,
        if(min(run_id) OVER day < max(run_id) OVER day, dense_rank() OVER (day ORDER BY run_id), 0) AS of_day
    FROM editions
    WHERE kind = 'published'
    WINDOW day AS (PARTITION BY as_of)
"""
# The edition that changes are measured from: the bridge's, or without a whole year in common the one before.
COMPARED = f"""
    WITH candidates AS (
        SELECT earlier.source, earlier.run_id, earlier.as_of, earlier.of_day, earlier.official,
            (earlier.source, earlier.run_id) IN (SELECT (source, previous_run_id) FROM bridge) AS bridged
        FROM ({NUMBERED_EDITIONS}) AS earlier
        JOIN sources USING (source)
        WHERE earlier.run_id < sources.run_id
    )
    SELECT
        source, run_id AS previous_run_id, as_of AS previous_as_of, of_day AS previous_of_day,
        official AS previous_official
    FROM candidates
    QUALIFY row_number() OVER (PARTITION BY source ORDER BY bridged DESC, run_id DESC) = 1
"""
FILES = """
    SELECT
        source, last_run_id AS run_id, last_run_id <> run_id AS is_repeat,
        file, status, loaded_at, accepted_rows, rejected_rows, message,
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
            list_max(list_filter([1, 2, 4, 7, 13, 25], lambda edge: edge <= months_ahead))
                AS from_months_ahead,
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
# The tables that grow with every series' months are read only for the series that the page shows.
SHOWN = "SEMI JOIN shown_series USING (source, series, measure)"
# Each component's effect on a series' first forecast month, and on the forecast months of each whole year.
COMPONENTS = f"""
    WITH shown AS (FROM components {SHOWN}),
    spans AS (
        SELECT source, series, measure, period, first_month, last_month, months_forecast, actual_so_far
        FROM periods {SHOWN}
        WHERE period_kind = 'year' AND months_forecast > 0
        UNION ALL
        SELECT source, series, measure, strftime(min(month), '%Y-%m'), min(month), min(month), 1, NULL
        FROM shown
        GROUP BY source, series, measure
    )
    SELECT spans.*, first_month = last_month AS is_month, component, sum(effect) AS effect
    FROM spans
    JOIN shown USING (source, series, measure)
    WHERE month BETWEEN first_month AND last_month
    GROUP BY ALL
    ORDER BY source, series, measure, is_month DESC, first_month, component
"""
QUERIES = {
    "sources": f"""
        SELECT sources.*, as_of, of_day, notes, compared.* EXCLUDE (source)
        FROM sources
        LEFT JOIN ({NUMBERED_EDITIONS}) USING (source, run_id)
        LEFT JOIN ({COMPARED}) AS compared USING (source)
        ORDER BY sources.kind, source
    """,
    "actuals": f"SELECT source, series, measure, month, value FROM actuals {SHOWN} WHERE value IS NOT NULL",
    "forecasts": f"""
        SELECT source, series, measure, month, forecast, p10, p90, lower_95, upper_95, model_forecast
        FROM forecasts {SHOWN}
        ORDER BY source, series, measure, month
    """,
    "periods": f"FROM periods {SHOWN} ORDER BY source, series, measure, period_kind DESC, first_month",
    "targets": "FROM periods WHERE target IS NOT NULL ORDER BY source, first_month, series, measure",
    "components": COMPONENTS,
    "assumptions": "FROM assumptions",
    "driver_effects": "FROM driver_effects ORDER BY source, driver, series, measure",
    "shocks": f"FROM shocks {SHOWN} ORDER BY source, series, measure, first_month",
    "bridge": "FROM bridge ORDER BY source, series, measure, first_month",
    "bridge_components": f"FROM bridge_components {SHOWN} ORDER BY ALL",
    "revisions": f"""
        SELECT source, series, measure, month, old_value, new_value, known_at
        FROM revisions
        JOIN ({COMPARED}) USING (source)
        WHERE run_id > previous_run_id
        ORDER BY source, series, measure, month, known_at
    """,
    "overrides": "FROM overrides ORDER BY source, line, series, measure, month",
    "dropped_overrides": "FROM dropped_overrides ORDER BY source, series, measure, month",
    "override_accuracy": "FROM override_accuracy SEMI JOIN sources USING (source) ORDER BY ALL",
    "scenarios": "FROM scenarios WHERE difference <> 0 ORDER BY source, scenario, series, measure, month",
    "scenario_notes": """
        SELECT source, scenario, string_agg(note, ' ' ORDER BY note) AS note
        FROM (SELECT DISTINCT source, scenario FROM scenarios)
        FULL JOIN scenario_notes USING (source, scenario)
        GROUP BY ALL
        ORDER BY source, scenario
    """,
    "alerts": "FROM alerts WHERE kind = 'published' AND status IN ('open', 'acknowledged') ORDER BY rank",
    "track_record": TRACK_RECORD,
    "pace": "FROM pace ORDER BY source, series, measure, month",
    "daily_outlook": "FROM daily_outlook ORDER BY source, property, night",
    "budgets": "FROM budgets ORDER BY source, series, measure, period_kind DESC, first_month",
    "bookings_at_risk": """
        SELECT bookings_at_risk.* EXCLUDE (run_id, rank), arrival - exported_on AS days_to_arrival
        FROM bookings_at_risk
        JOIN (SELECT source, property, min(night) AS exported_on FROM daily_outlook GROUP BY ALL)
            USING (source, property)
        ORDER BY source, room_nights_at_risk DESC, property, rank
    """,
    "files": f"""
        FROM ({FILES})
        WHERE status NOT IN ('replaced', 'removed')
        QUALIFY run_id = max(run_id) OVER (PARTITION BY source)
        ORDER BY source, load_id
    """,
}


def is_of_this_release(db: Database) -> bool:
    """Whether the copy has every table. One that an earlier release published does not."""
    return {mart.name for mart in read_marts()} <= {name for (name,) in db.execute("SHOW TABLES").fetchall()}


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


def read_series(db: Database) -> pd.DataFrame:
    """The table `series`, with each one's `source_kind`, and its `size`: the mean forecast, if it has one."""
    query = """
        SELECT series.*, sources.kind AS source_kind, size
        FROM series
        JOIN sources USING (source)
        LEFT JOIN (SELECT source, series, measure, avg(forecast) AS size FROM forecasts GROUP BY ALL)
            USING (source, series, measure)
    """
    return frame(db, query)


def read_frames(
    db: Database, shown_series: pd.DataFrame, names: Collection[str] = QUERIES
) -> dict[str, pd.DataFrame]:
    """Every frame of QUERIES, empty unless among `names`. `shown_series` has the keys to read in full."""
    with registered(db, "shown_series", shown_series[["source", "series", "measure"]]):
        return {
            name: read_frame(db, name) if name in names else shown_series.iloc[:0, :0] for name in QUERIES
        }


def read_frame(db: Database, name: str) -> pd.DataFrame:
    return frame(db, QUERIES[name])


def checks_of_run(db: Database, run_id: str) -> list[dict[str, Any]]:
    """Those of the files that this run read, or was stopped by again."""
    files = "SELECT load_id FROM loads WHERE last_run_id = ?"
    return records(db, f"FROM checks WHERE load_id IN ({files}) ORDER BY passed, load_id", [run_id])


def alerts_of_run(db: Database, run_id: str) -> list[dict[str, Any]]:
    """Those that this run opened, brought up to date or resolved."""
    return records(db, "FROM alerts WHERE kind = 'published' AND run_id = ? ORDER BY rank", [run_id])
