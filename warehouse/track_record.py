"""Earlier editions of a source, as the rules, the calibration and the policy need them."""

from datetime import date

import pandas as pd

from guestcast.contracts import MONTH_KEY, OBSERVATION_COLUMNS
from guestcast.warehouse.database import Database, append, frame, records, registered, scalar
from guestcast.warehouse.editions import RECORD_COLUMNS, EditionRecord, Kind

REMEMBERED_MONTHS = 60
# The rules need every series' last year. Calibration needs the older editions too, but not of every series.
MONTHS_IN_FULL = 13
SERIES_IN_FULL = 1000
RECENT = f"source = $source AND origin <= $origin AND origin >= $origin - INTERVAL {REMEMBERED_MONTHS} MONTH"


def read_track_record(
    db: Database, source: str, kind: Kind, origin: date, actuals: pd.DataFrame
) -> pd.DataFrame:
    """Return recent forecasts beside these actuals, in no order. Replays fill in for missing editions."""
    query = f"""
        WITH starts AS (
            SELECT
                run_id, series, measure, kind, first_month,
                origin >= $origin - INTERVAL {MONTHS_IN_FULL} MONTH OR hash(series) % $one_in = 0 AS in_full
            FROM standing_starts
            ANTI JOIN spoilt_editions USING (source, run_id)
            WHERE {RECENT} AND kind IN ($kind, 'replayed')
            QUALIFY row_number() OVER (PARTITION BY series, measure, first_month ORDER BY kind) = 1
        ), forecasts AS MATERIALIZED (  -- or DuckDB would pair every start with every actual first
            SELECT
                series, measure, month, (date_diff('month', first_month, month) + 1)::INTEGER AS months_ahead,
                kind, model, forecast, model_forecast, p10, p90
            FROM forecast_history JOIN starts USING (run_id, series, measure)
            WHERE source = $source AND month <= $origin AND (in_full OR month = first_month)
        )
        SELECT forecasts.*, value AS actual FROM forecasts JOIN latest_actuals USING (series, measure, month)
        WHERE value IS NOT NULL AND forecast IS NOT NULL
    """
    one_in = 1 + actuals.series.nunique() // SERIES_IN_FULL
    parameters = {"source": source, "kind": kind, "origin": origin, "one_in": one_in}
    with registered(db, "latest_actuals", actuals[[*MONTH_KEY, "value"]]):
        return frame(db, query, parameters, categories=("series", "measure", "kind", "model"))


def read_changes(db: Database, source: str, actuals: pd.DataFrame) -> pd.DataFrame:
    """Return the actuals that are new or revised since the current edition, with old and new values."""
    earlier = frame(db, "SELECT series, measure, month, value FROM actuals WHERE source = ?", [source])
    both = actuals.dropna(subset="value").merge(earlier, how="left", on=MONTH_KEY, suffixes=("", "_before"))
    # Sums of the same revenue in another order differ in their last digits.
    same = (both.value - both.value_before).abs() <= 1e-9 * both.value.abs()
    return both[~same].rename(columns={"value_before": "old_value", "value": "new_value"})


def read_starts(db: Database, source: str, kind: Kind, origin: date) -> pd.DataFrame:
    """Return how many months each series lagged its source in each recent edition."""
    query = f"""
        SELECT
            series, measure, first_month,
            date_diff('month', first_month, max(first_month) OVER (PARTITION BY run_id, measure)) AS lag,
            run_id = max(run_id) OVER () AS is_last_edition
        FROM forecast_starts
        ANTI JOIN spoilt_editions USING (source, run_id)
        WHERE {RECENT} AND kind = $kind
    """
    return frame(db, query, {"source": source, "kind": kind, "origin": origin})


def replayed_edition(db: Database, source: str, latest_origin: date) -> EditionRecord | None:
    """Return the last edition replayed from that origin, or from the nearest before it."""
    rows = records(
        db,
        f"SELECT {RECORD_COLUMNS} FROM editions WHERE source = ? AND kind = 'replayed' AND origin <= ? "
        "ORDER BY origin DESC, run_id DESC LIMIT 1",
        [source, latest_origin],
    )
    return EditionRecord(**rows[0]) if rows else None


def store_actuals(db: Database, source: str, actuals: pd.DataFrame) -> None:
    """Store actuals for a replay before the first run, so that its editions can be scored."""
    db.execute("DELETE FROM actuals WHERE source = ?", [source])
    append(db, "actuals", actuals[OBSERVATION_COLUMNS], source=source)


def last_replay(db: Database, source: str) -> str | None:
    """Return the run id of the source's newest replayed edition, if it has one."""
    return scalar(db, "SELECT max(run_id) FROM editions WHERE source = ? AND kind = 'replayed'", [source])


def rests_on_withdrawn_load(db: Database, source: str, run_id: str) -> bool:
    """Return whether that run's edition and model rested on a load that has since been withdrawn."""
    return bool(scalar(db, "SELECT 1 FROM spoilt_editions WHERE source = ? AND run_id = ?", [source, run_id]))
