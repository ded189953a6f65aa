"""`accuracy` from stored sums is what scoring all history gives, whatever happens to the actuals."""

import random

import duckdb
import pandas as pd
import pytest

from guestcast.warehouse.catalogue import read_query
from guestcast.warehouse.schema import create_tables
from guestcast.warehouse.scores import settle_scores

FROM_SCRATCH = """
SELECT
    series, months_ahead, kind,
    count(*) AS months_scored,
    avg(abs(forecast - value)) AS mae,
    sqrt(avg((forecast - value) ** 2)) AS rmse,
    100 * avg(abs(forecast - value) / nullif(value, 0)) AS mape,
    100 * sum(forecast - value) / nullif(sum(value), 0) AS bias_percent,
    avg((value BETWEEN p10 AND p90)::INTEGER) AS coverage_80,
    avg(abs(naive - value)) AS seasonal_naive_mae,
    sum(abs(forecast - value)) FILTER (naive IS NOT NULL) / nullif(sum(abs(naive - value)), 0)
        AS relative_mae,
    avg(abs(model_forecast - value) - abs(forecast - value)) FILTER (forecast <> model_forecast)
        AS adjustment_gain
FROM standing_forecasts
JOIN actuals USING (series, month)
LEFT JOIN (SELECT series, (month + INTERVAL 1 YEAR)::DATE AS month, value AS naive FROM actuals)
    USING (series, month)
WHERE value IS NOT NULL
GROUP BY ALL
ORDER BY ALL
"""


@pytest.fixture
def db():
    with duckdb.connect() as db:
        create_tables(db)
        yield db


def day(month):
    return f"(DATE '2020-01-01' + INTERVAL ({month}) MONTH)::DATE"


def set_actual(db, series, month, value):
    db.execute(f"DELETE FROM actuals WHERE series = '{series}' AND month = {day(month)}")
    db.execute(f"INSERT INTO actuals VALUES ('s', '{series}', 'm', {day(month)}, {value}, NULL)")


def add_edition(db, number, series, month, forecast, kind="published"):
    """Three months from `month` on. Every third edition was adjusted by 2."""
    key = f"'s', 'run-{number:06}', '{series}', 'm'"
    db.execute(f"INSERT INTO forecast_starts VALUES ({key}, {day(month)}, '{kind}', {day(month - 1)})")
    db.execute(
        "INSERT INTO forecast_history "
        "(source, run_id, series, measure, month, model, forecast, p10, p90, model_forecast) "
        f"SELECT {key}, {day(f'{month} + range')}, 'gru', {forecast}, {forecast - 3}, {forecast + 3}, "
        f"{forecast + 2 * (number % 3 == 0)} FROM range(3)"
    )


def accuracy(db):
    settle_scores(db)
    return db.sql(read_query("accuracy")).df()


def test_settled_months_are_not_read_again_until_one_of_them_is_revised(db):
    for month in range(10):
        add_edition(db, month, "Porto", month, 14)
        set_actual(db, "Porto", month, 10)
    assert accuracy(db).months_scored.tolist() == [10, 9, 8]

    db.execute(f"UPDATE forecast_history SET forecast = 24 WHERE month = {day(0)}")  # which no run does
    set_actual(db, "Porto", 8, 4)
    assert accuracy(db).mae[0] == (9 * 4 + 10) / 10
    set_actual(db, "Porto", 1, 14)
    assert accuracy(db).mae[0] == (14 + 0 + 7 * 4 + 10) / 10


def test_revisions_withdrawals_and_replays_leave_no_trace_in_the_sums(db):
    chance = random.Random(4)
    for month in range(20):
        for series, lag in (("Lisbon", 0), ("Porto", 5)):
            set_actual(db, series, month - lag - 1, chance.randrange(9))
            add_edition(db, 2 * month, series, month - lag, chance.randrange(9))
        earlier = chance.randrange(month + 1)
        if month % 4 == 1:
            set_actual(db, "Lisbon", earlier, chance.choice([0, 1e12, "NULL"]))
        elif month % 4 == 2:
            add_edition(db, 2 * month + 1, "Porto", earlier - 5, 5, chance.choice(["published", "replayed"]))
        elif month % 8 == 7:
            db.execute(f"DELETE FROM actuals WHERE series = 'Porto' AND month > {day(earlier - 5)}")
        if month > 8 and month % 3:
            expected = db.sql(FROM_SCRATCH).df()
            pd.testing.assert_frame_equal(accuracy(db)[expected.columns], expected)
    assert db.sql("SELECT sum(sum_months) FROM settled_scores").fetchall()[0][0] > 40
