from datetime import date

import pytest
from support.hotels import by_month, export

from guestcast.errors import UsageError
from guestcast.hotels.actuals import monthly_totals
from guestcast.hotels.attributes import rank_attributes
from guestcast.hotels.kind import Hotels
from guestcast.settings.source import Source
from guestcast.sources.reading import read_file

SPRING = ("2024-03-01", "2024-04-30")


def actuals(book, source):
    return Hotels(book, source).actuals


def spring(text):
    return export(text, "2024-05-10", SPRING)


def test_a_stay_across_a_months_end_arrives_once_and_is_spread_over_its_nights():
    totals = monthly_totals(
        spring("""arrival,departure,status,revenue
        2024-03-30,2024-04-04,checked_out,500""")
    )
    assert by_month(totals, "arrivals") == {"2024-03": 1, "2024-04": 0}
    assert by_month(totals, "room_nights") == {"2024-03": 2, "2024-04": 3}
    assert by_month(totals, "revenue") == {"2024-03": 200, "2024-04": 300}


def test_day_use_arrives_and_pays_but_takes_no_night():
    totals = monthly_totals(
        spring("""arrival,departure,status,revenue
        2024-03-31,2024-03-31,checked_out,40""")
    )
    assert by_month(totals, "arrivals") == {"2024-03": 1, "2024-04": 0}
    assert by_month(totals, "room_nights") == {"2024-03": 0, "2024-04": 0}
    assert by_month(totals, "revenue") == {"2024-03": 40, "2024-04": 0}


def test_several_rooms_multiply_the_nights_and_nothing_else():
    totals = monthly_totals(
        spring("""arrival,departure,status,rooms,revenue,guests
        2024-03-10,2024-03-12,checked_out,3,600,5""")
    )
    march = totals[totals.month == "2024-03-01"].set_index("measure").value.to_dict()
    assert march == {
        **{"bookings": 1, "arrivals": 1, "cancellations": 0, "no_shows": 0},
        **{"guests": 5, "room_nights": 6, "revenue": 600},
    }


def test_late_and_emptied_cancellations_count_in_the_month_of_arrival():
    totals = monthly_totals(
        spring("""arrival,departure,status,cancelled_on,rooms,revenue
        2024-03-31,2024-04-02,cancelled,2024-04-05,1,200
        2024-03-20,2024-03-22,cancelled,2024-02-01,0,0
        2024-04-02,2024-04-03,no_show,,1,90""")
    )
    assert by_month(totals, "cancellations") == {"2024-03": 2, "2024-04": 0}
    assert by_month(totals, "no_shows") == {"2024-03": 0, "2024-04": 1}
    assert by_month(totals, "bookings") == {"2024-03": 2, "2024-04": 1}
    assert by_month(totals, "revenue") == {"2024-03": 0, "2024-04": 0}


@pytest.mark.parametrize(
    ("on", "window", "months"),
    [
        ("2024-06-01", ("2024-02-12", "2024-05-20"), ["2024-03", "2024-04"]),
        ("2024-04-30", ("2024-02-01", "2024-12-31"), ["2024-02", "2024-03"]),
        ("2024-05-01", ("2024-02-01", "2024-12-31"), ["2024-02", "2024-03", "2024-04"]),
        ("2027-01-01", ("2024-03-01", "2024-03-31"), ["2024-03"]),
        ("2024-03-20", ("2024-03-01", "2024-03-31"), []),
    ],
)
def test_only_months_that_are_covered_and_over_are_actuals(on, window, months):
    book = export("arrival,departure,status\n2024-03-10,2024-03-12,checked_out", on, window)
    assert list(by_month(monthly_totals(book), "arrivals")) == months


def test_the_first_months_nights_are_flagged_as_lacking_earlier_arrivals():
    totals = monthly_totals(spring("arrival,departure,status\n2024-03-10,2024-03-12,checked_out"))
    flagged = totals[totals.flag.notna()]
    assert [(row.measure, row.month.month) for row in flagged.itertuples()] == [("room_nights", 3)]


@pytest.mark.parametrize(("other", "arrivals", "no_shows"), [("confirmed", 2, 0), ("checked_out", 1, 1)])
def test_a_past_booking_still_confirmed_stayed_only_where_no_check_ins_are_recorded(
    other, arrivals, no_shows
):
    totals = monthly_totals(
        spring(f"""arrival,departure,status
        2024-03-10,2024-03-12,confirmed
        2024-03-11,2024-03-12,{other}""")
    )
    assert by_month(totals, "arrivals")["2024-03"] == arrivals
    assert by_month(totals, "no_shows")["2024-03"] == no_shows


def test_a_month_with_no_prices_has_no_revenue_rather_than_zero():
    totals = monthly_totals(
        spring("""arrival,departure,status,revenue
        2024-03-10,2024-03-12,checked_out,
        2024-04-10,2024-04-12,checked_out,180""")
    )
    assert by_month(totals, "revenue") == {"2024-04": 180}


CURRENCIES = """property,arrival,departure,status,revenue,currency
    Inn,2024-03-10,2024-03-11,checked_out,100,EUR
    Inn,2024-03-10,2024-03-11,checked_out,100,GBP
    Ryokan,2024-03-10,2024-03-11,checked_out,30000,JPY"""


def test_two_currencies_are_never_added_up():
    rows = actuals(spring(CURRENCIES), Source())
    assert by_month(rows, "revenue") == by_month(rows, "adr") == {}
    assert by_month(rows, "room_nights")["2024-03"] == 2
    assert by_month(rows, "revenue", "Ryokan")["2024-03"] == 30000


def test_exchange_rates_convert_them():
    rows = actuals(spring(CURRENCIES), Source(exchange_rates={"EUR": 1, "GBP": 1.2}))
    assert by_month(rows, "revenue")["2024-03"] == 220


def test_ratios_come_from_their_parts_and_closures_reduce_the_rooms():
    book = spring("""arrival,departure,status,rooms,revenue,segment
        2024-03-01,2024-03-11,checked_out,4,4000,Groups
        2024-03-01,2024-03-11,checked_out,1,2000,""")
    closures = [
        {"first_night": date(2024, 3, 21), "last_night": date(2024, 3, 31)},
        {"first_night": date(2024, 4, 1), "last_night": date(2024, 4, 10), "rooms": 3},
    ]
    rows = actuals(book, Source(capacity=5, closures=closures))
    assert by_month(rows, "available_room_nights") == {"2024-03": 100, "2024-04": 120}
    assert by_month(rows, "occupancy") == {"2024-03": 0.5, "2024-04": 0}
    assert by_month(rows, "adr") == {"2024-03": 120}
    assert by_month(rows, "revpar")["2024-03"] == 60
    assert by_month(rows, "adr", "Inn / segment: Groups") == {"2024-03": 100}
    assert by_month(rows, "room_nights", "Inn / segment: Unknown")["2024-03"] == 10


def test_a_setting_for_an_unknown_property_is_an_error():
    with pytest.raises(UsageError, match=r"`capacity` names the property 'Imn'.*Inn, Ryokan"):
        actuals(spring(CURRENCIES), Source(capacity={"Imn": 5}))


def test_attributes_are_ranked_and_those_known_afterwards_are_marked():
    ranking = rank_attributes(
        spring("""arrival,departure,status,parking_spaces,deposit
        2024-03-10,2024-03-11,checked_out,1,none
        2024-03-10,2024-03-11,checked_out,1,paid
        2024-03-10,2024-03-11,cancelled,0,none
        2024-03-10,2024-03-11,no_show,0,none""")
    )
    assert ranking.attribute.tolist() == ["parking_spaces", "deposit"]
    assert ranking.correlation.tolist() == pytest.approx([1, 3**-0.5])
    assert ranking.known_afterwards.tolist() == [True, False]


def test_the_resort_of_the_hotel_paper(shared):
    book = read_file(shared / "data/bookings/hotel_bookings.csv.gz", Source()).data
    totals = monthly_totals(book)
    arrivals = by_month(totals, "arrivals", "Resort Hotel")
    assert (arrivals["2017-04"], max(arrivals), sum(arrivals.values())) == (1205, "2017-08", 28938)
    assert by_month(totals, "room_nights", "Resort Hotel")["2017-04"] == 4936
    resort = rank_attributes(book).query("property == 'Resort Hotel'").head(4)
    assert {"deposit", "lead_time", "parking_spaces"} <= set(resort.attribute)
