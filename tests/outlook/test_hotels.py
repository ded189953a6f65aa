"""Overrides, budgets and periods for a hotel, which has ratios and two breakdowns."""

from datetime import date
from functools import cache

import pandas as pd
import pytest
from support.hotels import book_of
from support.outlooks import overrides_of
from support.tables import save

from guestcast.demo.hotel import simulate_hotel
from guestcast.errors import RefusedFileError
from guestcast.hotels.kind import Hotels
from guestcast.settings.source import Source
from guestcast.source_kind import Context
from guestcast.sources.budgets import read_budgets
from guestcast.sources.reading import read_file

pytestmark = pytest.mark.slow

TODAY, JUNE = date(2025, 3, 10), ("2025-06", "2025-06")
SOURCE = Source(model="additive_pickup", capacity=60)
ROOMS = {"measure": "room_nights"}


@cache
def inn():
    return simulate_hotel(1, TODAY, name="Inn", rooms=60)


@pytest.fixture(scope="module")
def book(tmp_path_factory):
    path = tmp_path_factory.mktemp("hotel") / "bookings.csv"
    inn().to_csv(path, index=False)
    return read_file(path, SOURCE, exported_on=TODAY).data


@pytest.fixture(scope="module")
def outlook(book):
    hotels = Hotels(book, SOURCE)
    return hotels.predict(hotels.fit(), 12, Context())


def finished(outlook, *lines, source=SOURCE, budgets=None):
    overrides = overrides_of(*lines) if lines else None
    context = Context(as_of=TODAY, overrides=overrides, budgets=budgets)
    return Hotels(book_of(inn(), TODAY), source).finish(outlook, None, 12, context)


def june(outlook, *lines):
    rows = finished(outlook, *lines).forecast.rows.query("month.dt.month == 6")
    return [
        rows.pivot(index="series", columns="measure", values=name) for name in ("model_forecast", "forecast")
    ]


def nights_line(first, last, kind, value, measure="room_nights", series="Inn"):
    nights = {"first_night": pd.Timestamp(first), "last_night": pd.Timestamp(last), "measure": measure}
    return series, first[:7], last[:7], kind, value, nights


def by_night(outlook):
    return outlook.tables["daily_outlook"].set_index("night")


def segment_of(outlook):
    segments = outlook.tables["daily_outlook_by_segment"]
    return segments.groupby("series").forecast.sum().idxmax()


def assert_tables_agree(adjusted):
    rows, pace, nights = adjusted.forecast.rows, adjusted.tables["pace"], adjusted.tables["daily_outlook"]
    both = pace.merge(rows, on=["series", "measure", "month"], suffixes=("", "_monthly"))
    assert both.forecast.tolist() == pytest.approx(both.forecast_monthly.tolist(), abs=1e-3)
    segments = adjusted.tables["daily_outlook_by_segment"]
    for table in (pace, nights, segments):
        table = table.dropna(subset="on_the_books")
        parts = table.on_the_books - table.expected_cancellations + table.still_to_come
        assert parts.tolist() == pytest.approx(table.forecast.tolist(), abs=1e-3)
    for month in (5, 6):
        monthly = rows[(rows.series == "Inn") & (rows.month.dt.month == month)].set_index("measure").forecast
        summed = nights[nights.night.dt.month == month][["forecast", "arrivals", "revenue"]].sum()
        assert summed.tolist() == pytest.approx(
            monthly[["room_nights", "arrivals", "revenue"]].tolist(), abs=0.05
        )
    for column in ("forecast", "revenue"):
        assert segments.groupby("night")[column].sum().tolist() == pytest.approx(
            nights[column].tolist(), abs=0.05
        )
    assert nights.eval("0 <= p10 <= forecast <= p90 <= 60").all()
    assert nights.occupancy.tolist() == pytest.approx((nights.forecast / 60).tolist())
    assert rows.query("measure == 'occupancy'").upper_95.max() <= 1 + 1e-6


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


@pytest.mark.parametrize("percent", [6, -15, -100, 400])
def test_pace_and_nights_follow_an_override(outlook, percent):
    assert_tables_agree(finished(outlook, ("Inn", "2025-04", "2025-06", "percent", percent)))


def test_the_nights_of_a_month_in_part_take_all_of_its_override(outlook):
    adjusted = finished(outlook, ("Inn", "2025-03", "2025-03", "add", 60, ROOMS))
    added = (by_night(adjusted).forecast - by_night(outlook).forecast).resample("MS").sum()
    assert added[:2].tolist() == pytest.approx([60, 0])


def test_revenue_follows_rooms_unless_it_is_set(outlook):
    group = ("Inn", *JUNE, "add", 100, ROOMS)
    before, after = june(outlook, group)
    assert after.room_nights.Inn - before.room_nights.Inn == pytest.approx(100)
    assert after.adr.Inn == pytest.approx(before.adr.Inn, rel=0.02)
    _, priced = june(outlook, ("Inn", *JUNE, "set", 150_000, {"measure": "revenue"}), group)
    assert priced.loc["Inn", ["room_nights", "revenue"]].tolist() == pytest.approx(
        [after.room_nights.Inn, 150_000]
    )


@pytest.mark.parametrize(
    ("kind", "value", "measure"), [("add", 900, "room_nights"), ("set", 1.2, "occupancy")]
)
def test_no_override_exceeds_a_stated_capacity(outlook, kind, value, measure):
    line = ("Inn", *JUNE, kind, value, {"measure": measure})
    adjusted = finished(outlook, line)
    assert by_night(adjusted).forecast["2025-06"].tolist() == pytest.approx([60] * 30)
    assert june(outlook, line)[1].loc["Inn", ["room_nights", "occupancy"]].tolist() == pytest.approx(
        [1800, 1]
    )
    assert adjusted.notes[-1].endswith("stop at the capacity: Inn in 2025-06.")
    assert_tables_agree(adjusted)


def test_a_month_that_has_begun_keeps_its_past_nights(outlook, book):
    stayed = book.bookings.query("status in ['checked_out', 'in_house']")
    nights = stayed.departure.clip(upper=pd.Timestamp(TODAY)) - stayed.arrival.clip(
        lower=pd.Timestamp("2025-03-01")
    )
    so_far = (nights.dt.days.clip(lower=0) * stayed.rooms).sum()
    for value, expected in ((0, so_far), (5000, so_far + 22 * 60)):
        rows = finished(outlook, ("Inn", "2025-03", "2025-03", "set", value, ROOMS)).forecast.rows
        march = rows.query("series == 'Inn' and measure == 'room_nights'").forecast.iloc[0]
        assert march == pytest.approx(expected, abs=0.01)


def test_an_estimated_capacity_yields_to_an_override(outlook):
    adjusted = finished(outlook, nights_line("2025-06-14", "2025-06-14", "set", 75), source=Source())
    assert by_night(adjusted).loc["2025-06-14", ["forecast", "available_rooms"]].tolist() == [75, 75]


def test_a_line_for_one_night_moves_that_night_alone(outlook):
    before = by_night(outlook)
    day = before.forecast["2025-06"].idxmin()
    adjusted = finished(outlook, nights_line(f"{day:%F}", f"{day:%F}", "add", 5))
    after = by_night(adjusted)
    for column, change in (("forecast", 5), ("revenue", 5 * before.adr[day])):
        moved = (after[column] - before[column]).round(3)
        assert moved[moved != 0].to_dict() == pytest.approx({day: change}, abs=0.01)
    (record,) = adjusted.tables["overrides"].itertuples()
    assert (record.status, record.first_night) == ("applied", day)
    assert record.forecast_after - record.forecast_before == pytest.approx(5)
    assert_tables_agree(adjusted)


def test_an_event_fills_its_nights_at_its_own_rate_and_a_months_cut_spares_them(outlook):
    event = ("2025-05-31", "2025-06-02")
    lines = [
        nights_line(*event, "set", 250, "adr"),
        nights_line(*event, "percent", 900),
        nights_line(*event, "set", 1, "occupancy"),
    ]
    adjusted = finished(outlook, ("Inn", *JUNE, "percent", -10, ROOMS), *lines)
    nights = by_night(adjusted)[event[0] : event[1]]
    assert nights[["forecast", "revenue"]].values.ravel().tolist() == pytest.approx([60, 15_000] * 3)
    assert (nights.chance_of_selling_out >= 0.5).all()
    assert_tables_agree(adjusted)


def test_a_group_goes_to_its_own_segment_and_nights(outlook):
    segment, day = segment_of(outlook), f"{by_night(outlook).forecast['2025-06'].idxmin():%F}"
    adjusted = finished(outlook, nights_line(day, day, "add", 4, series=segment))
    before, after = (
        each.tables["daily_outlook_by_segment"].set_index(["series", "night"]) for each in (outlook, adjusted)
    )
    moved = (after.forecast - before.forecast).round(2)
    assert moved[moved != 0].to_dict() == {(segment, pd.Timestamp(day)): 4}
    assert_tables_agree(adjusted)


def test_nights_that_are_over_or_too_far_off_are_not_marked_as_applied(outlook):
    lines = [nights_line(day, day, "add", 5) for day in ("2025-03-09", "2026-03-20", "2026-07-01")]
    adjusted = finished(outlook, *lines)
    assert adjusted.tables["overrides"].status.tolist() == ["past", "waiting", "waiting"]
    assert by_night(adjusted).forecast.equals(by_night(outlook).forecast)


def test_lines_for_nights_that_cannot_hold_are_refused(outlook):
    night = ("2025-06-14", "2025-06-14")
    with pytest.raises(RefusedFileError, match=r"Line 3 .* sets 2025-06-14, as line 2 does"):
        finished(outlook, nights_line(*night, "set", 5), nights_line(*night, "set", 6))
    with pytest.raises(RefusedFileError, match="names nights, which have no guests"):
        finished(outlook, nights_line(*night, "add", 5, "guests"))


def budgets_of(tmp_path, text):
    return read_budgets(save(tmp_path / "budget.csv", text))


def test_a_budget_has_its_variance_and_chance(outlook, tmp_path):
    revenue = outlook.forecast.rows.query("series == 'Inn' and measure == 'revenue'").set_index("month")
    february = outlook.actuals.query("series == 'Inn' and measure == 'revenue'").value.iloc[-1]
    amounts = {
        "2025-02": february + 1,
        "2025-05": revenue.p10["2025-05-01"],
        "2025-06": revenue.p90["2025-06-01"],
    }
    text = "month,revenue\n" + "".join(f"{month},{amount:.2f}\n" for month, amount in amounts.items())
    tables = finished(outlook, budgets=budgets_of(tmp_path, text)).tables
    rows = tables["budgets"].set_index("period")
    assert rows.chance_of_budget[list(amounts)].tolist() == pytest.approx([0, 0.9, 0.1], abs=0.04)
    assert rows.variance["2025-02"] == pytest.approx(-1, abs=0.01)
    assert rows.forecast["2025"] == pytest.approx(february + revenue.forecast["2025-05":"2025-06"].sum())
    assert (rows.budget["2025"], rows.months_forecast["2025"]) == (pytest.approx(sum(amounts.values())), 2)
    assert tables["pace"].budget.dropna().tolist() == pytest.approx(list(amounts.values())[1:], abs=0.01)


def test_segments_budgets_add_up_to_the_propertys_and_the_file_outranks_the_setting(outlook, tmp_path):
    segments = outlook.tables["daily_outlook_by_segment"].segment.unique()
    text = "segment,month,rooms\n" + "".join(f"{name.upper()},2025-06,100\n" for name in [*segments, "Crew"])
    source = Source(capacity=60, budgets=[{"measure": "room_nights", "months": {"2025-07": 1500}}])
    result = finished(outlook, source=source, budgets=budgets_of(tmp_path, text + "Total,2025-07,1600\n"))
    rows = result.tables["budgets"].query("series == 'Inn'").set_index("period")
    assert rows.budget[["2025-06", "2025-07"]].tolist() == [100 * len(segments), 1600]
    assert result.notes[-1].endswith("the exports lack: Inn / segment: CREW.")
    with pytest.raises(
        RefusedFileError, match="Line 2 of the budget file needs one of these as its property: Inn"
    ):
        finished(outlook, budgets=budgets_of(tmp_path, "hotel,month,rooms\nLodge,2025-06,5\n"))


def test_an_amount_needs_a_measure(outlook):
    with pytest.raises(RefusedFileError, match="needs a measure"):
        june(outlook, ("Inn", *JUNE, "add", 20))


def test_a_years_ratio_comes_from_the_years_sums(outlook):
    periods = finished(outlook).tables["periods"]
    year = periods.query("series == 'Inn' and period == '2025'").set_index("measure")
    assert year.forecast.occupancy == pytest.approx(year.forecast.room_nights / (60 * 365))
    assert year.p10.occupancy < year.forecast.occupancy < year.p90.occupancy
