from datetime import date

import numpy as np
import pandas as pd
import pytest
from support.workspaces import SEASON, drop, query, step_through, value

from guestcast.demo.hotel import simulate_hotel
from guestcast.hotels.breakdown import fit_to_totals

pytestmark = pytest.mark.slow

EXPORTED_ON = date(2024, 3, 20)
MONTHS = pd.period_range("2021-01", "2024-02", freq="M")
SIZES = {("Asia", "Japan"): 10, ("Asia", "Korea"): 5, ("Europe", "France"): 2, ("Europe", "Spain"): 1}
SOURCES = {
    "crossed": 'kind = "arrivals"\nfiscal_year_start = 4',
    "listed": 'kind = "arrivals"',
    "chain": 'kind = "bookings"\ncapacity = 20',
}


def crossed():
    rows = [
        (region, country, purpose, str(month), size * share * SEASON[month.month - 1])
        for (region, country), size in SIZES.items()
        for purpose, share in (("Holiday", 3), ("Business", 1))
        for month in MONTHS
    ]
    return pd.DataFrame(rows, columns=["Region", "Country", "Purpose", "Month", "Arrivals"])


def listed():
    """Korea's figure for January 2022 is missing, and the total has it."""
    rows = [
        (series, measure, str(month), size * (SEASON[month.month - 1] + month.year if is_flow else 50))
        for series, size in (("Total", 16), ("Japan", 10), ("Korea", 6))
        for measure, is_flow in (("arrivals", True), ("beds", False))
        for month in MONTHS
        if (series, measure, str(month)) != ("Korea", "arrivals", "2022-01")
    ]
    return pd.DataFrame(rows, columns=["series", "measure", "month", "value"])


def chain():
    hotels = [
        simulate_hotel(seed, EXPORTED_ON, name=name, rooms=20) for seed, name in enumerate(["Inn", "Spa"])
    ]
    return pd.concat(hotels).drop(columns="booking_id")


@pytest.fixture(scope="module")
def star(tmp_path_factory):
    folder = tmp_path_factory.mktemp("star")
    (folder / "inbox").mkdir()
    settings = "horizon = 6\n"
    for name, rows in zip(SOURCES, (crossed(), listed(), chain()), strict=True):
        drop(folder, f"{name}_{EXPORTED_ON}.csv", rows.to_csv(index=False))
        settings += f'[sources.{name}]\npath = "inbox/{name}*"\nmodel = "seasonal_naive"\n{SOURCES[name]}\n'
    (folder / "guestcast.toml").write_text(settings)
    step_through(folder, str(EXPORTED_ON))
    return folder


def sums(star, column, where):
    return dict(query(star, f"SELECT {column}, sum(value) FROM facts WHERE {where} GROUP BY ALL"))


def test_a_files_columns_become_real_columns(star):
    year = "source = 'crossed' AND year(month) = 2023"
    assert sums(star, "market", year) == {"Japan": 48_000, "Korea": 24_000, "France": 9_600, "Spain": 4_800}
    assert sums(star, "region", year) == {"Asia": 72_000, "Europe": 14_400}
    assert sums(star, "segment", year) == {"Holiday": 64_800, "Business": 21_600}
    assert sums(star, "unit", year) == {"persons": 86_400}


def test_a_missing_part_leaves_the_sum_at_the_published_total(star):
    month = "source = 'listed' AND measure = 'arrivals' AND month = '2022-01-01'"
    assert sums(star, "market", month) == {"Japan": 20_820, "Unallocated": 12_492}
    assert value(star, "SELECT count(*) FROM facts WHERE market = 'Unallocated'") == 1


def test_a_stock_cannot_be_summed_as_a_flow(star):
    beds = "SELECT sum(value), sum(stock) FROM facts WHERE measure = 'beds' AND month = '2023-05-01'"
    assert query(star, beds) == [(None, 800)]


@pytest.mark.parametrize("column", ["property", "segment", "channel"])
def test_a_hotels_plain_sum_is_its_own_series_along_any_column(star, column):
    name = "property" if column == "property" else f"property || ' / {column}: ' || {column}"
    finest = f"position = max(position) OVER (PARTITION BY series) AND dimension = '{column}'"
    rows = query(
        star,
        f"""
        SELECT coalesce(summed, 0), value
        FROM outlook
        SEMI JOIN (FROM series_dimensions WHERE source = 'chain' QUALIFY {finest}) USING (source, series)
        LEFT JOIN (SELECT {name} AS series, measure, month, sum(value) AS summed FROM facts GROUP BY ALL)
            USING (series, measure, month)
        WHERE measure NOT IN ('occupancy', 'adr', 'revpar')
        """,
    )
    summed, own = np.array(rows).T
    assert own.sum() > 1_000_000
    assert summed == pytest.approx(own, abs=0.01, rel=1e-6)


def test_the_past_by_segment_and_channel_is_the_bookings_own(star):
    stays = chain().query(
        "property == 'Inn' and status == 'checked_out' and '2023-01-01' <= arrival < '2024'"
    )
    where = "property = 'Inn' AND measure = 'arrivals' AND year(month) = 2023 AND value > 0"
    assert sums(star, "(segment, channel)", where) == stays.value_counts(["segment", "channel"]).to_dict()


def test_a_group_has_a_total_with_ratios_from_its_sums(star):
    june = "month = '2023-06-01'"
    own = sums(star, "measure", f"source = 'chain' AND {june}")
    ((properties, room_nights, occupancy, adr),) = query(
        star, f"SELECT properties, room_nights, occupancy, adr FROM group_totals WHERE {june}"
    )
    assert (properties, room_nights) == (2, own["room_nights"])
    assert (occupancy, adr) == pytest.approx((room_nights / 1200, own["revenue"] / room_nights))


def test_the_calendar_has_each_month_once_with_its_fiscal_year(star):
    fiscal = "SELECT fiscal_year, fiscal_year_name, fiscal_quarter, fiscal_month, days FROM calendar"
    assert query(star, f"{fiscal} WHERE month IN ('2024-02-01', '2024-04-01')") == [
        (2023, "2023/24", 4, 11, 29),
        (2024, "2024/25", 1, 1, 30),
    ]
    assert value(star, "SELECT count(*) FROM facts JOIN calendar USING (month)") == value(
        star, "SELECT count(*) FROM facts"
    )
    assert query(
        star, "SELECT DISTINCT source, fiscal_year FROM facts WHERE month = '2024-02-01' ORDER BY 1"
    ) == [
        ("chain", 2024),
        ("crossed", 2023),
        ("listed", 2024),
    ]


def test_a_cross_keeps_its_empty_pairs_where_it_can_and_meets_both_totals_always():
    seed = np.array([[2.0, 0], [1, 1]])
    assert fit_to_totals(seed, np.array([4.0, 6]), np.array([7.0, 3])).round(4).tolist() == [[4, 0], [3, 3]]
    random = np.random.default_rng(0)
    seeds = random.random((200, 4, 3)) * random.choice([0, 1e-310, 1], (200, 4, 3))
    truth = random.random((200, 4, 3)) * (random.random((200, 4, 3)) < 0.6)
    fitted = fit_to_totals(seeds, truth.sum(2), truth.sum(1))
    assert fitted.sum(2) == pytest.approx(truth.sum(2), abs=1e-9)
    assert fitted.sum(1) == pytest.approx(truth.sum(1), abs=1e-9)
    assert fitted.min() > -1e-9
