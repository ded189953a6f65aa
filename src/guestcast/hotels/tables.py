"""The tables that a revenue manager reads beside the forecast."""

import numpy as np
import pandas as pd
from scipy.special import ndtr

from guestcast.contracts import MONTH_KEY
from guestcast.hotels.capacity import YEAR
from guestcast.hotels.curves import MEASURES
from guestcast.hotels.nightly import Books, Nightly
from guestcast.hotels.properties import Grouping
from guestcast.hotels.rules import can_rewind, held_on, last_year
from guestcast.hotels.stays import by_month, dates_in
from guestcast.hotels.totals import Paths, monthly_sums
from guestcast.settings.hotel import Hotel

PACE_MONTHS, NIGHTS, MOST_AT_RISK = 12, 365, 100
VARIANCE_PER_ROOM = 1.5  # of those still to come; above 1, since some bookings take several
# Roughly as in a normal distribution: its spread over its mean absolute error, and p90 in spreads.
SPREAD_PER_ERROR, P90_SCORE = 1.3, 1.28


def pace(books: Books, grouping: Grouping, parts: Paths, months: int) -> pd.DataFrame:
    """The books against last year's and the forecast. `parts` holds (parts, months, 1 + DRAWS)."""
    hotel, months = books.hotel, min(months, PACE_MONTHS)
    unknown = np.where(by_month(books.shown, books.days) > 0, 0, np.nan)
    now = monthly_sums(books, held_on(hotel, hotel.today, books.days, grouping))
    then, final = last_year(hotel, books.days, grouping)
    expected = monthly_sums(books, books.expected(grouping))
    measures = [name for name in MEASURES if name in parts]
    columns = {
        "on_the_books": [now[name] + unknown for name in measures],
        "same_time_last_year": [then[name] for name in measures],
        "last_year_final": [final[name] for name in measures],
        "expected_cancellations": [now[name] - expected[name] + unknown for name in measures],
        "still_to_come": [parts[name][..., 0] - expected[name] + unknown for name in measures],
        "forecast": [parts[name][..., 0] for name in measures],
    }
    keys = pd.MultiIndex.from_product(
        [measures, grouping.names, books.months[:months]], names=["measure", "series", "month"]
    )
    figures = {name: np.array(values)[..., :months].ravel().round(4) for name, values in columns.items()}
    return keys.to_frame(index=False).assign(
        property=hotel.name, level=grouping.level, as_of=hotel.today, **figures
    )


def with_pickup_and_budget(
    rows: pd.DataFrame, previous: pd.DataFrame | None, settings: Hotel
) -> pd.DataFrame:
    """Add the net pickup since the last edition that had an earlier export, and the budget."""
    rows = rows.assign(pickup=np.nan, previous_as_of=pd.Series(pd.NaT, rows.index, "datetime64[us]"))
    key = pd.MultiIndex.from_frame(rows[MONTH_KEY])
    if previous is not None and len(previous):
        dates = dict.fromkeys(["month", "as_of", "previous_as_of"], "datetime64[us]")
        before = previous.astype(dates).set_index(MONTH_KEY).reindex(key).set_axis(rows.index)
        # An edition made again from the same export, say with a new setting, keeps the same starting point.
        same = before["as_of"] == rows["as_of"]
        start = before["on_the_books"].mask(same, before["on_the_books"] - before["pickup"])
        rows["pickup"] = rows["on_the_books"] - start.astype(float)
        rows["previous_as_of"] = before["as_of"].mask(same, before["previous_as_of"])
    budgets = {
        (budget.property or rows["property"].iloc[0], budget.measure, pd.Timestamp(month)): amount
        for budget in settings.budgets
        for month, amount in budget.months.items()
    }
    return rows.assign(budget=[budgets.get(row, np.nan) for row in key] if budgets else np.nan)


def daily_outlook(books: Books, nightly: Nightly, totals: Paths) -> pd.DataFrame:
    """The next nights, brought into line with the monthly figures."""
    hotel, whole = books.hotel, books.hotel.whole
    forecast = {
        name: _in_line(books, daily, totals[name][:, 0], nightly) for name, daily in nightly.total.items()
    }
    rooms = np.minimum(forecast["room_nights"], books.limit)
    available = np.maximum(books.available, rooms)
    on_the_books = held_on(hotel, hotel.today, books.days, whole)["room_nights"][0]
    held = books.held["room_nights"]
    # One night has its own luck, in what comes and in what cancels, beside its share of the month's error.
    luck = VARIANCE_PER_ROOM * (rooms - held).clip(min=0) + (on_the_books - held).clip(min=0)
    reach = P90_SCORE * np.sqrt((SPREAD_PER_ERROR * nightly.error["room_nights"]) ** 2 + luck)
    columns = {
        "night": books.days,
        "available_rooms": available,
        **{name: values[0] for name, values in _books_by_night(books, whole).items()},
        "still_to_come": rooms - held,
        "forecast": rooms,
        "p10": (rooms - reach).clip(min=0),
        "p90": np.minimum(rooms + reach, available),
        "occupancy": rooms / np.where(available > 0, available, np.nan),
        "arrivals": forecast["arrivals"],
        "revenue": forecast.get("revenue", np.nan),
        "adr": forecast.get("revenue", np.nan) / np.where(rooms > 0, rooms, np.nan),
        "last_year_night": books.days - pd.Timedelta(days=YEAR),
        "chance_of_selling_out": ndtr(P90_SCORE * (rooms - 0.98 * available) / (reach + 1e-9))
        + np.where(available > 0, 0, np.nan),
    }
    wanted = (books.ahead >= 0) & (books.ahead < NIGHTS)
    return pd.DataFrame(columns)[wanted].assign(property=hotel.name, as_of=hotel.today)


def daily_outlook_by_segment(books: Books, nights: pd.DataFrame) -> pd.DataFrame:
    """Each night of `daily_outlook` divided among the property's segments."""
    grouping, wanted = books.hotel.groupings[:2][-1], (books.ahead >= 0) & (books.ahead < NIGHTS)
    columns = {name: values[:, wanted] for name, values in _books_by_night(books, grouping).items()}
    held = books.expected(grouping)["room_nights"][:, wanted]
    share = (held + 0.1) / (held + 0.1).sum(axis=0)
    columns |= {name: share * nights[name].to_numpy() for name in ("forecast", "revenue")}
    columns |= {"still_to_come": columns["forecast"] - held, "adr": nights["adr"].to_numpy() + 0 * share}
    keys = pd.MultiIndex.from_product([grouping.names, nights["night"]], names=["series", "night"])
    rows = keys.to_frame(index=False).assign(**{name: values.ravel() for name, values in columns.items()})
    rows = rows.assign(property=books.hotel.name, segment=rows["series"].str.split(": ").str[-1])
    return rows[rows["series"] != books.hotel.name]


def _books_by_night(books: Books, grouping: Grouping) -> dict[str, np.ndarray]:
    hotel, days, year = books.hotel, books.days, pd.Timedelta(days=YEAR)
    now, final = (held_on(hotel, hotel.today, nights, grouping) for nights in (days, days - year))
    rooms, unknown = now["room_nights"], np.where((days - year).isin(hotel.settled), 0, np.nan)

    def held(ago: int, nights: pd.DatetimeIndex) -> np.ndarray:
        morning = hotel.today - pd.Timedelta(days=ago)
        undated = 0 if can_rewind(hotel, morning) else np.nan
        return held_on(hotel, morning, nights, grouping)["room_nights"] + undated

    revenue = now.get("revenue", rooms * np.nan)
    return {
        "on_the_books": rooms,
        "revenue_on_the_books": revenue,
        "adr_on_the_books": revenue / np.where(rooms > 0, rooms, np.nan),
        "pickup_1_day": rooms - held(1, days),
        "pickup_7_days": rooms - held(7, days),
        "pickup_28_days": rooms - held(28, days),
        "same_time_last_year": held(YEAR, days - year) + unknown,
        "last_year_final": final["room_nights"] + unknown,
        "last_year_revenue": final.get("revenue", rooms * np.nan) + unknown,
        "expected_cancellations": rooms - books.expected(grouping)["room_nights"],
    }


def _in_line(books: Books, daily: np.ndarray, monthly: np.ndarray, nightly: Nightly) -> np.ndarray:
    """What a month has beyond its days goes to nights with free rooms; what it lacks is taken pro rata."""
    month = np.cumsum(books.days.day == 1) - 1
    gap = (monthly - by_month(daily, books.days))[month]
    free = (books.limit - nightly.total["room_nights"]).clip(min=0)
    weight = np.where(gap > 0, free, daily) * ((books.ahead >= 0) | ~books.shown)
    return daily + gap * weight / by_month(weight, books.days)[month].clip(min=1e-9)


def bookings_at_risk(books: Books) -> pd.DataFrame:
    """The open bookings with the most revenue at stake, or the most room nights where there is no revenue."""
    hotel = books.hotel
    lost = 1 - books.chances["arrivals"].to_numpy()
    nights, revenue = (lost * hotel.amounts.get(name, np.nan) for name in ("room_nights", "revenue"))
    stake = revenue if "revenue" in hotel.amounts else nights
    candidates = np.flatnonzero(hotel.open)
    worst = candidates[np.argsort(-stake[candidates], kind="stable")[:MOST_AT_RISK]]
    rows = hotel.bookings.take(worst)
    texts = rows.reindex(columns=["property", "booking_id", "segment", "channel"]).astype("str")
    return texts.assign(
        rank=np.arange(1, len(rows) + 1),
        booked_on=dates_in(rows, "booked_on"),
        arrival=rows["arrival"],
        departure=rows["departure"],
        rooms=rows["rooms"].astype(float),
        chance_of_cancelling=books.chances["cancellations"].to_numpy()[worst],
        chance_of_no_show=books.chances["no_shows"].to_numpy()[worst],
        room_nights_at_risk=nights[worst],
        revenue_at_risk=revenue[worst],
    )
