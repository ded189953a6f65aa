from datetime import date

import pytest
from support.tables import read

from guestcast.hotels.actuals import monthly_totals

SUMS = [
    ("taiwan_by_region.csv", "Total", 2019, 11_864_105),
    ("taiwan_by_residence.csv", "日本(Japan) / Total", 2019, 2_167_952),
    ("australia_abs_340105.xlsx", "China", 2019, 1_438_670),
    ("australia_abs_340105.xlsx", "Total (Country of stay/residence)", 2019, 9_465_900),
    ("japan_jnto.xlsx", "総数", 2019, 31_882_049),
    ("japan_jnto.xlsx", "台湾", 2019, 4_890_602),
    ("eurostat_tour_occ_arm.tsv.gz", "FOR / I551-I553 / PT", 2019, 16_200_438),
    ("new_zealand_by_port.csv", "TOTAL ALL TRAVEL PURPOSES / TOTAL NEW ZEALAND PORTS", 2019, 3_888_473),
    ("hawaii_trends.csv", "Total / Statewide", 2019, 10_386_671),
    ("hawaii_seats.csv", "All, Scheduled & Charters / All airports in Hawaii", 2019, 13_512_885),
    ("indonesia_ports.xlsx", "Ngurah Rai", 2019, 6_239_543),
    ("indonesia_ports.xlsx", "Total", 2019, 16_106_954),
    ("philippines_2023.csv", "Grand Total", 2023, 4_445_280),
]
SHAPES = {
    "taiwan_by_region.csv": (7, "2011-01", "2023-11"),
    "taiwan_by_residence.csv": (3230, "2011-01", "2023-11"),
    "australia_abs_340105.xlsx": (69, "1991-01", "2025-08"),
    "japan_jnto.xlsx": (54, "2003-01", "2026-02"),
    "eurostat_tour_occ_arm.tsv.gz": (675, "1990-01", "2026-02"),
    "new_zealand_by_port.csv": (36, "1978-04", "2022-05"),
    "australia_domestic_nights.csv.gz": (304, "1998-01", "2016-12"),
    "hawaii_trends.csv": (132, "2009-01", "2026-04"),
    "hawaii_seats.csv": (96, "2009-01", "2026-04"),
    "indonesia_ports.xlsx": (34, "2017-01", "2024-12"),
    "philippines_2023.csv": (243, "2023-01", "2023-10"),
}


@pytest.mark.parametrize("name", SHAPES)
def test_published_statistics_need_no_settings(shared, name):
    path = shared / "data" / "arrivals" / name
    reading = read(path)
    rows = reading.data.observations
    assert reading.rejected.empty
    assert (rows.series.nunique(), f"{rows.month.min():%Y-%m}", f"{rows.month.max():%Y-%m}") == SHAPES[name]
    for _, series, year, total in (entry for entry in SUMS if entry[0] == name):
        sums = (
            rows[(rows.series == series) & (rows.month.dt.year == year)]
            .groupby("measure", sort=False)
            .value.sum()
        )
        assert sums.iloc[0] == total
        if name == "hawaii_trends.csv":
            assert (sums["days"], round(sums["spending"], 2)) == (90_360_947, 17_716.05)
            assert reading.data.measures["spending"].full_unit == "million dollars"
    if "domestic" in name:
        assert round(rows.value[rows.month.dt.year == 2016].sum(), 2) == 327_179.30
        assert list(reading.data.dimensions) == ["series", "state", "zone", "region", "purpose"]
    assert read(path, **reading.description).data.observations.equals(rows)


@pytest.mark.parametrize(
    ("name", "resort", "count"), [("hotel_bookings", "Resort Hotel", 119_390), ("H1", "Hotel", 40_060)]
)
def test_the_portuguese_exports_need_no_settings(shared, name, resort, count):
    book = read(shared / "data" / "bookings" / f"{name}.csv.gz").data
    assert (len(book.bookings), book.exported_on) == (count, date(2017, 9, 14))
    statuses = book.bookings.status[book.bookings.property == resort].value_counts().to_dict()
    assert statuses == {"checked_out": 28_938, "cancelled": 10_831, "no_show": 291}
    april = (
        monthly_totals(book)
        .set_index(["series", "month", "measure"])
        .value.sort_index()[resort, "2017-04-01"]
    )
    assert (april["arrivals"], april["room_nights"]) == (1_205, 4_936)
