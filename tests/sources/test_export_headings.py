"""Exports as they come: other languages, other systems, and the advice for those that are unknown."""

import re
import tomllib
from datetime import date

import numpy as np
import pandas as pd
import pytest
from support.exports import RIGHT, TODAY, by_night, hotel, saved, summary
from support.tables import read, save

from guestcast.errors import RefusedFileError
from guestcast.settings.source import Source
from guestcast.sources.bookings.draft import NoChangesError
from guestcast.sources.reading import read_file

NAME = "Zelda Quixote"


def following_advice(path, **settings):
    """Read the file with the lines that its refusal offers."""
    with pytest.raises(RefusedFileError) as refusal:
        read(path, **settings)
    lines = re.findall(r'(?:columns|statuses)\.\S+ = "[^"]*"', str(refusal.value))
    return tomllib.loads("\n".join(lines)), str(refusal.value)


@pytest.mark.parametrize(
    ("headings", "statuses"),
    [
        (
            "Conf. No.,Created,Check-In,Check-Out,State,Total Price,Adults,Children,Guest",
            "Departed,Due In,Canceled by Airbnb",
        ),
        (
            "Localizador,Fecha de reserva,Entrada,Salida,Estado,Importe,Adultos,Niños,Cliente",
            "Finalizada,Confirmada,Anulada",
        ),
        (
            "N° de réservation,Réservé le,Arrivée,Départ,Statut,Prix,Adultes,Enfants,Client",
            "Parti,Confirmée,Annulée par le voyageur",
        ),
        (
            "Res.-Nr.,Gebucht am,Anreise,Abreise,Status,Logis (EUR),Erwachsene,Kinder,Gast",
            "Abgereist,Bestätigt,Storniert",
        ),
        (
            "Codice,Data prenotazione,Arrivo,Partenza,Stato,Totale,Adulti,Bambini,Ospite",
            "Partito,Confermata,Cancellata",
        ),
        (
            "Nº da reserva,Criada em,Chegada,Saída,Situação,Valor total,Adultos,Crianças,Nome",
            "Concluída,Confirmada,Cancelada",
        ),
        (
            "ID,Data rezerwacji,Przyjazd,Wyjazd,Stan,Wartość,Dorośli,Dzieci,Gość",
            "Zakończona,Przyjęta,Anulowana",
        ),
    ],
)
def test_the_usual_headings_and_statuses_of_seven_languages(tmp_path, headings, statuses):
    reading = read(saved(tmp_path, hotel(statuses.split(",")), headings))
    assert summary(reading) == RIGHT
    assert reading.data.bookings[["booking_id", "booked_on", "guests"]].iloc[0].tolist() == [
        "5000",
        pd.Timestamp("2024-11-09"),
        3,
    ]


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        *(
            (name, (155, 115, 291, 29_100))
            for name in [
                "airbnb_en.csv",
                "airbnb_fr.csv",
                "polish_system.csv",
                "booking_com_2017.csv",
                "booking_com_now.csv",
                "cloudbeds.csv",
                "mews.xlsx",
                "opera_reservations.csv",
            ]
        ),
        ("airbnb_earnings.csv", (99, 99, 253, 25_300)),
        ("../../data/bookings/italy_hotel_4.csv.gz", (10_314, 7_362, 26_530, 7_054_130.26)),
    ],
)
def test_exports_in_the_shapes_of_real_systems(shared, name, expected):
    assert summary(read(shared / "cases" / "exports" / name)) == pytest.approx(expected, abs=0.005)


def test_an_unknown_list_gets_a_draft_that_reads_it(tmp_path):
    rows = hotel(("Vertrokken", "Bevestigd", "Geannuleerd"))
    path = saved(tmp_path, rows, "Nummer,Geboekt,Aankomst,Vertrek,Toestand,Bedrag,Volw,Kind,Naam")
    draft, message = following_advice(path)
    assert "Guest" not in message
    assert draft["columns"] == {
        **{"arrival": "Aankomst", "departure": "Vertrek", "status": "Toestand"},
        **{"booked_on": "Geboekt", "revenue": "Bedrag", "booking_id": "Nummer"},
    }
    _, message = following_advice(path, **draft)
    assert "unknown status Geannuleerd, Vertrokken and Bevestigd" in message
    statuses = {"Vertrokken": "checked_out", "Bevestigd": "confirmed", "Geannuleerd": "cancelled"}
    assert summary(read(path, **draft, statuses=statuses)) == RIGHT


def test_a_list_with_no_status_says_how_to_read_it(tmp_path):
    path = saved(tmp_path, hotel().query("status != 'cancelled'").drop(columns="status"))
    with pytest.raises(RefusedFileError, match=r'add columns\.status = "" instead'):
        read(path)
    reading = read(path, columns={"status": ""})
    assert summary(reading) == (96, *RIGHT[1:])
    assert (reading.data.bookings.status == "confirmed").sum() == 29


def test_a_flag_of_cancellation_or_a_column_of_statuses_is_found_beside_that_of_the_payment(tmp_path):
    rows = hotel()
    flagged = rows.drop(columns="status").assign(Storniert=np.where(rows.status == "cancelled", "Ja", "Nein"))
    assert summary(read(saved(tmp_path, flagged))) == RIGHT
    assert summary(read(saved(tmp_path, rows.assign(status="Paid", Phase=rows.status)))) == RIGHT


def test_a_price_by_night_is_not_taken_for_that_of_the_stay(tmp_path):
    path = saved(tmp_path, hotel().drop(columns="revenue").assign(Price=90))
    with pytest.raises(RefusedFileError, match=r'columns\.nightly_rate = "Price"'):
        read(path)
    assert summary(read(path, columns={"nightly_rate": "Price"})) == RIGHT


def test_a_total_with_extras_is_told_from_room_revenue(tmp_path):
    rows = hotel().assign(ADR=90, revenue=lambda rows: rows.revenue * 1.3)
    assert summary(read(saved(tmp_path, rows.rename(columns={"revenue": "Total"})))) == RIGHT
    path = saved(tmp_path, rows)
    assert '30% above the nights at "ADR"' in read(path).notes[0]
    assert summary(read(path, columns={"revenue": ""})) == RIGHT


@pytest.mark.parametrize("price", ["see folio", "4111111111111111", "612345678", "-99999999"])
def test_a_bad_price_loses_the_price_and_not_the_stay(tmp_path, price):
    rows = hotel().astype({"revenue": object})
    rows.loc[1, "revenue"] = price
    reading = read(saved(tmp_path, rows))
    assert summary(reading) == (120, 96, 240, 21_600 - 180)
    assert reading.notes[0].endswith("count without one: 3.")


def test_airbnbs_monthly_payments_are_one_stay(tmp_path):
    text = """\
Date,Type,Confirmation code,Booking date,Start date,End date,Nights,Listing,Currency,Amount,Paid out
01/16/2025,Reservation,HMA,12/20/2024,01/15/2025,03/01/2025,45,Loft,EUR,3000,
01/16/2025,Pass Through Tot,HMA,12/20/2024,01/15/2025,03/01/2025,45,Loft,EUR,120,
01/16/2025,Payout,,,,,,,EUR,,3120
02/16/2025,Reservation,HMA,12/20/2024,01/15/2025,03/01/2025,45,Loft,EUR,1500,
"""
    reading = read(save(tmp_path / "airbnb.csv", text))
    assert (summary(reading), reading.data.exported_on) == ((1, 1, 45, 4500), date(2025, 2, 16))


def test_rows_that_differ_only_in_an_unread_cell_are_rooms(tmp_path):
    rows = hotel()
    path = saved(tmp_path, pd.concat([rows, rows[1:2].assign(name="A friend"), rows[2:3]]))
    reading = read(path)
    assert summary(reading) == (121, 97, 242, 21_780)
    assert 'add columns.booking_id = ""' in reading.notes[0]
    assert summary(read(path, columns={"booking_id": ""})) == (122, 98, 245, 22_050)


def test_a_row_that_a_line_break_has_split_is_joined(tmp_path):
    rows = hotel().assign(name=lambda rows: rows.name.mask(rows.index % 3 == 0, "C- Firm|T- Agent"))
    text = rows[[*rows.columns[:4], "name", "status", "revenue"]].to_csv(index=False, sep="\t")
    assert summary(read(save(tmp_path / "b.txt", text.replace("|", "\n")))) == RIGHT


def test_a_preset_falls_back_on_the_usual_headings(tmp_path):
    rows = hotel().assign(cancelled_on=lambda rows: rows.booked_on.where(rows.status == "cancelled"))
    headings = "Reservation Number,Reservation Date,Check in Date,Check out Date,Status,Accommodation Total,"
    reading = read(saved(tmp_path, rows, headings + "Adults,Children,Name,Cancellation Date"))
    assert (reading.description["preset"], reading.data.bookings.cancelled_on.count()) == ("cloudbeds", 24)


def test_the_next_file_is_read_as_the_last_of_its_kind_was(tmp_path):
    first = read(saved(tmp_path, hotel().rename(columns={"revenue": "Total"})))
    other = saved(tmp_path, hotel(), "ID,Gebucht,Anreise,Abreise,Status,Umsatz,Erwachsene,Kinder,Gast")
    remembered = read_file(other, Source(), remembered=first.layout).layout
    text = "booking_id,arrival,departure,status,Total,Total price\n1,02/04/2025,03/04/2025,confirmed,90,130\n"
    path = save(tmp_path / "next_2025-03-11.csv", text)
    with pytest.raises(RefusedFileError, match="ambiguous"):
        read(path)
    rows = read_file(path, Source(), remembered=remembered).data.bookings
    assert rows[["arrival", "revenue"]].iloc[0].tolist() == [pd.Timestamp("2025-04-02"), 90]


def test_changes_need_ids(tmp_path):
    path = saved(tmp_path, hotel().rename(columns={"booking_id": "Folio"}))
    with pytest.raises(RefusedFileError, match=r"columns\.booking_id"):
        read(path, changes_only=True)
    assert read(path, changes_only=True, columns={"booking_id": "Folio"}).data.scope == "changes"


def test_a_day_with_no_changes_is_told_from_an_empty_export(tmp_path):
    with pytest.raises(NoChangesError):
        read(saved(tmp_path, hotel()[:0]), changes_only=True)


def test_ids_survive_a_spreadsheets_thousands_separator(tmp_path):
    rows = hotel().assign(booking_id=lambda rows: rows.booking_id.map("{:,}".format))
    assert read(saved(tmp_path, rows)).data.bookings.booking_id[:2].tolist() == ["5000", "5001"]


def test_a_stray_arrival_opens_no_window(tmp_path):
    rows = hotel()
    rows.loc[31, ["booked_on", "arrival", "departure"]] -= pd.Timedelta(days=365)
    assert read(saved(tmp_path, rows)).data.windows.first_arrival.tolist() == [pd.Timestamp("2024-12-16")]


@pytest.mark.parametrize(("name", "day"), [("export_2025-03-10.csv", 10), ("export.csv", 9)])
def test_a_later_day_does_not_turn_bookings_into_no_shows(tmp_path, name, day):
    path = saved(tmp_path, hotel(), name=name)
    assert read_file(path, Source(), date(2025, 3, 25)).data.exported_on == date(2025, 3, day)


@pytest.mark.slow
@pytest.mark.parametrize(
    "private", [NAME, "QUIXOTE, Z.", "zelda@example.org", "+34 611 111 111", "4111111111111111"]
)
def test_a_guests_details_in_any_cell_are_neither_said_nor_kept(tmp_path, private):
    labels = {"property": "Inn", "segment": "Leisure", "channel": "Web", "currency": "EUR", "country": "PT"}
    rows = hotel().assign(**labels, rooms=1, special_requests=0).astype("str")
    for column in rows:
        damaged = rows.copy()
        damaged.loc[7, column] = private
        reading = read(saved(tmp_path, damaged))
        kept = f"{reading.data.bookings.to_csv()}{reading.rejected.to_csv()}{reading.notes}{reading.layout}"
        assert not re.search(r"(?i)zelda|quixote|611|41111|4\.11", kept), column
        assert len(reading.data.bookings) >= 119


def test_a_regular_guests_name_in_the_status_is_not_quoted(tmp_path):
    rows = hotel()
    rows.loc[:9, ["status", "name"]] = NAME
    with pytest.raises(RefusedFileError, match="the status is unknown") as refusal:
        read(saved(tmp_path, rows))
    assert "Zelda" not in str(refusal.value)


@pytest.mark.parametrize(
    "columns",
    [
        {"name": "Guest name", "month": "month", "adults": "value"},
        {"name": "Naam", "arrival": "Datum", "revenue": "Bedrag"},
        {"mail": "Contact", "month": "month", "adults": "value"},
        {"name": "Naam", "arrival": "Aankomst", "departure": "Vertrek"},
    ],
)
def test_a_list_of_guests_is_never_read_as_series(tmp_path, columns):
    rows = hotel().assign(month=lambda rows: rows.arrival.dt.strftime("%Y-%m"))
    rows["mail"] = rows.name.str.replace(" ", ".") + "@example.org"
    with pytest.raises(RefusedFileError, match="source") as refusal:
        read(saved(tmp_path, rows[list(columns)].rename(columns=columns)), kind="arrivals")
    assert "Guest" not in str(refusal.value)


@pytest.mark.parametrize("without", [[], ["arrival", "departure"]])
@pytest.mark.parametrize("is_whole_price", [False, True])
def test_a_row_for_each_night_of_a_stay_gives_the_stays(tmp_path, without, is_whole_price):
    rows = by_night(hotel()).drop(columns=without).rename(columns={"night": "Stay date"})
    reading = read(saved(tmp_path, rows if is_whole_price else rows.assign(revenue=90)))
    assert (summary(reading), reading.data.by_night) == (RIGHT, False)
    assert reading.data.exported_on == TODAY.date()


def test_nights_are_not_taken_for_rooms_whatever_their_heading(tmp_path):
    rows = by_night(hotel()).assign(revenue=90)
    assert summary(read(saved(tmp_path, rows.rename(columns={"night": "Dag"})))) == RIGHT
    without_ids = read(saved(tmp_path, rows.drop(columns="booking_id").rename(columns={"night": "Dag"})))
    assert (without_ids.data.by_night, summary(without_ids)[2:]) == (True, RIGHT[2:])
    path = saved(tmp_path, rows.drop(columns="night"))
    with pytest.raises(RefusedFileError, match='rows_of_one_id = "repeats"'):
        read(path)
    assert summary(read(path, rows_of_one_id="repeats", columns={"nightly_rate": "revenue"})) == RIGHT


def report():
    nights = pd.date_range("2025-01-01", "2025-04-30")
    return pd.DataFrame({"Date": nights, "Rooms sold": nights.day, "Room revenue": 100 * nights.day})


def test_a_report_by_night(tmp_path):
    rows = report().assign(**{"Rooms available": 40})
    path = saved(tmp_path, rows)
    path.write_text(path.read_text() + "Total,1863,186300,\n")
    reading = read(path)
    book = reading.data
    assert (book.by_night, book.exported_on, len(reading.rejected)) == (True, TODAY.date(), 0)
    assert summary(reading) == (120, 120, 1863, 186_300)
    assert book.bookings.query("status == 'confirmed'").arrival.min() == TODAY
    left = read(saved(tmp_path, rows.assign(**{"Rooms available": 40 - rows["Rooms sold"]})))
    assert {*book.bookings.available_rooms, *left.data.bookings.available_rooms} == {40}


def test_a_report_needs_its_date_and_what_divides_its_nights(tmp_path):
    with pytest.raises(RefusedFileError, match="Put the date in its name"):
        read(saved(tmp_path, report(), name="report.csv"))
    parts = [report().assign(Mkt=name) for name in ("Groups", "Leisure", "Total")]
    parts[1][["Rooms sold", "Room revenue"]] *= 2
    parts[2][["Rooms sold", "Room revenue"]] *= 3
    path = saved(tmp_path, pd.concat(parts))
    with pytest.raises(RefusedFileError, match=r"columns\.segment"):
        read(path)
    assert summary(read(path, columns={"segment": "Mkt"}))[2] == 3 * 1863


def test_monthly_rooms_are_statistics(tmp_path):
    months = pd.date_range("2022-01-01", periods=36, freq="MS")
    path = save(tmp_path / "rooms.csv", pd.DataFrame({"Date": months, "Rooms sold": 900}).to_csv(index=False))
    assert read(path).description["kind"] == "arrivals"


def test_operas_split_rows_and_its_report_by_night(shared):
    rows = read(shared / "cases" / "exports" / "opera_run_on_rows.txt").data.bookings
    assert rows.revenue[rows.status == "checked_out"].sum() == 48_400
    book = read(shared / "cases" / "exports" / "opera_history_forecast.csv").data
    assert (book.by_night, book.exported_on, set(book.bookings.available_rooms)) == (True, TODAY.date(), {70})
