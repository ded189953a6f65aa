"""Summing the errors of old months once, so that `accuracy` scores only the latest in each run."""

from guestcast.warehouse.catalogue import read_query
from guestcast.warehouse.database import Database, scalar, transaction

# Publishers often revise the last few months. Those are scored afresh, and never settled.
PROVISIONAL_MONTHS = 3
SERIES = "source, series, measure"
# Each series with months to settle: up to which month, and whether what was settled before still holds.
# An older revision, a withdrawal or a replay changes the digest, and the series is scored from the start.
SETTLING = f"""
CREATE OR REPLACE TEMP TABLE settling AS
WITH due AS (
    SELECT {SERIES}, (max(first_month) - INTERVAL {PROVISIONAL_MONTHS} MONTH)::DATE AS until
    FROM forecast_starts GROUP BY ALL HAVING until > min(first_month)
), inputs AS (
    SELECT {SERIES}, month, hash(hash(month, value)) AS mark FROM actuals
    UNION ALL
    SELECT {SERIES}, first_month, hash(hash(first_month, run_id)) FROM forecast_starts
)
SELECT
    {SERIES}, due.until,
    sum(mark) AS digest,
    coalesce(sum(mark) FILTER (month < settled.until) = any_value(settled.digest), false) AS holds
FROM due LEFT JOIN settled_series AS settled USING ({SERIES}) JOIN inputs USING ({SERIES})
WHERE month < due.until
GROUP BY {SERIES}, due.until
"""
SETTLE = f"""
DELETE FROM settled_series WHERE ({SERIES}) IN (SELECT ({SERIES}) FROM settling WHERE NOT holds);
CREATE OR REPLACE TEMP TABLE sums AS
SELECT {SERIES}, model, months_ahead, kind, max(last_month) AS last_month, sum(COLUMNS('^sum_'))
FROM (
    FROM settled_scores SEMI JOIN settled_series USING ({SERIES})
    UNION ALL BY NAME
    SELECT scores.* FROM ({read_query("parts/unsettled_scores")}) AS scores JOIN settling USING ({SERIES})
    WHERE last_month < until
)
GROUP BY {SERIES}, model, months_ahead, kind;
TRUNCATE settled_scores;
TRUNCATE settled_series;
INSERT INTO settled_scores BY NAME FROM sums;
INSERT INTO settled_series SELECT {SERIES}, until, digest FROM settling;
DROP TABLE sums;
"""


def settle_scores(db: Database) -> None:
    """Bring `settled_scores` level with the actuals and editions. `accuracy` is right only after this."""
    with transaction(db, outdates_publication=False):
        db.execute(SETTLING)
        if scalar(db, f"SELECT 1 FROM settling ANTI JOIN settled_series USING ({SERIES}, until, digest)"):
            db.execute(SETTLE)
