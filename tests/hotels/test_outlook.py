from dataclasses import replace
from datetime import date

import numpy as np
import pandas as pd
import pytest
from support.hotels import book_of, by_month, export, fit, predict

from guestcast.contracts import FORECAST_COLUMNS, MONTH_KEY, QUANTILES
from guestcast.demo.hotel import simulate_hotel
from guestcast.hotels.actuals import monthly_totals
from guestcast.hotels.exports import as_it_stood
from guestcast.hotels.kind import Hotels
from guestcast.models import DamagedModelError
from guestcast.settings.source import Source

pytestmark = pytest.mark.slow

TODAY, LATER = date(2025, 3, 12), date(2025, 10, 1)


def inn(day=TODAY, **traits):
    return book_of(simulate_hotel(1, day, **{"name": "Inn", "rooms": 60} | traits), day)


def forecast(outlook, measure, column="forecast"):
    return by_month(outlook.forecast.rows, measure, column=column)


def paths(outlook, measure, series=("Inn",)):
    rows = outlook.forecast.rows
    return sum(outlook.forecast.paths[(rows.series == name) & (rows.measure == measure)] for name in series)


def assert_sound(outlook):
    rows = outlook.forecast.rows
    assert list(rows) == FORECAST_COLUMNS
    assert not rows.duplicated(MONTH_KEY).any()
    assert rows.notna().all(axis=None)
    assert np.isfinite(outlook.forecast.paths).all()
    assert (np.diff(rows[list(QUANTILES)], axis=1, prepend=0) >= 0).all()
    assert rows.upper_95[rows.measure == "occupancy"].max() <= 1 + 1e-6


@pytest.fixture(scope="module")
def model():
    return fit(inn(), Source())


@pytest.fixture(scope="module")
def outlook(model):
    return predict(model, inn(), 14, Source())


def test_every_measure_runs_from_the_month_of_the_export(outlook):
    assert_sound(outlook)
    own = outlook.forecast.rows.query("series == 'Inn'")
    assert set(own.measure) == {
        *("bookings", "arrivals", "cancellations", "no_shows", "guests", "room_nights", "revenue"),
        *("available_room_nights", "occupancy", "adr", "revpar"),
    }
    assert (f"{own.month.min():%F}", f"{own.month.max():%F}") == ("2025-03-01", "2026-04-01")
    assert (own.forecast == own.p50).all()
    assert own.model.unique().tolist() == ["booking_curves", "past_years"]
    assert "Inn 60" in outlook.notes[-1]


def test_the_forecast_follows_what_happens_for_seven_months(outlook):
    happened = by_month(monthly_totals(inn(LATER)), "room_nights")
    errors = [
        nights / happened[month] - 1
        for month, nights in forecast(outlook, "room_nights").items()
        if month in happened
    ]
    assert len(errors) == 7
    assert np.abs(errors).mean() < 0.08


def test_measures_agree_in_every_draw(outlook):
    outcomes = sum(paths(outlook, name) for name in ("arrivals", "cancellations", "no_shows"))
    np.testing.assert_allclose(paths(outlook, "bookings"), outcomes, rtol=1e-5)
    nights = paths(outlook, "room_nights")
    np.testing.assert_allclose(paths(outlook, "adr") * nights, paths(outlook, "revenue"), rtol=1e-5)
    assert forecast(outlook, "occupancy")["2025-04"] == pytest.approx(
        forecast(outlook, "room_nights")["2025-04"] / 1800
    )


@pytest.mark.parametrize("level", ["segment", "channel"])
@pytest.mark.parametrize(
    "measure", ["bookings", "arrivals", "cancellations", "guests", "room_nights", "revenue"]
)
def test_parts_add_up_to_the_property(outlook, level, measure):
    rows = outlook.forecast.rows
    parts = rows[rows.series.str.contains(level) & (rows.measure == measure)]
    assert parts.groupby("month").forecast.sum().tolist() == pytest.approx(
        list(forecast(outlook, measure).values())
    )
    np.testing.assert_allclose(
        paths(outlook, measure, parts.series.unique()), paths(outlook, measure), rtol=1e-5
    )


def test_only_segments_are_leaves(outlook):
    leaves = outlook.series.query("measure == 'revenue' and is_leaf")
    assert leaves.series.str.startswith("Inn / segment: ").tolist() == [True] * 5
    assert set(outlook.series.query("measure == 'revenue' and parent == 'Inn'").series) == set(leaves.series)
    assert not outlook.series.query("measure == 'adr'").is_leaf.any()


def test_the_current_month_is_what_has_happened_plus_what_is_to_come(model):
    book = inn(date(2025, 3, 31))
    so_far = book.bookings.query("'2025-03-01' <= arrival and status in ('in_house', 'checked_out')")
    rows = predict(model, book, 1, Source()).forecast.rows.query("series == 'Inn' and measure == 'arrivals'")
    assert len(so_far) <= rows.lower_95.item() < rows.upper_95.item() < len(so_far) + 60


def test_the_daily_outlook_adds_up_to_the_months(outlook):
    daily = outlook.tables["daily_outlook"]
    assert daily.night.tolist() == list(pd.date_range(TODAY, periods=365))
    april = daily[daily.night.dt.month == 4]
    assert april.forecast.sum() == pytest.approx(forecast(outlook, "room_nights")["2025-04"])
    assert april.revenue.sum() == pytest.approx(forecast(outlook, "revenue")["2025-04"])
    assert ((daily.p10 <= daily.forecast) & (daily.forecast <= daily.p90) & (daily.p90 <= 60)).all()


def test_the_bookings_at_risk_are_open_and_cancel_more_than_others(outlook):
    at_risk, now = outlook.tables["bookings_at_risk"], inn().bookings.set_index("booking_id").status
    cancelled = inn(date(2026, 5, 1)).bookings.set_index("booking_id").status == "cancelled"
    assert (now[at_risk.booking_id] == "confirmed").all()
    assert at_risk.revenue_at_risk.is_monotonic_decreasing
    top = at_risk.booking_id[at_risk["rank"] <= 100]
    assert cancelled[top].mean() > cancelled[now.index[now == "confirmed"]].mean() + 0.05
    assert (at_risk.arrival < pd.Timestamp("2025-03-26")).sum() == 100


def test_pace_on_literal_rows(model):
    rows = """booking_id,booked_on,arrival,departure,status,cancelled_on,rooms
        1,2024-01-05,2024-04-10,2024-04-12,checked_out,,1
        2,2024-01-05,2024-04-10,2024-04-13,cancelled,2024-03-20,1
        3,2024-03-20,2024-04-10,2024-04-14,checked_out,,2
        4,2025-01-05,2025-04-29,2025-05-02,confirmed,,1
        5,2025-02-20,2025-04-10,2025-04-12,confirmed,,3"""
    book = export(rows, "2025-03-01", ("2024-01-01", "2025-12-31"))
    source = Source(capacity=10)
    pace = predict(model, as_it_stood(book, date(2025, 2, 1)), 3, source).tables["pace"]
    # The second time round it is the same export, which must not wipe the pickup.
    for _ in range(2):
        pace = predict(model, book, 3, source, pace).tables["pace"]
        april = pace[(pace.measure == "room_nights") & (pace.month == "2025-04-01")].iloc[0]
        assert april[["on_the_books", "same_time_last_year", "last_year_final", "pickup"]].tolist() == [
            8,
            5,
            10,
            6,
        ]
        assert april.previous_as_of == pd.Timestamp("2025-02-01")
    assert april.forecast == pytest.approx(8 - april.expected_cancellations + april.still_to_come, abs=1e-3)


def test_nothing_after_the_date_and_nothing_known_afterwards_changes_a_forecast(outlook):
    rows, today = inn(LATER).bookings, pd.Timestamp(TODAY)
    undecided = (rows.arrival >= today) & ~(rows.cancelled_on < today)
    rows.loc[undecided, ["status", "cancelled_on"]] = ["cancelled", today]
    rows.loc[rows.booked_on >= today, ["rooms", "segment"]] = [9, "New"]
    past = as_it_stood(book_of(rows.assign(parking_spaces=(rows.status == "checked_out") * 1), LATER), TODAY)
    again = predict(fit(past, Source()), past, 14, Source())
    pd.testing.assert_frame_equal(again.forecast.rows, outlook.forecast.rows)


def test_bookings_made_together_widen_the_interval(model):
    def width(days_apart):
        booked_on = pd.Timestamp("2025-03-01") - pd.to_timedelta(np.arange(40) * days_apart, unit="D")
        stay = {"arrival": pd.Timestamp("2025-04-02"), "departure": pd.Timestamp("2025-04-12"), "rooms": 1}
        party = pd.DataFrame({"property": "Inn", "status": "confirmed", "booked_on": booked_on, **stay})
        party = party.assign(
            segment="Online", channel="Agency", deposit="None taken", customer_type="Transient"
        )
        outlook = predict(model, book_of(pd.concat([inn().bookings, party]), TODAY), 2, Source(capacity=200))
        return (
            forecast(outlook, "room_nights", "p90")["2025-04"]
            - forecast(outlook, "room_nights", "p10")["2025-04"]
        )

    assert width(0) > 1.15 * width(1)


def test_stated_capacity_and_closures_hold(model):
    closures = [
        {"first_night": date(2025, 5, 1), "last_night": date(2025, 5, 31)},
        {"first_night": date(2025, 11, 1), "last_night": date(2025, 11, 15)},
    ]
    outlook = predict(model, inn(), 9, Source(capacity=45, closures=closures))
    assert_sound(outlook)
    assert (
        forecast(outlook, "room_nights", "upper_95")["2025-05"]
        == forecast(outlook, "arrivals")["2025-05"]
        == 0
    )
    assert forecast(outlook, "room_nights", "upper_95")["2025-07"] <= 45 * 31
    assert 300 < forecast(outlook, "room_nights")["2025-11"] <= 45 * 15
    assert "exceed the rooms available" in outlook.notes[0]


def test_a_closed_season_is_expected_again_and_so_is_the_reopening(model):
    outlook = predict(model, inn(date(2024, 12, 10), closed_months=(12, 1, 2)), 15, Source())
    assert_sound(outlook)
    nights = forecast(outlook, "room_nights")
    assert max(nights[month] for month in ("2024-12", "2025-01", "2025-02", "2026-01")) < 15
    assert 800 < nights["2025-03"] < 1400
    assert forecast(outlook, "available_room_nights")["2025-01"] == 0


@pytest.mark.parametrize("opened", [date(2024, 12, 1), date(2025, 2, 20)])
def test_a_new_hotel_gets_a_sensible_forecast(opened):
    book = inn(first_arrival=opened)
    book = book_of(book.bookings, TODAY, (opened, book.bookings.arrival.max()))
    outlook = predict(fit(book, Source()), book, 12, Source())
    assert_sound(outlook)
    happened = by_month(monthly_totals(inn(LATER, first_arrival=opened)), "room_nights")
    assert forecast(outlook, "room_nights")["2025-04"] == pytest.approx(happened["2025-04"], rel=0.2)
    assert 600 < forecast(outlook, "room_nights")["2026-01"] < 1860


def test_an_export_with_no_future_is_forecast_from_past_years_with_advice(model):
    book = book_of(inn().bookings.query("arrival < '2025-03-01'"), TODAY)
    outlook = predict(model, book, 3, Source())
    assert_sound(outlook)
    assert set(outlook.forecast.rows.model) == {"past_years"}
    assert "no future arrivals" in outlook.notes[0]
    assert outlook.tables["pace"].on_the_books.isna().all()
    last_year = by_month(outlook.actuals, "arrivals")["2024-03"]
    assert forecast(outlook, "arrivals")["2025-03"] == pytest.approx(last_year, rel=0.2)
    assert forecast(outlook, "room_nights", "upper_95")["2025-03"] <= 60 * 31


def test_an_export_cut_off_next_month_is_not_read_as_an_empty_hotel(model, outlook):
    cut = predict(model, book_of(inn().bookings.query("arrival <= '2025-04-15'"), TODAY), 3, Source())
    assert "up to 2025-04-15" in cut.notes[0]
    for month, nights in forecast(cut, "room_nights").items():
        assert nights == pytest.approx(forecast(outlook, "room_nights")[month], rel=0.15)


def test_the_three_required_columns_are_enough():
    days = [date(2024, 6, 12), date(2024, 9, 12), date(2024, 12, 12), TODAY]
    books = [
        book_of(inn(day).bookings[["property", "arrival", "departure", "status", "rooms"]], day)
        for day in days
    ]
    model = fit(books[0], Source())
    outlooks = [predict(model, book, 3, Source()) for book in books]
    bare = outlooks[-1]
    assert_sound(bare)
    assert not {"revenue", "adr", "guests"} & set(bare.forecast.rows.measure)
    happened = by_month(monthly_totals(inn(LATER)), "arrivals")
    errors = [
        value / happened[month] - 1 for one in outlooks for month, value in forecast(one, "arrivals").items()
    ]
    assert np.abs(errors).mean() < 0.1
    assert bare.tables["pace"].same_time_last_year.isna().all()
    assert [note.split(",")[0] for note in bare.notes[:2]] == [
        "Inn: without booking dates",
        "Inn: without cancellation dates",
    ]


def test_mixed_currencies_lose_the_revenue_and_say_so(model):
    rows = inn().bookings
    outlook = predict(
        model, book_of(rows.assign(currency=np.resize(["EUR", "GBP"], len(rows))), TODAY), 1, Source()
    )
    assert "revenue" not in set(outlook.forecast.rows.measure)
    assert "exchange_rates = { EUR = 1, GBP = ... }" in outlook.notes[0]


def test_an_update_starts_from_its_parent_and_is_repeatable(model):
    book = inn(date(2025, 4, 12))
    update = fit(book, Source(), model)
    assert update == fit(book, Source(), model)
    assert update.weights != fit(book, Source()).weights


def test_damaged_weights_are_reported(model):
    with pytest.raises(DamagedModelError):
        predict(replace(model, weights=model.weights[:999]), inn(), 3, Source())


def test_a_backtest_beats_both_rules_and_last_year_on_a_hotel_it_has_never_seen():
    book = inn(LATER, rooms=150, growth=0.15, demand=0.5, lead_days=30, first_arrival=date(2024, 1, 1))
    rows = Hotels(book, Source()).backtest(["ensemble"], 3, origins=5, step=1)
    assert len(rows) == 4 * 3 * (3 + 3 + 3 + 2 + 1)
    error = (rows.p50 / rows.actual - 1).abs().groupby(rows.model).mean()
    assert error["ensemble"] < 0.9 * error[["additive_pickup", "ratio_pickup", "seasonal_naive"]].min()
    naive = rows[rows.month == "2025-08-01"].query("model == 'seasonal_naive' and measure == 'arrivals'")
    assert naive.p50.tolist() == pytest.approx([by_month(monthly_totals(book), "arrivals")["2024-08"]] * 3)


def test_prices_missing_from_the_future_or_from_last_year_do_not_shrink_the_revenue(model, outlook):
    rows = inn().bookings
    for priced in (rows.status != "confirmed", rows.arrival >= "2024-09-01"):
        book = book_of(rows.assign(revenue=rows.revenue.where(priced)), TODAY)
        april = forecast(predict(model, book, 2, Source()), "revenue")["2025-04"]
        assert april == pytest.approx(forecast(outlook, "revenue")["2025-04"], rel=0.1)


def test_a_segment_with_fickle_prices_gets_a_wider_interval_for_its_rate(model, outlook):
    def width(outlook):
        rows = outlook.forecast.rows.query("series == 'Inn / segment: Corporate' and measure == 'adr'")
        return ((rows.p90 - rows.p10) / rows.p50).iloc[2]

    rows = inn().bookings
    fickle = (rows.segment == "Corporate") & (rows.arrival.dt.month % 2 == 0)
    book = book_of(rows.assign(revenue=rows.revenue.mask(fickle, 2 * rows.revenue)), TODAY)
    assert width(predict(model, book, 3, Source())) > 2 * width(outlook)


def test_a_backtest_gives_the_forecast_that_would_have_been_made():
    book, morning = inn(rooms=15), date(2025, 2, 1)
    past = as_it_stood(book, morning)
    made = predict(fit(past, Source()), past, 1, Source()).forecast.rows
    replayed = (
        Hotels(book, Source()).backtest(["ensemble"], 1, origins=1, step=1).query("model == 'ensemble'")
    )
    both = replayed.merge(made, on=MONTH_KEY)
    assert len(both) == 3
    assert both[["forecast_x", "p90_x"]].to_numpy() == pytest.approx(both[["forecast_y", "p90_y"]].to_numpy())


def test_past_arrivals_that_are_years_old_still_give_the_season(model):
    book = book_of(inn().bookings.query("arrival < '2025-03-01'"), date(2029, 1, 1))
    nights = forecast(predict(model, book, 12, Source()), "room_nights")
    assert nights["2029-07"] > 1.3 * nights["2029-01"] > 1000


def test_a_segment_of_day_use_has_revenue_and_no_rate(model):
    rows = inn().bookings
    book = book_of(
        rows.assign(departure=rows.departure.mask(rows.segment == "Corporate", rows.arrival)), TODAY
    )
    own = predict(model, book, 2, Source()).forecast.rows.query("series == 'Inn / segment: Corporate'")
    assert own.query("measure == 'revenue'").forecast.min() > 1000
    assert own.query("measure == 'adr'").upper_95.max() == 0
