"""A simulated hotel, booking by booking, for the demo, the tests and the benchmarks."""

from dataclasses import dataclass
from datetime import date
from typing import Any

import numpy as np
import pandas as pd

from guestcast.contracts import Book
from guestcast.hotels.exports import as_it_stood

LONGEST_LEAD = 400
LONGEST_STAY = 21
SEGMENTS = pd.DataFrame(
    [
        ("Online", "Agency", "Transient", 0.42, 1.0, 1.0, 1.35, 1.0, 1.0, 1),
        ("Direct", "Direct", "Transient", 0.22, 0.7, 1.0, 0.6, 1.08, 0.9, 1),
        ("Corporate", "Direct", "Contract", 0.14, 0.25, 0.6, 0.5, 0.85, -0.3, 1),
        ("Tour operator", "Wholesale", "Contract", 0.12, 2.0, 1.6, 0.6, 0.75, 1.3, 1),
        ("Groups", "Wholesale", "Group", 0.10, 2.5, 0.9, 1.4, 0.8, 0.3, 12),
    ],
    # The figures are relative to the hotel's own, but for party: the bookings that are made together.
    columns=[
        "segment",
        "channel",
        "customer_type",
        "share",
        "lead",
        "stay",
        "cancelling",
        "rate",
        "season",
        "party",
    ],
)


@dataclass(frozen=True)
class Traits:
    """What sets one hotel apart from another."""

    name: str = "Harbour Hotel"
    first_arrival: date = date(2023, 1, 1)
    rooms: int = 120
    demand: float = 0.72  # room nights wanted in an average week of the first year, over those available
    peak_month: float = 7.5
    seasonality: float = 0.3
    weekend: float = 0.2  # negative for a business hotel
    growth: float = 0.04  # a year
    volatility: float = 0.06  # of slow swings in demand
    lead_days: float = 45
    lead_growth: float = 0.0  # a year
    stay_nights: float = 2.8
    cancellation_rate: float = 0.28
    rate: float = 130
    group_share: float = 0.10
    closed_months: tuple[int, ...] = ()


def simulate_hotel(seed: int, exported_on: date, **traits: Any) -> pd.DataFrame:
    """A plain bookings file as it stood that morning. The same seed gives the same hotel on a later date."""
    hotel = Traits(**traits)
    last_year = (exported_on + pd.Timedelta(days=LONGEST_LEAD)).year
    years = range(hotel.first_arrival.year, max(last_year, hotel.first_arrival.year) + 1)
    requests = pd.concat([_requests(seed, year, hotel) for year in years], ignore_index=True)
    requests = requests[requests["booked_on"] < pd.Timestamp(exported_on)].sort_values(
        "booked_on", kind="stable"
    )
    bookings = _as_bookings(_accepted(requests, hotel), hotel)
    bookings = bookings[bookings["arrival"] >= pd.Timestamp(hotel.first_arrival)]
    span = {
        "property": [hotel.name],
        "first_arrival": hotel.first_arrival,
        "last_arrival": date(last_year, 12, 31),
    }
    return as_it_stood(Book(bookings, exported_on, pd.DataFrame(span)), exported_on).bookings


def _swings(seed: int, stream: int, years: np.ndarray) -> np.ndarray:
    """A smooth wander with unit variance that depends on the date alone."""
    random = np.random.default_rng([seed, stream])
    periods, phases = np.exp(random.uniform(np.log(0.12), np.log(5), 12)), random.uniform(0, 2 * np.pi, 12)
    return np.sin(2 * np.pi * years[:, None] / periods + phases).sum(axis=1) / np.sqrt(6)


def _requests(seed: int, year: int, hotel: Traits) -> pd.DataFrame:
    """Every party that wants to arrive in one year, whether or not there will be room."""
    random = np.random.default_rng([seed, year])
    days = pd.date_range(date(year, 1, 1), date(year, 12, 31), unit="us")
    age = (days - pd.Timestamp(hotel.first_arrival)).days.to_numpy() / 365.25
    angle = 2 * np.pi * (days.day_of_year.to_numpy() / 365.25 - (hotel.peak_month - 0.5) / 12)
    season = hotel.seasonality * (np.cos(angle) + 0.35 * _swings(seed, 0, angle / (2 * np.pi)))
    shares = np.r_[SEGMENTS["share"][:-1] / 0.9 * (1 - hotel.group_share), hotel.group_share]
    frames = []
    for place, segment in enumerate(SEGMENTS.itertuples()):
        stay = max(hotel.stay_nights * segment.stay, 1.05)
        cancelling = min(hotel.cancellation_rate * segment.cancelling, 0.8)
        swing = hotel.volatility * (_swings(seed, 1, age) + _swings(seed, 2 + place, age))
        weekend = hotel.weekend * np.sign(segment.season) * (days.day_of_week.isin([4, 5]) - 2 / 7)
        wanted = hotel.rooms * hotel.demand * shares[place] / (stay * segment.party * (1 - cancelling))
        day = np.repeat(
            np.arange(len(days)),
            random.poisson(wanted * np.exp(season * segment.season + swing + weekend + hotel.growth * age)),
        )
        usual_lead = hotel.lead_days * segment.lead * np.exp(0.8 * season + hotel.lead_growth * age)[day]
        shape = 0.8 if segment.lead <= 1 else 2.5
        lead = np.minimum(random.gamma(shape, usual_lead / shape), LONGEST_LEAD).astype(int)
        prepaid = random.random(len(day)) < 0.15
        chance = cancelling * np.where(prepaid, 0.2, 1.14) * (0.4 + 1.45 * lead / (lead + usual_lead))
        fate = random.random(len(day))
        notice = (lead * random.beta(0.8, 0.8, len(day))).astype(int)
        price = hotel.rate * segment.rate * np.exp(0.7 * season + 0.03 * age + 0.4 * swing)[day]
        parties = {
            "kind": place,
            "arrival": days[day],
            "booked_on": days[day] - pd.to_timedelta(lead, unit="D"),
            "nights": np.minimum(1 + random.poisson((stay - 1) * np.exp(0.3 * season[day])), LONGEST_STAY),
            "party": 1 + random.poisson((segment.party - 1) * random.exponential(size=len(day))),
            "status": np.select([fate < chance, fate > 0.988], ["cancelled", "no_show"], "checked_out"),
            "cancelled_on": (days[day] - pd.to_timedelta(notice, unit="D")).where(fate < chance),
            "price": price * random.lognormal(0, 0.15, len(day)),
            "guests": 1 + random.binomial(3, 0.3, len(day)),
            "deposit": np.where(prepaid, "Prepaid", "None taken"),
        }
        frames.append(pd.DataFrame(parties))
    requests = pd.concat(frames)
    last_night = requests["arrival"] + pd.to_timedelta(requests["nights"] - 1, unit="D")
    shut = requests["arrival"].dt.month.isin(hotel.closed_months) | last_night.dt.month.isin(
        hotel.closed_months
    )
    return requests[~shut]


def _accepted(requests: pd.DataFrame, hotel: Traits) -> pd.DataFrame:
    """First come, first served. The hotel overbooks by just the bookings that will fall away."""
    starts = (requests["arrival"] - pd.Timestamp(hotel.first_arrival.year, 1, 1)).dt.days.tolist()
    taken = [0] * (max(starts, default=0) + LONGEST_STAY)
    accepted = []
    stays = (requests["status"] == "checked_out").tolist()
    for start, nights, party, comes in zip(starts, requests["nights"], requests["party"], stays, strict=True):
        fits = max(taken[start : start + nights]) + party <= hotel.rooms
        accepted.append(fits)
        if fits and comes:
            taken[start : start + nights] = [rooms + party for rooms in taken[start : start + nights]]
    return requests[np.array(accepted, dtype=bool)]


def _as_bookings(parties: pd.DataFrame, hotel: Traits) -> pd.DataFrame:
    rows = parties.loc[parties.index.repeat(parties["party"])].reset_index(drop=True)
    rows = rows.join(SEGMENTS[["segment", "channel", "customer_type"]], on="kind").assign(
        property=hotel.name,
        booking_id=(rows.index + 100_001).astype("str"),
        departure=rows["arrival"] + pd.to_timedelta(rows["nights"], unit="D"),
        rooms=1,
        revenue=(rows["price"] * rows["nights"]).round(2),
    )
    stay = ["property", "booking_id", "booked_on", "arrival", "departure", "status", "cancelled_on"]
    return rows[[*stay, "rooms", "revenue", "guests", "segment", "channel", "deposit", "customer_type"]]
