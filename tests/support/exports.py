"""A small hotel's export, whose right figures are known."""

import numpy as np
import pandas as pd
from support.tables import save

TODAY = pd.Timestamp("2025-03-10")
RIGHT = (120, 96, 240, 21_600)  # the `summary` of `hotel`


def hotel(statuses=("checked_out", "confirmed", "cancelled")):
    """120 bookings, of which 24 are cancelled. The others have 240 nights at 90 each."""
    number = np.arange(120)
    arrival = TODAY + pd.to_timedelta(number - 84, "D")
    nights = 1 + number % 4
    booked_on = pd.Series(arrival - pd.to_timedelta(37 + number % 30, "D"))
    rows = pd.DataFrame({"booking_id": number + 5000, "booked_on": booked_on, "arrival": arrival})
    rows["departure"] = arrival + pd.to_timedelta(nights, "D")
    rows["status"] = np.select([number % 5 == 0, arrival < TODAY], [statuses[2], statuses[0]], statuses[1])
    return rows.assign(
        revenue=90 * nights,
        adults=2,
        children=1,
        name=[f"Guest {chr(97 + n % 26)}{chr(97 + n // 26)}" for n in number],
    )


def saved(tmp_path, rows, headings=None, name="export_2025-03-10.csv"):
    text = rows.to_csv(index=False, header=headings.split(",") if headings else True, date_format="%d/%m/%Y")
    return save(tmp_path / name, text)


def summary(reading):
    rows = reading.data.bookings
    held = rows[rows.status != "cancelled"]
    return (
        len(rows),
        len(held),
        ((held.departure - held.arrival).dt.days * held.rooms).sum(),
        held.revenue.sum(),
    )


def by_night(stays):
    nights = (stays.departure - stays.arrival).dt.days
    rows = stays.loc[stays.index.repeat(nights)]
    return rows.assign(night=rows.arrival + pd.to_timedelta(rows.groupby(level=0).cumcount(), "D"))
