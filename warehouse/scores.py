"""Summing the errors of old months once, so that `accuracy` scores only the latest in each run."""

from guestcast.warehouse.catalogue import read_query
from guestcast.warehouse.database import Database, scalar, transaction

# Publishers often revise the last few months. Those are scored afresh, and never settled.
PROVISIONAL_MONTHS = 3
SERIES = "source, series, measure"
# Each series with months to settle. An older revision, a withdrawal or a replay changes the digest of what
# was settled before, and the series is then scored from its first forecast.
SPANS = f"""
CREATE OR REPLACE TEMP TABLE spans AS
WITH due AS (
    SELECT {SERIES}, min(first_month) AS first,
        (max(first_month) - INTERVAL {PROVISIONAL_MONTHS} MONTH)::DATE AS until
    FROM forecast_starts GROUP BY ALL HAVING first < until
), inputs AS (
    SELECT {SERIES}, month, hash(hash(month, value)) AS mark FROM actuals
    UNION ALL
    SELECT {SERIES}, first_month, hash(hash(first_month, run_id)) FROM forecast_starts
)
SELECT
    {SERIES}, due.until, sum(mark) AS digest,
    sum(mark) FILTER (month < settled.until) = any_value(settled.digest) AS is_unchanged,
    any_value(settled.until) AS settled_until,
    if(is_unchanged, settled_until, any_value(first)) AS since
FROM due LEFT JOIN settled_series AS settled USING ({SERIES}) JOIN inputs USING ({SERIES})
WHERE month < due.until
GROUP BY {SERIES}, due.until
"""
SETTLE = f"""
CREATE OR REPLACE TEMP TABLE sums AS
SELECT {SERIES}, model, months_ahead, kind, max(last_month) AS last_month, sum(COLUMNS('^sum_'))
FROM (
    FROM settled_scores SEMI JOIN (FROM spans WHERE is_unchanged) USING ({SERIES})
    UNION ALL BY NAME FROM ({read_query("parts/scores")})
)
GROUP BY {SERIES}, model, months_ahead, kind;
TRUNCATE settled_scores;
TRUNCATE settled_series;
INSERT INTO settled_scores BY NAME FROM sums;
INSERT INTO settled_series SELECT {SERIES}, until, digest FROM spans;
DROP TABLE sums;
"""


def settle_scores(db: Database) -> None:
    """Bring `settled_scores` level with the actuals and editions. `accuracy` is right only after this."""
    with transaction(db, outdates_publication=False):
        db.execute(SPANS)
        if scalar(db, "SELECT 1 FROM spans WHERE since < until"):
            db.execute(SETTLE)
