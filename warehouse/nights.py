"""Thinning past nightly forecasts, so that daily runs do not make them grow without end."""

from guestcast.warehouse.database import Database

WHOLE_DAYS = 28  # editions this recent keep every night
KEPT_DAYS = 3 * 366
# A night keeps one forecast for each band of days ahead: a day wide, then a week, then four weeks.
DAILY_UNTIL, WEEKLY_UNTIL = 14, 91

# Ages count from the source's current edition, which no wrong clock moves.
THINNED = f"""
WITH aged AS (
    SELECT
        daily_outlook.rowid AS place, source, run_id, property, night,
        night - coalesce(daily_outlook.as_of, editions.origin) AS days_ahead,
        latest.origin - editions.origin AS edition_age,
        latest.origin - night AS night_age
    FROM daily_outlook
    JOIN editions USING (source, run_id)
    JOIN (SELECT source, origin FROM current_editions) AS latest USING (source)
)
SELECT place FROM aged
WHERE night_age > {KEPT_DAYS} OR edition_age > {WHOLE_DAYS}
QUALIFY night_age > {KEPT_DAYS} OR row_number() OVER (
    PARTITION BY source, property, night, CASE
        WHEN days_ahead <= {DAILY_UNTIL} THEN days_ahead
        WHEN days_ahead <= {WEEKLY_UNTIL} THEN 7 * ceil(days_ahead / 7)
        ELSE 28 * ceil(days_ahead / 28)
    END
    ORDER BY days_ahead DESC, run_id DESC
) > 1
"""


def prune_nights(db: Database) -> None:
    """Delete the rows of `daily_outlook` that `nightly_history` no longer keeps."""
    db.execute(f"DELETE FROM daily_outlook WHERE rowid IN ({THINNED})")
