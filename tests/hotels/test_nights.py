"""The nightly tables, and what must hold for small hotels, chains and reports by night."""

import pickle
from dataclasses import replace
from datetime import date

import numpy as np
import pandas as pd
import pytest
from support.hotels import book_of, by_month, export, fit, predict

from guestcast.contracts import MONTH_KEY
from guestcast.demo.hotel import simulate_hotel
from guestcast.hotels import block
from guestcast.hotels.kind import Hotels
from guestcast.hotels.model import opened
from guestcast.hotels.risk_features import RiskReader
from guestcast.settings.source import Source
from guestcast.source_kind import Context
from guestcast.sources.reading import read_file

pytestmark = pytest.mark.slow

TODAY = date(2025, 3, 12)


def inn(day=TODAY, seed=1, **traits):
    return simulate_hotel(seed, day, **{"name": "Inn", "rooms": 20} | traits)


@pytest.fixture(scope="module")
def model():
    return fit(book_of(inn(), TODAY), Source())


@pytest.fixture(scope="module")
def outlook(model):
    return predict(model, book_of(inn(), TODAY), 13, Source(capacity=20))


def test_a_nights_books_pickup_and_last_year_on_literal_rows(model):
    rows = """booked_on,arrival,departure,status,cancelled_on,rooms,revenue
        2024-01-05,2024-03-31,2024-04-01,checked_out,,2,300
        2024-01-05,2024-03-31,2024-04-01,cancelled,2024-02-25,1,100
        2024-02-25,2024-03-31,2024-04-01,checked_out,,4,800
        2025-01-05,2025-04-19,2025-04-21,confirmed,,1,200
        2025-01-05,2025-04-20,2025-04-21,cancelled,2025-03-08,2,200
        2025-02-20,2025-04-20,2025-04-21,confirmed,,4,600
        2025-03-11,2025-04-20,2025-04-21,confirmed,,3,500"""
    book = export(rows, "2025-03-12", ("2024-01-01", "2025-12-31"))
    easter = predict(model, book, 2, Source()).tables["daily_outlook"].set_index("night").loc["2025-04-20"]
    assert easter[["on_the_books", "revenue_on_the_books", "adr_on_the_books"]].tolist() == [8, 1200, 150]
    assert easter[["pickup_1_day", "pickup_7_days", "pickup_28_days"]].tolist() == [3, 1, 5]
    assert easter.last_year_night == pd.Timestamp("2024-03-31")
    # 39 days before last Easter, the first two bookings were held.
    assert easter[["same_time_last_year", "last_year_final", "last_year_revenue"]].tolist() == [3, 6, 1100]


def test_nights_have_whole_rooms_within_capacity_and_add_up_to_every_month(outlook):
    nights = outlook.tables["daily_outlook"]
    assert (nights.forecast % 1 == 0).all()
    assert nights.p90.max() == 20
    months = nights.groupby(nights.night.dt.strftime("%Y-%m"))[["forecast", "revenue", "arrivals"]].sum()[
        1:-1
    ]
    for measure, column in {"room_nights": "forecast", "revenue": "revenue", "arrivals": "arrivals"}.items():
        published = by_month(outlook.forecast.rows, measure, column="forecast")
        assert months[column].tolist() == pytest.approx([published[month] for month in months.index])
    left = nights.on_the_books - nights.expected_cancellations + nights.still_to_come
    assert left.tolist() == pytest.approx(nights.forecast.tolist())


def test_segments_add_up_to_each_night(outlook):
    nights, segments = outlook.tables["daily_outlook"], outlook.tables["daily_outlook_by_segment"]
    assert sorted(set(segments.segment)) == ["Corporate", "Direct", "Groups", "Online", "Tour operator"]
    for name in ("on_the_books", "pickup_7_days", "forecast", "revenue", "still_to_come"):
        assert segments.groupby("night")[name].sum().tolist() == pytest.approx(
            nights[name].tolist(), abs=1e-6
        )


def test_the_nights_said_likely_to_sell_out_are_those_that_do(outlook):
    later = Hotels(book_of(inn(date(2025, 10, 1)), date(2025, 10, 1)), Source()).nightly_actuals
    both = outlook.tables["daily_outlook"].merge(later[["night", "room_nights"]])
    sold_out, chance = both.room_nights == 20, both.chance_of_selling_out
    assert ((chance - sold_out) ** 2).mean() < 0.9 * sold_out.var()
    assert chance.mean() == pytest.approx(sold_out.mean(), abs=0.12)


def test_components_add_up_and_start_from_the_books(outlook):
    rows, components = outlook.forecast.rows, outlook.forecast.components
    assert components.sum(axis=1).tolist() == pytest.approx(rows.forecast.tolist(), abs=1e-6)
    pace = outlook.tables["pace"].merge(rows[MONTH_KEY].join(components))
    assert pace["on the books"].tolist() == pytest.approx(pace.on_the_books.tolist(), abs=1e-3)


def test_a_cut_off_export_still_lists_every_night(model):
    book = book_of(inn(rooms=60).query("arrival <= '2025-04-15'"), TODAY)
    nights = predict(model, book, 1, Source()).tables["daily_outlook"].set_index("night")
    assert len(nights) == 365
    assert nights.on_the_books.notna().sum() == 35
    assert nights.forecast["2025-07"].mean() > 40


def test_a_propertys_figures_do_not_depend_on_its_block(model, outlook, monkeypatch):
    bare = inn(seed=2, name="Annex", first_arrival=date(2019, 1, 1), rooms=5).drop(
        columns=["segment", "revenue"]
    )
    chain, source = book_of(pd.concat([bare, inn()], ignore_index=True), TODAY), Source(capacity=20)

    def elsewhere(function, jobs):
        return [function(pickle.loads(pickle.dumps(job))) for job in jobs]

    together = predict(model, chain, 13, source)
    monkeypatch.setattr(block, "MOST_PROPERTIES", 1)
    apart = Hotels(chain, source).predict(model, 13, Context(map_blocks=elsewhere))
    assert "revenue" not in set(together.forecast.rows.query("series == 'Annex'").measure)
    for rows in (apart.forecast.rows, outlook.forecast.rows):
        both = rows.merge(together.forecast.rows, on=MONTH_KEY)
        assert len(both) == len(rows)
        np.testing.assert_allclose(
            both[["forecast_x", "p90_x"]], both[["forecast_y", "p90_y"]], rtol=1e-4, atol=1e-3
        )


def test_a_summer_shut_for_works_is_forecast_as_open(shared):
    book = read_file(shared / "cases/exports/shut_for_works_2026-12-01.csv.gz", Source()).data
    model, works = fit(book, Source()), {"first_night": date(2026, 5, 1), "last_night": date(2026, 8, 31)}
    for source in (Source(), Source(closures=[works])):
        rows = predict(model, book, 9, source).forecast.rows
        summer = rows[(rows.measure == "room_nights") & (rows.month >= "2027-06-01")]
        assert summer.forecast.sum() == pytest.approx(1530, rel=0.1)


def test_reports_by_night_give_rooms_and_revenue_and_no_stays(shared):
    book = read_file(shared / "cases/exports/opera_history_forecast.csv", Source()).data
    outlook = predict(fit(book, Source()), book, 3, Source())
    measures = {"room_nights", "revenue", "available_room_nights", "occupancy", "adr", "revpar"}
    assert set(outlook.forecast.rows.measure) == set(outlook.actuals.measure) == measures
    nights = outlook.tables["daily_outlook"]
    assert nights.arrivals.isna().all()
    assert (nights.available_rooms == 70).all()
    assert nights.adr.tolist() == pytest.approx([100] * 365, rel=0.15)
    assert outlook.tables["bookings_at_risk"].empty
    assert outlook.tables["cancellation_attributes"].empty


@pytest.mark.parametrize("name", ["additive_pickup", "seasonal_naive"])
def test_another_model_keeps_its_meaning_and_fills_the_nights(name):
    book, source = book_of(inn(), TODAY), Source(model=name, capacity=20)
    outlook = predict(fit(book, source), book, 3, source)
    may = outlook.tables["pace"].query("series == 'Inn' and measure == 'room_nights'").iloc[2]
    pickup = may.on_the_books - may.same_time_last_year if name == "additive_pickup" else 0
    assert may.forecast == may.last_year_final + pickup
    nights = outlook.tables["daily_outlook"].set_index("night").forecast
    assert nights["2025-05"].sum() == pytest.approx(may.forecast)
    assert nights.max() <= 20


def test_a_declared_closure_holds_for_a_rule_too_with_no_stated_capacity():
    may = {"first_night": date(2025, 5, 1), "last_night": date(2025, 5, 31)}
    book, source = book_of(inn(), TODAY), Source(model="ratio_pickup", closures=[may])
    rows = predict(fit(book, source), book, 3, source).forecast.rows
    assert by_month(rows, "room_nights", column="upper_95")["2025-05"] == 0


def test_the_version_changes_with_the_risk_networks_features_and_layers(model):
    """If this fails, raise `model.VERSION` with these figures, so that stored weights are not misread."""
    rows = """booked_on,arrival,departure,status,rooms,segment
        2025-01-05,2025-04-19,2025-04-21,confirmed,2,Groups"""
    reader = RiskReader(block.Block(Hotels(export(rows, "2025-03-12"), Source()).prepared, Source()))
    numbers, tokens, _ = reader.on(reader.ahead, reader.block.now)
    layers = sum(array.size for array in opened(model).risk.values())
    assert (model.version, round(float(numbers.sum()), 3), int(tokens.sum()), layers) == (
        "hotels-2",
        3.229,
        32874,
        99360,
    )
    assert Hotels.can_use(model)
    assert not Hotels.can_use(replace(model, version=""))
