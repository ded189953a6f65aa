"""Overrides and periods for a hotel, which has ratios and two breakdowns."""

from datetime import date

import pandas as pd
import pytest
from support.outlooks import overrides_of

from guestcast.contracts import Book
from guestcast.demo.hotel import simulate_hotel
from guestcast.errors import RefusedFileError
from guestcast.hotels.kind import Hotels
from guestcast.outlook.publishing import finish
from guestcast.settings.source import Source
from guestcast.source_kind import Context
from guestcast.sources.reading import read_file

pytestmark = pytest.mark.slow

TODAY, JUNE = date(2025, 3, 10), ("2025-06", "2025-06")
SOURCE = Source(model="additive_pickup", capacity=60)


@pytest.fixture(scope="module")
def outlook(tmp_path_factory):
    path = tmp_path_factory.mktemp("hotel") / "bookings.csv"
    simulate_hotel(1, TODAY, name="Inn", rooms=60).to_csv(path, index=False)
    book = read_file(path, SOURCE, exported_on=TODAY).data
    hotels = Hotels(book, SOURCE)
    return hotels.predict(hotels.fit(), 12, Context())


def june(outlook, *lines):
    rows = finish(outlook, SOURCE, overrides_of(*lines), None, TODAY).forecast.rows.query(
        "month.dt.month == 6"
    )
    return [
        rows.pivot(index="series", columns="measure", values=name) for name in ("model_forecast", "forecast")
    ]


@pytest.mark.parametrize("whose", ["Inn$", "segment", "channel"])
def test_segments_and_channels_both_still_add_up(outlook, whose):
    series = outlook.series.series[outlook.series.series.str.contains(whose)].iloc[0]
    before, after = june(outlook, (series, *JUNE, "add", 900, {"measure": "revenue"}))
    assert (after.revenue - before.revenue)[[series, "Inn"]].tolist() == pytest.approx([900, 900])
    for breakdown in ("segment", "channel"):
        assert after.revenue.filter(like=breakdown).sum() == pytest.approx(after.revenue.Inn)
    assert after.adr.Inn == pytest.approx(after.revenue.Inn / after.room_nights.Inn)


def test_setting_a_ratio_moves_its_numerator(outlook):
    _, after = june(outlook, ("Inn", *JUNE, "set", 0.5, {"measure": "occupancy"}))
    assert after.loc["Inn", ["occupancy", "room_nights"]].tolist() == pytest.approx([0.5, 900])


def test_a_percentage_with_no_measure_moves_all_demand_but_not_the_rate(outlook):
    before, after = june(outlook, ("Inn", *JUNE, "percent", -20))
    change = (after / before).loc["Inn", ["arrivals", "revenue", "occupancy", "adr", "available_room_nights"]]
    assert change.tolist() == pytest.approx([0.8, 0.8, 0.8, 1, 1])


def finished(outlook, *lines):
    book = Book(pd.DataFrame(), TODAY, pd.DataFrame())
    return Hotels(book, SOURCE).finish(
        outlook, None, 12, Context(as_of=TODAY, overrides=overrides_of(*lines))
    )


@pytest.mark.parametrize("percent", [6, -15, -100])
def test_pace_and_nights_follow_an_override(outlook, percent):
    adjusted = finished(outlook, ("Inn", "2025-04", "2025-06", "percent", percent))
    rows, pace, nights = adjusted.forecast.rows, adjusted.tables["pace"], adjusted.tables["daily_outlook"]
    both = pace.merge(rows, on=["series", "measure", "month"], suffixes=("", "_monthly"))
    assert both.forecast.tolist() == pytest.approx(both.forecast_monthly.tolist(), abs=1e-3)
    for table in (pace, nights):
        parts = table.on_the_books - table.expected_cancellations + table.still_to_come
        assert parts.tolist() == pytest.approx(table.forecast.tolist(), abs=1e-3)
        assert table.still_to_come.min() > -1e-3
    may = rows.query("series == 'Inn' and month.dt.month == 5").set_index("measure").forecast
    summed = nights.query("night.dt.month == 5")[["forecast", "arrivals", "revenue"]].sum()
    assert summed.tolist() == pytest.approx(may[["room_nights", "arrivals", "revenue"]].tolist(), abs=0.05)
    assert nights.eval("0 <= p10 <= forecast <= p90 <= 60").all()
    assert nights.occupancy.tolist() == pytest.approx((nights.forecast / 60).tolist())


def test_the_nights_of_a_month_in_part_take_their_part_of_an_override(outlook):
    lines = [("Inn", month, month, "add", 60, {"measure": "room_nights"}) for month in ("2025-03", "2025-06")]
    before, after = (each.tables["daily_outlook"] for each in (outlook, finished(outlook, *lines)))
    added = (after.forecast - before.forecast).groupby(before.night.dt.month).sum()
    # All that is left of March is listed, but only 7 of June's 30 nights.
    assert added.tolist() == pytest.approx([60, 0, 0, 14])
    assert after.revenue.equals(before.revenue)


def test_an_amount_needs_a_measure(outlook):
    with pytest.raises(RefusedFileError, match="needs a measure"):
        june(outlook, ("Inn", *JUNE, "add", 20))


def test_a_years_ratio_comes_from_the_years_sums(outlook):
    periods = finish(outlook, SOURCE, None, None, TODAY).tables["periods"]
    year = periods.query("series == 'Inn' and period == '2025'").set_index("measure")
    assert year.forecast.occupancy == pytest.approx(year.forecast.room_nights / (60 * 365))
    assert year.p10.occupancy < year.forecast.occupancy < year.p90.occupancy
