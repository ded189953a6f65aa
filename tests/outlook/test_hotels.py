"""Overrides and periods for a hotel, which has ratios and two breakdowns."""

from datetime import date

import pytest
from support.outlooks import overrides_of

from guestcast import engine
from guestcast.demo.hotel import simulate_hotel
from guestcast.errors import RefusedFileError
from guestcast.outlook.publishing import finish
from guestcast.settings.source import Source
from guestcast.sources.reading import read_file

pytestmark = pytest.mark.slow

TODAY, JUNE = date(2025, 3, 10), ("2025-06", "2025-06")
SOURCE = Source(model="additive_pickup", capacity=60)


@pytest.fixture(scope="module")
def outlook(tmp_path_factory):
    path = tmp_path_factory.mktemp("hotel") / "bookings.csv"
    simulate_hotel(1, TODAY, name="Inn", rooms=60).to_csv(path, index=False)
    book = read_file(path, SOURCE, exported_on=TODAY).data
    return engine.predict(engine.fit(book, SOURCE), book, 12, SOURCE)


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


def test_an_amount_needs_a_measure(outlook):
    with pytest.raises(RefusedFileError, match="needs a measure"):
        june(outlook, ("Inn", *JUNE, "add", 20))


def test_a_years_ratio_comes_from_the_years_sums(outlook):
    periods = finish(outlook, SOURCE, None, None, TODAY).tables["periods"]
    year = periods.query("series == 'Inn' and period == '2025'").set_index("measure")
    assert year.forecast.occupancy == pytest.approx(year.forecast.room_nights / (60 * 365))
    assert year.p10.occupancy < year.forecast.occupancy < year.p90.occupancy
