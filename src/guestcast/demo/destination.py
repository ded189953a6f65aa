"""A simulated destination's arrivals, nights and spending by market, and the drivers behind them."""

from datetime import date

import numpy as np
import pandas as pd

YEARS = 9
MARKETS = pd.DataFrame(
    [
        ("Asia", "Japan", 52_000, 0.03, 7, 0.18, 5.1, 245),
        ("Asia", "Korea", 44_000, 0.06, 9, 0.22, 4.4, 210),
        ("Asia", "Singapore", 17_000, 0.05, 12, 0.30, 5.8, 260),
        ("Asia", "India", 9_000, 0.11, 5, 0.25, 7.5, 150),
        ("Europe", "Germany", 21_000, 0.03, 8, 0.38, 12.6, 165),
        ("Europe", "France", 13_000, 0.02, 8, 0.45, 11.8, 155),
        ("Europe", "United Kingdom", 26_000, 0.02, 7, 0.28, 10.9, 175),
        ("Americas", "United States", 44_000, 0.05, 6, 0.20, 8.7, 235),
        ("Americas", "Canada", 11_000, 0.03, 2, 0.24, 11.2, 180),
    ],
    columns=["region", "market", "size", "growth", "peak_month", "seasonality", "stay", "spend_per_night"],
)
# Demand as a share of the usual, by months before the last: a closure and a slow recovery.
CLOSURE = {66: 1.0, 64: 0.03, 52: 0.05, 44: 0.5, 34: 1.0}
CONGRESS_MONTHS_AGO, CONGRESS_DELEGATES = 1, 2_000
SLUMP_MARKET, SLUMP_MONTHS, SLUMP_FACTOR = "Korea", 2, 0.67
SEATS, PRICES, SPENDING = "airline seats", "CPI", "spending (USD)"
SCHEDULE_MONTHS = 9  # how far ahead airlines publish their seats
SEATS_PER_VISITOR, SEAT_ELASTICITY = 1.8, 0.6
INFLATION = 0.025
# Standard deviations, in logarithms.
SHARED_NOISE, OWN_NOISE, LEVEL_DRIFT, SEAT_CHANGES, RATIO_NOISE = 0.012, 0.02, 0.006, 0.05, 0.015


def simulate_destination(last_month: date, seed: int = 7) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Return the statistics up to `last_month`, and the drivers' file, whose seats run further.

    Korea loses a third of its visitors in the last two months, which its seats do not explain.
    """
    random = np.random.default_rng(seed)
    age = np.arange(12 * YEARS - 1, -SCHEDULE_MONTHS - 1, -1)  # months before the last
    months = pd.period_range(end=pd.Period(last_month, "M") + SCHEDULE_MONTHS, periods=len(age))
    is_past = age >= 0
    closure = np.interp(-age, [-back for back in CLOSURE], list(CLOSURE.values()))
    prices = (1 + INFLATION) ** (-age / 12)
    shared = random.normal(0, SHARED_NOISE, len(age))
    statistics = []
    drivers = [pd.DataFrame({"driver": PRICES, "month": months, "value": (100 * prices).round(1)})[is_past]]
    for market in MARKETS.itertuples():
        season = market.seasonality * np.cos(2 * np.pi * (months.month.to_numpy() - market.peak_month) / 12)
        usual = market.size * np.exp(season - market.growth * age / 12) * closure
        # Airlines change their schedules twice a year.
        extra_seats = random.normal(0, SEAT_CHANGES, len(age))[(age + SCHEDULE_MONTHS) // 6]
        noise = (
            shared + random.normal(0, OWN_NOISE, len(age)) + random.normal(0, LEVEL_DRIFT, len(age)).cumsum()
        )
        slump = np.where((market.market == SLUMP_MARKET) & (age < SLUMP_MONTHS), SLUMP_FACTOR, 1)
        congress = CONGRESS_DELEGATES * (market.market == "Germany") * (age == CONGRESS_MONTHS_AGO)
        arrivals = usual * np.exp(SEAT_ELASTICITY * extra_seats + noise) * slump + congress
        nights = arrivals * market.stay * random.lognormal(0, RATIO_NOISE, len(age))
        spending = nights * market.spend_per_night * prices * random.lognormal(0, RATIO_NOISE, len(age))
        figures = pd.DataFrame({"arrivals": arrivals, "nights": nights, SPENDING: spending}).astype(int)
        labels = pd.DataFrame({"region": market.region, "market": market.market, "month": months})
        statistics.append(labels.join(figures)[is_past])
        seats = (SEATS_PER_VISITOR * usual * np.exp(extra_seats)).astype(int)
        drivers.append(
            pd.DataFrame({"driver": SEATS, "series": market.market, "month": months, "value": seats})
        )
    return pd.concat(statistics, ignore_index=True), pd.concat(drivers, ignore_index=True)
