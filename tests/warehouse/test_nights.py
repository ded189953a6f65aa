import duckdb

from guestcast.warehouse.nights import prune_nights


def after_daily_runs(days):
    """The tables that pruning reads, with an edition of 365 nights for each day up to 2026-01-01."""
    db = duckdb.connect()
    db.execute(
        f"""
        CREATE TABLE editions AS
        SELECT 'inn' AS source, DATE '2026-01-01' - back::INTEGER AS origin, origin::VARCHAR AS run_id
        FROM range({days}) AS runs(back);
        CREATE VIEW current_editions AS FROM editions WHERE origin = '2026-01-01';
        CREATE TABLE daily_outlook AS
        SELECT source, run_id, 'Inn' AS property, origin AS as_of, origin + ahead::INTEGER AS night
        FROM editions, range(365) AS nights(ahead)
        """
    )
    prune_nights(db)
    return db


def test_an_old_night_keeps_its_curve_and_recent_editions_stay_whole():
    db = after_daily_runs(500)
    curve = db.execute(
        "SELECT list(night - as_of ORDER BY as_of DESC) FROM daily_outlook WHERE night = '2025-11-01'"
    )
    assert curve.fetchone() == ([*range(15), *range(21, 92, 7), *range(112, 365, 28)],)
    assert db.execute("SELECT count(*) FROM daily_outlook WHERE as_of >= '2025-12-04'").fetchone() == (
        29 * 365,
    )


def test_more_years_of_daily_runs_keep_no_more_rows():
    counts = [
        after_daily_runs(days).execute("SELECT count(*) FROM daily_outlook").fetchone()
        for days in (1500, 2000)
    ]
    assert counts[0] == counts[1] < (60_000,)
